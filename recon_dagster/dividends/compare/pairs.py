"""Finds the legs that differ for the rules to judge. Needs `settled_rows`, `holds` and `delivered`."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from recon_dagster.dividends.models import COMPARED_AMOUNTS, COMPARED_DATES, Leg, Pair
from recon_dagster.dividends.tables import LEG_FIELDS
from recon_dagster.warehouse import scripts
from recon_dagster.warehouse.tables import Connection, Row, select

_OBSERVED = ("isin", "quantity", "nominal", "dividend_rate", "tax_rate", "reclaimable_tax")
_EXAMINED = ("currency", "settlement_currency", *COMPARED_DATES, *COMPARED_AMOUNTS, *_OBSERVED)
_UNEQUAL = " OR ".join(
    [
        *(f"books.{name} != custody.{name}" for name in _EXAMINED),
        "custody.gross = 0",
        "custody.reclaimable_tax > coalesce(books.reclaimable_tax, 0)",
    ]
)
# A leg's figures follow its words and dates.
_FIRST_FIGURE = Leg._fields.index("gross")

script = partial(scripts.script, __package__)


def define_current_rows(db: Connection) -> None:
    db.execute(script("current_rows"))


def unequal_pairs(db: Connection, custody_legs: str = "legs_of('marked_rows', 'custody')") -> Iterator[Pair]:
    """In order of event and account. Needs `define_current_rows`.

    Unless a table of custody's legs is named, only those are summed that may differ.
    """
    # DuckDB hands over text three times as fast as decimals.
    legs = ", ".join(
        f"{side}.{name}{'::VARCHAR' * (at >= _FIRST_FIGURE)} AS {side}_{name}"
        for side in ("books", "custody")
        for at, name in enumerate(Leg._fields)
    )
    compared = {"unequal": _UNEQUAL, "fingerprint": _fingerprint(db), "fields": ", ".join(LEG_FIELDS)}
    db.execute(script("pairs", legs=legs, custody_legs=custody_legs, **compared))
    middle = 4 + len(Leg._fields)
    result = db.execute("FROM pairs")
    while rows := result.fetchmany(10_000):
        for row in rows:
            yield Pair(row[0], row[1], row[2], row[3], _leg(row[4:middle]), _leg(row[middle:]))


def _fingerprint(db: Connection) -> str:
    """A field that one side never gives is left out, or every leg would look unequal."""
    sides = db.execute("SELECT flatten(list(fields)) FROM delivered GROUP BY side").fetchall()
    # Without an ISIN, another code stands in its place.
    known = [{*fields, *["isin"] * ("security" in fields)} for (fields,) in sides]
    given = [name for name in _EXAMINED if name != "reclaimable_tax" and all(name in own for own in known)]
    return f"hash({', '.join([*given, 'coalesce(reclaimable_tax, 0)'])})"


# Rates, zeros and equal amounts recur from leg to leg.
_figure = lru_cache(maxsize=4096)(Decimal)


def _leg(values: Sequence[Any]) -> Leg | None:
    if not values[0]:
        return None
    return Leg._make([*values[:_FIRST_FIGURE], *[text and _figure(text) for text in values[_FIRST_FIGURE:]]])


def files_with_sub_legs(db: Connection) -> list[int]:
    """Those with several rows on one leg. Needs `unequal_pairs` to have run."""
    query = "FROM suspect_rows GROUP BY delivery_id, event_key, upper(account) HAVING count(*) > 1"
    return [delivery_id for (delivery_id,) in db.execute(f"SELECT DISTINCT delivery_id {query}").fetchall()]


def faulty_rows(db: Connection) -> list[Row]:
    return select(
        db,
        'SELECT event_key, account, side, delivery_id, "row", net, fault, is_critical FROM current_rows '
        'WHERE fault IS NOT NULL ORDER BY event_key, delivery_id, "row"',
    )
