"""Which sources and causes make the most cases and cash, and how long those take to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Literal

from recon_dagster.core import clock
from recon_dagster.warehouse.tables import Connection, select

DAYS = 90
By = Literal["source", "cause"]

# A case that closed after it had been decided keeps the time of the decision, so it counts as decided.
_TALLIES = """
    WITH recent AS (
        SELECT workflow, {by} AS name, currency, cash, closed_at IS NULL AS is_open,
               state = 'closed'
               AND case_id NOT IN (SELECT case_id FROM decisions WHERE state = 'lapsed') AS is_cured,
               epoch(closed_at - opened_at) / 86400 AS days
        FROM cases WHERE closed_at IS NULL OR opened_at >= ?
    ),
    by_currency AS (
        SELECT workflow, name, currency, sum(cash) AS cash FROM recent
        WHERE cash > 0 AND currency IS NOT NULL GROUP BY ALL
    ),
    cash AS (
        SELECT workflow, name, map(list(currency ORDER BY currency), list(cash ORDER BY currency)) AS cash
        FROM by_currency GROUP BY ALL
    ),
    counts AS (
        SELECT workflow, name, count(*) AS cases, count(*) FILTER (is_open) AS open,
               count(*) FILTER (is_cured) AS cured,
               round(median(days) FILTER (is_cured), 1) AS days_to_cure,
               round(median(days) FILTER (NOT is_cured), 1) AS days_to_decide
        FROM recent GROUP BY ALL
    )
    SELECT * REPLACE (coalesce(cash, MAP {{}}) AS cash) FROM counts LEFT JOIN cash USING (workflow, name)
    ORDER BY cases DESC, workflow, name
"""


@dataclass(frozen=True)
class Tally:
    workflow: str
    name: str  # empty for cases that come from no one source
    cases: int
    open: int
    cured: int  # by corrected data
    days_to_cure: float | None  # medians
    days_to_decide: float | None
    cash: dict[str, Decimal]  # by currency, and never summed across them


def tallies(db: Connection, by: By, days: int = DAYS) -> list[Tally]:
    """Of the cases that are open, or opened in these last days. Those with the most cases come first."""
    since = clock.now() - timedelta(days=days)
    return [Tally(**row) for row in select(db, _TALLIES.format(by=by), [since])]


def leading(found: Sequence[Tally], count: int) -> list[tuple[Tally, list[str]]]:
    """Those with the most cases or the most cash, each with the currencies in which it has the most."""
    currencies = sorted({currency for tally in found for currency in tally.cash})
    most = {code: max(found, key=lambda tally: tally.cash.get(code, 0)) for code in currencies}
    marked = ((tally, [code for code in tally.cash if most[code] is tally]) for tally in found)
    return [(tally, codes) for rank, (tally, codes) in enumerate(marked) if rank < count or codes]
