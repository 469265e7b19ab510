"""The SQL with which DuckDB reads a large CSV in the style that its top shows."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from recon_dagster.intake.grids import PLACEHOLDERS, Grid
from recon_dagster.intake.numbers import parse_number
from recon_dagster.intake.settings import DecimalMark
from recon_dagster.intake.styles import Kind
from recon_dagster.intake.tables import Sheet
from recon_dagster.warehouse.tables import DECIMAL, Connection, literal, scalar

_DATE_FORMATS = ("%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%Y")
# Turns the file's spelling into DuckDB's, and spoils a point that may not be a decimal mark.
_WITH_POINT = {".": "{}", ",": "translate({}, ',.', '.!')", None: "replace({}, '.', '!')"}


@dataclass(frozen=True)
class Wanted:
    """DuckDB is several times quicker with 18 digits, and `places` of them follow the mark."""

    kind: Kind
    places: int = 6

    def sql_type(self, *, wide: bool = False) -> str:
        number = DECIMAL if wide else f"DECIMAL(18,{self.places})"
        return {"text": "VARCHAR", "date": "DATE", "number": number}[self.kind]


def scans(path: Path, grid: Grid, top: Sheet, wanted: Mapping[str, Wanted]) -> Iterator[str]:
    """Queries for the wanted columns and `is_other`, which marks the rows that are not plainly spelt.

    The first is quicker, and fails on a number or date that is not plain. The last takes any cell.
    """
    first_row = top.header.row.number
    width = max(len(row.cells) for row in grid.rows if row.number >= first_row)
    mark = shown_mark(top, wanted)
    formats = {name: _shown_format(top, name) for name, column in wanted.items() if column.kind == "date"}
    # A total or an empty row has no date.
    undated = " AND ".join(f"{name} IS NULL" for name in formats) or "true"
    cells = f"lower(concat({', '.join(wanted)}))"
    odd = [f"CASE WHEN {undated} THEN regexp_matches({cells}, '^\\s*$|tot|sum|somme|gesamt') END"]
    # DuckDB takes 03.04.25 for the year 25, and `epoch` and `infinity` for dates.
    odd += [f"{name} NOT BETWEEN '1971-01-01' AND '2999-12-31'" for name in formats]

    def source(types: Mapping[str, str], styles: str = "") -> str:
        columns = ", ".join(f"c{at}: '{types.get(f'c{at}', 'VARCHAR')}'" for at in range(width))
        return f"""read_csv(
            {literal(glob.escape(str(path)))}, columns = {{{columns}}}, auto_detect = false, header = false,
            skip = {first_row}, delim = {literal(grid.separator)}, quote = '"', escape = '"',
            null_padding = true, compression = 'none'{styles}
        )"""

    def query(rows: str, tests: Sequence[str]) -> str:
        return f"SELECT {', '.join(wanted)}, ({' OR '.join(tests)}) IS TRUE AS is_other FROM {rows}"

    spellings = set(formats.values()) or {_DATE_FORMATS[0]}
    if mark and len(spellings) == 1 and None not in spellings:
        types = {name: column.sql_type() for name, column in wanted.items()}
        yield query(source(types, f", decimal_separator = '{mark}', dateformat = '{spellings.pop()}'"), odd)
    casts = {
        name: _cast(name, column, mark, formats.get(name))
        for name, column in wanted.items()
        if column.kind != "text"
    }
    texts = [name for name in wanted if name not in casts]
    typed = [*texts, *(f"{name} AS {name}_text, {cast} AS {name}" for name, cast in casts.items())]
    unparsed = [f"({name} IS NULL AND {name}_text IS NOT NULL)" for name in casts]
    yield query(f"(SELECT {', '.join(typed)} FROM {source({})})", [*unparsed, *odd])


def shown_mark(sheet: Sheet, wanted: Mapping[str, Wanted]) -> DecimalMark | None:
    """The decimal mark, if some number makes sense with it alone and none with the other alone."""
    positions = [int(name[1:]) for name, column in wanted.items() if column.kind == "number"]
    texts = {str(r.cells[at]) for r in sheet.records for at in positions if at < len(r.cells)}
    readings = {(parse_number(text, ".") is None, parse_number(text, ",") is None) for text in texts}
    marks: dict[tuple[bool, bool], DecimalMark] = {(False, True): ".", (True, False): ","}
    shown = [mark for reading, mark in marks.items() if reading in readings]
    return shown[0] if len(shown) == 1 else None


def clean_text(db: Connection, table: str, name: str) -> None:
    """As the table reader does: no outer spaces, no ="…" around it, and null for a placeholder."""
    trimmed = f"regexp_replace({name}, '^[\\s\\p{{Z}}]+|[\\s\\p{{Z}}]+$', '', 'g')"
    bare = f"regexp_replace({trimmed}, '^=\"(.*)\"$', '\\1')"
    clean = f"CASE WHEN NOT list_contains($1, lower({bare})) THEN {bare} END"
    # In a WHERE, the test would be moved below the DISTINCT and run on every row.
    unclean = f"SELECT bool_or({name} IS DISTINCT FROM {clean}) FROM (SELECT DISTINCT {name} FROM {table})"
    if scalar(db, unclean, [list(PLACEHOLDERS)]):
        db.execute(f"UPDATE {table} SET {name} = {clean}", [list(PLACEHOLDERS)])


def _cast(name: str, column: Wanted, mark: DecimalMark | None, date_format: str | None) -> str:
    if column.kind == "number":
        return f"try_cast({_WITH_POINT[mark].format(name)} AS {column.sql_type()})"
    return f"try_strptime({name}, '{date_format}')::DATE" if date_format else "NULL::DATE"


def _shown_format(sheet: Sheet, name: str) -> str | None:
    dated = {
        (r.cells[int(name[1:])], value) for r in sheet.records if isinstance(value := r.values[name], date)
    }
    fitting = [f for f in _DATE_FORMATS if all(day.strftime(f) == cell for cell, day in dated)]
    return fitting[0] if len(fitting) == 1 else None
