"""One worker's claim, from their rows of a table."""

import re
from collections.abc import Sequence
from decimal import Decimal

from recon_dagster.core.errors import InputError
from recon_dagster.core.money import ZERO, to_cents
from recon_dagster.core.text import one_line
from recon_dagster.intake.grids import Cell, cell_text, is_blank
from recon_dagster.intake.numbers import parse_number
from recon_dagster.intake.tables import Header, Record, cell_at
from recon_dagster.workers.models import Claim
from recon_dagster.workers.names import person_key, words
from recon_dagster.workers.readers.figures import currency_in, currency_of_amount

COST_COLUMNS = ("cost", "daily_rate", "hourly_rate", "rate")
_IDS = ("worker_id", "resource_id", "email")
_MONEY = re.compile(r"\b(?:amount|total|cost|fees?|billed|invoiced|due|pay|discount|montant|cout|remise)\b")
_NO_AMOUNT = re.compile(
    r"\b(?:rate|taux|hours|heures|days|jours|units|id|code|number|no|cent(?:er|re)|date)\b"
)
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
    return all(cell_at(record.cells, header, name) in ("", "-") for name in ("days", "hours", "cost"))


def claim_of(header: Header, records: Sequence[Record], units_per_day: Decimal, *, is_daily: bool) -> Claim:
    first = records[0]
    worker_id, resource_id, email = (_text(first, name) for name in _IDS)
    unit = "days" if "days" in header.positions else "hours"
    worked = [record for record in records if not (is_daily and is_day_off(header, record))]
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


def likely_cost_heading(header: Header, records: Sequence[Record]) -> str | None:
    """An unknown column that may be the client's amount, which days × rate must not stand in for."""
    if "cost" in header.positions:
        return None
    for at, heading in enumerate(header.headings):
        if at in header.positions.values():
            continue
        cells = [(record, cell_text(record.cells[at])) for record in records if at < len(record.cells)]
        figures = [(r, n) for r, text in cells if (n := parse_number(text, ".") or parse_number(text, ","))]
        name = " ".join(words(heading))
        is_named = figures and _MONEY.search(name) and not _NO_AMOUNT.search(name)
        if is_named or 2 * sum(_is_near_cost(record, figure) for record, figure in figures) > len(records):
            return heading
    return None


def _is_near_cost(record: Record, figure: Decimal) -> bool:
    units, rates = (
        [value for name in names if isinstance(value := record.values.get(name), Decimal)]
        for names in (("days", "hours"), COST_COLUMNS)
    )
    # For a single unit, any other rate would be near too.
    return any(n > 2 and abs(figure - n * rate) <= n * rate / 4 for n in units for rate in rates)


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

    if stated := _text(record, "currency"):
        return currency_in(stated) or stated.upper()
    shown = filter(None, map(currency_of_amount, money(record.cells)))
    return next(shown, "") or currency_in(" ".join(money(header.row.cells)))
