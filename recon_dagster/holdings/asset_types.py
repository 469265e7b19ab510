"""Tells a position's asset type from its stated type, else its name, else its sleeve."""

import re
from functools import lru_cache

from recon_dagster.holdings.models import AssetType


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})s?\b")


_PRIVATE = _words(
    "private|pe|vc|venture|hedge|alternative|alt|partnership|lp|illiquid|unlisted|buyout|co ?investment"
    "|direct investment|real estate|real asset"
)
_DERIVATIVE = _words("option|opt|fop|future|fut|warrant|war|derivative")
_CRYPTO = _words("crypto|cryptocurrency|digital asset")
_CASH = _words("cash|money ?market|mmf|sweep|core account|deposit|forex|currency|margin|liquidity")
_BOND = _words("bond|bd|fixed ?income|treasury|treasuries|treas|t?bill|muni|municipal|cd|debt|tips|gilt")
_FUND = _words("etf|fund|fd|mutual|mutualfund|cef|ucits|ishares|spdr")
_STOCK = _words("stock|equity|equities|stk|share|adr|common|preferred|reit")
_CLASSES = (
    (_PRIVATE, AssetType.PRIVATE),
    (_DERIVATIVE, AssetType.DERIVATIVE),
    (_CRYPTO, AssetType.CRYPTO),
    (_BOND, AssetType.BOND),
    (_CASH, AssetType.CASH),
    (_FUND, AssetType.EQUITY_FUND),
    (_STOCK, AssetType.STOCK),
)

# Rows that brokers add for a balance. They have no price of their own.
_BALANCE_ROW = re.compile(
    r"(?:(?:[a-z]{3}|core|free|uninvested|futures|settlement|total) )?cash(?: (?:&|and|balance|account).*)?"
    r"|pending activity|futures positions market value|margin(?: (?:balance|loan|debit))?|money accounts?"
    r"|(?:cur )?(?:usd|eur|gbp|chf|cad|aud|jpy)|u ?s dollars?|checking|savings"
)
_CASH_NAME = _words(
    "money m(?:ar)?ke?t|money fund|cash reserve|sweep|deposit progra?m|insured deposit|preferred deposit|rasp"
)
_MONEY_FUND_TICKER = re.compile(r"[a-z]{3}xx")
_OPTION = re.compile(
    r"\d{6}[cp]\d|^(?:call|put) |\d (?:call|put)s?\b|\d{2} \d{2} \d{4} [\d ]+ [cp]$"
    r"|\d{2}[a-z]{3}\d{2} [\d ]+ [cp]$"
)
_COUPON = re.compile(r"\d ?%|\bcpn\b")
_CUSIP = re.compile(r"\d{3}[0-9a-z]{5}\d")
_PARTNERSHIP = re.compile(r"\b(?:l ?p|llc|spv|fund [ivx]+)$")
_TICKER = re.compile(r"[A-Za-z]{1,5}(?:[./-][A-Za-z]{1,2})?")


def is_ticker(symbol: str | None) -> bool:
    return bool(symbol and _TICKER.fullmatch(symbol))


def is_balance_row(label: str) -> bool:
    return _BALANCE_ROW.fullmatch(_plain(label)) is not None


@lru_cache(maxsize=1024)
def class_of(label: str | None) -> AssetType:
    """What a type, a section heading or a sleeve says by itself."""
    words = _plain(label)
    found = next((kind for pattern, kind in _CLASSES if pattern.search(words)), AssetType.UNKNOWN)
    return AssetType.BOND_FUND if found is AssetType.BOND and _FUND.search(words) else found


@lru_cache(maxsize=16_384)
def classify(
    stated: str | None, symbol: str | None, name: str | None, sleeve: str | None, *, at_par: bool
) -> AssetType:
    """`at_par` is whether the price is 1 or absent: CASH and USD are also the tickers of listed shares."""
    code, words = _plain(symbol), _plain(name)
    kind, hint = class_of(stated), class_of(sleeve)
    if kind in (AssetType.PRIVATE, AssetType.CRYPTO, AssetType.CASH):
        return kind
    if at_par and _is_cash(symbol or "", code, words):
        return AssetType.CASH
    if kind is AssetType.UNKNOWN:
        kind = _from_name(symbol, code, words, hint)
    if kind is AssetType.BOND and _FUND.search(words):
        return AssetType.BOND_FUND
    if kind is AssetType.EQUITY_FUND or (kind is AssetType.STOCK and _FUND.search(words)):
        holds_bonds = _BOND.search(words) or hint in (AssetType.BOND, AssetType.BOND_FUND)
        return AssetType.BOND_FUND if holds_bonds else AssetType.EQUITY_FUND
    return kind


def _is_cash(symbol: str, code: str, words: str) -> bool:
    return bool(
        symbol.endswith("**")
        or _MONEY_FUND_TICKER.fullmatch(code)
        or _BALANCE_ROW.fullmatch(code)
        or _BALANCE_ROW.fullmatch(words)
        or _CASH_NAME.search(f"{code} {words}")
    )


def _from_name(symbol: str | None, code: str, words: str, hint: AssetType) -> AssetType:
    text = f"{code} {words}".strip()
    if _OPTION.search(code) or _OPTION.search(words):
        return AssetType.DERIVATIVE
    if hint is AssetType.PRIVATE:
        is_listed = is_ticker(symbol) and (re.search(r"\b(?:etf|reit|index)\b", words) or code[4:] == "x")
        return AssetType.EQUITY_FUND if is_listed else hint
    if not is_ticker(symbol) and _PARTNERSHIP.search(text):
        return AssetType.PRIVATE
    if _FUND.search(text) or (is_ticker(symbol) and code[4:] == "x"):
        return AssetType.EQUITY_FUND
    if _BOND.search(text) or _COUPON.search(text) or _CUSIP.fullmatch(code):
        return AssetType.BOND
    return hint


def _plain(text: str | None) -> str:
    return " ".join(re.findall(r"[^\W_]+|[&%]", text.casefold())) if text else ""
