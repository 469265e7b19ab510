"""Whether an e-mail's text is wholly greeting, courtesy, signature or disclaimer, by `courtesy.toml`."""

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files

from recon_dagster.core.text import folded

_LISTS = tomllib.loads((files(__package__) / "courtesy.toml").read_text(encoding="utf-8"))
_DISCLAIMER_WORDS = frozenset(_LISTS["disclaimer"]["words"].split())
_ROLES, _PLACES, _LINKS, _TITLES, _PARTICLES = (
    frozenset(_LISTS["signature"][name].split())
    for name in ("roles", "places", "links", "titles", "particles")
)
_NEVER_NAMES = _ROLES.union(_LISTS["names"]["never"].split())
_GIVEN_NAMES = frozenset(_LISTS["names"]["given"].split())
_LIKE_PARTICIPLES = frozenset(_LISTS["names"]["like_participles"].split())
_DETAIL = re.compile("|".join(f"(?:{detail})" for detail in _LISTS["signature"]["details"]))

# Any other sign, such as € or a warning triangle, is a word that nothing lists.
_WORD = re.compile(r"[^\W_]+|[^\w\s.,;:!?'’‘\"“”«»()\[\]<>/&*=~|•·…#–—🙂😊-]")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[Nn]o\.)\s+")
_SIGNATURE_PARTS = re.compile(r"\s*[|•·\t]\s*|\s[-–—/]\s|\s{2,}|(?<=\D),\s|\s(?=\(\w+/)")
_POSTCODE = re.compile(r"\d{1,5}|[A-Z]{1,2}\d[A-Z\d]?|\d[A-Z]{2}")
_PARTICIPLE = re.compile(r"(?:ed|ée?s?|due?s?)$")
_HEADS = frozenset(_LISTS["signature"]["heads"].split())
_ADDRESS = re.compile(r"(?<=@)[\w.-]+|(?<=www\.)[\w.-]+")
_LONGEST_NAME = 4  # words
_LONGEST_PARAGRAPH = 15  # lines
_MOSTLY_UNREAD = 100  # lines
_SHORTEST_WRAPPED = 40  # characters
_LONGEST_TEXT = 3000  # characters


@dataclass(frozen=True)
class Courtesy:
    """`names` are people known to write or be written to. `phrases` add to the courtesies, in their form.

    `subjects` are the people whom the text is about. An unknown word beside their name is no surname.
    With `knows_sender`, a name of several words needs one that is known, since "Hold Fire" has capitals too.
    """

    names: Collection[str] = ()
    phrases: Sequence[str] = ()
    subjects: Collection[str] = ()
    knows_sender: bool = False

    def covers(self, text: str) -> bool:
        """Whether a sentence, line or paragraph is all greeting, courtesy or disclaimer."""
        if len(text) > _LONGEST_TEXT:
            return False
        others = [sentence for sentence in _SENTENCE_END.split(text) if not _is_disclaimer(sentence)]
        words = _WORD.findall(" ".join(others))
        return len(words) in self._reach(words)

    def unread(self, lines: Sequence[str | None]) -> list[int]:
        """The positions of one message's lines that are none of the four. None is a line read otherwise."""
        unread: list[int] = []
        at, is_signed, is_named = 0, False, False
        domains = " ".join(_ADDRESS.findall(folded(" ".join(filter(None, (*lines, *self.names))))))
        while at < len(lines):
            line, length = lines[at], 1
            # Joining lines is slow, and a text with this much unread goes to a person whatever follows.
            wrapped = _LONGEST_PARAGRAPH if len(unread) < _MOSTLY_UNREAD else 1
            if line is None:
                is_signed = is_named = False
            elif length := self._covered_lines(lines[at : at + wrapped]):
                is_signed = (
                    is_signed
                    or line.strip() == "--"
                    or any(map(_has_closing, filter(None, lines[at : at + length])))
                )
            elif is_named and self._is_another_name(line, domains):
                unread.append(at)
            elif (is_signed or self._starts_signature(line, lines[at + 1 : at + 3])) and self._signs(line):
                is_signed, is_named = True, is_named or not _is_post_or_place(_WORD.findall(line))
            else:
                unread.append(at)
            at += length or 1
        return unread

    def is_name(self, text: str) -> bool:
        """Whether it has the form of a person's or a firm's name, a post or a place."""
        words = _WORD.findall(text)
        return self._is_name(words) or _is_post_or_place(words)

    def is_known(self, text: str) -> bool:
        """Whether it is all given names, or words of `names`."""
        return self._is_known(_WORD.findall(text))

    @cached_property
    def _known(self) -> frozenset[str]:
        return _GIVEN_NAMES.union(*(_WORD.findall(folded(name)) for name in self.names)) - _NEVER_NAMES

    @cached_property
    def _subjects(self) -> set[str]:
        return {word for name in self.subjects for word in _WORD.findall(folded(name))}

    def _covered_lines(self, lines: Sequence[str | None]) -> int:
        """How many of these lines make up courtesies, since mail programs wrap a long sentence."""
        paragraph = [lines[0] or ""]
        for line in lines[1:]:
            if not line or len(paragraph[-1]) < _SHORTEST_WRAPPED:
                break
            paragraph.append(line)
        return next((n for n in range(len(paragraph), 0, -1) if self.covers(" ".join(paragraph[:n]))), 0)

    def _reach(self, words: Sequence[str]) -> set[int]:
        """Each number of words from the start that listed phrases, one after another, account for."""
        plain, reached = [folded(word) for word in words], {0}
        for start in range(len(words)):
            if start in reached:
                rest = " ".join(plain[start:]) + " "
                addressing = _ends(_LISTS["greetings"] + _LISTS["closings"], rest, start)
                reached |= addressing | _ends([*_LISTS["courtesies"], *self.phrases], rest, start)
                reached |= {
                    end
                    for first in addressing
                    for end in range(first + 1, min(first + _LONGEST_NAME, len(words)) + 1)
                    if self._is_name(words[first:end])
                }
        return reached

    def _is_known(self, words: Sequence[str]) -> bool:
        return bool(words) and self._known.issuperset(map(folded, words))

    def _is_name(self, words: Sequence[str]) -> bool:
        own = [word for word in words if folded(word) not in _TITLES | _PARTICLES | {"and", "et"}]
        if self._is_known(own):
            return True
        others = [word for word in own if folded(word) not in self._subjects]
        if 0 < len(others) < len(own) and not self._is_known(others):
            return False
        if self.knows_sender and len(own) > 1 and self._known.isdisjoint(map(folded, own)):
            return False
        is_shouted = all(word.isupper() for word in words) and len("".join(own)) > 3 and len(own) == 1
        is_participle = own and _PARTICIPLE.search(own[0].lower()) and (len(own) == 1 or own[0].istitle())
        if is_shouted or (is_participle and folded(own[0]) not in _LIKE_PARTICIPLES):
            return False
        return 0 < len(own) <= _LONGEST_NAME and all(map(_is_proper, own))

    def _starts_signature(self, line: str, below: Sequence[str | None]) -> bool:
        """Without a closing above it, it takes a known name, or a name above a post or an address."""
        words, following = _WORD.findall(line), next(filter(None, below), "")
        has_post = _ROLES.intersection(_WORD.findall(folded(following))) or "@" in following
        return self._is_known(words) or bool(has_post and self._is_name(words) and self._signs(following))

    def _is_another_name(self, line: str, domains: str) -> bool:
        """Below the signer's name, capitals alone make no name: "Awaiting Approval" has them too."""
        words = _WORD.findall(line)
        is_firm = bool(words) and len(words[0]) > 2 and folded(words[0]) in domains
        return self._is_name(words) and not (is_firm or self._is_known(words) or _is_post_or_place(words))

    def _signs(self, line: str) -> bool:
        parts = _SIGNATURE_PARTS.split(line.strip(" *_")) if len(line) <= _LONGEST_TEXT else [""]
        return any(parts) and all(
            _DETAIL.fullmatch(folded(part)) or self.is_name(part) for part in parts if _WORD.search(part)
        )


