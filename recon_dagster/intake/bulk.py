"""The table reader for files of millions of rows: the same result as `tables`, as a DuckDB view.

DuckDB takes the rows whose cells are spelt plainly, in the style that the top of the file shows. Every other
row goes through `tables`. So does the whole file if it is small, or if the two do not agree on its top.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal

import duckdb

from recon_dagster.intake.files import MEGABYTE, InputFile
from recon_dagster.intake.grids import Grid, is_blank, pick_lines, read_grids
from recon_dagster.intake.scans import Wanted, clean_text, scans, shown_mark
from recon_dagster.intake.styles import Unreadable, Value
from recon_dagster.intake.tables import Field, Header, Record, Sheet, find_table, is_sum_of, read_sheet
from recon_dagster.warehouse.tables import Connection, scalar, select

SMALL_BYTES = MEGABYTE
TOP_LINES = 200


@dataclass(frozen=True)
class Loaded:
    """The view has `row`, a column `cN` for the file's Nth column, and `unreadable`, which lists those of
    them that are null because they could not be read. Placeholders such as N/A are null too."""

    view: str
    unreadable: Mapping[str, Sequence[tuple[int, Unreadable]]]
    totals: Sequence[Record]
    parsed: Sequence[Record]  # all rows that are not plainly spelt, with their cells


class BulkTable:
    def __init__(self, file: InputFile, fields: Sequence[Field]) -> None:
        file.require_size()
        self._file = file
        self._fields = fields
        is_large = file.path.stat().st_size > SMALL_BYTES
        self._top = pick_lines(file, range(1, TOP_LINES + 1)) if is_large else None
        self.grid, self.header = find_table(file, [self._top] if self._top else read_grids(file), fields)

    def load(self, db: Connection, view: str, columns: Mapping[int, Wanted]) -> Loaded:
        wanted = {f"c{position}": column for position, column in columns.items()}
        sheet = self._load_plain_rows(db, f"{view}_plain", wanted) if self._top else None
        parts = [f"FROM {view}_other"]
        if sheet:
            parts.append(
                f"SELECT rowid + {self.header.row.number + 1}, {', '.join(wanted)}, NULL "
                f"FROM {view}_plain WHERE NOT is_other"
            )
        else:
            grid = find_table(self._file, read_grids(self._file), self._fields)[0] if self._top else self.grid
            sheet = self._read(grid, wanted)
        _store(db, f"{view}_other", sheet.records, wanted, wide=len(parts) == 1 or not _fits(sheet, wanted))
        db.execute(f"CREATE VIEW {view} AS {' UNION ALL '.join(parts)}")
        unreadable = {
            name: [(r.row, value) for r in sheet.records if isinstance(value := r.values[name], Unreadable)]
            for name in wanted
        }
        return Loaded(view, unreadable, sheet.totals, sheet.records)

    def _read(self, grid: Grid, wanted: Mapping[str, Wanted]) -> Sheet:
        header = Header(self.header.row, {name: int(name[1:]) for name in wanted})
        return read_sheet(
            self._file, grid, header, [Field(name, column.kind) for name, column in wanted.items()]
        )

    def _load_plain_rows(self, db: Connection, table: str, wanted: Mapping[str, Wanted]) -> Sheet | None:
        """Returns the rest of the rows, or None if DuckDB cannot be trusted with this file."""
        top = self._read(self.grid, wanted)
        mark = shown_mark(top, wanted)
        if not _fill(db, table, scans(self._file.path, self.grid, top, wanted)):
            return None
        first = self.header.row.number + 1
        last = first + scalar(db, f"SELECT count(*) FROM {table}") - 1
        # The last row may be a total, or cut short.
        db.execute(f"UPDATE {table} SET is_other = true WHERE rowid = ?", [last - first])
        others = scalar(db, f"SELECT list(rowid + ?) FROM {table} WHERE is_other", [first]) or []
        # DuckDB skips empty lines. If the last row is on the last line, every row's number is right.
        grid = pick_lines(self._file, {*range(1, min(TOP_LINES, last) + 1), *others}, to_the_end=True)
        if grid is None or grid.separator != self.grid.separator:
            return None
        sheet = self._read(grid, wanted)
        for name in (name for name, column in wanted.items() if column.kind == "text"):
            clean_text(db, table, name)
        listed = ", ".join(wanted)
        query = f"SELECT rowid + ?, {listed} FROM {table} WHERE rowid + ? <= {TOP_LINES} AND NOT is_other"
        plain = {row: values for row, *values in db.execute(query, [first, first]).fetchall()}
        expected = {r.row: [_rounded(r.values[name], wanted[name]) for name in wanted] for r in sheet.records}
        if shown_mark(sheet, wanted) != mark and mark:
            return None
        if any(expected.get(row) != values for row, values in plain.items()):
            return None
        records = [record for record in sheet.records if record.row not in plain]
        if _ends_in_a_total(db, table, records, last):
            sheet.totals.append(records.pop())
        return Sheet(sheet.header, records, sheet.totals)


def _fill(db: Connection, table: str, queries: Iterable[str]) -> bool:
    """With the first query that DuckDB can run on the file."""
    for query in queries:
        try:
            db.execute(f"CREATE TABLE {table} AS {query}")
        except duckdb.OperationalError:
            raise  # memory or disk, not the file
        except duckdb.Error:
            continue
        return True
    return False


def _ends_in_a_total(db: Connection, table: str, others: Sequence[Record], last: int) -> bool:
    """The table reader's test for a total without a label, with the plain rows summed into one."""
    if not others or others[-1].row != last:
        return False

    def rows() -> Iterator[Mapping[str, Value]]:
        figures = [name for name, value in others[-1].values.items() if isinstance(value, Decimal)]
        sums = ", ".join(f"sum({name}) AS {name}" for name in figures)
        yield from select(db, f"SELECT {sums} FROM {table} WHERE NOT is_other")
        yield from (record.values for record in others[:-1])

    return is_sum_of(others[-1], rows())


def _stored(value: Value) -> Value:
    return None if isinstance(value, Unreadable) or is_blank(value) else value


def _rounded(value: Value, column: Wanted) -> Value:
    if isinstance(value, Decimal):
        return value.quantize(Decimal(1).scaleb(-column.places), "ROUND_HALF_UP", Context(prec=50))
    return value if isinstance(value, Unreadable) else _stored(value)


def _fits(sheet: Sheet, wanted: Mapping[str, Wanted]) -> bool:
    return all(
        abs(value) < 10 ** (18 - wanted[name].places) - 1
        for record in sheet.records
        for name, value in record.values.items()
        if isinstance(value, Decimal)
    )


def _store(
    db: Connection, table: str, records: Sequence[Record], wanted: Mapping[str, Wanted], *, wide: bool
) -> None:
    columns = ", ".join(f"{name} {column.sql_type(wide=wide)}" for name, column in wanted.items())
    db.execute(f'CREATE TABLE {table} ("row" BIGINT, {columns}, unreadable VARCHAR[])')
    with db.appender(table) as appender:
        for record in records:
            values = [record.values[name] for name in wanted]
            unreadable = [
                name for name, value in zip(wanted, values, strict=True) if isinstance(value, Unreadable)
            ]
            appender.append_row(record.row, *map(_stored, values), unreadable or None)
