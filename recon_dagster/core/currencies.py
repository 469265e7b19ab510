"""Currency codes and signs. A bare $ is left to each reader, since it is not always the US dollar."""

import re

SIGNS = {
    "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "GBp": "GBX", "US$": "USD", "AU$": "AUD",
    "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "A$": "AUD", "C$": "CAD", "R$": "BRL", "S$": "SGD",
    "zł": "PLN", "Kč": "CZK", "₺": "TRY", "₽": "RUB", "₪": "ILS", "฿": "THB", "₫": "VND", "₱": "PHP",
}  # fmt: skip
# By ISO 4217, and so shown without decimals.
NO_MINOR_UNIT = (
    "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW",
    "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF",
)  # fmt: skip
THREE_DECIMALS = ("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND")
# Paid without cents, whatever ISO 4217 says, so each side may round to a whole unit.
WHOLE_UNIT = ("CLP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "TWD", "UGX", "VND", "XAF", "XOF")
# ISO 4217, with the offshore yuan and the codes withdrawn since 2005, which old statements still hold.
_CODES = frozenset(
    """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BYR BZD
    CAD CDF CHF CLF CLP CNH CNY COP CRC CUC CUP CVE CYP CZK DJF DKK DOP DZD EEK EGP ERN ETB EUR FJD FKP GBP
    GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW
    KRW KWD KYD KZT LAK LBP LKR LRD LSL LTL LVL LYD MAD MDL MGA MKD MMK MNT MOP MRO MRU MTL MUR MVR MWK MXN
    MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK
    SGD SHP SIT SKK SLE SLL SOS SRD SSP STD STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD
    UYU UZS VED VEF VES VND VUV WST XAF XAG XAU XCD XCG XDR XOF XPD XPF XPT YER ZAR ZMK ZMW ZWG
    ZWL""".split()  # noqa: SIM905
)
# Markets that quote in hundredths of their currency.
MINOR_UNITS = {"GBX": "GBP", "ZAC": "ZAR", "ZAX": "ZAR", "ILA": "ILS", "USX": "USD", "EUX": "EUR"}
SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN", "ARS", "BRL", "CLP", "COP"),
    "¥": ("JPY", "CNY", "CNH"),
    "£": ("GBP", "EGP"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "Fr": ("CHF", "XAF", "XOF", "XPF"),
}
_MARK = re.compile(
    r"[A-Z]{0,2}\$|[€£¥₹₩₺₽₪฿₫₱]|(?<![A-Z])(?!TTC|TVA|VAT|NET)[A-Z]{3}(?![A-Z])"
    r"|(?<![^\W\d])(?:kr|Fr|zł|Kč)(?![^\W\d])"
)


def is_currency(code: str) -> bool:
    return code in _CODES or code in MINOR_UNITS


def mark_in(amount: str) -> str:
    """The currency's sign or code that is written beside a figure, if any."""
    return found[0] if (found := _MARK.search(amount)) else ""


def can_mean(mark: str, currency: str) -> bool:
    return not mark or currency in SHARED_SIGNS.get(mark, (SIGNS.get(mark, mark),))
