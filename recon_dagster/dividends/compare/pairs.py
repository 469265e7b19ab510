"""Finds the legs that differ for the rules to judge. Needs `settled_rows`, `holds` and `delivered`."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache, partial
from itertools import permutations
from typing import Any

from recon_dagster.dividends.models import (
    COMPARED_AMOUNTS,
    COMPARED_DATES,
    EX_TO_RECORD_DAYS,
    PAYMENT_DAYS,
    Leg,
    Pair,
    Side,
)
from recon_dagster.dividends.tables import LEG_FIELDS
from recon_dagster.warehouse import scripts
from recon_dagster.warehouse.tables import Connection, Row, scalar, select, streamed

_OBSERVED = ("isin", "quantity", "nominal", "dividend_rate", "tax_rate", "reclaimable_tax")
_EXAMINED = ("currency", "settlement_currency", *COMPARED_DATES, *COMPARED_AMOUNTS, *_OBSERVED)
_UNEQUAL = " OR ".join(
    [
        *(f"books.{name} != custody.{name}" for name in _EXAMINED),
        "custody.gross = 0",
        *(
            test
            for one, other in permutations(Side)
            for test in (
                f"({other}.payment_date IS NULL "
                f"AND {one}.payment_date - coalesce({other}.ex_date, {other}.record_date) "
                f"NOT BETWEEN 0 AND {PAYMENT_DAYS})",
                f"({one}.ex_date IS NULL AND abs({one}.record_date - {other}.ex_date) > {EX_TO_RECORD_DAYS})",
                f"({one}.net_settlement IS NULL AND {one}.fx_rate != 1 "
                f"AND {one}.settlement_currency != {one}.currency)",
            )
        ),
        "custody.reclaimable_tax > coalesce(books.reclaimable_tax, 0)",
    ]
)
# Over a leg's two rows. Each may be true of a leg that agrees, since the rules decide.
_MAY_BE_PAID_APART = (
    "min(payment_date) < max(coalesce(ex_date, record_date)) "
    f"OR min(payment_date) - min(coalesce(ex_date, record_date)) > {PAYMENT_DAYS}"
)
_MAY_BE_OWED_APART = f"abs(max(record_date) - max(ex_date)) > {EX_TO_RECORD_DAYS}"
_MAY_SETTLE_APART = " AND ".join(
    f"max({settled}) - min({settled}) > 0.01"
    for way in "*/"
    for settled in [
        "CASE WHEN settlement_currency != currency "
        f"THEN coalesce(net_settlement::DOUBLE, net::DOUBLE {way} nullif(fx_rate, 0)) END"
    ]
)
_WITHOUT_HIDDEN = """
ANTI JOIN hidden_legs ON hidden_legs.event_key = own.event_key AND leg = coalesce(upper(account), '')
"""
_WHOLE_EVENTS = """
INSERT INTO whole_events
SELECT DISTINCT event_key FROM current_rows SEMI JOIN accountless_events USING (event_key)
GROUP BY event_key, delivery_id HAVING count(account) = 0
"""
# A leg's figures follow its words and dates.
_FIRST_FIGURE = Leg._fields.index("gross")

script = partial(scripts.script, __package__)


def define_current_rows(db: Connection) -> None:
    """Most files hide no leg and name every account, and then pay for neither."""
    db.execute("CREATE OR REPLACE TEMP TABLE hidden_legs (event_key VARCHAR, leg VARCHAR)")
    if hides := bool(scalar(db, "SELECT bool_or(is_hidden) FROM holds")):
        db.execute(script("hidden_legs"))
    db.execute(script("current_rows", without_hidden=_WITHOUT_HIDDEN * hides))
    if scalar(db, "SELECT count(*) FROM accountless_events"):
        db.execute(_WHOLE_EVENTS)


def unequal_pairs(db: Connection, custody_legs: str | None = None) -> list[Pair]:
    """In order of event and account. Needs `define_current_rows`.

    Unless a table of custody's legs is named, only those are summed that may differ.
    """
    is_whole = (
        "event_key IN (FROM whole_events)" if scalar(db, "SELECT count(*) FROM whole_events") else "false"
    )
    fields = ", ".join(LEG_FIELDS)
    db.execute(script("suspects", may_differ=_may_differ(db), is_whole_event=is_whole, fields=fields))
    if not scalar(db, "SELECT count(*) FROM suspect_rows"):
        return []
    legs = ", ".join(map(_leg_columns, Side))
    stored = f"WHERE side = 'books' UNION ALL BY NAME SELECT 'custody' AS side, * FROM {custody_legs}"
    db.execute(script("pairs", legs=legs, stored_legs=stored * bool(custody_legs), unequal=_UNEQUAL))
    figure = lru_cache(4096)(_figure)  # rates, zeros and equal amounts recur from leg to leg

    def leg(own: Sequence[Any]) -> Leg | None:
        return Leg._make((*own[:-1], *map(figure, own[-1].split(" ")))) if own[0] else None

    middle = 5 + _FIRST_FIGURE
    rows = streamed(db, "FROM pairs")
    return [Pair._make((*row[:4], leg(row[4:middle]), leg(row[middle:]))) for row in rows]


def _leg_columns(side: Side) -> str:
    """A leg's figures come as one text, which DuckDB hands over far quicker than 15 decimals."""
    columns = [f"{side}.{name}" for name in Leg._fields]
    figures = ", ' ', ".join(columns[_FIRST_FIGURE:])
    return f"{', '.join(columns[:_FIRST_FIGURE])}, concat({figures})"


def _figure(text: str) -> Decimal | None:
    return Decimal(text) if text else None


def _may_differ(db: Connection) -> str:
    """A field that one side never gives is left out, or every leg would look unequal."""
    sides = db.execute("SELECT flatten(list(fields)) FROM delivered GROUP BY side").fetchall()
    # Without an ISIN, another code stands in its place.
    known = [{*fields, *["isin"] * ("security" in fields)} for (fields,) in sides]
    given = [name for name in _EXAMINED if name != "reclaimable_tax" and all(name in own for own in known)]
    tests = [f"bit_xor(hash({', '.join([*given, 'coalesce(reclaimable_tax, 0.0)'])})) != 0"]
    # Other fields stand in for one that is left out. Files that give it do not pay for these tests.
    one_sided = set().union(*known).difference(given)
    if "payment_date" in one_sided:
        tests.append(_MAY_BE_PAID_APART)
    if {"ex_date", "record_date"} <= one_sided:
        tests.append(_MAY_BE_OWED_APART)
    has_only_rates = "SELECT bool_or('fx_rate' IN fields AND 'net_settlement' NOT IN fields) FROM delivered"
    if "settlement_currency" in given and scalar(db, has_only_rates):
        tests.append(f"({_MAY_SETTLE_APART})")
    return " OR ".join(tests)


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
