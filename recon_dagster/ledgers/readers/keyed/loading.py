"""Any two tables as DuckDB views with the same columns, for the comparison by key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate

from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import ZERO, readable
from recon_dagster.engine.cases.table_questions import unused_columns_question
from recon_dagster.formats.dates import has_time, parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.tables.bulk import Loaded, load_table
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.grids import Cell, GridRow, cell_text
from recon_dagster.formats.tables.reading import may_be_a_name
from recon_dagster.formats.tables.scans import Wanted
from recon_dagster.formats.tables.styles import Kind
from recon_dagster.formats.tables.titles import workbook_marks
from recon_dagster.ledgers.models import Fault, FaultKind, Origin, Side
from recon_dagster.ledgers.readers import asking
from recon_dagster.ledgers.readers.keyed.doubts import Marks, not_alike, percent_question, with_qualifiers
from recon_dagster.ledgers.readers.keyed.headlines import heads_both_sides
from recon_dagster.ledgers.readers.keyed.layout import Layout, layout_of
from recon_dagster.ledgers.readers.lines import is_title, pages_of_more, stated_count
from recon_dagster.ledgers.settings.definition import Compared, KeyedDefinition
from recon_dagster.warehouse.tables import Connection, scalar

_ERROR_CELL = r"#[A-Z/0]+[!?]|#{3,}"
_MOSTLY = 0.8  # a few cells such as "tbc" do not make a column of figures text


@dataclass(frozen=True)
class Column:
    """A compared column. In the views it is `v0`, `v1` and so on, and the keys are `k0`, `k1`…"""

    name: str
    kind: Kind
    tolerance: Decimal
    is_percent: bool
    is_compared: bool  # else it qualifies the figures, and a difference in it is a question


@dataclass(frozen=True)
class Table:
    file: InputFile
    origin: Origin
    loaded: Loaded


@dataclass(frozen=True)
class Tables:
    keys: Sequence[str]
    columns: Sequence[Column]
    tables: Sequence[Table]
    one_sided: Mapping[Side, Sequence[str]]  # columns that the other side lacks
    faults: Sequence[Fault]
    questions: Sequence[Question]

    @property
    def compared(self) -> list[str]:
        return [column.name for column in self.columns if column.is_compared]


def load_tables(
    db: Connection, files: Sequence[tuple[InputFile, Origin]], definition: KeyedDefinition
) -> Tables:
    layouts = [layout_of(file, origin, definition) for file, origin in files]
    qualifiers: list[str] = []
    if definition.compare:
        names = (*definition.key, *(own.column for own in definition.compared))
        layouts, qualifiers = with_qualifiers(layouts, set(map(heading_key, names)))
    shared = [key for key in layouts[0].columns if all(key in layout.columns for layout in layouts)]
    unkeyed = [key for key in shared if key not in map(heading_key, definition.key)]
    compared = definition.compared or [Compared(layouts[0].columns[key][0]) for key in unkeyed]
    columns = [_column(own, layouts, own in compared) for own in (*compared, *map(Compared, qualifiers))]
    tables, faults, questions = [], list[Fault](), []
    one_sided: dict[Side, list[str]] = {side: [] for side in Side}
    for number, layout in enumerate(layouts):
        lone = {f"x{at}": (name, at) for key, (name, at) in layout.columns.items() if key not in shared}
        one_sided[layout.origin.side] += [name for name, _ in lone.values()]
        # With columns to compare named, the user has said which matter.
        doubted = {} if definition.compare else lone
        wanted = {
            **{
                f"k{at}": Wanted(layout.position(n), "text", is_exact=True)
                for at, n in enumerate(definition.key)
            },
            **{
                f"v{at}": Wanted(layout.position(c.name), c.kind, is_exact=True)
                for at, c in enumerate(columns)
            },
            **{alias: Wanted(at, "filled") for alias, (_, at) in doubted.items()},
        }
        table, wrong_totals = _load(db, f"file_{number}", layout, wanted, columns)
        tables.append(table)
        faults += [*wrong_totals, *_wrong_counts(db, table)]
        filled = [
            name
            for alias, (name, _) in doubted.items()
            if scalar(db, f"SELECT max({alias}) FROM {table.loaded.view}")
        ]
        origin, ignored = layout.origin, layout.profile.ignore_lines
        questions += [
            asking.under_side(origin, unused_columns_question(origin.source, filled, origin.answers)),
            asking.lines_question(origin, _more_than_titles(db, table.loaded, layouts, layout), ignored),
            asking.marks_question(origin, [*workbook_marks(layout.file), *layout.unread_sheets]),
        ]
        faults += _error_cells(db, table, columns)
    marks = [_currencies(db, table, columns) for table in tables]
    questions += not_alike(list(zip(layouts, marks, strict=True)), [own.column for own in compared])
    if len({table.origin.side for table in tables}) > 1:
        questions += (percent_question(layouts[0], name) for name in _half_in_percent(db, tables, columns))
    if not columns and any(one_sided.values()):
        text = "Nothing but the keys was compared: the two sides share no other column."
        faults.append(Fault(FaultKind.NOTHING_COMPARED, text))
    return Tables(definition.key, columns, tables, one_sided, faults, list(filter(None, questions)))


def _load(
    db: Connection, view: str, layout: Layout, wanted: Mapping[str, Wanted], columns: Sequence[Column]
) -> tuple[Table, list[Fault]]:
    """With its wrong totals. A row such as `Total Fuels Ltd` that sums nothing is a row like any other."""

    def loaded(name: str, no_totals: set[int]) -> Table:
        grid = layout.grid
        own = load_table(
            db,
            name,
            layout.file,
            grid,
            layout.header,
            wanted,
            is_top=bool(grid.separator),
            no_totals=no_totals,
        )
        return Table(layout.file, layout.origin, own)

    table = loaded(view, set())
    faults = list(_wrong_totals(db, table, columns))
    named = {total.row for total in table.loaded.totals if may_be_a_name(total)}
    if rows := named.intersection(fault.row for fault in faults):
        table = loaded(f"{view}_again", rows)
        faults = list(_wrong_totals(db, table, columns))
    return table, faults


def _more_than_titles(
    db: Connection, loaded: Loaded, layouts: Sequence[Layout], own: Layout
) -> list[GridRow]:
    """Among the rows, even a name may be a key that has lost its figures, or head a section."""
    header, last = own.header.number, scalar(db, f'SELECT max("row") FROM {loaded.view}') or 0
    cut_short = pages_of_more(loaded.notes)
    return [
        note
        for note in loaded.notes
        if stated_count(note) is None
        if header < note.number < last
        or note in cut_short
        or not (
            is_title(note, is_below_header=note.number > header)
            or (note.number < header and heads_both_sides(note, layouts))
        )
    ]


def _currencies(db: Connection, table: Table, columns: Sequence[Column]) -> Marks:
    found = dict(
        db.execute(f"SELECT name, list(DISTINCT currency) FROM {table.loaded.marks} GROUP BY 1").fetchall()
    )
    return {own.name: set(found.get(f"v{at}", ())) for at, own in enumerate(columns) if own.kind == "number"}


def _column(compared: Compared, layouts: Sequence[Layout], is_compared: bool) -> Column:
    """Its kind goes by the first rows of every file. A cell that is not of that kind is compared as text."""
    samples = [cells for layout in layouts if (cells := layout.cells(compared.column))]
    are_numbers = [sum(map(_is_number, cells)) >= _MOSTLY * len(cells) for cells in samples]
    are_dates = [sum(map(_is_date, cells)) >= _MOSTLY * len(cells) for cells in samples]
    has_codes = any(isinstance(c, str) and re.fullmatch(r"0\d+", c) for cells in samples for c in cells)
    kind: Kind = "text"
    if all(are_dates) and not all(are_numbers):
        kind = "date"
    elif (samples and any(are_numbers) and not has_codes) or (
        compared.tolerance and (not samples or any(_is_number(c) for cells in samples for c in cells))
    ):
        kind = "number"
    if compared.tolerance and (kind == "text" or (kind == "date" and compared.is_percent)):
        raise ReconError(f"{quoted(compared.column)} holds no figures, so it cannot have that tolerance.")
    return Column(compared.column, kind, compared.tolerance, compared.is_percent, is_compared)


def _is_number(cell: Cell) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, Decimal)
    # INV123 would pass for 123 in a currency.
    is_code = any(not is_currency(word) for word in re.findall(r"[A-Z]{3}", cell))
    return not is_code and (parse_number(cell, ".") is not None or parse_number(cell, ",") is not None)


def _is_date(cell: Cell) -> bool:
    text = cell_text(cell)
    # A date is compared without its time of day, so a column with times stays text.
    return bool(parse_date(text, "day-first") or parse_date(text, "month-first")) and not has_time(text)


def _error_cells(db: Connection, table: Table, columns: Sequence[Column]) -> Iterator[Fault]:
    """Two broken formulas are equal as text, and prove nothing."""
    view, origin = table.loaded.view, table.origin
    for at, column in enumerate(columns):
        if column.kind != "text" and f"v{at}" not in table.loaded.unreadable:
            continue
        cells = (
            f'SELECT "row", v{at} AS text FROM {view}'
            if column.kind == "text"
            else f"FROM {view}_notes WHERE name = 'v{at}'"
        )
        is_error = "starts_with(text, '#') AND regexp_full_match(text, ?)"
        query = f'SELECT min("row"), arg_min(text, "row") FROM ({cells}) WHERE {is_error}'
        ((row, cell),) = db.execute(query, [_ERROR_CELL]).fetchall()
        if row:
            text = f"{table.file.name}: row {row} has {cell} for {column.name}, which is no value to compare."
            yield Fault(FaultKind.NOTHING_COMPARED, text, origin.side, None, origin.delivery_id, row)


def _half_in_percent(db: Connection, tables: Sequence[Table], columns: Sequence[Column]) -> Iterator[str]:
    """The columns that have a percent sign on one side only, and no heading that says so."""
    marked: dict[Side, set[str]] = {side: set() for side in Side}
    for table in tables:
        query = f"SELECT list(DISTINCT name) FROM {table.loaded.percentages}"
        marked[table.origin.side].update(scalar(db, query) or ())
    lone = marked[Side.OURS] ^ marked[Side.THEIRS]
    return (own.name for at, own in enumerate(columns) if f"v{at}" in lone and "%" not in own.name)


def _wrong_counts(db: Connection, table: Table) -> Iterator[Fault]:
    for note in table.loaded.notes:
        if (stated := stated_count(note)) is not None:
            count, origin = scalar(db, f"SELECT count(*) FROM {table.loaded.view}"), table.origin
            if stated != count:
                text = (
                    f"{table.file.name}: row {note.number} states {stated:,} rows, and there are {count:,}."
                )
                yield Fault(FaultKind.WRONG_TOTAL, text, origin.side, None, origin.delivery_id, note.number)


def _wrong_totals(db: Connection, table: Table, columns: Sequence[Column]) -> Iterator[Fault]:
    """A total sums the rows since the last total, or all above it, or all."""
    totals = sorted(table.loaded.totals, key=lambda total: total.row)
    for at, column in enumerate(columns if totals else ()):
        if column.kind != "number":
            continue
        by_section = db.execute(
            f"SELECT coalesce(section, 0), sum(v{at}) FROM {table.loaded.view} ASOF LEFT JOIN "
            "(SELECT unnest($1::BIGINT[]) AS start, unnest($2::BIGINT[]) AS section) "
            'ON "row" > start GROUP BY 1',
            [[total.row for total in totals], list(range(1, len(totals) + 1))],
        ).fetchall()
        found = dict(by_section)
        sections = [found.get(number) or ZERO for number in range(len(totals) + 1)]
        above = list(accumulate(sections))
        for number, total in enumerate(totals):
            stated = total.values.get(f"v{at}")
            if isinstance(stated, Decimal) and stated not in (sections[number], above[number], above[-1]):
                text = (
                    f"{table.file.name}: row {total.row} states a total {column.name} of {readable(stated)}, "
                    f"and the rows make {readable(sections[number])}."
                )
                origin, difference = table.origin, stated - sections[number]
                yield Fault(
                    FaultKind.WRONG_TOTAL, text, origin.side, difference, origin.delivery_id, total.row
                )
