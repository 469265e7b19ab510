"""Compares two tables by key, in DuckDB. Rows that share a repeated key are never paired by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from recon_dagster.casebook.questions import Question
from recon_dagster.core.money import plain
from recon_dagster.ledgers.models import Fault, FaultKind, Side
from recon_dagster.ledgers.readers.keyed.doubts import may_be_one_currency, qualifier_questions
from recon_dagster.ledgers.readers.keyed.loading import Column, Table, Tables
from recon_dagster.warehouse.tables import DECIMAL, Connection, literal, scalar

# Left in the database: `ours` and `theirs`, the numbers of each pair of rows, and `is_equal`.
PAIRS = "pairs"
BY_KEY = "key"


class Row(NamedTuple):
    number: int  # among the records of its side, from 1
    delivery_id: int
    row: int
    key: list[str]
    is_repeated: bool = False


class Difference(NamedTuple):
    field: str
    ours: object  # a Decimal, a date, text or None
    theirs: object
    our_row: Row
    their_row: Row
    is_tolerated: bool

    @property
    def amount(self) -> Decimal | None:
        """Theirs less ours, where both are figures."""
        are_figures = isinstance(self.ours, Decimal) and isinstance(self.theirs, Decimal)
        return self.theirs - self.ours if are_figures else None  # type: ignore[operator]


@dataclass(frozen=True)
class KeyedResult:
    tables: Tables
    rows: dict[Side, int]
    paired: int
    differences: list[Difference]  # with those that are within their tolerance
    unmatched: dict[Side, list[Row]]
    faults: list[Fault]
    questions: list[Question]

    @property
    def agrees(self) -> bool:
        differs = any(not difference.is_tolerated for difference in self.differences)
        return not (differs or any(self.unmatched.values()) or self.faults or self.questions)


def compare_tables(db: Connection, tables: Tables) -> KeyedResult:
    keys = [f"k{at}" for at in range(len(tables.keys))]
    unreadable = {name for table in tables.tables for name in table.loaded.unreadable}
    # A cell's value, its text where it has no value, and the currency that is written beside it.
    # A column of nulls would slow the join by a tenth, so only columns that have such a text bring it.
    cells = [
        f"{part}{at}"
        for at in range(len(tables.columns))
        for part in ("vum" if f"v{at}" in unreadable else "vm")
    ]
    rows = {side: _define_side(db, side, tables) for side in Side}
    has_repeats = _pair(db, keys, cells, _currency_clash(db, tables), max(rows.values()))
    paired = scalar(db, f"SELECT count(*) FROM {PAIRS}")
    unmatched = {
        side: _unmatched(db, side, keys, has_repeats) if rows[side] > paired else [] for side in Side
    }
    faults = list(tables.faults)
    if not all(rows.values()):
        faults.append(Fault(FaultKind.NOTHING_COMPARED, "Nothing was compared: a side has no rows."))
    found, questions = _differences(db, tables, keys), list(tables.questions)
    for name in (column.name for column in tables.columns if not column.is_compared):
        values = ((str(own.ours or ""), str(own.theirs or "")) for own in found if own.field == name)
        questions += qualifier_questions(tables.tables[0].origin, name, values)
    compared = set(tables.compared)
    differences = [own for own in found if own.field in compared]
    return KeyedResult(tables, rows, paired, differences, unmatched, faults, questions)


def _define_side(db: Connection, side: Side, tables: Tables) -> int:
    """Defines the view of all the side's files, and gives its number of rows."""
    parts, before = [], 0
    for table in (table for table in tables.tables if table.origin.side is side):
        view = table.loaded.view
        ((count, first, last),) = db.execute(
            f'SELECT count(*), min("row"), max("row") FROM {view}'
        ).fetchall()
        has_no_holes = count and last - first + 1 == count
        number = f'"row" - {first - 1}' if has_no_holes else 'row_number() OVER (ORDER BY "row")'
        noted = scalar(db, f"SELECT list(DISTINCT name) FROM {view}_notes") or []
        notes, joins = [], []
        for at in range(len(tables.columns)):
            if f"v{at}" in noted:
                joins.append(
                    f'LEFT JOIN (SELECT "row", if(is_unreadable, text, NULL) AS u{at}, currency AS m{at} '
                    f"FROM {view}_notes WHERE name = 'v{at}') USING (\"row\")"
                )
            notes += [f"{p}{at}" if f"v{at}" in noted else f"NULL::VARCHAR AS {p}{at}" for p in "um"]
        own = [
            *(f"k{at}" for at in range(len(tables.keys))),
            *(f"v{at}" for at in range(len(tables.columns))),
        ]
        parts.append(
            f'SELECT {before} + {number} AS number, {table.origin.delivery_id} AS delivery_id, "row", '
            f"{', '.join([*own, *notes])} FROM {view} {' '.join(joins)}"
        )
        before += count
    db.execute(f"CREATE VIEW {side} AS {' UNION ALL '.join(parts)}")
    return before


