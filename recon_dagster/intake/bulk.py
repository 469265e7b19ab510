"""The table reader for files of millions of rows: the same result as `tables`, as a DuckDB view.

DuckDB takes the rows whose cells are spelt plainly, in the style that the top of the file shows. Every other
row goes through `tables`. So does the whole file if it is small, or if the two do not agree on its top.
"""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Context, Decimal

import duckdb

from recon_dagster.intake.files import MEGABYTE, InputFile
from recon_dagster.intake.grids import PLACEHOLDERS, Grid, is_blank, pick_lines, read_grids
from recon_dagster.intake.numbers import parse_number
from recon_dagster.intake.settings import DecimalMark
from recon_dagster.intake.styles import Kind, Unreadable, Value
from recon_dagster.intake.tables import Field, Header, Record, Sheet, find_table, read_sheet
from recon_dagster.warehouse.tables import DECIMAL, Connection, literal, scalar

SMALL_BYTES = MEGABYTE
TOP_LINES = 200
_DATE_FORMATS = ("%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%Y")
# Turns the file's spelling into DuckDB's, and spoils a point that may not be a decimal mark.
_WITH_POINT = {".": "{}", ",": "translate({}, ',.', '.!')", None: "replace({}, '.', '!')"}


@dataclass(frozen=True)
class Wanted:
    """DuckDB is several times quicker with 18 digits, and `places` of them follow the mark."""

    kind: Kind
    places: int = 6

    def sql_type(self, *, wide: bool) -> str:
        number = DECIMAL if wide else f"DECIMAL(18,{self.places})"
        return {"text": "VARCHAR", "date": "DATE", "number": number}[self.kind]


@dataclass(frozen=True)
class Loaded:
    """The view has `row`, a column `cN` for the file's Nth column, and `unreadable`, which lists those of
    them that are null because they could not be read. Placeholders such as N/A are null too."""

    view: str
    unreadable: Mapping[str, Sequence[tuple[int, Unreadable]]]
    totals: Sequence[Record]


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
        return Loaded(view, unreadable, sheet.totals)

    def _read(self, grid: Grid, wanted: Mapping[str, Wanted]) -> Sheet:
        header = Header(self.header.row, {name: int(name[1:]) for name in wanted})
        return read_sheet(
            self._file, grid, header, [Field(name, column.kind) for name, column in wanted.items()]
        )

    def _load_plain_rows(self, db: Connection, table: str, wanted: Mapping[str, Wanted]) -> Sheet | None:
        """Returns the rest of the rows, or None if DuckDB cannot be trusted with this file."""
        top = self._read(self.grid, wanted)
        mark = _shown_mark(top, wanted)
        try:
            db.execute(f"CREATE TABLE {table} AS {self._scan(top, wanted, mark)}")
        except duckdb.InvalidInputException:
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
        _clean_text(db, table, [name for name, column in wanted.items() if column.kind == "text"])
        listed = ", ".join(wanted)
        query = f"SELECT rowid + ?, {listed} FROM {table} WHERE rowid + ? <= {TOP_LINES} AND NOT is_other"
        plain = {row: values for row, *values in db.execute(query, [first, first]).fetchall()}
        expected = {r.row: [_rounded(r.values[name], wanted[name]) for name in wanted] for r in sheet.records}
        if _shown_mark(sheet, wanted) != mark and mark:
            return None
        if any(expected.get(row) != values for row, values in plain.items()):
            return None
        return Sheet(
            sheet.header, [record for record in sheet.records if record.row not in plain], sheet.totals
        )

    def _scan(self, top: Sheet, wanted: Mapping[str, Wanted], mark: DecimalMark | None) -> str:
        casts, unparsed = [], []
        for name, column in wanted.items():
            cell = f"t{name[1:]}"
            if column.kind == "number":
                value = f"try_cast({_WITH_POINT[mark].format(cell)} AS {column.sql_type(wide=False)})"
            elif column.kind == "date":
                value = _date_cast(cell, _shown_format(top, name))
            else:
                value = cell
            casts.append(f"{value} AS {name}")
            if column.kind != "text":
                unparsed.append(f"({name} IS NULL AND {cell} IS NOT NULL)")
        # A total or an empty row has no date.
        undated = " AND ".join(f"{name} IS NULL" for name, column in wanted.items() if column.kind == "date")
        cells = f"lower(concat({', '.join(f't{name[1:]}' for name in wanted)}))"
        unusual = (
            f"CASE WHEN {undated or 'true'} THEN regexp_matches({cells}, '^\\s*$|tot|sum|somme|gesamt') END"
        )
        width = max(len(row.cells) for row in self.grid.rows if row.number >= self.header.row.number)
        texts = ", ".join(f"t{position}: 'VARCHAR'" for position in range(width))
        return f"""
            SELECT {", ".join(wanted)}, ({" OR ".join([*unparsed, unusual])}) IS TRUE AS is_other
            FROM (SELECT *, {", ".join(casts)} FROM read_csv(
                {literal(glob.escape(str(self._file.path)))}, columns = {{{texts}}}, auto_detect = false,
                header = false, skip = {self.header.row.number}, delim = {literal(self.grid.separator)},
                quote = '"', escape = '"', null_padding = true, compression = 'none'
            ))
        """


def _date_cast(cell: str, spelling: str | None) -> str:
    if spelling is None:
        return "NULL::DATE"
    # Without the guard, 03.04.25 would be read as the year 25.
    length = len(date.max.strftime(spelling))
    return f"CASE WHEN strlen({cell}) = {length} THEN try_strptime({cell}, '{spelling}')::DATE END"


def _shown_mark(sheet: Sheet, wanted: Mapping[str, Wanted]) -> DecimalMark | None:
    """The decimal mark, if some number makes sense with it alone and none with the other alone."""
    positions = [int(name[1:]) for name, column in wanted.items() if column.kind == "number"]
    texts = {str(r.cells[at]) for r in sheet.records for at in positions if at < len(r.cells)}
    readings = {(parse_number(text, ".") is None, parse_number(text, ",") is None) for text in texts}
    marks: dict[tuple[bool, bool], DecimalMark] = {(False, True): ".", (True, False): ","}
    shown = [mark for reading, mark in marks.items() if reading in readings]
    return shown[0] if len(shown) == 1 else None


def _shown_format(sheet: Sheet, name: str) -> str | None:
    dated = [
        (r.cells[int(name[1:])], value) for r in sheet.records if isinstance(value := r.values[name], date)
    ]
    fitting = [f for f in _DATE_FORMATS if all(day.strftime(f) == cell for cell, day in dated)]
    return fitting[0] if len(fitting) == 1 else None


def _clean_text(db: Connection, table: str, names: Sequence[str]) -> None:
    for name in names:
        trimmed = f"regexp_replace({name}, '^[\\s\\p{{Z}}]+|[\\s\\p{{Z}}]+$', '', 'g')"
        clean = f"CASE WHEN NOT list_contains($1, lower({trimmed})) THEN {trimmed} END"
        spellings = f"WITH spellings AS MATERIALIZED (SELECT DISTINCT {name} FROM {table})"
        if scalar(
            db,
            f"{spellings} SELECT count(*) FROM spellings WHERE {name} IS DISTINCT FROM {clean}",
            [list(PLACEHOLDERS)],
        ):
            db.execute(f"UPDATE {table} SET {name} = {clean}", [list(PLACEHOLDERS)])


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
