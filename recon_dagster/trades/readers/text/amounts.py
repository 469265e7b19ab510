"""Amounts as sales people write them: with brackets, any currency sign, and `m` or `£000s` for zeros."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.currencies import SIGNS
from recon_dagster.core.errors import quoted
from recon_dagster.formats.numbers import LARGEST, parse_number
from recon_dagster.formats.settings import DecimalMark
from recon_dagster.trades.models import Span, Value
from recon_dagster.trades.readers.text.layout import Piece

# Not every ISO code: ALL, TOP, CUP and the like are also words.
_CODES = (
    "AED|ARS|AUD|BGN|BHD|BRL|CAD|CHF|CLP|CNH|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KES|KRW|KWD|"
    "KZT|MAD|MXN|MYR|NGN|NOK|NZD|OMR|PEN|PHP|PKR|PLN|QAR|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_SIGNS = SIGNS | {"$": "USD"}
_NAMES = {
    "sterling": "GBP",
    "pound": "GBP",
    "euro": "EUR",
    "us dollar": "USD",
    "canadian dollar": "CAD",
    "australian dollar": "AUD",
    "yen": "JPY",
    "swiss franc": "CHF",
}
OTHER_DOLLARS = frozenset(("AUD", "CAD", "HKD", "NZD", "SGD", "MXN", "TWD"))
_SCALES = {"k": 3, "thousand": 3, "m": 6, "mm": 6, "mn": 6, "mio": 6, "mln": 6, "mil": 6, "million": 6}
_SCALES |= {"thou": 3, "ths": 3, "tsd": 3, "mill": 6, "b": 9, "bn": 9, "bln": 9, "billion": 9}
_SCALE = rf"(?i:{'|'.join(sorted(_SCALES, key=len, reverse=True))})"
_CURRENCY = (
    rf"(?:(?<![A-Za-z])(?:US|AU?|CA?|NZ|HK|S|R))?\$|[£€¥₹₩]|(?<![A-Za-z])(?:{_CODES}|(?i:gbp|eur|usd|chf|jpy|"
    rf"(?:{'|'.join(_NAMES)})s?))(?={_SCALE}?(?![A-Za-z]))"
)
CURRENCY = re.compile(_CURRENCY)
_DIGITS = r"\d{1,3}(?: \d{3}(?!\d))+(?:[.,]\d+)?|\d(?:[\d,.'’]{0,40}\d)?|\.\d+"
_AMOUNT = re.compile(
    rf"(?P<lead>(?:(?i:minus|neg(?:ative)?|-ve) |[-+] ?|\( ?){{0,2}})"
    rf"(?:(?P<before>{_CURRENCY})(?: ?[£$€])? *)?"
    rf"(?P<inner>(?:[-+] ?|\( ?){{0,2}})(?<![\d.])(?P<digits>{_DIGITS})"
    rf"(?: ?(?P<scale>{_SCALE})s?(?![A-Za-z]))?"
    rf"(?P<close> ?\))?(?(scale)|(?(close)(?P<late_scale>{_SCALE}\b)?))"
    rf"(?: ?(?P<after>{_CURRENCY})(?! ?[-(]?\d)(?: (?P<last_scale>thousand|million|billion)s?\b)?)?"
    r"(?P<late_close>\))?(?P<trail>-(?![\w£$€])| ?(?i:cr|dr)\b)?"
)
_SCALE_NOTE = re.compile(
    r"(?:(?<![\d,.])['’]?|[x×] ?1,?)000(?P<million>[,'’]000)?(?:['’]?s)?(?![\d,.]\d|\d)"
    rf"|(?:(?:{_CURRENCY})[ ,_]*['’]?|[(\[]|\b(?i:in) |^|(?<=PV[ _])|\b(?=(?i:thousands|[mb]illions)))"
    rf"(?P<word>{_SCALE})s?(?![\w/])|\b(?P<k>[kKMT])(?:{_CODES}|€)"
)


@dataclass(frozen=True)
class Amount:
    text: str
    span: Span
    digits: str
    negative: bool
    zeros: int | None  # from its own `k` or `m`
    currency: Value | None
    problem: str = ""

    @property
    def looks_like_money(self) -> bool:
        return bool(self.currency or self.zeros or re.search(r"\d[,.'’ ]\d\d", self.digits))

    def value(self, mark: DecimalMark | None, zeros: int = 0) -> Value:
        """`mark` is the e-mail's decimal mark, if it shows one, and `zeros` the scale of the heading."""
        zeros = zeros if self.zeros is None else self.zeros
        point, comma = parse_number(self.digits, "."), parse_number(self.digits, ",")
        sizes = [size for size in dict.fromkeys((point, comma)) if size is not None]
        if len(sizes) == 2 and (chosen := self._mark(mark, zeros)):
            sizes = [sizes[chosen == ","]]
        values = [(-size if self.negative else size) * 10**zeros for size in sizes]
        if not values or abs(values[0]) >= LARGEST:
            return Value(None, self.span, f"{quoted(self.text)} is not an amount")
        if len(values) == 2:
            return Value(
                None, self.span, f"the decimal mark of {quoted(self.text)} is unclear", tuple(values)
            )
        if self.problem:
            return Value(None, self.span, self.problem, (values[0], -values[0]))
        return Value(values[0], self.span)

    def rounding(self, value: Decimal) -> Decimal:
        """How far the true figure may lie from this one: half a unit of its last digit."""
        written = Decimal(re.sub(r"\D", "", self.digits))
        return abs(value) / written / 2 if written else Decimal(0)

    def _mark(self, mark: DecimalMark | None, zeros: int) -> DecimalMark | None:
        """For 1,234 and 1.234. In an English e-mail, only the second without a scale is in doubt."""
        if mark == ",":
            return "," if zeros or "." in self.digits else None
        return mark or ("." if zeros or "," in self.digits else None)


