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
_DERIVATIVE = _words("option|opt|fop|future|fut|cfd|warrant|war|derivative")
_CRYPTO = _words("crypto|cryptocurrency|digital asset")
_CASH = _words(
    "cash|money ?market|mmf|sweep|core account|deposit|forex|currency|margin|liquidity"
    "|liquidité|espèce|liquiditeiten"
)
_BOND = _words(
    "bond|bd|fixed ?income|treasury|treasuries|treas|t?bill|muni|municipal|cd|debt|tips|gilt"
    "|obligation|obligatie|anleihen?|renten"
)
_HOLDS_BONDS = _words("aggregate|high yield|credit|inflation protected")
_LISTED_FUND = _words("etf|cef|ucits|ishares|spdr|vanguard|index|idx|s & p|total (?:stock|bond|world|market)")
_FUND = re.compile(rf"{_words('fund|fd|mutual|mutualfund|fonds|opcvm|sicav').pattern}|{_LISTED_FUND.pattern}")
_STOCK = _words("stock|equity|equities|stk|share|adr|common|preferred|reit|action|aandelen|aktien?")
_CLASSES = (
    (_PRIVATE, AssetType.PRIVATE),
    (_DERIVATIVE, AssetType.DERIVATIVE),
    (_CRYPTO, AssetType.CRYPTO),
    (_BOND, AssetType.BOND),
    (_CASH, AssetType.CASH),
    (_FUND, AssetType.EQUITY_FUND),
    (_STOCK, AssetType.STOCK),
)

_QUALIFIERS = _words(
    "and|&|us|u s|domestic|international|intl|global|emerging|developed|market|large|mid|small|cap|corporate"
    "|government|other|asset|investment|securities|equivalent|holding|closed end|exchange traded|product"
    "|public|listed|short term|credit"
)
_TYPE_QUALIFIERS = _words(
    "of|on|or|certificate|ordinary|growth|value|income|unit|note|agency|zero|coupon|open end|sector|call|put"
    "|depositary|receipt|foreign|capital|balance|trust|high yield|fixed|limited|direct|term|interest|account"
)

# Rows that brokers add for a balance. They have no price of their own.
_BALANCE_ROW = re.compile(
    r"(?:(?:[a-z]{3}|core|free|available|uninvested|brokerage|futures|settlement|total) )?"
    r"cash(?: (?:&|and|balance|account|available|equivalent).*)?"
    r"|pending activity|futures positions market value|margin(?: (?:balance|loan|debit))?|money accounts?"
    r"|(?:cur )?(?:usd|eur|gbp|chf|cad|aud|jpy)|u ?s dollars?|checking|savings"
)
_CASH_NAME = _words(
    "money m(?:ar)?ke?t|money fund|cash reserve|sweep|deposit progra?m|insured deposit|preferred deposit|rasp"
    "|settlement fund|core position|checking|savings account|high yield savings"
)
_MONEY_FUND_TICKER = re.compile(r"[a-z]{3}xx")
_OPTION = re.compile(
    r"\d{6}[cp]\d|^(?:call|put) |\d (?:call|put)s?\b|\d{2} \d{2} \d{4} [\d ]+ [cp]$"
    r"|\d{2}[a-z]{3}\d{2} [\d ]+ [cp]$"
)
_COUPON = re.compile(r"\d ?%|\bcpn\b")
_CUSIP = re.compile(r"\d{3}[0-9a-z]{5}\d")
_PARTNERSHIP = re.compile(r"\b(?:l ?p|llc|spv|fund [ivx]+)$")
_PRIVATE_NAME = _words("private (?:equity|credit|debt|real estate|placement)|venture|buyout|hedge fund")
_COMPANY = _words(
    "inc|corp|corporation|co|company|plc|ltd|limited|ag|sa|se|nv|ab|asa|kk|spa|group|holding|adr"
)
_COINS = _words("bitcoin|ethereum|btc|eth")
_TICKER = re.compile(r"[A-Za-z]{1,5}(?:[./-][A-Za-z]{1,2})?")


def is_ticker(symbol: str | None) -> bool:
    return bool(symbol and _TICKER.fullmatch(symbol))


@lru_cache(maxsize=16_384)
def is_balance_row(label: str) -> bool:
    return _BALANCE_ROW.fullmatch(_plain(label)) is not None


@lru_cache(maxsize=16_384)
def names_its_kind(name: str | None) -> bool:
    """Whether it is plainly a company's or a fund's."""
    return bool(_COMPANY.search(words := _plain(name)) or _FUND.search(words))


