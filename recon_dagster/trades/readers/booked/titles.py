"""Whether a line beside the booked trades only names the report, its owner or its date."""

import re
from collections.abc import Sequence

from recon_dagster.core.currencies import can_mean, is_currency
from recon_dagster.formats.tables.reading import Sheet
from recon_dagster.formats.tables.titles import is_plain_title
from recon_dagster.trades.models import Booking, Key
from recon_dagster.trades.readers.text.amounts import CURRENCY, currency_code, scale_in
from recon_dagster.trades.readers.text.layout import Piece

# What a title may say of trades, beside the words that any title may have.
_OF_TRADES = re.compile(
    r"(?i)(?<![^\W_])(?:trades?|deals?|swaps?|irs|derivatives?|positions?|rates|interest rate|inflation|otc"
    r"|murex|mx|book|booked|booking|blotter|desk|live|active|open|all|eod|cob|ob|close of business|day|report"
    r"|query|results?|amounts|figures|valuations?|value date|mark[- ]to[- ]market"
    r"|(?:n?pv|mtm|value)s?(?= (?:report|summary|extract|export|list|as|in)\b|$))(?![^\W_])"
)
# A user name has no capital to know it by, so it needs a colon, or else a digit, a dot or an @.
_USER = re.compile(
    r"(?i)\b(?:(?:run|printed|generated|exported|extracted|created|produced|prepared) by|user(?: ?id| name)?)"
    r"(?:\s*:\s*|\s+(?=\w*(?:\d|[.@]\w)))\w[\w.@\\-]*"
)
_ANY_TITLE_WORD = "list"  # unlike "report", it makes no name of the words before it
_QUALIFIER = re.compile(rf"(\w+) {_ANY_TITLE_WORD}\b")


class Titles:
    def __init__(self, sheet: Sheet, bookings: Sequence[Booking]) -> None:
        self._ids = {str(booking.trade_id) for booking in bookings}
        self._currencies = {str(code) for b in bookings if (code := b.values[Key.DISPLAY_CCY])}
        self._names = {cell for record in sheet.records for cell in record.cells} if sheet.totals else set()

    def is_plain(self, line: str) -> bool:
        if self.names_a_trade(line) or scale_in(Piece(line, 0)):
            return False
        marks = ("$" if found[0] == "$" else currency_code(found[0]) for found in CURRENCY.finditer(line))
        if not all(can_mean(mark, currency) for mark in marks for currency in self._currencies):
            return False
        line = _USER.sub("user:", line)
        plain = _OF_TRADES.sub(_ANY_TITLE_WORD, CURRENCY.sub(" ", line.replace("_", " ")))
        # In "Portfolio: Novated Trades", the word before "Trades" says which ones, and is no name.
        qualifiers = set(_QUALIFIER.findall(plain))
        return is_plain_title(plain, lambda word: word in qualifiers or is_currency(word))

    def is_plain_total(self, label: str) -> bool:
        """As `Subtotal EUR` is, or the total of a counterparty or a book."""
        rest = re.sub(r"(?i)\b(?:grand|sub|(?:sub)?totals?|sum|net|for|n?pvs?|mtm)\b", " ", label)
        rest = rest.strip(" :-()")
        return rest in self._names or is_currency(rest) or self.is_plain(rest)

    def names_a_trade(self, line: str) -> bool:
        return not self._ids.isdisjoint(re.findall(r"\d+", line))
