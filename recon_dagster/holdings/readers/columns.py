"""The headings that position tables use, and a row under them as a `Line`. A new layout is a new synonym."""

import html
import re
from datetime import date
from decimal import Decimal
from functools import lru_cache

from recon_dagster.core.currencies import SIGNS
from recon_dagster.holdings.models import Line
from recon_dagster.intake.grids import Cell, GridRow, cell_text, is_blank
from recon_dagster.intake.styles import Kind
from recon_dagster.intake.tables import Field, Header, Record, cell_at, header_key, match_header


def field(name: str, synonyms: str = "", kind: Kind = "text", *, required: bool = False) -> Field:
    return Field(name, kind, tuple(filter(None, synonyms.split(", "))), required)


ACCOUNTS = (
    "account number, account no, account id, acct, acct number, acct no, client account id, "
    "fund account number, plan number"
)
SYMBOLS = (
    "ticker, ticker symbol, symbol/cusip, symbol/isin, ticker/cusip, symbol/ticker, ticker/symbol, "
    "security id, security symbol, stock symbol, code"
)
NAMES = (
    "description, security description, security name, investment name, fund name, holding name, "
    "asset name, position name, instrument name, security, holding, holdings, investment, instrument, "
    "holding description, investment description, fund, asset, product"
)
SLEEVES = "sleeve name, model sleeve, allocation sleeve, bucket"

POSITION_FIELDS = (
    field("account", f"{ACCOUNTS}, account name, plan name, portfolio"),
    field("household", "household name, household id"),
    field("symbol", SYMBOLS),
    field("identifier", "cusip, isin, sedol"),
    field("name", NAMES),
    field(
        "quantity",
        "qty, shares, units, shares held, units held, number of shares, share count, "
        "# of shares, no of shares, shares/units, shares/par, quantity held, face value, par value, nominal",
        "number",
    ),
    field("position", "positions"),  # a quantity at one broker, and a name in people's own tables
    field(
        "price",
        "last price, share price, unit price, market price, current price, close price, closing price, "
        "mark price, price per share, last, mark, px, nav per share, price/share, latest price",
        "number",
    ),
    field("multiplier", "mult", "number"),
    field(
        "market_value",
        "mkt val, mkt value, market val, current value, current market value, ending value, "
        "ending market value, position value, total value, holding value, fair value, value, mv, "
        "current mkt value, current val, total market value, base market value, market value base, "
        "ending balance, current balance, valuation, balance",
        "number",
    ),
    field("amount", "", "number"),
    field("nav", "", "number"),
    field(
        "cost_basis",
        "cost basis total, total cost basis, cost basis money, total cost, cost, basis, book value, "
        "book cost, tax cost, tax basis, adjusted cost, cost value, amount invested, invested, paid in, "
        "adjusted cost basis, original cost, purchase cost, invested capital, contributed capital",
        "number",
    ),
    field(
        "unit_cost",
        "average cost basis, cost basis per share, cost per share, cost/share, price paid, "
        "average cost, avg cost, cost price, cost basis price, purchase price, average price, "
        "avg price, avg cost basis, average unit cost",
        "number",
    ),
    field("accrued", "accrued interest, accrued income, accrued int", "number"),
    field("sleeve", SLEEVES),
    field(
        "asset_type", "security type, asset category, instrument type, investment type, asset classification"
    ),
    field("asset_class", "category, class, allocation"),
    field("type"),  # an asset type, or Fidelity's cash or margin
    field(
        "priced_on",
        "price date, pricing date, price as of date, price as of, mark date, valuation date, "
        "nav date, valuation as of, value as of, valued on, last valued, priced, last priced, last updated",
        "date",
    ),
    field(
        "as_of",
        "as of date, as at, cob date, value date, report date, statement date, position date, date",
        "date",
    ),
    field(
        "acquired",
        "date acquired, acquired date, acquired on, acquisition date, purchase date, date purchased, "
        "purchased, date bought, bought, buy date, open date, opened, first funded, first funding, "
        "first funding date, funded, funded on, funding date, investment date, inception date, inception, "
        "trade date",
        "date",
    ),
    field("parent", "parent fund, parent symbol, parent ticker, look through of, look through parent"),
    field("source", "data source, held away"),
    field("currency", "base ccy, ccy, currency code, currency primary, curr"),
    field("fx_rate_to_base", "", "number"),  # a plain "FX rate" could be either way round
    field("lot", "lot id, lot number, tax lot, sub account, acct type, account type"),
    field("detail", "level of detail, data discriminator"),
)

