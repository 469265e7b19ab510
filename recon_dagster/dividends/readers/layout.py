"""Which of a file's columns stand for which fields, from its headings and its profile. Reads no cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import quoted
from recon_dagster.dividends.readers.fields import (
    FIELDS,
    IDENTIFYING,
    KINDS,
    deduction_named,
    is_bare_amount,
    is_free_text,
    only_describes,
)
from recon_dagster.dividends.readers.profiles import DividendProfile
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables import formulas
from recon_dagster.formats.tables.columns import Columns, find_columns, heading_key
from recon_dagster.formats.tables.formulas import Formula, Name
from recon_dagster.formats.tables.grids import Grid
from recon_dagster.formats.tables.scans import Wanted
from recon_dagster.formats.tables.titles import account_in, line_of

# Each one triples the combinations that the arithmetic has to try.
_MOST_SPARE_DEDUCTIONS = 2
# The words that an event's rows mostly share.
_OF_EVENTS = [name for name, kind in KINDS.items() if kind == "text" and name not in ("account", "reference")]


@dataclass(frozen=True)
class Layout:
    columns: Columns
    profile: DividendProfile
    event_fields: list[str]  # what identifies an event, if the profile says
    faults: list[str]
    spare_deductions: dict[int, str]  # by position: a "tax" or a "fee", if the arithmetic needs it
    unlisted: list[int]  # the positions of unused columns that nothing lists as harmless

    @property
    def formulas(self) -> dict[str, Formula]:
        return self.columns.formulas

    @property
    def headings(self) -> list[str]:
        return self.columns.header.headings

    @property
    def fingerprint(self) -> str:
        """The same for the same headings, in any order or letter case."""
        return digest(sorted(set(map(heading_key, self.headings)) - {""}))[:6]

    def cells(self, field: str) -> dict[str, int]:
        """The scanned columns that a field is made of, each with its position in the file."""
        return {self.cell(field, at): at for at in self.columns.positions(field)}

    def cell(self, field: str, position: int) -> str:
        return f"of_{field}_{position}" if field in self.profile.patterns else f"{KINDS[field]}_{position}"

    def unlisted_kind(self, position: int) -> Literal["text", "number", "filled"]:
        """Free text may be only a name, and a charge may be 0. Any other column is harmless only if blank."""
        heading = self.columns.name_of(position)
        return "text" if is_free_text(heading) else "number" if deduction_named(heading) else "filled"

    @property
    def wanted(self) -> dict[str, Wanted]:
        wanted = {f"number_{at}": Wanted(at, "number") for at in self.spare_deductions}
        wanted |= {
            f"{self.unlisted_kind(at)}_{at}": Wanted(at, self.unlisted_kind(at)) for at in self.unlisted
        }
        recurring = {cell for field in _OF_EVENTS if field in self.formulas for cell in self.cells(field)}
        for field in self.formulas:
            pattern = self.profile.patterns.get(field)
            for cell, at in self.cells(field).items():
                wanted[cell] = Wanted(at, KINDS[field], pattern, recurs=cell in recurring)
        return wanted


def lay_out(file: InputFile, grids: Sequence[Grid], profile: DividendProfile) -> tuple[Grid, Layout]:
    grid, columns = find_columns(file, grids, FIELDS, profile)
    found, headings = columns.formulas, columns.header.headings
    faults = [
        f"the profile takes {field} from {quoted(heading)}, which the file lacks"
        for field, heading in columns.absent.items()
    ]
    if not {"currency", "net_settlement"} & {*found, *profile.columns} and "settlement_currency" in found:
        # With one set of amounts, the only currency is theirs.
        found["currency"] = found.pop("settlement_currency")
    if "net" not in profile.columns:
        faults += _settle_net(found, headings)
    if "account" not in {*found, *profile.columns} and profile.group_by != ():
        titles = [line_of(row) for row in grid.rows if row.number < columns.header.row.number]
        if len(named := set(filter(None, map(account_in, titles)))) == 1:
            columns.constants["account"] = named.pop()
    event_fields = _fields_named(file, profile.event_columns, found)
    harmless = {found.pop(field) for field in _left_out(file, profile, found) if field in found}
    used = {at for field in found for at in columns.positions(field)}
    unused = [
        at
        for at, heading in enumerate(headings)
        if at not in used
        and Name(heading) not in harmless
        and not profile.ignores_column(columns.name_of(at))
    ]
    paid_on = found.get("payment_date")
    has_actual_date = isinstance(paid_on, Name) and heading_key(paid_on.heading).startswith("actual")
    unlisted = [at for at in unused if not only_describes(headings[at], has_actual_date=has_actual_date)]
    identifying = [field for field in event_fields if field in IDENTIFYING]
    return grid, Layout(
        columns, profile, identifying, faults, _spare_deductions(headings, unused, profile), unlisted
    )


def _left_out(file: InputFile, profile: DividendProfile, found: dict[str, Formula]) -> list[str]:
    """The fields that a profile says not to match by."""
    by_account = profile.group_by is None or "account" in _fields_named(file, profile.group_by, found)
    return ["account"] * (not by_account) + ["coac_event_key"] * bool(profile.event_columns)


def _settle_net(found: dict[str, Formula], headings: list[str]) -> list[str]:
    net = found.get("net")
    if isinstance(net, Name) and is_bare_amount(net.heading) and "tax" in found and "gross" not in found:
        del found["net"]
        return [f"nothing says whether {quoted(net.heading)} is gross or net; name it in a profile"]
    if not {"net", "gross"} & set(found) and {"credit", "debit"} <= set(map(heading_key, headings)):
        found["net"] = formulas.parse("abs(Credit) - abs(Debit)")
    return []


def _spare_deductions(headings: list[str], unused: list[int], profile: DividendProfile) -> dict[int, str]:
    """A profile that states a field has said all that there is to say of it."""
    spare = [
        (at, field)
        for at in unused
        if (field := deduction_named(headings[at])) and not {field, "tax", "local_tax"} & set(profile.columns)
    ]
    return dict(spare[:_MOST_SPARE_DEDUCTIONS])


def _fields_named(file: InputFile, names: tuple[str, ...], found: dict[str, Formula]) -> list[str]:
    """A profile may give a field's name, a usual heading for it, or the file's own."""
    allowed = ("coac_event_key", "account", *IDENTIFYING)
    by_key = {key: field.name for field in FIELDS for key in field.keys} if names else {}
    by_key |= {
        heading_key(formula.heading): name for name, formula in found.items() if isinstance(formula, Name)
    }
    for name in names:
        if by_key.get(heading_key(name)) not in allowed:
            problem = f"its profile identifies legs by {quoted(name)}, which the books do not have"
            raise file.error(problem, cure=f"Use {', '.join(allowed)}, or a column mapped to one.")
    return [by_key[heading_key(name)] for name in names]
