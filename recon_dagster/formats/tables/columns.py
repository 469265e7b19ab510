"""Where a table's fields are, by its headings and its profile, and which columns are left unused."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from recon_dagster.core.errors import quoted
from recon_dagster.core.text import counted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables import formulas
from recon_dagster.formats.tables.formulas import Formula, FormulaError, Name
from recon_dagster.formats.tables.grids import Grid, GridRow, cell_text, is_blank, read_grids
from recon_dagster.formats.tables.profiles import P, Profile, constant_in
from recon_dagster.formats.tables.reading import (
    HEADER_SEARCH_ROWS,
    Field,
    Header,
    Record,
    Sheet,
    find_table,
    header_key,
    match_header,
    read_sheet,
    require_columns,
)
from recon_dagster.formats.tables.styles import Unreadable, Value, read_values

_POSITION = re.compile(r"#([1-9][0-9]{0,3})")


@lru_cache(maxsize=8192)
def heading_key(heading: str) -> str:
    """`Tax %` is a rate and not the tax, and `Order #` is a number."""
    return header_key(heading.replace("%", "pct").replace("#", "no"))


@dataclass(frozen=True)
class Columns:
    header: Header
    formulas: dict[str, Formula]  # by field; a plain column is a `Name`
    constants: dict[str, str]
    absent: dict[str, str]  # by field: a heading that the profile names and the file lacks

    def position(self, heading: str) -> int:
        position = _position(self.header.headings, heading)
        assert position is not None
        return position

    def positions(self, field: str) -> list[int]:
        return [self.position(heading) for heading in formulas.headings(self.formulas[field])]

    def name_of(self, position: int) -> str:
        return column_name(self.header.headings, position)


def column_name(headings: Sequence[str], position: int) -> str:
    """Its heading, or `#9` where that is blank or repeated."""
    heading = headings[position] if position < len(headings) else ""
    return heading if heading and headings.count(heading) == 1 else f"#{position + 1}"


def styled(file: InputFile, profile: Profile) -> InputFile:
    styles = profile.model_dump(include={"decimal_mark", "date_order", "sheet"}, exclude_none=True)
    return replace(file, settings=file.settings.model_copy(update=styles))


def profile_recognised(
    profiles: Mapping[str, Profile], grids: Iterable[Grid], named: str | None = None
) -> str | None:
    """The one profile whose `layout` is a row of the file, or else the one that is `named` for it.

    Failing those, the one whose `headings` all stand in one row. Of several, the one that lists most.
    """
    wanted = {name: keys for name, p in profiles.items() if (keys := layout_keys(p.layout or p.headings))}
    rows = [
        layout_keys(map(cell_text, row.cells))
        for grid in (grids if wanted else ())
        for row in grid.rows[:HEADER_SEARCH_ROWS]
    ]
    exact = [name for name, keys in wanted.items() if profiles[name].layout and keys in rows]
    if len(exact) == 1:
        return exact[0]
    fitting = [n for n, keys in wanted.items() if not profiles[n].layout and any(keys <= row for row in rows)]
    return named or max(fitting, key=lambda name: len(wanted[name]), default=None)


def layout_keys(headings: Iterable[str]) -> set[str]:
    return set(map(heading_key, headings)) - {""}


def with_labels(file: InputFile, grids: Sequence[Grid], profile: P) -> P:
    """The profile, with a constant for each field that the file states once beside a label."""
    constants = {}
    for field, label in profile.labels.items():
        stated = {
            cell_text(value)
            for grid in grids
            for row in grid.rows[:HEADER_SEARCH_ROWS]
            for cell, value in pairwise(row.cells)
            if heading_key(cell_text(cell)) == heading_key(label) and value != ""
        }
        if len(stated) != 1:
            found = counted(len(stated), "value")
            problem = f"its profile takes {field} from beside {quoted(label)}, which has {found}"
            raise file.error(problem, cure="Correct [labels] in the profile.")
        constants[field] = f"'{stated.pop()}'"
    return profile.model_copy(update={"columns": profile.columns | constants})


def section_of(file: InputFile, grids: Sequence[Grid], name: str | None) -> Sequence[Grid]:
    """The rows that start with the section's name or, if that is a title, those up to the next title."""
    if name is None:
        return grids

    sections = []
    for grid in grids:
        # A title stands alone above a header. Any other lone cell is a row, and ends nothing.
        titles = {
            row.number
            for row, below in pairwise(grid.rows)
            if not any(row.cells[1:]) and _looks_like_a_header(below)
        }
        named = {row.number for row in grid.rows if header_key(cell_text(row.cells[0])) == header_key(name)}
        rows, is_inside = [], False
        for row in grid.rows:
            if row.number in titles:
                is_inside = row.number in named
            elif is_inside or row.number in named:
                rows.append(row)
        sections += [replace(grid, rows=rows)] if rows else []
    if not sections:
        raise file.error(f"it has no section {quoted(name)}", cure="Check `section` in its profile.")
    return sections


