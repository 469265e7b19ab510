"""The one table reader: finds the header, maps it to fields, and types every cell.

`read_table` does all of it. Readers of files with several sections call the steps themselves.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cache, cached_property, lru_cache

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import folded
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Cell, Grid, GridRow, cell_text, is_blank, read_grids
from recon_dagster.formats.tables.styles import Kind, Unreadable, Value, read_values

HEADER_SEARCH_ROWS = 50
_TOTAL_LABEL = re.compile(
    r"\W*(?:(?:grand|sub|sous)\W*)?(?:totals?|totalt|totaal|totale|totales|totaux|sum|summ[ae]|somme|gesamt)\b"
    r"(?![-/.]\S*\d)"  # TOTAL-2025-Q1 is an identifier
    r"|[a-z]+ totals?\W*$"
)
_COUNT = re.compile(r"(?i)\W*\d{1,6} (?:(?:row|record|line|item|trade|deal|transaction)s?|entry|entries)\W*")


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """`Net Amount`, `NET_AMOUNT` and `netAmount` are one header."""
    return re.sub(r"[\W_]+", "", folded(header))


@dataclass(frozen=True)
class Field:
    """A column that a reader wants. Its name is tried first, then each synonym in order."""

    name: str
    kind: Kind = "text"
    synonyms: tuple[str, ...] = ()
    required: bool = False
    key_of: Callable[[str], str] = header_key  # headings with equal keys are one heading
    title: str = ""  # a heading to call it by in messages, if its name is not plain words

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ")

    @cached_property
    def keys(self) -> list[str]:
        return [self.key_of(header) for header in (self.name, *self.synonyms)]


@dataclass(slots=True)
class Record:
    """One row. A field that is blank or has no column is None. Asking for an unreadable one raises."""

    file: str
    row: int
    values: Mapping[str, Value]
    cells: Sequence[Cell]

    def text(self, name: str) -> str | None:
        value = self.values.get(name)
        return value if isinstance(value, str) else None

    def number(self, name: str) -> Decimal | None:
        value = self._readable(name)
        return value if isinstance(value, Decimal) else None

    def date(self, name: str) -> date | None:
        value = self._readable(name)
        return value if isinstance(value, date) else None

    def error(self, problem: str, cure: str = "Correct the row.") -> InputError:
        return InputError(self.file, problem, place=f"row {self.row}", cure=cure)

    def _readable(self, name: str) -> Value:
        value = self.values.get(name)
        if isinstance(value, Unreadable):
            raise InputError(self.file, value.problem, place=f"row {self.row}, {name}", cure=value.cure)
        return value


@dataclass(frozen=True)
class Header:
    row: GridRow
    positions: Mapping[str, int]

    @property
    def headings(self) -> list[str]:
        return [cell_text(cell) for cell in self.row.cells]

    @property
    def columns(self) -> dict[str, str]:
        """Each field that was found, with its heading as the file spells it."""
        return {name: self.headings[position] for name, position in self.positions.items()}

    @property
    def unmapped(self) -> list[str]:
        return [text for at, text in enumerate(self.headings) if text and at not in self.positions.values()]


@dataclass(frozen=True)
class Sheet:
    """A file's table. Every row that holds something is in one of these lists, or repeats the header."""

    header: Header
    records: list[Record]
    totals: list[Record] = field(default_factory=list)
    notes: list[GridRow] = field(default_factory=list)  # titles above the header, remarks below the rows
    name: str = ""


def cell_at(cells: Sequence[Cell], header: Header, name: str) -> Cell:
    """A field's cell as it was written. Empty if the table has no such column, or the row is short."""
    at = header.positions.get(name, len(cells))
    return cells[at] if at < len(cells) else ""


def read_table(file: InputFile, fields: Sequence[Field], grids: Sequence[Grid] | None = None) -> Sheet:
    grid, header = find_table(file, read_grids(file) if grids is None else grids, fields)
    require_columns(file, header, fields)
    return read_sheet(file, grid, header, fields)


def require_columns(file: InputFile, header: Header, fields: Sequence[Field]) -> None:
    if missing := [f for f in fields if f.required and f.name not in header.positions]:
        headings = " or ".join((missing[0].label, *missing[0].synonyms[:3])).replace("_", " ")
        raise file.error(
            f"there is no column for {', '.join(f.label for f in missing)}",
            place=f"row {header.row.number}",
            cure=f"Name a column {headings}.",
        )


def find_table(
    file: InputFile, grids: Sequence[Grid], fields: Sequence[Field], *, repeats_allowed: bool = False
) -> tuple[Grid, Header]:
    """The sheet and the row that name the most fields."""
    chosen = [grid for grid in grids if grid.sheet == file.settings.sheet] or grids
    found = [(grid, header) for grid in chosen if (header := find_header(grid.rows, fields))]
    if not found:
        expected = ", ".join([f.label for f in fields if f.required] or [f.label for f in fields[:4]])
        raise file.error("no header row was found", cure=f"The table needs a row that names {expected}.")
    found.sort(key=lambda pair: -len(pair[1].positions))
    grid, header = found[0]
    # A second sheet might be more rows or a copy, and either guess could be wrong by its whole amount.
    rivals = [g for g, h in found if 2 * len(h.positions) > len(header.positions) and g.rows[-1] != h.row]
    if len(rivals) > 1:
        raise file.error(
            f"the sheets {' and '.join(quoted(rival.sheet) for rival in rivals)} each look like the table",
            cure="Keep one, or name it with sheet under [reading] in recon.toml.",
        )
    key_of = {wanted.name: wanted.key_of for wanted in fields}
    for name, position in header.positions.items():
        keys = list(map(key_of[name], header.headings))
        if keys.count(keys[position]) > 1 and not repeats_allowed:
            problem = f"two columns are named {quoted(header.headings[position])}"
            raise file.error(problem, place=f"row {header.row.number}", cure="Rename or remove one.")
    return grid, header


