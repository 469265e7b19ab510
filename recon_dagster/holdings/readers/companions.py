"""The optional files beside the positions: reported value, sleeves, transactions and returns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from statistics import median_low

from recon_dagster.core.currencies import mark_in
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.grids import Grid, cell_text
from recon_dagster.formats.tables.reading import Record, Sheet, cell_at, header_key, read_table
from recon_dagster.formats.tables.styles import Unreadable, read_values
from recon_dagster.holdings.models import (
    Balance,
    BalanceKind,
    Contents,
    Level,
    Return,
    Role,
    SleeveTag,
    Transaction,
    match_key,
)
from recon_dagster.holdings.readers.sheets import unread
from recon_dagster.holdings.readers.sheets.columns import (
    field,
    heading_currency,
    plain_heading,
    words,
    written_mark,
)
from recon_dagster.holdings.readers.sheets.totals import is_total_label
from recon_dagster.holdings.settings import AggregationSettings

_SECURITY = field("symbol", like="symbol identifier name position description")
_ACCOUNT, _HOUSEHOLD = field("account", like="account"), field("household", like="household")
_REPORTED = (
    field(
        "reported_value",
        "reported, value, total, total value, market value, amount, balance, nav, net asset value, "
        "account value, net account value, portfolio value, household value, statement value, net worth",
        "number",
        like="market_value",
        required=True,
    ),
    _ACCOUNT,
    _HOUSEHOLD,
    field("as_of", kind="date", like="as_of priced_on"),
    field("currency", like="currency"),
)
_SLEEVES = (
    replace(_SECURITY, required=True),
    field("sleeve", like="sleeve asset_class", required=True),
    _HOUSEHOLD,
)
_TRANSACTIONS = (
    field(
        "date",
        "trade date, transaction date, run date, activity date, settlement date, datum",
        "date",
        required=True,
    ),
    _ACCOUNT,
    _HOUSEHOLD,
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
    _HOUSEHOLD,
)


def _heading_key(heading: str) -> str:
    return header_key(plain_heading(heading) or heading)


FIELDS = {
    role: [replace(wanted, key_of=_heading_key) for wanted in fields]
    for role, fields in (
        (Role.RETURNS, _RETURNS),
        (Role.TRANSACTIONS, _TRANSACTIONS),
        (Role.SLEEVES, _SLEEVES),
        (Role.REPORTED_VALUE, _REPORTED),
    )
}
_LEVELS = {level.value: level for level in Level} | {
    "portfolio": Level.HOUSEHOLD,
    "total": Level.HOUSEHOLD,
    "asset class": Level.SLEEVE,
    "holding": Level.POSITION,
    "security": Level.POSITION,
}
_LONE_VALUE = re.compile(r"(?:([A-Za-z_ ]+)[:=,;\t] ?)?\"?([^\n\"]*\d[^\n\"]*)\"?[,;\s]*")


def typed_value(text: str, origin: str, settings: ReadingSettings) -> Balance:
    """A household's reported value, written by itself. 500,000 has a thousands mark; 500.000 may have."""
    if settings.decimal_mark is None and "," in text:
        settings = settings.model_copy(update={"decimal_mark": "."})
    value = read_values({"value": ("number", [text])}, settings)["value"][text]
    if isinstance(value, Decimal):
        return Balance(BalanceKind.TOTAL, None, "reported value", value, None, mark_in(text) or None)
    problem = value.problem if isinstance(value, Unreadable) else f"{quoted(text)} is not a number"
    raise InputError(origin, problem, cure="Write it like 1250000.00.")


def lone_value(file: InputFile, grids: Sequence[Grid]) -> tuple[str, str] | None:
    """The label and the figure of a file that holds one line."""
    if not grids or len((grid := grids[0]).rows) != 1:
        return None
    text = file.read_text() if grid.separator else ",".join(map(cell_text, grid.rows[0].cells)).strip(",")
    lone = _LONE_VALUE.fullmatch(text.strip())
    return (lone[1] or "", lone[2].strip(",; \t")) if lone else None


def read(file: InputFile, grids: Sequence[Grid], role: Role, settings: AggregationSettings) -> Contents:
    if role is Role.REPORTED_VALUE and (lone := lone_value(file, grids)):
        return Contents(balances=[typed_value(lone[1], file.name, file.settings)])
    sheet = read_table(file, FIELDS[role], grids)
    left = [*unread.columns(sheet.header, sheet.records, is_companion=True), *unread.lines(sheet.notes)]
    match role:
        case Role.REPORTED_VALUE:
            return Contents(balances=_reported_values(file, sheet), unread=left)
        case Role.SLEEVES:
            return Contents(sleeves=_sleeves(sheet), unread=left)
        case Role.TRANSACTIONS:
            return Contents(transactions=_transactions(sheet), unread=left)
    return Contents(returns=_returns(sheet, settings), unread=left)


def _reported_values(file: InputFile, sheet: Sheet) -> list[Balance]:
    """Of several dates for an account, the last counts."""
    latest: dict[tuple[str, str], Balance] = {}
    for record in sorted(
        [*sheet.records, *sheet.totals], key=lambda record: record.date("as_of") or date.min
    ):
        account, amount = words(record, "account"), record.number("reported_value")
        if account and (is_total_label(account) or match_key(account) in ("household", "all")):
            account = None
        if amount is None:
            raise record.error("the row has no reported value")
        headed = heading_currency(sheet.header, "reported_value")
        written = written_mark(record, sheet.header, "reported_value")
        mark = (words(record, "currency") or "").upper() or headed or written or None
        household = words(record, "household")
        if household and is_total_label(household):
            continue  # the firm's, which is no household's
        balance = Balance(
            BalanceKind.TOTAL, account, "reported value", amount, record.date("as_of"), mark, household
        )
        earlier = latest.get(key := (match_key(household), match_key(account)))
        if earlier and earlier.as_of == balance.as_of and earlier.amount != amount:
            raise record.error("it is a second value for the same account and date", "Keep one.")
        latest[key] = balance
    if not latest:
        raise file.error("it holds no reported value", cure="Write the value below the header.")
    return list(latest.values())


def _sleeves(sheet: Sheet) -> list[SleeveTag]:
    tags: dict[tuple[str, str], SleeveTag] = {}
    for record in _all_records(sheet):
        symbol, sleeve = words(record, "symbol"), words(record, "sleeve")
        if symbol and sleeve:
            tag = SleeveTag(symbol, sleeve, words(record, "household"))
            known = tags.setdefault((match_key(tag.household), match_key(symbol)), tag)
            if match_key(known.sleeve) != match_key(sleeve):
                raise record.error(
                    f"{quoted(symbol)} is in both {quoted(known.sleeve)} and {quoted(sleeve)}", "Keep one."
                )
    return list(tags.values())


def _transactions(sheet: Sheet) -> list[Transaction]:
    entries = []
    for record in sheet.records:
        if (traded_on := record.date("date")) is None:
            raise record.error("the transaction has no date")
        account, symbol, kind = (words(record, name) for name in ("account", "symbol", "type"))
        amount, household = record.number("amount"), words(record, "household")
        entries.append(Transaction(traded_on, account, symbol, kind, amount, record.row, household))
    return entries


def _returns(sheet: Sheet, settings: AggregationSettings) -> list[Return]:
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
            words(record, "household"),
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
