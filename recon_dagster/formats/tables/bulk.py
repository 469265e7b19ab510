"""The table reader for files of any size: the same cells and rows as `reading` gives, as a DuckDB view."""

import tempfile
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

import duckdb

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables import odd_cells
from recon_dagster.formats.tables.grids import Grid, GridRow, split_rows
from recon_dagster.formats.tables.lines import all_rows, likely_lines, pick_lines, write_lines
from recon_dagster.formats.tables.reading import Field, Header, Record, is_labelled_total, require_whole_rows
from recon_dagster.formats.tables.scans import Style, Wanted, clean_texts, list_words, scan, style_of
from recon_dagster.formats.tables.styles import Unreadable
from recon_dagster.warehouse import progress
from recon_dagster.warehouse.tables import Connection, scalar, select


@dataclass(frozen=True)
class Loaded:
    """The view has `row`, each wanted column, and `unreadable`, which lists the columns that are null there
    because they could not be read. Placeholders such as N/A are null too.
    Widen a number before adding to it."""

    view: str
    words: str  # a table with each combination of the columns that recur, which is far shorter to search
    marks: str  # a view of each `row` and column (`name`) whose number has a `currency` beside it
    unreadable: frozenset[str]  # the columns that have such a cell
    totals: Sequence[Record]
    notes: Sequence[GridRow]  # titles above the header, and rows that hold one cell of text
    _faults: Mapping[tuple[str, str], tuple[str, Unreadable]]

    @property
    def percentages(self) -> str:
        """A query for each `row` and column (`name`) whose number has a percent sign."""
        return f"(SELECT \"row\", name FROM {self.view}_notes WHERE contains(text, '%'))"

    def faults(self, db: Connection, name: str, rows: str) -> list[tuple[int, Unreadable]]:
        """A column's first unreadable cell of each shape, among the rows of this view."""
        firsts = db.execute(
            f'SELECT min("row"), arg_min(text, "row"), shape FROM {self.view}_notes WHERE is_unreadable '
            f'AND name = ? AND "row" IN (SELECT "row" FROM {rows}) GROUP BY shape ORDER BY 1',
            [name],
        ).fetchall()
        return [
            (row, odd_cells.fault_of(text, self._faults.get((name, shape)))) for row, text, shape in firsts
        ]


def load_table(
    db: Connection,
    view: str,
    file: InputFile,
    grid: Grid,
    header: GridRow,
    wanted: Mapping[str, Wanted],
    *,
    is_top: bool,
    no_totals: Container[int] = (),
) -> Loaded:
    """`grid` holds all of the table's rows, unless it `is_top` of a text file that is to be scanned.

    The rows numbered in `no_totals` stay in the table, whatever their label.
    """
    table, separator = f"{view}_scanned", grid.separator or ","
    top = [row for row in grid.rows if row.number > header.number]
    width = max(len(header.cells), min((len(row.cells) for row in top), default=0))
    style = style_of(top, wanted, file.settings, grid.separator)
    with tempfile.TemporaryDirectory(prefix="recon-") as scratch:
        scanner = _Scanner(db, table, file, header, width, separator, wanted)
        path = file.path
        if not is_top or (unusual := scanner.scan(path, style)) is None:
            # Empty lines, line breaks in cells or another encoding: DuckDB gets a copy without them.
            path = Path(scratch, "rows.csv")
            rows: Iterable[GridRow] = grid.rows
            if is_top:
                rows = progress.of_loop(
                    all_rows(file, separator), f"Copying {file.name}", likely_lines(file.path)
                )
            figures = {column.position for column in wanted.values() if column.kind == "number"}
            write_lines(path, scanner.no_wider(rows, grid), separator, figures)
            unusual = scanner.must_scan(path, style)
        notes, candidates = scanner.sort_out(
            unusual, replace(grid, ends_mid_line=is_top and _ends_mid_line(file))
        )
        odd = odd_cells.gather(db, table, wanted)
        if odd.contradict(style):
            style = Style(None, {})
            scanner.sort_out(scanner.must_scan(path, style), replace(grid, ends_mid_line=False))
            odd = odd_cells.gather(db, table, wanted)
    faults = odd_cells.fill_in(db, odd, top, style, file.settings, grid.separator)
    clean_texts(db, table, wanted)
    if totals := scanner.take_totals([row for row in candidates if row.number not in no_totals]):
        list_words(db, table, wanted)
    unreadable = _define_view(db, view, table, header.number + 1, wanted)
    titles = [row for row in grid.rows if row.number < header.number]
    return Loaded(view, f"{table}_words", f"{view}_marks", unreadable, totals, [*titles, *notes], faults)


