"""The result of a comparison by key, as JSON and as text."""

import re
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

from recon_dagster.core.canonical import RawJson
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import plain, readable
from recon_dagster.core.text import counted, folded, listed, one_line
from recon_dagster.formats.files import MEGABYTE
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.readers.keyed.pairing import BY_KEY, PAIRS, Difference, KeyedResult, Row
from recon_dagster.ledgers.views.cash import Json, faults_json, shortened
from recon_dagster.warehouse.tables import Connection


def result_json(db: Connection, result: KeyedResult) -> Json:
    """`db` must stay open until the matches are printed."""

    def differences(is_tolerated: bool) -> list[Json]:
        return [
            {"key": own.our_row.key, "field": own.field, "ours": own.ours, "theirs": own.theirs}
            for own in result.differences
            if own.is_tolerated == is_tolerated
        ]

    return {
        "agrees": result.agrees,
        "matches": RawJson(_matches(db, result)),
        "suggestions": list(_suggestions(result)),
        "unmatched": {side.value: [row.number for row in rows] for side, rows in result.unmatched.items()},
        "differences": differences(is_tolerated=False),
        "within_tolerance": differences(is_tolerated=True),
        "open_items": {
            side.value: [{"item": row.number, "row": row.row, "key": row.key} for row in rows]
            for side, rows in result.unmatched.items()
        },
        "compared_columns": result.tables.compared,
        "one_sided_columns": {side.value: names for side, names in result.tables.one_sided.items()},
        "statements": [],
        "faults": faults_json(result.faults),
    }


def result_text(result: KeyedResult) -> str:
    tables = result.tables
    parts = [
        f"{counted(result.rows[Side.OURS], 'row')} in ours and {result.rows[Side.THEIRS]:,} in theirs make "
        f"{counted(result.paired, 'pair')} by {listed(tables.keys)}. "
        f"Compared: {listed(tables.compared, 40) or 'nothing else'}."
    ]
    parts += [f"Columns only in {side}: {listed(own, 40)}." for side, own in tables.one_sided.items() if own]
    for title, is_tolerated in (("Differences", False), ("Within their tolerance", True)):
        if own := [one for one in result.differences if one.is_tolerated == is_tolerated]:
            headings = (*tables.keys, "Column", "Ours", "Theirs", "Difference")
            parts.append(f"{title}\n{shortened(headings, map(_cells, own), len(own), headings[-3:])}")
    for side, rows in result.unmatched.items():
        cells = ([str(r.number), str(r.row), *r.key, "its key is repeated" * r.is_repeated] for r in rows)
        if rows:
            parts.append(f"Only in {side}\n{shortened(('Item', 'Row', *tables.keys, ''), cells, len(rows))}")
    parts += [fault.text for fault in result.faults]
    return "\n\n".join([*parts, "The two sides agree." if result.agrees else "The two sides do not agree."])


def _matches(db: Connection, result: KeyedResult) -> Iterator[str]:
    """DuckDB writes these, since Python takes seconds over a million. Each shows its first difference."""
    amounts = {own.our_row.number: plain(own.amount) for own in reversed(result.differences) if own.amount}
    db.execute("CREATE TABLE amounts (ours BIGINT, amount VARCHAR)")
    with db.appender("amounts") as appender:
        appender.append_rows(amounts.items())
    one = f"""concat(
        '{{"ours":[', ours, '],"theirs":[', theirs, '],"rule":"{BY_KEY}","difference":"',
        coalesce(amount, '0'), '"}}'
    )"""
    db.execute(
        f"ALTER TABLE {PAIRS} ADD COLUMN amount VARCHAR; UPDATE {PAIRS} SET amount = amounts.amount "
        f"FROM amounts WHERE NOT is_equal AND {PAIRS}.ours = amounts.ours"
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "matches")
        as_a_list = "PREFIX '[', NEW_LINE ',', SUFFIX ']', HEADER false, QUOTE ''"
        db.execute(f"COPY (SELECT {one} FROM (FROM {PAIRS} ORDER BY ours)) TO ? ({as_a_list})", [str(path)])
        with path.open(encoding="ascii", newline="") as stream:
            yield from iter(partial(stream.read, MEGABYTE // 8), "")


def _suggestions(result: KeyedResult) -> Iterator[Json]:
    """Open rows under one repeated key, or whose keys differ only in letter case, punctuation or zeros."""

    def loosely(row: Row) -> tuple[str, ...]:
        return tuple(re.sub(r"[\W_]+", "", folded(part)).lstrip("0") for part in row.key)

    theirs = grouped(result.unmatched[Side.THEIRS], loosely)
    for key, ours in grouped(result.unmatched[Side.OURS], loosely).items():
        if any(key) and theirs[key]:
            is_repeated = ours[0].is_repeated and ours[0].key == theirs[key][0].key
            yield {
                "ours": [row.number for row in ours],
                "theirs": [row.number for row in theirs[key]],
                "reason": "the key is repeated" if is_repeated else "the keys are spelt differently",
            }


def _cells(difference: Difference) -> list[str]:
    def shown(value: object) -> str:
        return (
            ""
            if value is None
            else readable(value)
            if isinstance(value, Decimal)
            else one_line(str(value), 40)
        )

    figures = map(shown, (difference.ours, difference.theirs, difference.amount))
    return [*difference.our_row.key, difference.field, *figures]
