"""What is known of currencies. A bare $ is left to each reader, since it is not always the US dollar."""

import re

SIGNS = {
    "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "GBp": "GBX", "US$": "USD", "AU$": "AUD",
    "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "A$": "AUD", "C$": "CAD", "R$": "BRL", "S$": "SGD",
}  # fmt: skip
# By ISO 4217, and so shown without decimals.
NO_MINOR_UNIT = (
    "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW",
    "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF",
)  # fmt: skip
# Paid without cents, whatever ISO 4217 says, so each side may round to a whole unit.
WHOLE_UNIT = ("CLP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "TWD", "UGX", "VND", "XAF", "XOF")
_SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN", "ARS", "BRL", "CLP", "COP"),
    "¥": ("JPY", "CNY", "CNH"),
    "£": ("GBP", "EGP"),
}
_MARK = re.compile(r"[A-Z]{0,2}\$|[€£¥₹₩]|(?<![A-Z])(?!TTC|TVA|VAT|NET)[A-Z]{3}(?![A-Z])")


def mark_in(amount: str) -> str:
    """The currency's sign or code that is written beside a figure, if any."""
    return found[0] if (found := _MARK.search(amount)) else ""


def can_mean(mark: str, currency: str) -> bool:
    return not mark or currency in _SHARED_SIGNS.get(mark, (SIGNS.get(mark, mark),))