@lru_cache(maxsize=1024)
def names_a_bond(name: str | None) -> bool:
    """Bills and certificates of deposit are often typed as cash."""
    return bool(_BOND.search(words := _plain(name))) and not _FUND.search(words)


def is_class_name(text: str) -> bool:
    """`US Equities` names a class. `Example Venture Fund` names a holding."""
    words = _plain(text)
    return bool(words) and not _other_words(words) and not _LISTED_FUND.search(re.sub("etf|cef", "", words))


@lru_cache(maxsize=1024)
def is_known_type(text: str) -> bool:
    """Every word counts: an equity swap is no equity."""
    rest = _TYPE_QUALIFIERS.sub("", _other_words(_plain(text)))
    return _class_of(text) is not AssetType.UNKNOWN and not rest.strip("& ")


def _other_words(words: str) -> str:
    for pattern in (*(pattern for pattern, _ in _CLASSES), _QUALIFIERS):
        words = pattern.sub("", words)
    return words.strip()


@lru_cache(maxsize=1024)
def _class_of(label: str | None) -> AssetType:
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
    kind, hint = _class_of(stated), _class_of(sleeve)
    is_listed = bool(_LISTED_FUND.search(words)) or (is_ticker(symbol) and code[4:] == "x")
    if kind is AssetType.PRIVATE and is_listed and not re.search("private|hedge", _plain(stated)):
        return AssetType.EQUITY_FUND  # real estate and alternatives come as ETFs too
    if kind in (AssetType.PRIVATE, AssetType.CRYPTO, AssetType.CASH):
        return kind
    is_unknown = kind is AssetType.UNKNOWN
    if at_par and (_is_cash(symbol or "", code, words) or (is_unknown and hint is AssetType.CASH)):
        return AssetType.CASH
    # Fund and equity say nothing of whether it is listed.
    may_be_private = is_unknown or (_plain(stated) in ("fund", "equity") and not is_ticker(symbol))
    if may_be_private and not is_listed and _is_private(symbol, code, words, sleeve):
        return AssetType.PRIVATE
    if is_unknown:
        kind = _from_name(code, words, hint, is_listed=is_listed)
    if kind is AssetType.BOND and _FUND.search(words):
        return AssetType.BOND_FUND
    if kind is AssetType.EQUITY_FUND or (kind is AssetType.STOCK and _FUND.search(words)):
        holds_bonds = _BOND.search(words) or _HOLDS_BONDS.search(words)
        is_bonds = holds_bonds or hint in (AssetType.BOND, AssetType.BOND_FUND)
        return AssetType.BOND_FUND if is_bonds else AssetType.EQUITY_FUND
    return kind


def _is_cash(symbol: str, code: str, words: str) -> bool:
    return bool(
        symbol.endswith("**")
        or _MONEY_FUND_TICKER.fullmatch(code)
        or _BALANCE_ROW.fullmatch(code)
        or _BALANCE_ROW.fullmatch(words)
        or _CASH_NAME.search(f"{code} {words}")
    )


def _is_private(symbol: str | None, code: str, words: str, sleeve: str | None) -> bool:
    text = f"{code} {words}".strip()
    if _OPTION.search(code) or _OPTION.search(words) or _COINS.search(text):
        return False
    if _PRIVATE_NAME.search(words) or (not is_ticker(symbol) and _PARTNERSHIP.search(text)):
        return True
    is_reit = "reit" in words.split() or (is_ticker(symbol) and _plain(sleeve).startswith("real "))
    return _class_of(sleeve) is AssetType.PRIVATE and not is_reit


def _from_name(code: str, words: str, hint: AssetType, *, is_listed: bool) -> AssetType:
    text = f"{code} {words}".strip()
    if _OPTION.search(code) or _OPTION.search(words):
        return AssetType.DERIVATIVE
    if _COINS.search(text):
        return AssetType.CRYPTO
    if is_listed or _FUND.search(text):
        return AssetType.EQUITY_FUND
    if _BOND.search(text) or _COUPON.search(text) or _CUSIP.fullmatch(code):
        return AssetType.BOND
    return AssetType.UNKNOWN if hint in (AssetType.PRIVATE, AssetType.CASH) else hint


def _plain(text: str | None) -> str:
    return " ".join(re.findall(r"[^\W_]+|[&%]", text.casefold())) if text else ""