@dataclass(frozen=True)
class _Scanner:
    db: Connection
    table: str
    file: InputFile
    header: GridRow
    width: int
    separator: str
    wanted: Mapping[str, Wanted]

    @property
    def first(self) -> int:
        """The line of the row with rowid 0."""
        return self.header.number + 1

    def scan(self, path: Path, style: Style) -> list[GridRow] | None:
        """The unusual rows and the last one. None unless each line of the file is one row."""
        query = scan(path, self.separator, self.header, self.width, self.wanted, style)
        try:
            with progress.of_statement(self.db, f"Reading {self.file.name}", likely_lines(path)):
                self.db.execute(f"CREATE OR REPLACE TABLE {self.table} AS {query}")
        except duckdb.OperationalError:
            raise  # memory or disk, not the file
        except duckdb.Error:
            return None
        last = self.header.number + scalar(self.db, f"SELECT count(*) FROM {self.table}")
        listing = f"SELECT list(rowid + $1) FROM {self.table} WHERE is_unusual OR rowid + $1 = $2"
        lines, last_line = pick_lines(path, scalar(self.db, listing, [self.first, last]) or [])
        if last_line != last:
            return None
        rows = {
            n: split_rows(self.file, [line.decode(errors="replace")], self.separator)
            for n, line in lines.items()
        }
        return [GridRow(number, next((row.cells for row in split), [])) for number, split in rows.items()]

    def must_scan(self, path: Path, style: Style) -> list[GridRow]:
        if (unusual := self.scan(path, style)) is None:
            raise self.file.error("its rows cannot be split into cells", cure="Export it again as CSV.")
        return unusual

    def no_wider(self, rows: Iterable[GridRow], grid: Grid) -> Iterable[GridRow]:
        for row in rows:
            if len(row.cells) > self.width:
                if row.number > self.header.number:
                    self._require_whole(replace(grid, ends_mid_line=False), [row])
                row = GridRow(row.number, row.cells[: self.width])
            yield row

    def sort_out(self, unusual: Sequence[GridRow], grid: Grid) -> tuple[list[GridRow], list[GridRow]]:
        """Takes out empty rows, repeated headers and notes. Returns the notes, and the rows that stay."""
        notes, staying = [], []
        for row in unusual:
            filled = [cell for cell in row.cells if cell != ""]
            if len(filled) == 1 and len(self.header.cells) > 2 and any(map(str.isalpha, str(filled[0]))):
                notes.append(row)
            elif filled and row.cells[: len(self.header.cells)] != self.header.cells:
                staying.append(row)
        is_last_cut = bool(staying) and staying[-1] is unusual[-1] and grid.ends_mid_line
        self._require_whole(replace(grid, ends_mid_line=is_last_cut), staying)
        self._delete({row.number for row in unusual} - {row.number for row in staying})
        return notes, staying

    def take_totals(self, candidates: Sequence[GridRow]) -> list[Record]:
        read = {name: column.kind for name, column in self.wanted.items() if column.kind != "filled"}
        fields = [Field(name, kind) for name, kind in read.items()]
        listed = "rowid >= list_min($1::BIGINT[]) AND rowid IN (SELECT unnest($1::BIGINT[]))"
        query = f"SELECT {', '.join(read)} FROM {self.table} WHERE {listed} ORDER BY rowid"
        values = select(self.db, query, [[row.number - self.first for row in candidates]])
        records = [
            Record(self.file.name, r.number, v, r.cells) for r, v in zip(candidates, values, strict=True)
        ]
        totals = [record for record in records if is_labelled_total(record, fields)]
        self._delete([record.row for record in totals])
        if records and records[-1] not in totals and self._sums_the_others(records[-1]):
            totals.append(records[-1])
            self._delete([records[-1].row])
        return totals

    def _sums_the_others(self, last: Record) -> bool:
        """A last row that has only figures, each the sum of its column, is a total without a label."""
        filled = {name: value for name, value in last.values.items() if value is not None}
        if not filled or not all(isinstance(value, Decimal) for value in filled.values()):
            return False
        sums = ", ".join(f"sum({name})" for name in filled)
        others = f"SELECT count(*), {sums} FROM {self.table} WHERE rowid + ? != ?"
        ((count, *figures),) = self.db.execute(others, [self.first, last.row]).fetchall()
        return bool(count > 1 and figures == list(filled.values()))

    def _require_whole(self, grid: Grid, rows: Sequence[GridRow]) -> None:
        # The rows at the top show how wide one usually is.
        usual = [
            row for row in grid.rows if self.header.number < row.number < (rows[0].number if rows else 0)
        ]
        body = [*(row for row in usual if sum(cell != "" for cell in row.cells) > 1), *rows]
        require_whole_rows(self.file, replace(grid, rows=body), Header(self.header, {}), body)

    def _delete(self, numbers: Iterable[int]) -> None:
        if listed := list(numbers):
            self.db.execute(
                f"DELETE FROM {self.table} WHERE rowid + ? IN (SELECT unnest(?::BIGINT[]))",
                [self.first, listed],
            )


def _define_view(
    db: Connection, view: str, table: str, first: int, wanted: Mapping[str, Wanted]
) -> frozenset[str]:
    db.execute(
        f"""
        CREATE VIEW {view}_notes AS SELECT line + {first} AS "row", * FROM {table}_notes
        WHERE line IN (SELECT rowid FROM {table});
        CREATE VIEW {view}_marks AS SELECT "row", name, currency FROM {view}_notes WHERE currency IS NOT NULL;
        CREATE TABLE {view}_unreadable AS
        SELECT line, list(name) AS unreadable FROM {view}_notes WHERE is_unreadable GROUP BY line
        """
    )
    names = scalar(db, f"SELECT list(DISTINCT name) FROM {view}_notes WHERE is_unreadable") or []
    source = f"unreadable FROM {table} LEFT JOIN {view}_unreadable ON line = {table}.rowid"
    db.execute(
        f'CREATE VIEW {view} AS SELECT {table}.rowid + {first} AS "row", {", ".join(wanted)}, '
        + (source if names else f"NULL::VARCHAR[] AS unreadable FROM {table}")
    )
    return frozenset(names)


def _ends_mid_line(file: InputFile) -> bool:
    with file.path.open("rb") as stream:
        stream.seek(max(file.path.stat().st_size - 2, 0))
        return not stream.read().rstrip(b"\0").endswith((b"\n", b"\r"))
