"""What a file is, by its content. Its name only chooses between things that the content could be."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Grid, cell_text
from recon_dagster.formats.tables.reading import Header, cell_at, find_header
from recon_dagster.holdings.models import Role
from recon_dagster.holdings.models.known import usual_meaning
from recon_dagster.holdings.readers import companions
from recon_dagster.holdings.readers.sheets.columns import heading_keys
from recon_dagster.holdings.readers.sheets.sections import Content, Section
from recon_dagster.holdings.readers.sheets.totals import is_total_label

_ROLE_WORDS = (
    (Role.POSITIONS, {"positions", "holdings"}),
    (Role.REPORTED_VALUE, {"reported", "reportedvalue"}),
    (Role.SLEEVES, {"sleeves", "sleeve"}),
    (Role.TRANSACTIONS, {"transactions", "transaction"}),
    (Role.RETURNS, {"returns"}),
    (Role.CASH, {"cash"}),
)


def named_role(file_name: str) -> Role | None:
    words = set(re.findall(r"[a-z]+", PurePath(file_name).stem.casefold()))
    return next((role for role, names in _ROLE_WORDS if words & names), None)


def possible_roles(
    file: InputFile, grids: Sequence[Grid], parts: Sequence[Section], hint: Role | None
) -> list[Role]:
    """The likeliest first. Several mean that a person must say."""
    tables = [(part.header, part) for part in parts if part.content is Content.POSITIONS and part.header]
    if tables:
        roles = _beside_positions(grids, *tables[0], hint)
    elif lone := companions.lone_value(file, grids):
        label = lone[0].replace("_", " ").lower()
        is_total = label in ("", "value", "nav", "reported") or is_total_label(label)
        roles = [Role.REPORTED_VALUE] if is_total else [Role.REPORTED_VALUE, Role.IGNORE]
    else:
        roles = _without_positions(grids, hint)
    return [hint] if hint and hint in roles else roles


def _beside_positions(grids: Sequence[Grid], header: Header, table: Section, hint: Role | None) -> list[Role]:
    at = header.positions
    if "cash" in at:
        return [Role.CASH]
    if table.rows and all(is_total_label(cell_text(row.cells[0])) for row in table.rows):
        return [Role.REPORTED_VALUE] if len(at) < 4 and "quantity" not in at else [Role.POSITIONS]
    kinds = [cell_text(cell_at(row.cells, header, "type")) for row in table.rows] if "type" in at else []
    is_dated = bool({"date", "tradedate"} & set(heading_keys(header.row)))
    if is_dated and 2 * sum(usual_meaning("type", kind) is not None for kind in kinds) > len(kinds):
        return [Role.TRANSACTIONS]
    if at.keys() & {"cost_basis", "unit_cost"} or {"quantity", "sleeve"} <= at.keys():
        return [Role.POSITIONS]
    if is_dated and "amount" in heading_keys(header.row) and "sleeve" not in at:
        return [Role.POSITIONS, Role.TRANSACTIONS]
    is_full = "quantity" in at and hint is not Role.TRANSACTIONS
    return [hint] if hint and not is_full and _header(grids, hint) else [Role.POSITIONS]


def _without_positions(grids: Sequence[Grid], hint: Role | None) -> list[Role]:
    headers = {role: header for role in companions.FIELDS if (header := _header(grids, role))}
    if (ledger := headers.get(Role.TRANSACTIONS)) and not ledger.positions.keys() & {"symbol", "type"}:
        del headers[Role.TRANSACTIONS]  # a date and a figure are a reported value
    role = next(iter(headers), None)
    if role is Role.REPORTED_VALUE:
        found = headers[role]
        if heading_keys(found.row)[found.positions["reported_value"]] in ("balance", "amount"):
            return [Role.REPORTED_VALUE, Role.CASH]
        if len(found.unmapped) >= len(found.positions) and hint is not role:
            role = None  # more likely positions, under headings that nothing lists
    if role is Role.SLEEVES and len(headers[role].unmapped) > 1 and hint is not role:
        return [Role.SLEEVES, Role.POSITIONS]
    # Where nothing fits, the reader for what was meant says what is missing.
    return [role or hint or Role.POSITIONS]


def _header(grids: Sequence[Grid], role: Role) -> Header | None:
    fields = companions.FIELDS.get(role, ())
    required = {wanted.name for wanted in fields if wanted.required}
    headers = (find_header(grid.rows, fields) for grid in grids)
    return next((header for header in headers if header and required <= header.positions.keys()), None)
