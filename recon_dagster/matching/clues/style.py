"""Whether a name found in a text is the whole of the name written there.

`APPLE` is in `APPLE TREE NURSERY`, and `APPLE` alone begins that name. So an unknown word beside a name, or a
part left off it, is a liberty, which passes only if these files take it with many payees.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from itertools import takewhile

from recon_dagster.matching.clues.directory import Directory, Mention
from recon_dagster.matching.clues.habits import Habits, is_habit
from recon_dagster.matching.clues.names import (
    leading_form,
    narrative_words,
    phrase_ends,
    starts_reference_or_date,
)
from recon_dagster.matching.clues.spellings import TRADES, is_numeral
from recon_dagster.matching.clues.words import (
    ASIDES,
    CARDS,
    CODES,
    CUT_LEGAL_FORMS,
    FILLER,
    LEGAL_FORMS,
    PARTICLES,
)

# The narrowest name field that banks cut to is ACH's. A shorter name was not cut for lack of room.
_NARROWEST_FIELD = 16
# Each begins with a word that might go on a name, as in First Direct.
_CHANNELS = frozenset(
    (first, second)
    for first in ("card", "credit", "direct", "instant", "online", "part", "wire")
    for second in ("credit", "debit", "payment", "transfer")
)


class Liberty(Enum):
    WORDS_BEFORE = 1
    WORDS_AFTER = 2
    WORDS_LEFT_OFF = 3
    CUT = 4  # passes only at the widths that the files are seen to cut to
    OTHER_NAME = 5  # never passes


_BESIDE = frozenset((Liberty.WORDS_BEFORE, Liberty.WORDS_AFTER))
_HABITUAL = _BESIDE | {Liberty.WORDS_LEFT_OFF}


class Style:
    """How one side writes the other's names, either in its name fields or in its narratives."""

    def __init__(
        self, directory: Directory, forms: Mapping[str, str], habits: Habits, *, is_field: bool, may_cut: bool
    ) -> None:
        """`forms` has the legal forms of each name from a name field. Other names were only guessed."""
        self._directory, self._forms = directory, forms
        self._codes = CODES | (habits.filler - FILLER) | (habits.short_codes - LEGAL_FORMS - PARTICLES)
        self._asides = (
            (ASIDES - TRADES if is_field else ASIDES) | habits.filler | habits.short_codes | habits.memos
        )
        self._openers = self._asides
        self._allowed: frozenset[Liberty] = frozenset()
        self._widths: set[int] = set()
        self._room = _NARROWEST_FIELD if may_cut else None

    def learn_openers(self, texts: Iterable[str]) -> None:
        """A word that stands before two payees is part of neither's name."""
        payees = defaultdict(set)
        for text in texts:
            words = narrative_words(text)
            for mention in self._directory.mentions(words, text, lambda *_: True):
                if mention.start:
                    payees[words[mention.start - 1]].add(words[mention.start])
        self._openers = self._asides | {word for word, names in payees.items() if len(names) > 1}

    def learn_liberties(self, samples: Iterable[tuple[str, str]]) -> None:
        """Each sample is a text, and the name of the item that is probably its partner."""
        payees: dict[Liberty | int, set[str]] = defaultdict(set)
        named = set()
        for text, name in samples:
            words = narrative_words(text)
            for mention in self._directory.mentions(words, text, lambda *_: True):
                taken = self._liberties(mention, words, text)
                if mention.name != name or Liberty.OTHER_NAME in taken:
                    continue
                named.add(name)
                for liberty in taken:
                    payees[liberty].add(name)
                if mention.rest[:1].strip():
                    payees[_width(mention, words, text)].add(name)
                elif self._room:
                    self._room = max(self._room, len(" ".join(words[mention.start : mention.end])))
        habits = {habit for habit, names in payees.items() if is_habit(len(names), len(named))}
        self._allowed = _HABITUAL & habits
        # A name reads shorter than it is printed without its THE, or the E of a UE.
        self._widths = {width + slack for width in habits if isinstance(width, int) for slack in range(-2, 2)}

    def mentions(self, words: Sequence[str], text: str) -> list[Mention]:
        return self._directory.mentions(words, text, self._accepts)

    def _accepts(self, mention: Mention, words: Sequence[str], text: str) -> bool:
        return self._allowed.issuperset(self._liberties(mention, words, text))

    def _liberties(self, mention: Mention, words: Sequence[str], text: str) -> list[Liberty]:
        name, start, end, rest, is_person = mention
        following = words[end : end + 5]
        if rest:
            after = self._after_part(mention, following, width := _width(mention, words, text))
        else:
            after = self._after_whole(mention, following) if following else None
        # What follows a separator, or says the name again, is no part of it.
        if after and (following[:1] == words[start : start + 1] or end in phrase_ends(text)):
            after = self._after_part(mention, (), width) if rest else None
        taken = [after] if after else []
        if start and self._may_go_before(mention, words) and start not in phrase_ends(text):
            # One word that is not a whole known name is more likely the end of somebody else's.
            is_whole = not (rest or is_person) and name in self._forms
            is_firm = is_whole or sum(len(word) > 1 for word in words[start:end]) > 1
            taken.append(Liberty.WORDS_BEFORE if is_firm else Liberty.OTHER_NAME)
        if taken and end > start + 1 and not is_person and not CARDS.isdisjoint(words):
            return [liberty for liberty in taken if liberty not in _BESIDE]  # the shop's town
        return taken

    def _may_go_before(self, mention: Mention, words: Sequence[str]) -> bool:
        """Whether the word before the mention may be part of the name."""
        word = words[mention.start - 1]
        if word in self._openers or not word.isalpha() or word == words[mention.end - 1]:
            return False
        return len(word) > 2 or len(word) == len(words[mention.start]) == 1  # A J SMITH is not J Smith

    def _after_whole(self, mention: Mention, following: Sequence[str]) -> Liberty | None:
        word = following[0]
        if word in CODES:
            return None
        if leading_form(following):
            return Liberty.OTHER_NAME if mention.is_person else None
        forms = self._forms.get(mention.name)
        may_be_cut = len(word) > 1 or (len(mention.name) + 2 >= _NARROWEST_FIELD and word in "glps")
        if f" {word}" in (forms or "") or (may_be_cut and word in CUT_LEGAL_FORMS):
            return None  # its legal form, cut short
        run = list(takewhile(lambda one: one not in self._codes, following[:4]))
        added = list(takewhile(lambda one: one.isalpha() and one not in FILLER, run))
        if forms == "" and not mention.is_person and _are_trades(mention.name, added):
            return None
        if any(len(later) > 2 and later in LEGAL_FORMS for later in run[1:]):
            return Liberty.OTHER_NAME  # the name goes on to there
        is_number = len(word) > 1 and not word.isalpha()
        if word in self._asides or is_number or starts_reference_or_date(following):
            return None
        # One word that was only guessed to be a name may begin two strangers' names, and would tie them.
        is_slight = forms is None and " " not in mention.name
        return Liberty.OTHER_NAME if is_slight or is_numeral(word) else Liberty.WORDS_AFTER

    def _after_part(self, mention: Mention, following: Sequence[str], width: int) -> Liberty | None:
        name, rest = mention.name, mention.rest
        if rest[0] != " ":
            return self._cut_within(mention, following, width)
        left_off = rest.split()
        if following and not self._ends_name(following, left_off[0]):
            return Liberty.OTHER_NAME
        if width in self._widths or _are_trades(name.removesuffix(rest), left_off):
            return None
        if leading_form(left_off) == "".join(left_off):
            return None
        if is_numeral(left_off[0]):
            return Liberty.CUT
        is_cut = self._room and width + 1 >= self._room  # the space may have been the last character
        is_memo = name not in self._forms and self._asides.issuperset(left_off)
        return None if is_cut or is_memo else Liberty.WORDS_LEFT_OFF

    def _cut_within(self, mention: Mention, following: Sequence[str], width: int) -> Liberty | None:
        """Whatever follows a cut inside a word is no part of the name."""
        name, rest = mention.name, mention.rest
        written = len(name) - len(rest)
        word = name[name.rfind(" ", 0, written) + 1 :].partition(" ")[0]
        if written < 7 or is_numeral(word):
            return Liberty.OTHER_NAME
        if word in TRADES:
            return None
        if leading_form(following):
            return Liberty.OTHER_NAME
        # People's names differ in their last letters, as Martin and Martinez do.
        is_evident = width >= _NARROWEST_FIELD and len(rest) > (1 if self._forms.get(name) else 2)
        return None if is_evident or width in self._widths else Liberty.CUT

    def _ends_name(self, following: Sequence[str], expected: str) -> bool:
        """Whether the text stops where the name's next word is due, rather than giving another."""
        word = following[0]
        if not word.isalpha() and (len(word) > 1 or expected.isdigit()):
            return not expected.isdigit()
        return word in self._codes or starts_reference_or_date(following) or tuple(following[:2]) in _CHANNELS


def _width(mention: Mention, words: Sequence[str], text: str) -> int:
    """About how many characters of the bank's field it fills, with `SUMUP *` or `SARL` in front."""
    # One word is too little to go by, however much stands before it.
    before = words[mention.start - 1] if mention.start and mention.end > mention.start + 1 else ""
    prefix = len(before) + 2 if before and ("*" in text or before in LEGAL_FORMS) else 0
    return prefix + len(mention.name) - len(mention.rest) + 2 * (" & " in text)


def _are_trades(name: str, words: Sequence[str]) -> bool:
    """People give Müller Trading as Müller. Müller Trading International may be its sister."""
    return bool(words) and TRADES.issuperset(words) and name.rpartition(" ")[2] not in TRADES