def find_columns(
    file: InputFile, grids: Sequence[Grid], fields: Sequence[Field], profile: Profile
) -> tuple[Grid, Columns]:
    """The profile's rules come first. Other fields go by their usual headings, among the columns left."""
    rules = (*profile.columns.values(), *profile.headings)
    named = [Field(heading, key_of=heading_key) for rule in rules for heading in _headings_in(rule)]
    named += [Field(heading, key_of=heading_key) for heading in profile.layout]
    usual = [field for field in fields if field.name not in profile.columns]
    grid, header = find_table(file, grids, [*named, *usual], repeats_allowed=True)
    kinds, headings = {field.name: field.kind for field in fields}, header.headings
    found, constants, absent = {}, {}, {}
    for name, rule in profile.columns.items():
        if constant := constant_in(rule):
            constants[name] = constant
        elif rule and name in kinds:
            formula = _formula(file, name, rule, headings) if kinds[name] == "number" else _name(rule)
            if lacking := [h for h in formulas.headings(formula) if _position(headings, h) is None]:
                absent[name] = lacking[0]
            else:
                found[name] = formula
    claimed = {_position(headings, f.heading) for f in found.values() if isinstance(f, Name)}
    free = [
        "" if at in claimed or profile.ignores_column(heading) else heading
        for at, heading in enumerate(headings)
    ]
    for name, at in match_header(GridRow(header.row.number, [*free]), usual).positions.items():
        found[name] = Name(free[at])
    for heading in (h for formula in found.values() for h in formulas.headings(formula)):
        rivals = [at for at, known in enumerate(headings) if heading_key(known) == heading_key(heading)]
        if len(rivals) > 1 and not _POSITION.fullmatch(heading):
            cure = f'Rename one, or have a profile choose by position, such as "#{rivals[0] + 1}".'
            place = f"row {header.row.number}"
            raise file.error(f"two columns are named {quoted(heading)}", place=place, cure=cure)
    plain = {name: _position(headings, f.heading) or 0 for name, f in found.items() if isinstance(f, Name)}
    return grid, Columns(Header(header.row, plain), found, constants, absent)


