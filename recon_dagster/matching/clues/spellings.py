"""When one word of a name may be written for another. Any other difference makes it another name."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rapidfuzz.distance import OSA, LCSseq

# The narrowest name field that banks cut to is ACH's. A shorter name was not cut for lack of room.
_NARROWEST_FIELD = 16
_NO_VOWELS = str.maketrans("", "", "aeiou")
_CONTRACTION = re.compile(r"[a-z][b-df-hj-np-tv-xz]*y?")  # INTL or PPTY. Of other scripts, nothing is known.
_NUMERAL = re.compile(r"\d+|x{0,3}(?:ix|iv|v?i{0,3})")
_SHORT_FORMS = {
    "assocs": "associates",
    "bros": "brothers",
    "dept": "department",
    "finl": "financial",
    "govt": "government",
    "natl": "national",
}
# People shorten these anywhere. The start of any other word may be a name itself, as Berg is of Bergmann.
_TRADES = """
    accountants administration advertising advisors agency architects associates association assurances
    automotive bakery beratung brewery brothers builders building business capital carpentry catering
    chemicals cleaning commercial communications compagnie construction consultancy consultants consulting
    contractors decorating department development dienstleistungen distribution distributors education
    electric electrical electronics energy engineering engineers enterprises entertainment environmental
    equipment european facilities finance financial foods foundation freight furniture general gesellschaft
    government group handel haulage healthcare heating holdings hospital immobilien imports industrial
    industrie industries institute insurance international investments joinery laboratories landscaping
    logistics logistik machinery maintenance management manufacturing marketing mechanical medical national
    networks packaging partners partnership pharmaceuticals pharmacy plumbing print printing productions
    products professional properties property publishing recruitment resources restaurant roofing
    scaffolding security service services servicios servizi societe software solicitors solutions stationery
    supplies supply surveyors systems technical technik technologies technology telecommunications traders
    trading transport transportation university versicherung vertrieb verwaltung veterinary wholesale
"""
_TRADE_WORDS = frozenset(_TRADES.split())


def consonants(word: str) -> str:
    return word[0] + word[1:].translate(_NO_VOWELS)


def resemble(word: str, other: str) -> bool:
    """One may be the other cut short, run into its neighbour or without its vowels."""
    return word[:4] in other or other[:4] in word or consonants(word) == consonants(other)


def is_misspelt(word: str, right: str) -> bool:
    """Equal, without its vowels, or a long word with one slip inside it. Martina is not Martin."""
    if word == right:
        return True
    if word == consonants(right):
        return word != right[:-1]
    is_long = len(right) >= 7 and right.isalpha() and right.isascii()
    return (
        is_long
        and (word[0], word[-1]) == (right[0], right[-1])
        and OSA.distance(word, right, score_cutoff=1) <= 1
    )


def is_shortened(short: str, full: str) -> bool:
    """`TRDG` and `TRAD` are Trading. Essen is not Esslingen, though it has its letters in order."""
    if short[0] != full[0] or not full.isalpha() or _NUMERAL.fullmatch(full):
        return False
    if full.startswith(short):
        return len(short) == 1 or full in _TRADE_WORDS
    is_contracted = _CONTRACTION.fullmatch(short) and LCSseq.similarity(short, full) == len(short)
    return bool(is_contracted) or _SHORT_FORMS.get(short) == full


def is_cut_within_word(name: str, letters: int) -> bool:
    """Whether a name may have been cut after this many letters, which is inside one of its words."""
    length = letters
    for word in name.split():
        if letters < len(word):
            break
        letters, length = letters - len(word), length + 1
    # Schmid is not Schmidt, nor Fund II Fund III, however long the words before them.
    is_other_name = word.isalpha() and (_NUMERAL.fullmatch(word) or length == len(name) - 1)
    return word in _TRADE_WORDS or (length >= _NARROWEST_FIELD and not is_other_name)


def part_ways(one: str, other: str) -> bool:
    """Whether two whole names start alike and go on differently, as Lloyds Bank and Lloyds Pharmacy do."""
    pairs = list(zip(one.split(), other.split(), strict=False))
    if pairs[0][0] != pairs[0][1] or one.replace(" ", "") == other.replace(" ", ""):
        return False
    before = 0
    for a, b in pairs:
        for short, full, name in ((a, b, other), (b, a, one)):
            if short != full and full.startswith(short) and is_cut_within_word(name, before + len(short)):
                return False  # what follows a cut is no part of the name
        if not (is_misspelt(a, b) or is_shortened(a, b) or is_shortened(b, a)):
            return True
        before += len(a)
    return False


def is_mark(word: str) -> bool:
    """What tells the parts of one family apart, as in Unit 12, Fund III and Holdings UK."""
    return len(word) <= 2 or bool(_NUMERAL.fullmatch(word))


def has_other_mark(words: Sequence[str], name: str) -> bool:
    """`UNIT 14` is not Unit 12 cut short, nor is `FUND II` Fund III."""
    marks = {word: mark for word, mark in pairwise(name.split()) if is_mark(mark)}
    return any(_differ(mark, marks[word]) for word, mark in pairwise(words) if word in marks)


def _differ(written: str, mark: str) -> bool:
    if mark.isdigit():
        return written.isdigit() and len(written) <= len(mark) + 1 and not mark.startswith(written)
    return written != mark and written.isalpha() and is_mark(written)
