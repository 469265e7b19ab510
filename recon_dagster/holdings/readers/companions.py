"""The optional files beside the positions: reported value, sleeves, transactions and returns."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from statistics import median_low

from recon_dagster.core.currencies import mark_in
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.holdings.models import (
    Balance,
    BalanceKind,
    Level,
    Return,
    SleeveTag,
    Transaction,
    match_key,
)
from recon_dagster.holdings.readers.columns import ACCOUNTS, NAMES, SLEEVES, SYMBOLS, field, words
from recon_dagster.holdings.readers.totals import is_total_label
from recon_dagster.holdings.settings import AggregationSettings
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.grids import cell_text, read_grids
from recon_dagster.intake.settings import ReadingSettings
from recon_dagster.intake.styles import Unreadable, read_values
from recon_dagster.intake.tables import Record, Sheet, cell_at, read_table

_SECURITY = field("symbol", f"{SYMBOLS}, cusip, isin, name, position, {NAMES}", required=True)
_ACCOUNT = field("account", f"{ACCOUNTS}, account name")
_REPORTED = (
    field(
        "reported_value",
        "reported, value, total, total value, market value, amount, balance, nav",
        "number",
        required=True,
    ),
    _ACCOUNT,
    field("as_of", "as of date, date, valuation date, statement date", "date"),
    field("currency", "ccy, currency code"),
)
_SLEEVES = (_SECURITY, field("sleeve", f"{SLEEVES}, asset class, category, class, allocation", required=True))
_TRANSACTIONS = (
    field(
        "date",
        "trade date, transaction date, run date, activity date, settlement date",
        "date",
        required=True,
    ),
    _ACCOUNT,
    _SECURITY,
    field("type", "transaction type, action, activity, transaction"),
    field("amount", "net amount, value, total", "number"),
)
_RETURNS = (
    field("level", "scope, type", required=True),
    field("name", "symbol, ticker, position, entity"),
    field("period", "horizon, window"),
    field("return", "return pct, return percent, total return, twr, performance", "number", required=True),
    field("start_value", "starting value, beginning value, begin value, opening value, start", "number"),
    field("sleeve", "parent"),
)
_LEVELS = {level.value: level for level in Level} | {
    "portfolio": Level.HOUSEHOLD,
    "total": Level.HOUSEHOLD,
    "asset class": Level.SLEEVE,
    "holding": Level.POSITION,
    "security": Level.POSITION,
}
_LONE_VALUE = re.compile(r"(?:[A-Za-z_ ]+[:=,;\t] ?)?\"?([^\n\"]*\d[^\n\"]*)\"?[,;\s]*")


def typed_value(text: str, origin: str, settings: ReadingSettings) -> Balance:
    """A household's reported value, written by itself. In 500,000 the comma is for thousands."""
    if settings.decimal_mark is None and "," in text:
        settings = settings.model_copy(update={"decimal_mark": "."})
    value = read_values({"value": ("number", [text])}, settings, ",")["value"][text]
    if isinstance(value, Decimal):
        return Balance(BalanceKind.TOTAL, None, "reported value", value, None, mark_in(text) or None)
    problem = value.problem if isinstance(value, Unreadable) else f"{quoted(text)} is not a number"
    raise InputError(origin, problem, cure="Write it like 1250000.00.")


def read_reported_values(file: InputFile) -> list[Balance]:
    """One number by itself, or a table. Of several dates for an account, the last counts."""
    grid = read_grids(file)[0]
    if len(grid.rows) == 1:
        text = file.read_text() if grid.separator else ",".join(map(cell_text, grid.rows[0].cells)).strip(",")
        if lone := _LONE_VALUE.fullmatch(text.strip()):
            return [typed_value(lone[1].strip(",; \t"), file.name, file.settings)]
    sheet = read_table(file, _REPORTED)
    latest: dict[str, Balance] = {}
    for record in sorted(
        [*sheet.records, *sheet.totals], key=lambda record: record.date("as_of") or date.min
    ):
        account, amount = words(record, "account"), record.number("reported_value")
        if account and (is_total_label(account) or match_key(account) in ("household", "all")):
            account = None
        if amount is None:
            raise record.error("the row has no reported value")
        written = mark_in(cell_text(cell_at(record.cells, sheet.header, "reported_value")))
        mark = (words(record, "currency") or "").upper() or written or None
        balance = Balance(BalanceKind.TOTAL, account, "reported value", amount, record.date("as_of"), mark)
        earlier = latest.get(match_key(account))
        if earlier and earlier.as_of == balance.as_of and earlier.amount != amount:
            raise record.error("it is a second value for the same account and date", "Keep one.")
        latest[match_key(account)] = balance
    if not latest:
        raise file.error("it holds no reported value", cure="Write the value below the header.")
    return list(latest.values())