def is_signature_word(word: str) -> bool:
    """Whether it is listed as a word of a post, a department, a firm or a place."""
    return any(folded(word) in listed for listed in (_ROLES, _HEADS, _PLACES, _LINKS, _TITLES, _PARTICLES))


def _is_proper(word: str) -> bool:
    return word.isalpha() and word[0].isupper() and folded(word) not in _NEVER_NAMES


def _is_post_or_place(words: Sequence[str]) -> bool:
    """Such as "Responsable achats chez Navet", "12 Marlowe Street" or "75002 Paris"."""
    plain = set(map(folded, words))
    rest = [word for word in words if folded(word) not in _ROLES | _HEADS | _PLACES | _LINKS]
    is_place = plain & _PLACES or re.search(
        r"\b\d{5} [A-Z]|[A-Z] \d{5}$|\d[A-Z]? \d[A-Z]{2}\b", " ".join(words)
    )
    rest = [word for word in rest if not (is_place and _POSTCODE.fullmatch(word))]
    is_participle = rest and _PARTICIPLE.search(rest[-1].lower()) and not plain & _PLACES
    # "Billing" alone is a department, but "Billing Freeze" is not one.
    is_post = plain & (_HEADS if rest else _ROLES | _HEADS)
    return bool(is_place or is_post) and not is_participle and all(map(_is_proper, rest))


@lru_cache(maxsize=256)  # asked again for each length of a wrapped paragraph
def _is_disclaimer(sentence: str) -> bool:
    rest, marks = _plain(sentence), 0
    for mark in _LISTS["disclaimer"]["marks"]:
        rest, found = _phrase(mark).subn(lambda match: match.groupdict().get("gap") or "", rest)
        marks += found
    return marks > 0 and _DISCLAIMER_WORDS.issuperset(rest.split())


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(folded(text))) + " "


def _has_closing(line: str) -> bool:
    return any(_phrase(closing).search(_plain(line)) for closing in _LISTS["closings"])


def _ends(phrases: Sequence[str], rest: str, start: int) -> set[int]:
    return {start + match[0].count(" ") for phrase in phrases if (match := _phrase(phrase).match(rest))}


@lru_cache(maxsize=1024)
def _phrase(phrase: str) -> re.Pattern[str]:
    spelt_out = re.sub(r"\{([a-z_]+)\}", lambda term: f"(?:{_LISTS['terms'][term[1]]})", phrase)
    return re.compile(rf"(?<!\S)(?:{spelt_out}) ")
