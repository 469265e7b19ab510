"""Turns a file into records. Its content says what format it has and what it holds."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from recon_dagster.core.canonical import short_id
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import listed
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import heading_key, profile_recognised, styled
from recon_dagster.formats.tables.grids import Grid, cell_text, read_grids
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.formats.tables.reading import find_header
from recon_dagster.holdings.models import Contents, Line, Role, Unread, UnreadKind
from recon_dagster.holdings.models.known import NO_PROFILE, HoldingsProfile
from recon_dagster.holdings.readers import companions, ibkr_activity, ibkr_flex, looks, ofx, plaid
from recon_dagster.holdings.readers.profiled import profiled
from recon_dagster.holdings.readers.roles import named_role, possible_roles
from recon_dagster.holdings.readers.sheets import positions, sections
from recon_dagster.holdings.settings import HoldingsSettings

LARGEST_VALUE = 10**18
_UNCONVERTED = Decimal("0.001")


@dataclass(frozen=True)
class Reading:
    """A file's source is its layout, since every household's folder gets the same brokers' files."""

    source: str
    role: Role | None
    contents: Contents
    profile: str | None = None


def read_file(
    file: InputFile,
    folder: str,
    settings: HoldingsSettings,
    profiles: Mapping[str, HoldingsProfile],
    chosen_role: Callable[[str], Role | None],
    default_role: Role | None = None,
) -> Reading:
    """`chosen_role` gives what a person has said that this file of a source is."""
    name = profile_named(profiles, file.name, folder)
    if structured := structured_format(file):
        source, read = structured
        return Reading(source, Role.POSITIONS, _checked(file, read(file)), name)
    grids: Sequence[Grid] = read_grids(file)
    if grids and ibkr_activity.is_activity_statement(grids[0]):
        contents = _checked(file, ibkr_activity.read(file, grids[0]))
        return Reading("IBKR activity statements", Role.POSITIONS, contents, name)
    grids = [sections.with_whole_sentences(grid) for grid in grids]
    source, name = _layout(grids), profile_recognised(profiles, grids, name)
    profile = profiles[name] if name else NO_PROFILE
    file = _with_customary_mark(styled(file, profile), grids)
    if (role := chosen_role(source) or profile.content) is Role.IGNORE:
        return Reading(source, role, Contents(), name)
    grids = profiled(file, [grid for grid in grids if grid.sheet == file.settings.sheet] or grids, profile)
    split = [(grid, sections.split(grid)) for grid in grids]
    if not role:
        parts = [part for _, own in split for part in own]
        role, *others = possible_roles(file, grids, parts, named_role(file.name) or default_role)
        if others:
            unread = [Unread(UnreadKind.ROLE, possible) for possible in (role, *others)]
            return Reading(source, None, Contents(unread=unread), name)
    if role is Role.CASH:
        split = [(grid, sections.split(grid)) for grid in _with_cash_column(file, grids)]
    if role in companions.FIELDS:
        contents = companions.read(file, grids, role, settings.aggregation)
    else:
        contents = _checked(file, positions.read(file, split))
    shown = dict.fromkeys(looks.notes_and_marks(file, grids, contents.lines))
    return Reading(source, role, replace(contents, unread=[*contents.unread, *shown]), name)


def structured_format(file: InputFile) -> tuple[str, Callable[[InputFile], Contents]] | None:
    start = file.read_bytes()[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").upper()
    if start.startswith(b"OFXHEADER") or b"<OFX>" in start:
        return "OFX statements", ofx.read
    if re.match(rb"<[?!A-Z]", start):
        return "IBKR Flex statements", ibkr_flex.read
    return ("Plaid responses", plaid.read) if re.match(rb"\{|\[\s*[{\[\]]", start) else None


def _layout(grids: Sequence[Grid]) -> str:
    header = sections.first_header(grids)
    keys = sorted(heading_key(cell_text(cell)) for cell in sections.filled(header)) if header else []
    return f"layout {short_id(keys)} ({listed(keys, 3)})" if keys else "files without a header"


def _with_cash_column(file: InputFile, grids: Sequence[Grid]) -> Sequence[Grid]:
    """In a file that is known to hold cash, Balance or Amount is that."""
    header = find_header(grids[0].rows, companions.FIELDS[Role.REPORTED_VALUE]) if grids else None
    heading = header.columns.get("reported_value") if header else None
    return profiled(file, grids, HoldingsProfile(columns={"cash": heading})) if heading else grids


def _checked(file: InputFile, contents: Contents) -> Contents:
    if not contents.lines:
        raise file.error("it holds no positions", cure="Export the positions again.")
    _require_credible_sizes(file, contents)
    for line in contents.lines:
        if line.price_currency and not line.currency and _is_valued_as_priced(line):
            line.currency = line.price_currency
    return contents


def _is_valued_as_priced(line: Line) -> bool:
    """Unless the value shows that it was converted, it is in the only currency that its row names."""
    if not (line.quantity and line.price and line.market_value):
        return True
    return abs(line.quantity * line.price * (line.multiplier or 1) / line.market_value - 1) < _UNCONVERTED


def _with_customary_mark(file: InputFile, grids: Sequence[Grid]) -> InputFile:
    """Where commas separate the cells and nothing says otherwise, "250,000" is a quarter of a million."""
    if file.settings.decimal_mark or [grid.separator for grid in grids] != [","]:
        return file
    return replace(file, settings=file.settings.model_copy(update={"decimal_mark": "."}))


def _require_credible_sizes(file: InputFile, contents: Contents) -> None:
    """Each figure fits the warehouse, but their product might not, and would fail other households' run."""
    for line in contents.lines:
        per_unit = max(abs(line.price or ZERO), abs(line.unit_cost or ZERO)) * (line.multiplier or 1)
        amounts = (line.market_value, line.cost_basis, (line.quantity or 0) * per_unit)
        if any(abs(amount * (line.fx_rate or 1)) >= LARGEST_VALUE for amount in amounts if amount):
            problem = f"the position is worth {LARGEST_VALUE:,} or more"
            raise file.error(problem, place=f"row {line.row}", cure="Correct its figures.")


def in_one_currency(file: InputFile, contents: Contents, default: str) -> Contents:
    """For one household's part of a file."""
    if not any(line.currency for line in contents.lines):
        return contents
    # People mark only their foreign rows. Brokers leave it off cash, and off rows that they give a rate for.
    stating = [
        (line.currency or default, line)
        for line in contents.lines
        if line.currency or (line.market_value and not line.fx_rate and line.asset_type != "cash")
    ]
    currencies = sorted({currency for currency, _ in stating})
    if len(currencies) > 1:
        other = next(line for currency, line in stating if currency != stating[0][0])
        raise file.error(
            f"the values are in {' and '.join(currencies)} with no exchange rate, so there is no valid total",
            place=other.symbol or f"row {other.row}",
            cure="Export it in one currency, or with each row's rate to the base currency (fxRateToBase).",
        )
    lines = [line if line.currency else replace(line, currency=currencies[0]) for line in contents.lines]
    return replace(contents, lines=lines)
