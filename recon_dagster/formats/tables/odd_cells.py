"""The numbers and dates that the scan could not cast.

The table reader judges one cell of each shape, such as `($9,999.99)`, and DuckDB reads the others like it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from recon_dagster.core.currencies import mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.formats.dates import has_time, parse_date
from recon_dagster.formats.numbers import LARGEST, digits_in, parse_number
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.grids import Cell, GridRow
from recon_dagster.formats.tables.scans import NARROW, Style, Wanted, only_mark, trimmed
from recon_dagster.formats.tables.styles import Kind, Unreadable, Value, read_values
from recon_dagster.warehouse.tables import DECIMAL, Connection, scalar

# A leading zero matters, since 0,123 is never a hundred and twenty-three.
_NUMBER_SHAPE = """
    regexp_replace(text, '[0-9]', '9', 'g') || regexp_matches(text, '^[^0-9]*0')::VARCHAR
    || regexp_extract(text, '[eE][-+]?[0-9]+')
"""
_NUMBER = f"""
    try_cast(
        if(is_negative, '-', '0') || replace(regexp_replace(text[first:last], '[^0-9' || mark || ']', '',
        'g'), ',', '.')
        || text[last + 1:exponent_end] AS {DECIMAL}
    )
"""


@dataclass(frozen=True)
class OddCells:
    table: str
    wanted: Mapping[str, Wanted]
    examples: Mapping[str, Mapping[str, str]]  # by column, then by shape

    def contradict(self, style: Style) -> bool:
        """Whether a cell makes sense only in another style, which leaves the cast ones in doubt."""
        orders = {spelling[1] for spelling in style.date_formats.values()}
        for name, examples in self.examples.items():
            for text in examples.values():
                if self.wanted[name].kind == "number":
                    if style.mark and only_mark(text) not in (None, style.mark):
                        return True
                elif orders & {"d", "m"} and (only := _only_order(text)) and orders & {"d", "m"} != {only}:
                    return True
        return False


def gather(db: Connection, table: str, wanted: Mapping[str, Wanted]) -> OddCells:
    typed = {name: column for name, column in wanted.items() if column.is_typed}
    examples: dict[str, dict[str, str]] = {}
    if scalar(db, f"SELECT count(odd) FROM {table}"):
        db.execute(
            f"CREATE OR REPLACE TABLE {table}_odd (line BIGINT, name VARCHAR, text VARCHAR, shape VARCHAR)"
        )
        for at, (name, column) in enumerate(typed.items(), 1):
            cells = f"SELECT rowid AS line, {trimmed(f'odd[{at}]')} AS text FROM {table} WHERE {name} IS NULL"
            shape = _NUMBER_SHAPE if column.kind == "number" else "text"
            db.execute(
                f"INSERT INTO {table}_odd SELECT line, ?, text, {shape} FROM ({cells}) WHERE text != ''",
                [name],
            )
        shapes = f"SELECT name, shape, arg_min(text, line) FROM {table}_odd GROUP BY ALL"
        for name, shape, text in db.execute(shapes).fetchall():
            examples.setdefault(name, {})[shape] = text
    return OddCells(table, typed, examples)


def fill_in(
    db: Connection,
    odd: OddCells,
    top: Sequence[GridRow],
    style: Style,
    settings: ReadingSettings,
    separator: str,
) -> dict[tuple[str, str], tuple[str, Unreadable]]:
    """Writes the cells' values into the table, and leaves `TABLE_notes` with each unreadable or marked cell.

    Returns the example and the fault of each column's unreadable shapes.
    """
    table = odd.table
    db.execute(
        f"CREATE TABLE {table}_notes (line BIGINT, name VARCHAR, text VARCHAR, shape VARCHAR, day DATE, "
        f"currency VARCHAR, number {DECIMAL}, is_unreadable BOOLEAN)"
    )
    if not odd.examples:
        return {}
    db.execute(
        f"CREATE TABLE {table}_shapes (name VARCHAR, shape VARCHAR, day DATE, first INTEGER, last INTEGER, "
        "exponent_end INTEGER, mark VARCHAR, is_negative BOOLEAN, currency VARCHAR, is_unreadable BOOLEAN)"
    )
    values = read_values(_evidence(db, odd, top, style), settings, separator)
    faults = {}
    with db.appender(f"{table}_shapes") as shapes:
        for name, examples in odd.examples.items():
            for shape, text in examples.items():
                value = values[name][text]
                if odd.wanted[name].is_exact and isinstance(value, date) and has_time(text):
                    value = Unreadable(f"{quoted(text)} is more than a date", "Correct the cell.")
                shapes.append_row(name, shape, *_how_to_read(text, value), isinstance(value, Unreadable))
                if isinstance(value, Unreadable):
                    faults[name, shape] = text, value
    db.execute(
        f"""
        INSERT INTO {table}_notes
        SELECT line, name, text, shape, day, currency,
            CASE WHEN abs(figure) < {LARGEST} THEN figure END AS number,
               is_unreadable OR (mark IS NOT NULL AND number IS NULL) AS is_unreadable
        FROM (SELECT *, {_NUMBER} AS figure FROM {table}_odd JOIN {table}_shapes USING (name, shape));
        DROP TABLE {table}_odd
        """
    )
    for name in odd.examples:
        own = f"FROM {table}_notes AS notes WHERE notes.name = '{name}'"
        if scalar(db, f"SELECT bool_or(number IS NOT NULL AND try_cast(number AS {NARROW}) IS NULL) {own}"):
            db.execute(f"ALTER TABLE {table} ALTER {name} TYPE {DECIMAL}")
        value_column = "number" if odd.wanted[name].kind == "number" else "day"
        db.execute(f"UPDATE {table} SET {name} = notes.{value_column} {own} AND {table}.rowid = notes.line")
    db.execute(
        f"DELETE FROM {table}_notes WHERE NOT is_unreadable AND currency IS NULL AND NOT contains(text, '%')"
    )
    return faults


def fault_of(text: str, example: tuple[str, Unreadable] | None) -> Unreadable:
    """The error for this cell, reworded from that of the example cell with the same shape."""
    if example is None:
        return Unreadable(f"{quoted(text)} is too large a number", "Correct the cell.")
    example_text, fault = example
    if text == example_text:
        return fault
    problem = fault.problem.partition(": it could be")[0].replace(quoted(example_text), quoted(text))
    return Unreadable(problem, fault.cure, fault.ambiguous)


def _evidence(
    db: Connection, odd: OddCells, top: Sequence[GridRow], style: Style
) -> dict[str, tuple[Kind, list[Cell]]]:
    """By column, the cells that settle its style: those at the top, the odd ones, and the highest day."""
    evidence: dict[str, tuple[Kind, list[Cell]]] = {}
    for name, column in odd.wanted.items():
        cells = [*column.cells(top), *odd.examples.get(name, {}).values()]
        if name in style.date_formats and (
            late := scalar(db, f"SELECT arg_max({name}, day({name})) FROM {odd.table}")
        ):
            cells.append(late.strftime(style.date_formats[name]))
        evidence[name] = ("number" if column.kind == "number" else "date", cells)
    return evidence


def _how_to_read(text: str, value: Value) -> tuple[object, ...]:
    if not isinstance(value, Decimal):
        return (value if isinstance(value, date) else None, *[None] * 6)
    start, end, exponent_end, is_negative = digits_in(text)
    mark = "." if parse_number(text, ".") == value else ","
    return None, start + 1, end, exponent_end, mark, is_negative, mark_in(text) or None


def _only_order(text: str) -> str | None:
    day_first, month_first = (parse_date(text, order) is not None for order in ("day-first", "month-first"))
    return None if day_first == month_first else "d" if day_first else "m"
