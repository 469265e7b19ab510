"""Reads a payee's name from a name field, or guesses it from a narrative."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise, takewhile

from recon_dagster.matching.clues.spellings import TRADES
from recon_dagster.matching.clues.words import (
    ASIDES,
    EVERYDAY,
    FILLER,
    JOINERS,
    LEGAL_FORMS,
    MONTHS,
    PARTIES,
    RARER_LEGAL_FORMS,
    SHORT_CODES,
    words_in,
)

# Not the comma of `SMITH, JONES & CO`, nor the hyphen of `MIN-JUN`.
_SEPARATOR = re.compile(r"[/:;*|]| [-–,]")
_TWO_LETTERS = re.compile(r"(?<![\w/'’-])(?:[a-z]&?[a-z]|[a-pr-z]\d|\d[a-z])(?![\w'’]|[-/.]\d)")
MOST_WORDS = 20  # of a name that is looked for in texts
_LABEL = re.compile(r"([a-z]+):")
_ANY_FORM = LEGAL_FORMS | RARER_LEGAL_FORMS
_PURPOSES = ASIDES - TRADES - {"van", "von"}
_SAME_FORMS = {
    **dict.fromkeys(("co", "company", "cie"), ""),
    **dict.fromkeys(("corp", "corporation", "incorporated"), "inc"),
    "limited": "ltd",
}


def telling(words: Iterable[str], filler: Container[str]) -> list[str]:
    """The words that may name someone."""
    return [
        word
        for word in words
        if word not in filler and (word.isalpha() or word.startswith(PARTIES))
        if len(word) > 2 or not word.isascii()  # 例子 is a whole name
    ]


def narrative_words(text: str) -> list[str]:
    """Boilerplate before a colon, as in `DES:`, is a label and goes on no name."""
    words = words_in(text)
    if ":" in text and (labels := EVERYDAY.intersection(_LABEL.findall(text.lower()))):
        return ["ref" if word in labels else word for word in words]
    return words


def short_names(text: str, codes: Container[str]) -> list[str]:
    """Words of two letters that may name someone, unlike the SI of `SI/2025/17`."""
    return [word for word in _TWO_LETTERS.findall(text.lower()) if word not in codes and word not in JOINERS]


@lru_cache(maxsize=16)  # asked of one text for each name in it
def phrase_ends(text: str) -> list[int]:
    """After how many words each separator or change of letter case stands, and the text ends."""
    phrases = [part for phrase in _SEPARATOR.split(text) for part in _by_case(phrase)]
    return list(accumulate(len(words_in(phrase)) for phrase in phrases))


def _by_case(phrase: str) -> Iterator[str]:
    """A name has one case: `Thorne Books` ends before `lunch`, and `THORNE BOOKS` before `Lunch`."""
    words, start = phrase.split(), 0
    for place in range(1, len(words)):
        before, after = words[max(0, place - 2) : place], words[place : place + 2]
        if _stands_apart(before, after[0]) or _stands_apart(after, before[-1]):
            yield " ".join(words[start:place])
            start = place
    yield " ".join(words[start:])


def _stands_apart(name: Sequence[str], word: str) -> bool:
    """Of one word, or short ones, nothing is known: `Apple tree nursery`, `ACME UK Holdings`."""
    if len(name) < 2 or len(word) <= 3 or not all(len(own) > 2 and own[0].isupper() for own in name):
        return False
    return word.islower() or (word.istitle() and all(map(str.isupper, name)))


def name_and_form(counterparty: str) -> tuple[str, str]:
    """Its words, and its legal form apart. A placeholder such as `N/A` or `Unknown` is no name."""
    words, forms = words_in(counterparty), ""
    size = 4  # S.A.R.L. is four words
    while size:
        if size < len(words) and (form := "".join(words[-size:])) in LEGAL_FORMS:
            forms = f" {form}{forms}"
            del words[-size:]
            size = 4
        else:
            size -= 1
    return (" ".join(words), forms) if not FILLER.issuperset(words) and words != ["n", "a"] else ("", "")


def stated_name(counterparty: str) -> str:
    return name_and_form(counterparty)[0]


def leading_form(words: Sequence[str]) -> str:
    """The legal form with which these words start, if any."""
    if not words or len(words[0]) > 1:
        return words[0] if words and words[0] in _ANY_FORM else ""
    letters = "".join(takewhile(lambda word: len(word) == 1 and word.isalpha(), words))
    return letters if letters in _ANY_FORM else ""


@cache
def forms_differ(one: str, other: str) -> bool:
    """Acme Ltd and Acme GmbH are two companies. Ltd may be part of Pty Ltd."""
    first, second = ({_SAME_FORMS.get(word, word) for word in form.split()} - {""} for form in (one, other))
    return bool(first and second) and first.isdisjoint(second)


def starts_reference_or_date(words: Sequence[str]) -> bool:
    """As `SI 2025 17` and `3 MAR` do."""
    if len(words) < 2 or len(words[0]) > 2:
        return False
    return words[1].isdigit() or (words[0].isdigit() and words[1] in MONTHS)


def implied_name(text: str, filler: Container[str]) -> str:
    """For an item with no name of its own: the first run of words in its text that may be one."""
    words, ends = narrative_words(text), phrase_ends(text)
    possible = [
        place
        for place, (word, following) in enumerate(pairwise((*words, "")))
        if telling((word,), filler) and not (len(word) == 3 and following.isdigit())
    ]
    if not possible:  # what seemed the prefix of a reference may be a short name
        return "".join(telling(words, filler)[:1])
    start = next((place for place in possible if words[place] not in ASIDES), possible[0])
    end, last = start + 1, min(start + MOST_WORDS, *(end for end in (*ends, len(words)) if end > start))
    while end < last and not words[end - 1].isdigit() and _goes_on_name(words[end : end + 5], filler):
        end += 1
    while start > max(0, end - MOST_WORDS) and _are_initials(words[start - 1]):
        start -= 1
    return " ".join(words[start:end])


def _are_initials(word: str) -> bool:
    """As in J SMITH, JD ROOFING and A1 TAXIS."""
    return len(word) <= 2 and not word.isdigit() and (word not in SHORT_CODES or word in LEGAL_FORMS)


def _goes_on_name(words: Sequence[str], filler: Container[str]) -> bool:
    word = words[0]
    if word in _PURPOSES or leading_form(words) or starts_reference_or_date(words):
        return False
    if word.isdigit():  # as in `FLAT 2` and `PARTNERS 2019 LP`
        return len(word) <= 2 or bool(leading_form(words[1:]))
    return word in EVERYDAY or (word not in filler and (word.isalpha() or word.startswith(PARTIES)))
