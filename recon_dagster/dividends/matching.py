"""The set-based part of the comparison: which rows count, and which legs are not plainly equal."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from recon_dagster.dividends.fields import COMPARED_AMOUNTS, COMPARED_DATES
from recon_dagster.dividends.models import Leg, Pair
from recon_dagster.warehouse.tables import Connection, Row, select

_OBSERVED = ("isin", "quantity", "nominal", "dividend_rate", "tax_rate")
_UNEQUAL = " OR ".join(
    [
        *(
            f"books.{name} != custody.{name}"
            for name in ("currency", "settlement_currency", *COMPARED_DATES, *COMPARED_AMOUNTS, *_OBSERVED)
        ),
        "custody.reclaimable_tax > coalesce(books.reclaimable_tax, 0)",
    ]
)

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
    legs = ", ".join(
        f"{side}.{name} AS {side}_{name}" for side in ("books", "custody") for name in Leg._fields
    )
    db.execute(script("pairs").format(unequal=_UNEQUAL, legs=legs))
    middle = 3 + len(Leg._fields)
    result = db.execute("FROM pairs")
    while rows := result.fetchmany(10_000):
        for row in rows:
            books = Leg._make(row[3:middle]) if row[3] else None
            yield Pair(row[0], row[1], row[2], books, Leg._make(row[middle:]) if row[middle] else None)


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