_KNOWN = frozenset(key for wanted in POSITION_FIELDS for key in wanted.keys)
_CURRENCY_SUFFIX = re.compile(
    r"(.+?)[\s_(\[]+(?:in )?(USD|EUR|GBP|CHF|CAD|AUD|JPY|NOK|SEK|DKK|SGD|HKD)[)\]]?", re.I
)
_NO_FIGURE = frozenset(
    {
        "incomplete",
        "not applicable",
        "not available",
        "unavailable",
        "unknown",
        "various",
        "multiple",
        "tbd",
        "---",
    }
)


def position_header(row: GridRow) -> Header:
    return Header(
        row, match_header(GridRow(row.number, [*map(_heading, row.cells)]), POSITION_FIELDS).positions
    )


def heading_keys(row: GridRow) -> list[str]:
    return [header_key(_heading(cell)) for cell in row.cells]


@lru_cache(maxsize=4096)
def _heading(cell: Cell) -> str:
    """`Mkt Val (Market Value)` and `Value (USD)` are values. `Value %` is not."""
    text = cell_text(cell)
    if "%" in text:
        return ""
    if in_currency := _CURRENCY_SUFFIX.fullmatch(text):
        return in_currency[1]
    spelt_out = re.fullmatch(r"[^(]*\((.+)\)", text)
    is_abbreviation = (
        spelt_out and len(spelt_out[1]) >= text.index("(") and header_key(spelt_out[1]) in _KNOWN
    )
    return spelt_out[1] if spelt_out and is_abbreviation else text


def heading_currency(header: Header) -> str | None:
    at = header.positions.get("market_value")
    stated = None if at is None else _CURRENCY_SUFFIX.fullmatch(cell_text(header.row.cells[at]))
    return stated[2].upper() if stated else None


def currency_code(text: str | None) -> str | None:
    """A bare $ names no currency, and GBp is pence."""
    return SIGNS.get(text, text.upper()) if text and text != "$" else None


def words(record: Record, name: str) -> str | None:
    text = record.values.get(name)
    # NA and NAN are tickers.
    if not isinstance(text, str) or (is_blank(text) and not (name == "symbol" and text in ("NA", "NAN"))):
        return None
    return html.unescape(text) if ";" in text else text


def figure(record: Record, header: Header, name: str) -> Decimal | None:
    value = record.values.get(name)
    if value is None or isinstance(value, Decimal):
        return value
    return None if _says_none(record, header, name) else record.number(name)


def day(record: Record, header: Header, name: str) -> date | None:
    value = record.values.get(name)
    if value is None or isinstance(value, date):
        return value
    return None if _says_none(record, header, name) else record.date(name)


def _says_none(record: Record, header: Header, name: str) -> bool:
    return cell_text(cell_at(record.cells, header, name)).casefold() in _NO_FIGURE


def line_of(record: Record, header: Header, defaults: Line) -> Line:
    """`defaults` holds what the rows around it say: the account, the date, the currency and the type."""
    return Line(
        row=record.row,
        account=words(record, "account") or defaults.account,
        symbol=words(record, "symbol"),
        identifier=words(record, "identifier"),
        name=words(record, "name"),
        quantity=figure(record, header, "quantity"),
        price=figure(record, header, "price"),
        multiplier=figure(record, header, "multiplier"),
        market_value=figure(record, header, "market_value"),
        cost_basis=figure(record, header, "cost_basis"),
        unit_cost=figure(record, header, "unit_cost"),
        currency=defaults.currency or currency_code(words(record, "currency")),
        fx_rate=figure(record, header, "fx_rate_to_base"),
        sleeve=words(record, "sleeve"),
        asset_class=words(record, "asset_class") or defaults.asset_class,
        asset_type=words(record, "asset_type") or defaults.asset_type,
        as_of=day(record, header, "priced_on") or day(record, header, "as_of") or defaults.as_of,
        acquired=day(record, header, "acquired"),
        parent=words(record, "parent"),
        source=words(record, "source"),
        lot=words(record, "lot"),
    )
