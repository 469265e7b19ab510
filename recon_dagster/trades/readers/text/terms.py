"""A swap's terms under their headings. An e-mail's cells and the booked trades' are read alike."""

import re
from decimal import Decimal

from recon_dagster.core.money import ZERO, plain
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.settings import DecimalMark
from recon_dagster.formats.tables.grids import is_blank
from recon_dagster.formats.tables.reading import header_key
from recon_dagster.trades.models import Stated, Term
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY, Amount, scale_in, units_in, whole_amount
from recon_dagster.trades.readers.text.layout import Piece, blanked
from recon_dagster.trades.readers.text.values import read_date

HEADINGS = {
    Term.NOTIONAL: ("notional", "nominal", "notional amount", "current notional", "outstanding notional",
                    "nominal amount", "principal", "size"),
    Term.MATURITY: ("maturity", "maturity date", "end date", "expiry", "expiry date", "matures", "end"),
    Term.START_DATE: ("start date", "effective date", "start", "effective"),
    Term.TRADE_DATE: ("trade date", "traded", "dealt"),
    Term.FIXED_RATE: ("fixed rate", "rate", "coupon rate", "strike"),
    Term.INDEX: ("index",),
    Term.LEG: ("leg", "leg type"),
}  # fmt: skip
DATED = (Term.MATURITY, Term.START_DATE, Term.TRADE_DATE)
MONTH_OR_YEAR = re.compile(
    r"(?:(?P<month>[A-Za-z]{3,9})[ -])?(?P<year>(?:19|20)\d\d|(?<=[A-Za-z]-)\d\d(?![-\d]))"
)
RATE = re.compile(r"(?P<figure>-?\d{1,2}(?:[.,]\d{1,20})?) ?(?P<sign>%)?")

_BY_HEADING = {header_key(heading): term for term, headings in HEADINGS.items() for heading in headings}
_INDEX = re.compile(r"(?i)\b(?:uk|us)?(rpi|cpi|sonia|sofr|euribor|estr|libor|saron|tona|stibor|nibor|bbsw)\b")
_TENOR = re.compile(
    r"(?i)(?<![\d.,])(?:(\d\d?)[ -]?(?:(m)(?:o|ths?|onths?)?|(w)(?:k|eeks?)?)|1 ?y(?:r|ear)?)"
)
_MOST_ROUNDING = Decimal("0.01")  # of a notional: £1m is not £1.4m
_RATE_ROUNDING = Decimal("0.005")


def without_units(heading: str) -> str:
    """`PV` from `PV (GBP)`, `PV in £000s` or `EUR PV`."""
    piece = Piece(heading, 0)
    scale = scale_in(piece)
    spans = [*(match.span() for match in CURRENCY.finditer(heading)), scale.span if scale else None]
    bare = blanked(piece, filter(None, spans)).text
    return heading if bare == heading else re.sub(r"(?i)\bin\b", " ", bare)


def term_headed(heading: str) -> Term | None:
    """Also where it is one leg's, as `APD notional` is."""
    bare = without_units(heading)
    of_a_leg = _BY_HEADING.get(header_key(words.LEG.sub("", bare)))
    return _BY_HEADING.get(header_key(bare)) or (None if of_a_leg is Term.LEG else of_a_leg)


def read_term(term: Term, cell: Piece, heading: str = "", mark: DecimalMark | None = None) -> list[Stated]:
    """Each thing that the cell may mean. Empty unless it plainly states the term."""
    if term is Term.NOTIONAL:
        return notionals(amount, heading, mark) if (amount := whole_amount(cell)) else []
    if term is Term.FIXED_RATE:
        return _rates(cell.text)
    if term is Term.INDEX:
        return _indices(cell.text)
    if term is Term.LEG:
        name = words.leg_name(cell.text)
        return [Stated(term, name)] if name else []
    if vague := MONTH_OR_YEAR.fullmatch(cell.text):
        first = read_date(Piece(f"1 {vague['month']} {vague['year']}", 0)).value
        if first or len(vague["year"]) == 4:
            return [dated(term, str(first)[:7] if first else vague["year"])]
    return [dated(term, str(day))] if (day := read_date(cell).value) else []


def dated(term: Term, iso: str) -> Stated:
    """A year written as 75 is read as 1975, but a swap that is still priced matures in 2075."""
    return Stated(term, re.sub(r"^19", "20", iso) if term is Term.MATURITY else iso)


def notionals(amount: Amount, heading: str, mark: DecimalMark | None, zeros: int = 0) -> list[Stated]:
    """Without a sign, which only says who pays. `zeros` count where neither figure nor heading has any."""
    in_heading, scale = units_in([Piece(heading, 0)])
    currency = amount.currency or in_heading
    # A bare $ may be any dollar.
    is_bare = re.search(r"(?<![A-Z])\$", amount.text if amount.currency else heading)
    code = str(currency.value) if currency and currency.value and not is_bare else None
    read = amount.value(mark, scale.value if scale and isinstance(scale.value, int) else zeros)
    sizes = dict.fromkeys(abs(size) for size in (read.value, *read.options) if isinstance(size, Decimal))
    return [
        Stated(Term.NOTIONAL, plain(size), code, min(amount.rounding(size), size * _MOST_ROUNDING))
        for size in sizes
    ]


def _indices(text: str) -> list[Stated]:
    """With any tenor, since 3M EURIBOR is not 6M EURIBOR. An unlisted index goes by its longest word."""
    tenors = [f" {int(n or 12)}{'W' if weeks else 'M'}" for n, _, weeks in _TENOR.findall(text)]
    bare = _TENOR.sub(" ", text).replace("_", " ")
    if not (names := _INDEX.findall(bare)) and not (is_blank(text) or words.leg_name(text)):
        names = sorted(re.findall(r"[^\W\d]{3,}", bare), key=len)[-1:]
    return [Stated(Term.INDEX, name.upper() + tenor) for name in names for tenor in tenors or [""]]


def _rates(text: str) -> list[Stated]:
    """In per cent. A bare 0.041 may be 4.1%, and systems put 0 on a leg that has no rate."""
    match = RATE.fullmatch(text)
    if not match or not (rate := parse_number(match["figure"].replace(",", "."), ".")):
        return []
    rates = [rate] if match["sign"] or abs(rate) >= 1 else [rate * 100, rate]
    is_rounded = len(re.sub(r"-?\d+[.,]?", "", match["figure"], count=1)) < 3
    return [Stated(Term.FIXED_RATE, plain(r), None, _RATE_ROUNDING if is_rounded else ZERO) for r in rates]
