"""What is known of currencies. A bare $ is left to each reader, since it is not always the US dollar."""

SIGNS = {
    "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "GBp": "GBX", "US$": "USD", "AU$": "AUD",
    "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "A$": "AUD", "C$": "CAD", "R$": "BRL", "S$": "SGD",
}  # fmt: skip
# Paid without cents, whatever ISO 4217 says, so each side may round to a whole unit.
WHOLE_UNIT = ("CLP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "TWD", "UGX", "VND", "XAF", "XOF")