def _currency_clash(db: Connection, tables: Tables) -> str:
    """An SQL list of the pairs of marks that cannot be one currency, such as `€ USD`."""
    queries = (f"SELECT list(DISTINCT currency) FROM {table.loaded.marks}" for table in tables.tables)
    marks = {mark for query in queries for mark in scalar(db, query) or ()}
    clashing = [
        literal(f"{one} {other}")
        for one, other in product(marks, marks)
        if not may_be_one_currency(one, other)
    ]
    return f"[{', '.join(clashing)}]::VARCHAR[]"


def _same(names: Sequence[str]) -> str:
    return " AND ".join(f"o.{name} IS NOT DISTINCT FROM t.{name}" for name in names)


def _pair(db: Connection, keys: Sequence[str], cells: Sequence[str], clashes: str, most_rows: int) -> bool:
    """Fills the table of pairs, and says whether a shared key is repeated.

    Under a repeated key only rows that are equal throughout are paired.
    """
    listed, values = ", ".join(keys), [name for name in cells if name[0] != "m"]
    db.execute(f"CREATE MACRO is_clash(one, other) AS list_contains({clashes}, one || ' ' || other) IS TRUE")
    equal = " AND ".join(
        [
            _same(values) or "true",
            *(f"NOT is_clash(o.{m}, t.{m})" for m in cells if m[0] == "m" and "'" in clashes),
        ]
    )
    pairs = f"SELECT o.number AS ours, t.number AS theirs, {equal} AS is_equal"
    has_key = f"coalesce({', '.join(f'o.{key}' for key in keys)}) IS NOT NULL"
    # Looking for repeats first would take half as long as the join. The limit stops one that explodes.
    joined = f"FROM ours o JOIN theirs t ON {_same(keys)} WHERE {has_key} LIMIT {most_rows + 1}"
    db.execute(f"CREATE TABLE {PAIRS} AS {pairs} {joined}")
    distinct = ", ".join(f"bit_count(bitstring_agg({side}, 0, {most_rows}))" for side in Side)
    if not scalar(db, f"SELECT least({distinct}) < count(*) FROM {PAIRS}"):
        return False
    repeated = (f"SELECT {listed} FROM {side} GROUP BY ALL HAVING count(*) > 1" for side in Side)
    db.execute(f"CREATE TABLE repeated AS {' UNION '.join(repeated)}")
    copy = f"row_number() OVER (PARTITION BY {', '.join([*keys, *values])} ORDER BY number) AS copy"
    db.execute(
        f"""
        CREATE OR REPLACE TABLE {PAIRS} AS
        WITH single AS (SELECT o.* FROM ours o ANTI JOIN repeated t ON {_same(keys)}),
             our_copies AS (SELECT o.*, {copy} FROM ours o SEMI JOIN repeated t ON {_same(keys)}),
             their_copies AS (SELECT o.*, {copy} FROM theirs o SEMI JOIN repeated t ON {_same(keys)})
        {pairs} FROM single o JOIN theirs t ON {_same(keys)} WHERE {has_key}
        UNION ALL
        {pairs} FROM our_copies o JOIN their_copies t ON {_same([*keys, *values, "copy"])} WHERE {has_key}
        """
    )
    return True