def read_sleeves(file: InputFile) -> list[SleeveTag]:
    tags: dict[str, SleeveTag] = {}
    for record in _all_records(read_table(file, _SLEEVES)):
        symbol, sleeve = words(record, "symbol"), words(record, "sleeve")
        if symbol and sleeve:
            known = tags.setdefault(match_key(symbol), SleeveTag(symbol, sleeve))
            if match_key(known.sleeve) != match_key(sleeve):
                raise record.error(
                    f"{quoted(symbol)} is in both {quoted(known.sleeve)} and {quoted(sleeve)}", "Keep one."
                )
    return list(tags.values())


def read_transactions(file: InputFile) -> list[Transaction]:
    entries = []
    for record in read_table(file, _TRANSACTIONS).records:
        if (traded_on := record.date("date")) is None:
            raise record.error("the transaction has no date")
        account, symbol, kind = (words(record, name) for name in ("account", "symbol", "type"))
        entries.append(Transaction(traded_on, account, symbol, kind, record.number("amount")))
    return entries


def read_returns(file: InputFile, settings: AggregationSettings) -> list[Return]:
    sheet = read_table(file, _RETURNS)
    stated = []
    for record in _all_records(sheet):
        if not (level := _LEVELS.get(match_key(record.text("level")))):
            if record in sheet.totals:
                continue
            raise record.error(
                f"{quoted(record.text('level') or '')} is not a level", "Write household, sleeve or position."
            )
        if level is not Level.HOUSEHOLD and not record.text("name"):
            raise record.error(f"the {level} has no name")
        if (value := record.number("return")) is not None:
            stated.append(
                (record, level, value, "%" in cell_text(cell_at(record.cells, sheet.header, "return")))
            )
    scale = _scale(sheet, stated, settings)
    return [
        Return(
            record.row,
            level,
            record.text("name") or level,
            record.text("period") or "",
            value if has_sign else value * scale,
            record.number("start_value"),
            words(record, "sleeve"),
        )
        for record, level, value, has_sign in stated
    ]


def _scale(
    sheet: Sheet, stated: Sequence[tuple[Record, Level, Decimal, bool]], settings: AggregationSettings
) -> int:
    """What makes percent of the returns that have no % sign.

    Small percentages can pass for fractions. That widens every gap a hundredfold, so it errs towards a flag.
    """
    bare = [
        (record, level, abs(value)) for record, level, value, has_sign in stated if value and not has_sign
    ]
    if settings.unit or not bare:
        return 100 if settings.unit == "fraction" else 1
    if any(has_sign for *_, has_sign in stated):
        cure = "Write % after each, or set unit under [holdings.aggregation] in recon.toml."
        raise bare[0][0].error("this return has no % sign and others have, so its unit is unclear", cure)
    # A workbook keeps a cell shown as 5.2% as 0.052, whatever its heading says.
    headed_percent = not sheet.name and re.search(r"%|pct|percent", sheet.header.columns["return"].casefold())
    typical = median_low(size for _, _, size in bare)
    household = max((size for _, level, size in bare if level is Level.HOUSEHOLD), default=0)
    return 1 if headed_percent or typical > 1 or household > 2 else 100


def _all_records(sheet: Sheet) -> list[Record]:
    """These tables have no sums: a row that starts with Total names a fund, or the household."""
    return sorted([*sheet.records, *sheet.totals], key=lambda record: record.row)
