"""The SQL with which DuckDB scans a table.

Nearly every cell is spelt as the top of the file shows, and is cast at once. A row with any other keeps the
text of its numbers and dates in `odd`, for `odd_cells`.
"""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from recon_dagster.core.groups import grouped
from recon_dagster.formats.files import MEGABYTE
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.settings import DecimalMark, ReadingSettings
from recon_dagster.formats.tables.grids import PLACEHOLDERS, Cell, GridRow
from recon_dagster.formats.tables.styles import read_values
from recon_dagster.warehouse.tables import Connection, literal

# Ten decimals, as everywhere. DuckDB is quicker with 18 digits, so a column is widened only if it must be.
NARROW = "DECIMAL(18,10)"
_DATE_FORMATS = ("%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%Y")
# Gives DuckDB a decimal point. A point that may be a thousands mark becomes !, so that the cast fails.
_WITH_POINT = {".": "{}", ",": "replace(replace({}, '.', '!'), ',', '.')", None: "replace({}, '.', '!')"}
_BUFFER_BYTES = 8 * MEGABYTE  # a quarter of DuckDB's own, which is no quicker
_SPACE = r"[\s\p{Z}]"
_PLACEHOLDERS = f"({', '.join(map(literal, sorted(PLACEHOLDERS)))})"


@dataclass(frozen=True)
class Wanted:
    """A column to read. Of a "filled" one, only whether each cell holds anything."""

    position: int
    kind: Literal["text", "number", "date", "filled"]
    pattern: str | None = None
    is_exact: bool = False  # nothing is dropped: NA is a value, and so is a time of day; é has one encoding
    recurs: bool = False  # text with few values, such as a currency; see `Loaded.words`

    @property
    def is_typed(self) -> bool:
        return self.kind in ("number", "date")

    def cells(self, rows: Sequence[GridRow]) -> list[Cell]:
        """Its cells in these rows. None for a column with a pattern, whose values come from the scan."""
        return [
            row.cells[self.position] for row in rows if self.position < len(row.cells) and not self.pattern
        ]


@dataclass(frozen=True)
class Style:
    """How the top of a file spells its numbers and, by column, its dates. Either may not show."""

    mark: DecimalMark | None
    date_formats: Mapping[str, str]


def style_of(
    top: Sequence[GridRow], wanted: Mapping[str, Wanted], settings: ReadingSettings, separator: str
) -> Style:
    numbers = {c for w in wanted.values() if w.kind == "number" for c in w.cells(top) if isinstance(c, str)}
    marks = {only_mark(text) for text in numbers} - {None}
    dates = {name: column.cells(top) for name, column in wanted.items() if column.kind == "date"}
    formats = {}
    for name, days in read_values({n: ("date", c) for n, c in dates.items()}, settings, separator).items():
        dated = [(cell, day) for cell, day in days.items() if isinstance(day, date)]
        fitting = [f for f in _DATE_FORMATS if all(day.strftime(f) == cell for cell, day in dated)]
        if len(fitting) == 1:
            formats[name] = fitting[0]
    return Style(marks.pop() if len(marks) == 1 else None, formats)


def only_mark(text: str) -> DecimalMark | None:
    """The decimal mark, if this number makes sense with one alone."""
    with_point, with_comma = (parse_number(text, mark) is not None for mark in (".", ","))
    return None if with_point == with_comma else "." if with_point else ","


def scan(
    path: Path, separator: str, header: GridRow, width: int, wanted: Mapping[str, Wanted], style: Style
) -> str:
    """A query for the wanted columns, `odd`, and `is_unusual`, which marks what may be no row of data."""
    # With another word for null, an empty cell is '' and one that a short row lacks is NULL.
    source = f"""read_csv(
        {literal(glob.escape(str(path)))}, skip = {header.number}, delim = {literal(separator)},
        columns = {{{", ".join(f"c{at}: 'VARCHAR'" for at in range(width + 1))}}}, nullstr = chr(1),
        auto_detect = false, header = false, quote = '"', escape = '"', null_padding = true,
        compression = 'none', buffer_size = {_BUFFER_BYTES}
    )"""
    texts = {
        name: f"regexp_extract(c{w.position}, {literal(w.pattern)}, 1)" if w.pattern else f"c{w.position}"
        for name, w in wanted.items()
    }
    values = ", ".join(f"{_value(name, texts[name], w, style)} AS {name}" for name, w in wanted.items())
    typed = [name for name, column in wanted.items() if column.is_typed]
    failed = " OR ".join(f"({name} IS NULL AND {texts[name]} != '')" for name in typed) or "false"
    odd = ", ".join(texts[name] for name in typed)
    # Only as the condition of a CASE does DuckDB stop at the first test that settles a row.
    return f"""
        SELECT {", ".join(wanted)}, CASE WHEN {failed} THEN [{odd}]::VARCHAR[] END AS odd,
               if({" OR ".join(_unusual(header, width, wanted))}, true, false) AS is_unusual
        FROM (SELECT *, {values} FROM {source})
    """


