"""Which column of a table of cash entries holds what. Where a heading has two meanings, its cells decide."""

import re
from collections.abc import Sequence
from contextlib import suppress

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import heading_key, read_with_profile, styled
from recon_dagster.formats.tables.grids import Grid, cell_text, read_grids
from recon_dagster.formats.tables.profiles import meaning_in
from recon_dagster.formats.tables.reading import Header, Sheet, find_table
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.ledgers.readers import amounts, vocabulary
from recon_dagster.ledgers.readers.lines import account_named
from recon_dagster.ledgers.settings.definition import TEXT_FIELDS, CashProfile


def read_sheet(
    file: InputFile, profile: CashProfile, grids: Sequence[Grid] = ()
) -> tuple[Sheet, dict[str, int]]:
    """The table, and the name and position of each unused column that holds something."""
    file = styled(file, profile)
    grids = grids or read_grids(file)
    profile = with_content(file, grids, profile)
    sheet, unused = read_with_profile(file, vocabulary.fields(), profile, grids)
    if signed := amounts.with_marks_as_signs(grids, sheet):
        sheet, unused = read_with_profile(file, vocabulary.fields(), profile, signed)
    found = {*sheet.header.positions, *(name for name, rule in profile.columns.items() if rule)}
    if found.isdisjoint(("date", "value_date")):
        missing, cure = "the date", "Name a column Date"
    elif "amount" not in found and not found.issuperset(("debit", "credit")):
        missing, cure = "the amount", "Name a column Amount, or two Debit and Credit"
    else:
        headings = sheet.header.headings
        return sheet, {
            name: headings.index(name) if name in headings else int(name[1:]) - 1 for name in unused
        }
    cure += ", or map it in a definition. To compare two tables by key, give --key."
    raise file.error(f"there is no column for {missing}", place=f"row {sheet.header.row.number}", cure=cure)


def with_content(file: InputFile, grids: Sequence[Grid], profile: CashProfile) -> CashProfile:
    # Where no heading is a usual one, the profile alone finds the header.
    with suppress(InputError):
        return _by_content(profile, *find_table(file, grids, vocabulary.fields(), repeats_allowed=True))
    return profile


def _by_content(profile: CashProfile, grid: Grid, header: Header) -> CashProfile:
    """The profile, with what the cells show added. What it says itself stands."""
    keys, positions = list(map(heading_key, header.headings)), header.positions
    body = [row for row in grid.rows if row.number > header.row.number]

    def cells(at: int) -> list[str]:
        return [cell_text(row.cells[at]) if at < len(row.cells) else "" for row in body]

    chosen: dict[str, int | None] = {}
    ignored = []
    # Beside an amount, a lone column such as Payment or Receipt is something else.
    if len(lone := {"debit", "credit"} & {*positions, *profile.columns}) == 1:
        chosen[lone.pop()] = None
    for at, key in enumerate(keys):
        first = keys.index(key)
        field = next((name for name, own in positions.items() if own == first), None)
        if key == "valuta" and any(cell[:1].isdigit() for cell in cells(at)):
            chosen["value_date"] = at  # in German, and the currency elsewhere
        elif key == "info" and any(meaning_in(vocabulary.phrases("status"), own) for own in set(cells(at))):
            chosen["status"] = at
        elif field and first < at and cells(first) == cells(at):
            chosen[field] = first  # such as a currency beside both the amount and the balance
            ignored.append(f"#{at + 1}")
        elif field in TEXT_FIELDS and first < at and TEXT_FIELDS[-1] not in {*positions, *chosen}:
            chosen |= {field: first, TEXT_FIELDS[-1]: at}
    if "account" not in profile.columns and _is_counterpartys_account(grid, header, keys):
        chosen["account"] = None
        ignored += [heading for heading in header.headings if vocabulary.is_heading(heading, "account")]
    named = {heading_key(rule) for rule in profile.columns.values()}
    columns = {
        name: "" if at is None else f"#{at + 1}"
        for name, at in chosen.items()
        if at is None or named.isdisjoint((keys[at], heading_key(f"#{at + 1}")))
    }
    update = {"columns": columns | profile.columns, "ignore_columns": (*profile.ignore_columns, *ignored)}
    return profile.model_copy(update=update)


def _is_counterpartys_account(grid: Grid, header: Header, keys: Sequence[str]) -> bool:
    """A bare IBAN that follows the counterparty's name, in a file whose title names the account."""
    at = header.positions.get("account", 0)
    titles = (line_of(row) for row in grid.rows if row.number < header.row.number)
    follows_a_name = header.positions.get("counterparty", at) < at
    return (
        follows_a_name
        and bool(re.fullmatch("iban|kontonummer", keys[at]))
        and any(map(account_named, titles))
    )