def _row(alias: str, keys: Sequence[str]) -> str:
    key = ", ".join(f"coalesce({alias}.{name}, '')" for name in keys)
    return f'{alias}.number, {alias}.delivery_id, {alias}."row", [{key}]'


def _unmatched(db: Connection, side: Side, keys: Sequence[str], has_repeats: bool) -> list[Row]:
    is_repeated = f"count(*) OVER (PARTITION BY {', '.join(keys)}) > 1"
    if has_repeats:
        is_repeated = f"EXISTS (SELECT 1 FROM repeated t WHERE {_same(keys)})"
    query = (
        f"SELECT {_row('o', keys)}, {is_repeated} FROM {side} o ANTI JOIN {PAIRS} p ON o.number = p.{side}"
    )
    return [Row(*row) for row in db.execute(f"{query} ORDER BY 1").fetchall()]


def _differences(db: Connection, tables: Tables, keys: Sequence[str]) -> list[Difference]:
    db.execute(f"CREATE TABLE unequal AS SELECT ours, theirs FROM {PAIRS} WHERE NOT is_equal")
    for side in Side:
        db.execute(f"CREATE TABLE unequal_{side} AS FROM {side} WHERE number IN (SELECT {side} FROM unequal)")
    found = []
    for at, column in enumerate(tables.columns):
        is_clash = f"is_clash(o.m{at}, t.m{at})"
        rows = db.execute(
            f"""
            SELECT {_row("o", keys)}, {_row("t", keys)}, o.v{at}, o.u{at}, o.m{at},
                   t.v{at}, t.u{at}, t.m{at}, {is_clash}, ({_is_tolerated(at, column)}) IS TRUE
            FROM unequal JOIN unequal_ours o ON o.number = ours JOIN unequal_theirs t ON t.number = theirs
            WHERE NOT ({_same([f"v{at}", f"u{at}"])}) OR {is_clash}
            """
        ).fetchall()
        for *places, our, our_text, our_mark, their, their_text, their_mark, clashes, is_tolerated in rows:
            ours = f"{our_mark} {plain(our)}" if clashes and our is not None else our_text or our
            theirs = f"{their_mark} {plain(their)}" if clashes and their is not None else their_text or their
            is_tolerated = is_tolerated and not clashes
            found.append(
                Difference(column.name, ours, theirs, Row(*places[:4]), Row(*places[4:]), is_tolerated)
            )
        for table in tables.tables:
            _refuse_ambiguous(db, table, at, column, rows)
    return sorted(found, key=lambda difference: difference.our_row.number)


def _is_tolerated(at: int, column: Column) -> str:
    if not column.tolerance:
        return "false"
    if column.kind == "date":
        return f"abs(t.v{at} - o.v{at}) <= {column.tolerance:f}"
    ours, theirs = f"o.v{at}::{DECIMAL}", f"t.v{at}::{DECIMAL}"
    if column.is_percent:
        numerator, denominator = column.tolerance.as_integer_ratio()
        return f"abs({theirs} - {ours}) * {100 * denominator} <= abs({ours}) * {numerator}"
    return f"abs({theirs} - {ours}) <= {column.tolerance:f}"


def _refuse_ambiguous(db: Connection, table: Table, at: int, column: Column, rows: Sequence[object]) -> None:
    """03/04/2025 equals itself however it is read. Beside another spelling, its reading must be known."""
    if not rows or f"v{at}" not in table.loaded.unreadable:
        return
    side = table.origin.side
    differing = f"""(
        SELECT {"o" if side is Side.OURS else "t"}.* FROM unequal
        JOIN unequal_ours o ON o.number = ours JOIN unequal_theirs t ON t.number = theirs
        WHERE (o.u{at} IS NULL) != (t.u{at} IS NULL)
    ) WHERE delivery_id = {table.origin.delivery_id}"""
    for row, fault in table.loaded.faults(db, f"v{at}", differing):
        if fault.ambiguous:
            raise table.file.error(fault.problem, place=f"row {row}, {column.name}", cure=fault.cure)
