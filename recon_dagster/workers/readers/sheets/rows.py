"""One worker's claim, from their rows of a table."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal

from recon_dagster.core.currencies import can_mean, mark_in
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import CENT, ZERO, plain, readable, to_cents
from recon_dagster.core.text import one_line
from recon_dagster.formats.tables.grids import Cell, cell_text, is_blank
from recon_dagster.formats.tables.reading import Header, Record, cell_at
from recon_dagster.workers.models import Claim
from recon_dagster.workers.models.names import person_key, words
from recon_dagster.workers.readers.figures import currency_in, currency_of_amount

COST_COLUMNS = ("cost", "daily_rate", "hourly_rate", "rate")
FIGURES = ("cost", "days", "hours")
_SHORTEST_DAY, _LONGEST_DAY = 4, 12  # hours
_IDS = ("worker_id", "resource_id", "email")
_PREMIUM_RATES = {"ot": "overtime_rate", "dt": "double_time_rate"}


def name_in(record: Record) -> str:
    whole, first, last = (_text(record, name) for name in ("worker", "first_name", "last_name"))
    if first and last:
        return f"{last} {first}"
    return whole or last if set(words(first)) < set(words(whole)) else f"{whole or last} {first}".strip()


def identity(record: Record) -> tuple[str, ...]:
    return person_key(name_in(record)), *(_text(record, name).lower() for name in _IDS)


def is_day_off(header: Header, record: Record) -> bool:
    """Its figures are empty. "n/a" is not empty: it says that they are unknown."""
    is_empty = all(cell_at(record.cells, header, name) in ("", "-") for name in FIGURES)
    return is_empty and not any(figure(record, name) for name in FIGURES)


def claim_of(
    header: Header, records: Sequence[Record], units_per_day: Decimal, days_off: Collection[int]
) -> Claim:
    first = records[0]
    worker_id, resource_id, email = (_text(first, name) for name in _IDS)
    unit = "days" if "days" in first.values else "hours"
    worked = [record for record in records if record.row not in days_off]
    days, cost, problem = None, None, ""
    try:
        days = round(sum((_required(record, unit) for record in worked), ZERO) / units_per_day, 4)
        cost = sum((_cost(record, unit, units_per_day) for record in worked), ZERO)
        # One typed amount counts to its last digit. A sum or a spreadsheet's formula counts to the cent.
        cost = cost if len(records) == 1 and first.number("cost") == round(cost, 4) else to_cents(cost)
    except InputError as error:
        problem = f"The statement cannot be read at {error.place}: {error.problem}."
    currencies = sorted({code for record in records if (code := _currency(header, record))})
    name = name_in(first) or email or worker_id or resource_id
    if not name:
        name, problem = f"Row {first.row}", f"The statement names no worker at row {first.row}."
    rows = [record.row for record in records]
    return Claim(name, days, cost, "+".join(currencies), worker_id, resource_id, email, problem, rows)


def rate_fault(record: Record) -> str:
    """Where a row states one thing in two ways, and they differ."""
    days, hours, cost = (figure(record, name) for name in ("days", "hours", "cost"))
    who = quoted(name_in(record))
    if days and hours is not None and not _SHORTEST_DAY <= hours / days <= _LONGEST_DAY:
        return f"{who} has {plain(hours)} hours in {plain(days)} days."
    units = {"daily_rate": [days], "hourly_rate": [hours], "rate": [days, hours]}
    is_premium = _text(record, "earning_code").lower() in _PREMIUM_RATES
    for name, counts in units.items():
        rate, stated = figure(record, name), [count for count in counts if count is not None]
        if rate is None or cost is None or is_premium or not stated:
            continue
        # A rate is shown to the cent, whatever it is.
        if all(abs(count * rate - cost) > abs(count) / 200 + CENT for count in stated):
            return f"{who} costs {readable(cost)}, which is not {plain(stated[0])} × {readable(rate)}."
    return ""


def figure(record: Record, name: str) -> Decimal | None:
    value = record.values.get(name)
    return value if isinstance(value, Decimal) else None


def joined(cells: Iterable[Cell], between: str = " ") -> str:
    return between.join(filter(None, map(cell_text, cells)))


def _text(record: Record, name: str) -> str:
    text = record.text(name)
    return "" if text is None or is_blank(text) else one_line(text)


def _required(record: Record, name: str) -> Decimal:
    if (value := record.number(name)) is None:
        raise record.error(f"it gives no {name.replace('_', ' ')}")
    return value


def _cost(record: Record, unit: str, units_per_day: Decimal) -> Decimal:
    if (cost := record.number("cost")) is not None:
        return cost
    if not (units := _required(record, unit)):
        return ZERO
    premium = _PREMIUM_RATES.get(_text(record, "earning_code").lower())
    if premium and premium in record.values:
        return units * _required(record, premium)
    if (daily_rate := record.number("daily_rate")) is not None:
        return units * daily_rate / units_per_day
    if (hourly_rate := record.number("hourly_rate")) is not None:
        return _required(record, "hours") * hourly_rate
    if "rate" not in record.values:
        raise record.error("it gives no cost")
    if unit == "days" and "hours" in record.values:
        raise record.error("its rate could be by the day or by the hour")
    return units * _required(record, "rate")


def _currency(header: Header, record: Record) -> str:
    def money(cells: Sequence[Cell]) -> list[str]:
        return [cell_text(cell_at(cells, header, name)) for name in COST_COLUMNS]

    stated = _text(record, "currency")
    signs = [*map(currency_of_amount, money(record.cells)), *map(currency_in, money(header.row.cells))]
    if stated:
        # A sign that several currencies share contradicts none of them.
        code = currency_in(stated) or stated.upper()
        marks = (mark_in(text) for text in money(record.cells))
        return "+".join(sorted({code, *(currency_in(m) or m for m in marks if not can_mean(m, code))}))
    return "+".join(sorted(set(filter(None, signs))))