def read_with_profile(
    file: InputFile, fields: Sequence[Field], profile: Profile, grids: Sequence[Grid] | None = None
) -> tuple[Sheet, list[str]]:
    """`read_table` under a profile. Also gives the unused columns that hold something and are not ignored."""
    file = styled(file, profile)
    grids = grids or read_grids(file)
    profile = with_labels(file, grids, profile)
    grid, columns = find_columns(file, section_of(file, grids, profile.section), fields, profile)
    for name, heading in columns.absent.items():
        problem = f"its profile takes {name} from {quoted(heading)}, which the file lacks"
        raise file.error(problem, cure="Correct the profile, or the file's headings.")
    require_columns(file, columns.header, [f for f in fields if f.name not in profile.columns])
    computed = {name: formula for name, formula in columns.formulas.items() if not isinstance(formula, Name)}
    operands = {f"#{at + 1}": at for name in computed for at in columns.positions(name)}
    # A pattern's cell is text, whatever its value turns out to be.
    read = [replace(f, kind="text") if f.name in profile.patterns else f for f in fields]
    read += [Field(name, "number") for name in operands]
    sheet = read_sheet(file, grid, Header(columns.header.row, {**columns.header.positions, **operands}), read)
    records = [*sheet.records, *sheet.totals]
    texts = {name: [text] * len(records) for name, text in columns.constants.items()} | {
        name: [profile.taken_out(name, record.text(name) or "") or "" for record in records]
        for name in profile.patterns
        if name in columns.header.positions
    }
    kinds = {field.name: field.kind for field in fields}
    typed = read_values({n: (kinds[n], texts[n]) for n in texts if n in kinds}, file.settings, grid.separator)
    for at, record in enumerate(records if typed or computed else ()):
        record.values = {
            **record.values,
            **{name: typed[name][texts[name][at]] for name in typed},
            **{name: _computed(formula, record, columns.position) for name, formula in computed.items()},
        }
    used = {at for name in columns.formulas for at in columns.positions(name)}
    unused = [
        columns.name_of(at)
        for at in range(max((len(record.cells) for record in sheet.records), default=0))
        if at not in used and not all(is_blank(r.cells[at]) for r in sheet.records if at < len(r.cells))
    ]
    return replace(sheet, header=columns.header), [n for n in unused if not profile.ignores_column(n)]


def _looks_like_a_header(row: GridRow) -> bool:
    texts = [cell_text(cell) for cell in row.cells if cell != ""]
    return len(texts) > 1 and not any(re.match(r"\W*\d", text) for text in texts)


def _computed(formula: Formula, record: Record, position: Callable[[str], int]) -> Value:
    """A blank beside other operands is nothing to add. All blank is blank."""
    cells = {heading: record.values[f"#{position(heading) + 1}"] for heading in formulas.headings(formula)}
    if unreadable := [value for value in cells.values() if isinstance(value, Unreadable)]:
        return unreadable[0]
    numbers = {heading: value for heading, value in cells.items() if isinstance(value, Decimal)}
    return formulas.evaluate(formula, numbers) if numbers or not cells else None


def _position(headings: Sequence[str], heading: str) -> int | None:
    if numbered := _POSITION.fullmatch(heading):
        return int(numbered[1]) - 1 if int(numbered[1]) <= len(headings) else None
    keys, key = [heading_key(known) for known in headings], heading_key(heading)
    return keys.index(key) if key and key in keys else None


def _name(rule: str) -> Name:
    return Name(rule[1:-1] if rule.startswith("[") and rule.endswith("]") else rule)


def _formula(file: InputFile, field: str, rule: str, headings: Sequence[str]) -> Formula:
    is_heading = _position(headings, rule) is not None
    try:
        formula = formulas.parse(rule)
    except FormulaError as error:
        if is_heading or re.fullmatch(r"[\w\s.%()]+", rule):
            return Name(rule)
        problem = f"its profile's rule for {field}, {quoted(rule)}, cannot be read: {error}"
        raise file.error(problem, cure="Put a heading that has spaces in square brackets.") from error
    # "Net-Amount" is a heading if the file has it and has no Net.
    lacks_operand = any(_position(headings, heading) is None for heading in formulas.headings(formula))
    return Name(rule) if is_heading and lacks_operand else formula


def _headings_in(rule: str) -> list[str]:
    if not rule or constant_in(rule) or _POSITION.fullmatch(rule):
        return []
    try:
        return list(dict.fromkeys([rule, *formulas.headings(formulas.parse(rule))]))
    except FormulaError:
        return [rule]
