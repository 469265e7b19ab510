"""The way of paying that an item states. A cheque in the books is not the bank's card payment."""

import re
from functools import lru_cache

from recon_dagster.core.text import folded
from recon_dagster.matching.clues.references import References
from recon_dagster.matching.clues.words import REVERSING, words_in
from recon_dagster.matching.models import Item

WAYS = "ways of paying"
_CHEQUE = "cheque"
_STATED = re.compile(
    rf"\b(?:(?P<{_CHEQUE}>cheque|chq|scheck|(?:check|chk) (?:no )?\d+)"
    r"|(?P<card>(?<!credit )card (?:payment|purchase)|debit card|check ?card|contactless|pos|kartenzahlung)"
    r"|(?P<cash>cash (?:withdrawal|deposit|takings|sales)|atm|bargeld\w*|geldautomat)"
    # Bookkeepers write either for the other.
    r"|(?P<mandate>direct debit|ddr?|standing order|\w*lastschrift|dauerauftrag)"
    r"|(?P<repayment>to credit card))\b"
)
_GAP = re.compile(r"[\W_]+")
_CAME_BACK = re.compile("returned|unpaid|cklastschrift")
_REVERSAL = "reversal"
# A card or a cheque may pay anyone. These name nobody, and yet fit only an entry with one of their words.
_TO_NO_PAYEE = {
    "cash": ("cash", "float", "takings", "till", "kasse"),
    "repayment": ("card", "amex", "visa", "mastercard"),
    _REVERSAL: ("bounced", "dishonoured", "refund"),
}


def ways_differ(one: Item, other: Item, one_quotes: References, other_quotes: References) -> bool:
    """Whether both state a way, and they share none."""
    ours = _ways(one, one_quotes) - {_REVERSAL}
    return bool(ours and (theirs := _ways(other, other_quotes) - {_REVERSAL}) and ours.isdisjoint(theirs))


def goes_elsewhere(line: Item, other: Item) -> bool:
    """Whether a line that names nobody is cash, a card's repayment or a reversal, and the other is not."""
    ways = _stated_in(line.text).intersection(_TO_NO_PAYEE)
    return bool(ways and ways - _hinted_in(f"{other.counterparty} {other.text}"))


def only_one_came_back(one: Item, other: Item) -> bool:
    """A payee's returned cheque is not the payment that the other side made to them."""
    for line, entry in ((one, other), (other, one)):
        if _CAME_BACK.search(line.text.lower()) and _stated_in(line.text) - {_REVERSAL}:
            return _REVERSAL not in _hinted_in(entry.text)
    return False


def _ways(item: Item, quotes: References) -> frozenset[str]:
    stated = _stated_in(item.text)
    return stated | {_CHEQUE} if "chq" in quotes.whole.values() else stated


@lru_cache(maxsize=4096)
def _stated_in(text: str) -> frozenset[str]:
    found = frozenset(str(way.lastgroup) for way in _STATED.finditer(_GAP.sub(" ", folded(text))))
    return found if REVERSING.isdisjoint(words_in(text)) else found | {_REVERSAL}


def _hinted_in(text: str) -> frozenset[str]:
    words = set(words_in(text))
    return _stated_in(text).union(way for way, hints in _TO_NO_PAYEE.items() if words.intersection(hints))
