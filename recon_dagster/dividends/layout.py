"""Which of a file's columns stand for which fields, from its headers and its profile. Reads no cell."""

from dataclasses import dataclass

from recon_dagster.core.errors import quoted
from recon_dagster.dividends.fields import FIELDS, IDENTIFYING, KINDS, RATES, deduction_named, heading_key
from recon_dagster.dividends.profiles import Profile
from recon_dagster.intake import formulas
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.formulas import Formula, FormulaError, Name
from recon_dagster.intake.scans import Wanted
from recon_dagster.intake.tables import Field, Header

# Each one triples the combinations that the arithmetic has to try.
_MOST_SPARE_DEDUCTIONS = 2


@dataclass(frozen=True)
class Layout:
    headings: list[str]
    formulas: dict[str, Formula]  # by field
    rules: dict[str, str]  # the profile's own words, for the fields that it computes
    constants: dict[str, str]
    event_fields: list[str]  # what identifies an event, if not the key
    faults: list[str]
    spare_deductions: dict[int, str]  # by position: a "tax" or a "fee", if the arithmetic needs it

    def position(self, heading: str) -> int:
        return [heading_key(known) for known in self.headings].index(heading_key(heading))

    def positions(self, field: str) -> list[int]:
        return [self.position(heading) for heading in formulas.headings(self.formulas[field])]

    @property
    def wanted(self) -> dict[int, Wanted]:
        return dict.fromkeys(self.spare_deductions, Wanted("number")) | {
            position: Wanted(KINDS[field], places=10 if field in RATES else 6)
            for field in self.formulas
            for position in self.positions(field)
        }


def header_fields(profile: Profile) -> list[Field]:
    """What to look for when finding the header row."""
    named = [heading for rule in profile.columns.values() for heading in _headings_in(rule)]
    return [*FIELDS, *(Field(heading, key_of=heading_key) for heading in named if heading not in KINDS)]


def lay_out(file: InputFile, header: Header, profile: Profile) -> Layout:
    keys = {heading_key(heading) for heading in header.headings}
    found: dict[str, Formula] = {}
    rules, constants, faults = {}, {}, []
    for field, rule in profile.columns.items():
        if len(rule) > 2 and rule[0] == rule[-1] == "'" and KINDS[field] == "text":
            constants[field] = rule[1:-1]
        elif rule:
            formula = _formula(file, field, rule, keys)
            if absent := [
                heading for heading in formulas.headings(formula) if heading_key(heading) not in keys
            ]:
                faults.append(f"the profile takes {field} from {quoted(absent[0])}, which the file lacks")
                continue
            found[field] = formula
            if not isinstance(formula, Name):
                rules[field] = rule
    claimed = {heading_key(formula.heading) for formula in found.values() if isinstance(formula, Name)}
    for field, heading in header.columns.items():
        if field in KINDS and field not in profile.columns and heading_key(heading) not in claimed:
            found[field] = Name(heading)
    if not {"currency", "net_settlement"} & {*found, *profile.columns} and "settlement_currency" in found:
        # With one set of amounts, the only currency is theirs.
        found["currency"] = found.pop("settlement_currency")
    if profile.group_by is not None and "account" not in _fields_named(file, profile.group_by, found):
        found.pop("account", None)
    event_fields = _fields_named(file, profile.event_columns, found)
    if event_fields:
        found.pop("coac_event_key", None)
    identifying = [field for field in event_fields if field in IDENTIFYING]
    spare = _spare_deductions(header.headings, found, profile)
    return Layout(header.headings, found, rules, constants, identifying, faults, spare)


def _spare_deductions(headings: list[str], found: dict[str, Formula], profile: Profile) -> dict[int, str]:
    """A profile that states a field has said all that there is to say of it."""
    used = {heading_key(heading) for formula in found.values() for heading in formulas.headings(formula)}
    spare = [
        (position, field)
        for position, heading in enumerate(headings)
        if (field := deduction_named(heading)) and field not in profile.columns
        if heading_key(heading) not in used and not {"tax", "local_tax"} & set(profile.columns)
    ]
    return dict(spare[:_MOST_SPARE_DEDUCTIONS])


def _formula(file: InputFile, field: str, rule: str, keys: set[str]) -> Formula:
    if KINDS[field] != "number":
        return Name(rule.strip("[]"))
    try:
        formula = formulas.parse(rule)
    except FormulaError as error:
        if heading_key(rule) in keys:
            return Name(rule)
        problem = f"its profile's rule for {field}, {quoted(rule)}, cannot be read: {error}"
        raise file.error(problem, cure="Put a heading that has spaces in square brackets.") from error
    # "Net-Amount" is a heading if the file has it and has no Net.
    is_heading = heading_key(rule) in keys and any(
        heading_key(h) not in keys for h in formulas.headings(formula)
    )
    return Name(rule) if is_heading else formula


def _headings_in(rule: str) -> list[str]:
    try:
        return [rule, *formulas.headings(formulas.parse(rule))]
    except FormulaError:
        return [rule]


def _fields_named(file: InputFile, names: tuple[str, ...], found: dict[str, Formula]) -> list[str]:
    """A profile may give a field's name, a usual heading for it, or the file's own."""
    allowed = ("coac_event_key", "account", *IDENTIFYING)
    by_key = {key: field.name for field in FIELDS for key in field.keys}
    by_key |= {
        heading_key(formula.heading): name for name, formula in found.items() if isinstance(formula, Name)
    }
    for name in names:
        if by_key.get(heading_key(name)) not in allowed:
            problem = f"its profile identifies legs by {quoted(name)}, which the books do not have"
            raise file.error(problem, cure=f"Use {', '.join(allowed)}, or a column mapped to one.")
    return [by_key[heading_key(name)] for name in names]
