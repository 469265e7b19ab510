"""Files as what they state. A positions file's format is told from its content, never from its name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from recon_dagster.core.money import ZERO
from recon_dagster.holdings.models import Contents, Role
from recon_dagster.holdings.readers import companions, ibkr_activity, ibkr_flex, ofx, plaid, position_tables
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.grids import Grid, read_grids

LARGEST_VALUE = 10**18
_ROLE_WORDS = (
    (Role.POSITIONS, {"positions", "holdings"}),
    (Role.REPORTED_VALUE, {"reported", "reportedvalue"}),
    (Role.SLEEVES, {"sleeves", "sleeve"}),
    (Role.TRANSACTIONS, {"transactions", "transaction"}),
    (Role.RETURNS, {"returns"}),
)


def role_of(file_name: str) -> Role:
    """What a file in a household's folder is, by a word in its name."""
    words = set(re.findall(r"[a-z]+", PurePath(file_name).stem.casefold()))
    return next((role for role, names in _ROLE_WORDS if words & names), Role.POSITIONS)


def read_file(file: InputFile, role: Role, settings: HoldingsSettings) -> Contents:
    if role is not Role.POSITIONS:
        file = _with_customary_mark(file, read_grids(file))
    match role:
        case Role.POSITIONS:
            contents = _read_positions(file)
            _require_credible_sizes(file, contents)
            return _in_one_currency(file, contents, settings.currency)
        case Role.REPORTED_VALUE:
            return Contents(balances=companions.read_reported_values(file))
        case Role.SLEEVES:
            return Contents(sleeves=companions.read_sleeves(file))
        case Role.TRANSACTIONS:
            return Contents(transactions=companions.read_transactions(file))
        case Role.RETURNS:
            return Contents(returns=companions.read_returns(file, settings.aggregation))


def _read_positions(file: InputFile) -> Contents:
    start = file.read_bytes()[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").upper()
    if start.startswith(b"OFXHEADER") or b"<OFX>" in start:
        return ofx.read(file)
    if re.match(rb"<[?!A-Z]", start):
        return ibkr_flex.read(file)
    if re.match(rb"\{|\[\s*[{\[\]]", start):
        return plaid.read(file)
    grids = read_grids(file)
    if grids and ibkr_activity.is_activity_statement(grids[0]):
        return ibkr_activity.read(file, grids[0])
    return position_tables.read(_with_customary_mark(file, grids), grids)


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


def _in_one_currency(file: InputFile, contents: Contents, default: str) -> Contents:
    if not contents.lines:
        raise file.error("it holds no positions", cure="Export the positions again.")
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