def find_amounts(piece: Piece) -> Iterator[Amount]:
    for match in _AMOUNT.finditer(piece.text):
        yield _amount(piece, match)


def whole_amount(piece: Piece) -> Amount | None:
    """None unless the cell holds an amount and nothing else, but for a footnote mark or a remark."""
    text = re.sub(
        r" ?(?:[†‡¹²³]|\[\w\]|\((?:rev|amend|correct|updat|was|prev|mid|indic)[^)]*\))$", "", piece.text
    )
    match = _AMOUNT.fullmatch(re.sub(r"^[~≈]", " ", text).rstrip(), int(text[:1] in "~≈"))
    if not match or match["digits"].startswith("00") or text.count("(") != text.count(")"):
        return None
    return _amount(piece, match)


def _amount(piece: Piece, match: re.Match[str]) -> Amount:
    signs = match["lead"] + match["inner"]
    closed = bool(match["close"] or match["late_close"])
    trail = (match["trail"] or "").strip()
    negative = bool(re.search(r"(?i)-|minus|neg", signs)) or ("(" in signs and closed) or trail == "-"
    start, end = piece.at(match)
    if "(" in match["lead"] and not closed:
        start += match["lead"].index("(") + 1
    elif closed and "(" not in signs and match[0].endswith(")"):
        end -= 1
    scale = match["scale"] or match["late_scale"] or match["last_scale"]
    # Several currencies share $ and ¥, so a code behind the figure says more.
    side = "after" if match["after"] and match["before"] in (None, "$", "¥") else "before"
    text = piece.text[start - piece.start : end - piece.start]
    problem = f"the sign of {quoted(text)} depends on whose books are meant" if trail.isalpha() else ""
    if side == "before" and len({currency_code(match[at]) for at in ("before", "after") if match[at]}) > 1:
        problem = f"{quoted(text)} is in two currencies"
    return Amount(
        text,
        (start, end),
        match["digits"],
        negative,
        _SCALES[scale.lower()] if scale else None,
        Value(currency_code(match[side]), piece.at(match, side)) if match[side] else None,
        problem,
    )


def currency_code(text: str) -> str:
    return _SIGNS.get(text) or _NAMES.get(text.lower().removesuffix("s")) or text.upper()


def currency_in(piece: Piece) -> Value | None:
    found = {currency_code(match[0]): piece.at(match) for match in CURRENCY.finditer(piece.text)}
    if len(found) > 1 and "$" in piece.text and "USD" not in piece.text:
        found.pop("USD", None)
    if len(found) > 1:
        return Value(None, piece.span, f"{quoted(piece.text)} names several currencies", tuple(found))
    return next((Value(code, span) for code, span in found.items()), None)


def scale_in(piece: Piece) -> Value | None:
    """The zeros that a heading or a note leaves out, as in `£000s`, `EUR m`, `TEUR` or `in thousands`."""
    if not (match := _SCALE_NOTE.search(piece.text)):
        return None
    word = match["word"] or match["k"]
    return Value(_SCALES.get(word.lower(), 3) if word else 6 if match["million"] else 3, piece.at(match))


def units_in(cells: Sequence[Piece]) -> tuple[Value | None, Value | None]:
    """The first currency and the first scale in these headings."""
    return next(filter(None, map(currency_in, cells)), None), next(filter(None, map(scale_in, cells)), None)


def decimal_mark(amounts: Iterable[Amount]) -> DecimalMark | None:
    """The mark that these amounts show, if they agree on one."""
    marks: tuple[DecimalMark, ...] = (".", ",")
    readable = ([mark for mark in marks if parse_number(a.digits, mark) is not None] for a in amounts)
    shown = {each[0] for each in readable if len(each) == 1}
    return shown.pop() if len(shown) == 1 else None