def trimmed(text: str) -> str:
    """As the table reader has a cell: without outer spaces, or the ="…" that guards it from Excel."""
    bare = f"regexp_replace({text}, '^{_SPACE}+|{_SPACE}+$', '', 'g')"
    return f"regexp_replace({bare}, '^=\"(.*)\"$', '\\1')"


def list_words(db: Connection, table: str, wanted: Mapping[str, Wanted]) -> None:
    """Leaves `TABLE_words`, with each combination of the columns that recur."""
    recurring = ", ".join(name for name, column in wanted.items() if column.recurs) or "true AS has_rows"
    db.execute(f"CREATE OR REPLACE TABLE {table}_words AS SELECT DISTINCT {recurring} FROM {table}")


def clean_texts(db: Connection, table: str, wanted: Mapping[str, Wanted]) -> None:
    """Trims each column of text, with plain single spaces inside, and null for a placeholder."""
    list_words(db, table, wanted)
    texts = {name: column for name, column in wanted.items() if column.kind == "text"}
    changes = []
    for is_exact, names in grouped(texts, lambda name: texts[name].is_exact).items():
        values = " UNION ALL ".join(
            f"SELECT DISTINCT '{name}' AS name, {name} AS text FROM {table}{'_words' * texts[name].recurs}"
            for name in names
        )
        # In a WHERE, the test would be moved below the DISTINCT and run on every row.
        is_unclean = f"bool_or(text IS DISTINCT FROM {_clean('text', is_exact=is_exact)})"
        unclean = db.execute(f"SELECT name FROM ({values}) GROUP BY name HAVING {is_unclean}").fetchall()
        changes += [f"{name} = {_clean(name, is_exact=is_exact)}" for (name,) in unclean]
    if changes:
        db.execute(f"UPDATE {table} SET {', '.join(changes)}")
        list_words(db, table, wanted)


def _clean(text: str, *, is_exact: bool) -> str:
    bare = f"regexp_replace({trimmed(text)}, '\\x{{A0}}|\\x{{202F}}', ' ', 'g')"
    bare, blanks = (f"nfc_normalize({bare})", "('')") if is_exact else (bare, _PLACEHOLDERS)
    # Plain ASCII with a letter or digit first and no space last is bare already, and far quicker to tell.
    bare = f"if(regexp_full_match({text}, '[[:alnum:]](?:[ -~]*[!-~])?'), {text}, {bare})"
    return f"CASE WHEN lower({bare}) NOT IN {blanks} THEN {bare} END"


def _value(name: str, text: str, column: Wanted, style: Style) -> str:
    if column.kind == "number":
        return f"try_cast({_WITH_POINT[style.mark].format(text)} AS {NARROW})"
    if column.kind == "text":
        return f"nullif({text}, '')"
    if column.kind == "filled":
        return f"(lower(trim({text})) NOT IN {_PLACEHOLDERS}) IS TRUE"
    if not (spelling := style.date_formats.get(name)):
        return "NULL::DATE"
    # DuckDB takes 03.04.25 for the year 25, and `infinity` for a date.
    is_whole = f"strlen({text}) = {len(date(2000, 10, 10).strftime(spelling))} AND {text} BETWEEN '0' AND ':'"
    return f"CASE WHEN {is_whole} THEN try_strptime({text}, '{spelling}')::DATE END"


def _unusual(header: GridRow, width: int, wanted: Mapping[str, Wanted]) -> list[str]:
    """Rows with a cell too many, without a figure, that repeat the header, or that may be a total."""
    by_kind = {
        kind: [f"c{column.position}" for column in wanted.values() if column.kind == kind]
        for kind in ("text", "number", "date")
    }
    figures = by_kind["number"] or by_kind["text"] or ["c0"]
    blanks = " AND ".join(f"coalesce({cell}, '') IN ('', ' ')" for cell in figures)
    unread = next((f"{name} IS NULL" for name, w in wanted.items() if w.kind == "number"), "true")
    undated = " AND ".join(f"{name} IS NULL" for name, w in wanted.items() if w.kind == "date") or "true"
    words = f"lower(concat(c0, {', '.join([*by_kind['text'], *by_kind['date'], 'NULL'])}))"
    first = min(column.position for column in wanted.values())
    return [
        f"c{width} IS NOT NULL",
        *(f"c{at} != ''" for at in range(len(header.cells), width)),
        f"({unread} AND {blanks})",
        f"contains(c{first}, {literal(str(header.cells[first]))})" if header.cells[first] else "false",
        f"CASE WHEN {undated} THEN regexp_matches({words}, 'tot|sum|somme|gesamt') END",
    ]
