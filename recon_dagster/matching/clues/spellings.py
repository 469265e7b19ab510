"""When one word of a name may be written for another. Any other difference makes it another name."""

import re
from collections.abc import Set

from rapidfuzz.distance import OSA, LCSseq

_NO_VOWELS = str.maketrans("", "", "aeiou")
_CONTRACTION = re.compile(r"[a-z][b-df-hj-np-tv-xz]*y?")  # INTL or PPTY. Of other scripts, nothing is known.
_NUMERAL = re.compile(r"\d+|x{0,3}(?:ix|iv|v?i{0,3})")
_MOST_WORDS_TO_COMPARE = 100  # in a longer text, a word counts only as it is spelt
_ENDINGS = {"e": ("ing",), "s": ("ing", "ed"), "y": ("ies",)}  # in place of a word's last letter
_SHORT_FORMS = {
    "assocs": "associates",
    "bros": "brothers",
    "dept": "department",
    "finl": "financial",
    "govt": "government",
    "natl": "national",
}
# People shorten these, or leave them off. The start of any other word may be a name, as Berg is of Bergmann.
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
    networks office packaging partners partnership pharmaceuticals pharmacy plumbing print printing
    productions products professional properties property publishing recruitment resources restaurant roofing
    scaffolding security service services servicios servizi societe software solicitors solutions stationery
    store stores supplies supply surveyors systems technical technik technologies technology
    telecommunications traders trading transport transportation university versicherung vertrieb verwaltung
    veterinary wholesale
"""
TRADES = frozenset(_TRADES.split())


def consonants(word: str) -> str:
    return word[0] + word[1:].translate(_NO_VOWELS)


def resemble(word: str, other: str) -> bool:
    """One may be the other cut short, run into its neighbour, misspelt or without its vowels."""
    short, long = sorted((word, other), key=len)
    if len(short) < 3:
        return short == long
    return short in long or consonants(short) == consonants(long) or is_misspelt(short, long)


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
    if short[0] != full[0] or not full.isalpha() or is_numeral(full):
        return False
    if full.startswith(short):
        return len(short) == 1 or full in TRADES
    is_contracted = _CONTRACTION.fullmatch(short) and LCSseq.similarity(short, full) == len(short)
    return bool(is_contracted) or _SHORT_FORMS.get(short) == full


def is_among(word: str, others: Set[str]) -> bool:
    if word in others or len(others) > _MOST_WORDS_TO_COMPARE:
        return word in others
    return any(_are_one_word(*sorted((word, other), key=len)) for other in others if len(other) > 2)


def _are_one_word(short: str, long: str) -> bool:
    """Cut short, with another ending, inside a compound, abbreviated or misspelt."""
    if long.startswith((short, *(short[:-1] + ending for ending in _ENDINGS.get(short[-1], ())))):
        return True
    return (len(short) > 5 and short in long) or is_shortened(short, long) or is_misspelt(short, long)


def is_numeral(word: str) -> bool:
    """What tells the members of one family apart, as in Unit 12, Fund III and Fund B."""
    return len(word) == 1 or bool(_NUMERAL.fullmatch(word))
