"""Whether a line of text around a table is known to be harmless: a title, a date or a disclaimer."""

import re
from collections.abc import Collection

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.text import folded
from recon_dagster.formats.mail.courtesy import Courtesy
from recon_dagster.holdings.models.known import DENIALS, DISCLAIMER_WORDS, DISCLAIMERS, NAMED, TITLE_WORDS

DATE = (
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|[a-z]{3,9}\.?[- ]\d{1,2},?[- ]\d{4}|\d{1,2}[- ][a-z]{3,9}\.?[- ]\d{4}"
)
_NAMED = frozenset(map(folded, NAMED))
_TITLE_WORDS = _NAMED.union(map(folded, TITLE_WORDS))
_DISCLAIMER = re.compile(rf"\w*?(?:{'|'.join(DISCLAIMERS)})\w*")
_FIRMS = frozenset(spelt for word in NAMED for spelt in (word.upper(), word.title()))
_DENIAL = re.compile(DENIALS)
_DISCLAIMER_WORDS = _TITLE_WORDS.union(DISCLAIMER_WORDS, ["s"])
_MOMENT = re.compile(rf"(?:{DATE})(?:T[\d:.]+Z?)?|\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.m\b\.?)?|\b20\d\d\b", re.I)
_ADDRESS = re.compile(r"\b\d+ (?:[A-Z][a-z]+,? ){2,5}[A-Z]{2} \d{5}\b")
_CONDITION = re.compile(r"^(?:if|should) [^,]+,", re.I)  # which states no fact
_LAST_PAGE = re.compile(r"page (\d+) of \1\b|page \d+$", re.I)
_WORD = re.compile(r"[^\W_]+")
# Each sentence must be a disclaimer, and so must each clause that has a subject of its own.
_CLAUSE_END = re.compile(
    r"(?<!\bInc\.)(?<!\bLtd\.)(?<=[.!?])\s+(?=[A-Z])|[;:]\s| [-–—] |\b(?:but|except|however)\b"
    r"|(?:,|\band|\bas|\bbecause) (?=(?:the|we|our|your|this|one|two|some|several) (?:\S+ ){2})"
)
_ADJECTIVE = re.compile(r"\w{3}(?:ing|ed|ial|ary|ive|ete|ate|ible|able)$")
# A postcode, a telephone number and "30 days" are none of these.
_AMOUNT = re.compile(r"\d[,.]\d|\d ?%|[$€£¥]|\b(?:thousand|million|billion|cents|pence|000)s?\b", re.I)
_LONGEST_TEXT = 5000  # characters


def is_harmless(text: str, labels: Collection[str]) -> bool:
    """`labels` are the file's own symbols, names and accounts. Text about one of them is never harmless."""
    if len(text) > _LONGEST_TEXT or states_an_amount(text):
        return False
    if is_title(text):
        return True
    is_specific = any(
        re.search(rf"(?<!\w){re.escape(label)}(?!\w)", text) for label in labels if label in text
    )
    return not is_specific and (is_disclaimer(text) or Courtesy().covers(text))


def states_an_amount(text: str) -> bool:
    """Or a currency, or a scale such as thousands."""
    return bool(_AMOUNT.search(_MOMENT.sub(" ", text))) or any(map(is_currency, _WORD.findall(text)))


def is_disclaimer(text: str) -> bool:
    clauses = [part for part in _CLAUSE_END.split(text) if not is_title(part)]
    return bool(clauses) and all(map(_is_only_disclaimer, clauses))


def _is_only_disclaimer(clause: str) -> bool:
    """A listed wording vouches for itself, and not for what else its clause says."""
    said = _CONDITION.sub("", clause) if _DISCLAIMER.search(folded(clause.partition(",")[2])) else clause
    words = _WORD.findall(_ADDRESS.sub(" ", _MOMENT.sub(" ", said)))
    rest, found = _DISCLAIMER.subn(lambda match: match["gap"] or "", folded(" ".join(words)))
    others = {w for w in _DENIAL.sub("", rest).split() if w not in _DISCLAIMER_WORDS and not w.isdigit()}
    # A firm's name stands in capitals among small letters, or is followed by a word such as LLC.
    is_prose = 2 * sum(word.islower() for word in words) > len(words)
    names = {
        folded(word)
        for at, word in enumerate(words)
        if word[0].isupper() and ((at and is_prose) or _FIRMS.intersection(words[at + 1 : at + 4]))
    }
    return found > 0 and others <= names


def is_title(text: str, household: str = "") -> bool:
    """Listed words and dates, with at most one name: the household's, or one beside a word such as Trust."""
    words = _WORD.findall(_LAST_PAGE.sub(" ", _MOMENT.sub(" ", text)))
    others = [at for at, word in enumerate(words) if folded(word) not in _TITLE_WORDS and word != "s"]
    if not others:
        return True
    name, own = words[others[0] : others[-1] + 1], set(_WORD.findall(folded(household))) - _TITLE_WORDS
    strange = [word for word in name if folded(word) not in own | _TITLE_WORDS]
    if strange and (
        not Courtesy().is_name(" ".join(strange)) or any(map(_ADJECTIVE.search, map(folded, strange)))
    ):
        return False
    beside = (words[at] for at in (others[0] - 1, *range(others[0], others[-1] + 2)) if 0 <= at < len(words))
    return any(folded(word) in _NAMED | own | {"s"} for word in beside)
