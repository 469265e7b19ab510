"""The set-based part of the comparison: which rows count, and which legs are not plainly equal."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from importlib.resources import files
from typing import Any

from recon_dagster.dividends.fields import COMPARED_AMOUNTS, COMPARED_DATES
from recon_dagster.dividends.models import Leg, Pair, Side
from recon_dagster.warehouse.tables import Connection, Row, select

_OBSERVED = ("isin", "quantity", "nominal", "dividend_rate", "tax_rate", "reclaimable_tax")
_EXAMINED = ("currency", "settlement_currency", *COMPARED_DATES, *COMPARED_AMOUNTS, *_OBSERVED)
_UNEQUAL = " OR ".join(
    [
        *(f"books.{name} != custody.{name}" for name in _EXAMINED),
        "custody.reclaimable_tax > coalesce(books.reclaimable_tax, 0)",
    ]
)
# A leg's figures follow its words and dates.
_FIRST_FIGURE = Leg._fields.index("gross")

# Needs `unequal_pairs` to have run.
DELIVERIES_WITH_SUB_LEGS = """
SELECT DISTINCT delivery_id FROM suspect_rows
GROUP BY delivery_id, event_key, upper(account) HAVING count(*) > 1
"""


def script(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def define_current_rows(db: Connection) -> None:
    """Needs the relations `delivered` and `delivered_rows`."""
    db.execute(script("current_rows"))


def unequal_pairs(db: Connection) -> Iterator[Pair]:
    """In order of event and account. Needs `define_current_rows`."""
    # DuckDB hands over text three times as fast as decimals.
    legs = ", ".join(
        f"{side}.{name}{'::VARCHAR' * (at >= _FIRST_FIGURE)} AS {side}_{name}"
        for side in ("books", "custody")
        for at, name in enumerate(Leg._fields)
    )
    db.execute(script("pairs").format(unequal=_UNEQUAL, fingerprint=_fingerprint(db), legs=legs))
    middle = 3 + len(Leg._fields)
    result = db.execute("FROM pairs")
    while rows := result.fetchmany(10_000):
        for row in rows:
            yield Pair(row[0], row[1], row[2], _leg(row[3:middle]), _leg(row[middle:]))


def _fingerprint(db: Connection) -> str:
    """A field that one side never gives is left out, or every leg would look unequal."""
    counts = ", ".join(f"count({name}) AS {name}" for name in _EXAMINED)
    sides = [
        select(db, f"SELECT {counts} FROM current_rows WHERE side = ?", [side.value])[0] for side in Side
    ]
    given = [name for name in _EXAMINED if name != "reclaimable_tax" and all(side[name] for side in sides)]
    return f"hash({', '.join([*given, 'coalesce(reclaimable_tax, 0)'])})"


def _leg(values: Sequence[Any]) -> Leg | None:
    if not values[0]:
        return None
    return Leg._make([*values[:_FIRST_FIGURE], *[text and Decimal(text) for text in values[_FIRST_FIGURE:]]])


def faulty_rows(db: Connection) -> list[Row]:
    return select(
        db,
        'SELECT event_key, account, side, delivery_id, "row", net, fault, is_critical FROM current_rows '
        'WHERE fault IS NOT NULL ORDER BY event_key, delivery_id, "row"',
    )


def found_events(stand_ins: str, book_rows: str, event_fields: Sequence[str]) -> str:
    """A query for the `row` and `event_key` of each stand-in. The arguments are our own SQL."""
    identity = " || ' ' || ".join(f"upper({name}::VARCHAR)" for name in event_fields)
    query = script("find_events").format(identity=identity)
    return f"WITH stand_ins AS ({stand_ins}), book_rows AS ({book_rows}) FROM ({query})"