def find_header(rows: Sequence[GridRow], fields: Sequence[Field]) -> Header | None:
    candidates = [match_header(row, fields) for row in rows[:HEADER_SEARCH_ROWS]]
    best = max(candidates, key=lambda header: len(header.positions), default=None)
    return best if best and best.positions else None


def match_header(row: GridRow, fields: Iterable[Field]) -> Header:
    """A column serves one field, the first that asks for it."""

    @cache
    def columns(key_of: Callable[[str], str]) -> dict[str, int]:
        return {key_of(cell_text(cell)): at for at, cell in reversed(list(enumerate(row.cells)))}

    positions: dict[str, int] = {}
    for wanted in fields:
        known = columns(wanted.key_of)
        if free := [
            known[key] for key in wanted.keys if key in known and known[key] not in positions.values()
        ]:
            positions[wanted.name] = free[0]
    return Header(row, positions)


def read_sheet(file: InputFile, grid: Grid, header: Header, fields: Sequence[Field]) -> Sheet:
    notes = [row for row in grid.rows if row.number < header.row.number]
    body = [row for row in grid.rows[len(notes) + 1 :] if row.cells != header.row.cells]
    while body and _is_remark(body[-1], header):
        notes.append(body.pop())
    require_whole_rows(file, grid, header, body)
    records: list[Record] = []
    totals: list[Record] = []
    for record in read_records(file, header, body, fields, grid.separator):
        (totals if is_labelled_total(record, fields) else records).append(record)
    if len(records) > 2 and _is_sum_of(records[-1], (record.values for record in records[:-1])):
        totals.append(records.pop())
    return Sheet(header, records, totals, sorted(notes), grid.sheet)


def read_records(
    file: InputFile, header: Header, rows: Sequence[GridRow], fields: Sequence[Field], separator: str = ""
) -> list[Record]:
    kinds = {f.name: f.kind for f in fields}
    cells = {
        name: [row.cells[at] if at < len(row.cells) else "" for row in rows]
        for name, at in header.positions.items()
    }
    values = read_values({name: (kinds[name], cells[name]) for name in cells}, file.settings, separator)
    columns = [map(values[name].__getitem__, cells[name]) for name in cells]
    return [
        Record(file.name, row.number, dict(zip(cells, row_values, strict=True)), row.cells)
        for row, *row_values in zip(rows, *columns, strict=True)
    ]


def _is_remark(row: GridRow, header: Header) -> bool:
    """A line of prose under a wider table, such as "Generated on 3 May" or "12 rows"."""
    first, *others = row.cells
    prose = isinstance(first, str) and bool(
        re.search(r"[^\W\d]{2}\S*\s+\S|^[#*]", first) or _COUNT.fullmatch(first)
    )
    return prose and len(header.positions) > 2 and all(cell == "" for cell in others)


def require_whole_rows(file: InputFile, grid: Grid, header: Header, body: Sequence[GridRow]) -> None:
    if not grid.separator:
        return
    width = len(header.row.cells)
    usual_width = max(width, min((len(row.cells) for row in body), default=0))
    for row in body:
        if any(row.cells[width:]) or (len(row.cells) > usual_width and row.cells[width - 1] != ""):
            raise file.error(
                f"the row has {len(row.cells)} cells and the header {width}",
                place=f"row {row.number}",
                cure=f"Put quotation marks around a value that holds {grid.separator!r}.",
            )
    if grid.ends_mid_line and body and body[-1] is grid.rows[-1] and not _has_total_label(body[-1].cells):
        last = body[-1]
        if len(last.cells) < min([width, *(len(row.cells) for row in body[:-1])]):
            place = f"row {last.number}"
            raise file.error("the file ends in the middle of a row", place=place, cure="Copy it again.")


def _has_total_label(cells: Sequence[Cell]) -> bool:
    label = next((cell for cell in cells if cell != ""), "")
    return isinstance(label, str) and _TOTAL_LABEL.match(label.casefold()) is not None


def may_be_a_name(total: Record) -> bool:
    """Its label says more than that it is a total, as `Total Fuels` and `Total March` do."""
    label = cell_text(next(cell for cell in total.cells if cell != "")).casefold()
    return _has_total_label([label]) and any(map(str.isalpha, _TOTAL_LABEL.sub("", label, count=1)))


def is_labelled_total(record: Record, fields: Sequence[Field]) -> bool:
    """Total is also a company's name, so a row with other text or dates is no total row."""
    if not _has_total_label(record.cells):
        return False
    label = next(cell for cell in record.cells if cell != "")
    described = [record.values.get(f.name) for f in fields if f.kind != "number"]
    others = [v for v in described if isinstance(v, str | date) and v != label and not is_blank(v)]
    # A total may keep its currency, and a spreadsheet's SUM may run over a column of ids.
    return all(isinstance(v, str) and re.fullmatch(r"[A-Z]{3}|[\d.,]+", v) for v in others) and (
        len(others) < 2 or sum(cell == "" for cell in record.cells) > len(record.cells) / 4
    )


def _is_sum_of(last: Record, rows: Iterable[Mapping[str, Value]]) -> bool:
    """A last row that has only figures, each the sum of its column, is a total without a label."""
    filled = {name: value for name, value in last.values.items() if value is not None}
    if not filled or not all(isinstance(value, Decimal) for value in filled.values()):
        return False
    columns = zip(*([row[name] for name in filled] for row in rows), strict=True)
    return list(filled.values()) == [sum(v for v in column if isinstance(v, Decimal)) for column in columns]
