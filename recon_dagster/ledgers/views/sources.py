"""A reconciliation's two files on the mapping page, with what each rule matches."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from recon_dagster import matching
from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import counted, listed
from recon_dagster.engine.cases.panels import Listing, Shown
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources.contract import (
    Edits,
    Mapper,
    Pairing,
    Placement,
    Preview,
    Proof,
    RowState,
    Setting,
    Sources,
    Stated,
    Tally,
    first_rows,
)
from recon_dagster.formats.bank import statement_reader
from recon_dagster.formats.bank.models import Status
from recon_dagster.formats.tables.columns import column_name, heading_key, styled
from recon_dagster.formats.tables.excerpts import top_of_table
from recon_dagster.formats.tables.grids import read_grids
from recon_dagster.formats.tables.guesses import columns_that, has_cents, is_day
from recon_dagster.formats.tables.profiles import Profile, as_written
from recon_dagster.formats.tables.reading import Field
from recon_dagster.ledgers.models import NAME, Origin, Side, statements_sent
from recon_dagster.ledgers.readers import asking, vocabulary
from recon_dagster.ledgers.readers.amounts import written
from recon_dagster.ledgers.readers.cash import read_cash
from recon_dagster.ledgers.readers.definitions import PATTERN, stored_definition
from recon_dagster.ledgers.readers.keyed.loading import load_tables
from recon_dagster.ledgers.readers.keyed.pairing import compare_tables
from recon_dagster.ledgers.readers.layout import read_sheet, with_content
from recon_dagster.ledgers.readers.meanings import Meanings
from recon_dagster.ledgers.rules.continuity import own_faults
from recon_dagster.ledgers.rules.reconcile import reconcile
from recon_dagster.ledgers.settings import leeway
from recon_dagster.ledgers.settings.definition import CashDefinition, CashProfile, Definition, KeyedDefinition
from recon_dagster.warehouse.tables import scalar
from recon_dagster.workspace.home import Home

_CASH, _KEYED = "cash", "keyed"
_MEANINGS = {**asking.MEANINGS, "type": asking.MEANINGS["status"]}
_STATES = {Status.BOOKED: RowState.COUNTED, Status.UNKNOWN: RowState.UNKNOWN}
_SIGNS = {"same": "The same on both sides", "mirrored": "Opposite on the two sides"}
_SHOWN = ("row", "booked_on", "value_on", "amount", "references", "counterparty", "text")


def _origin(incoming: Incoming) -> Origin:
    _, name, side, *_ = incoming.folder.lower().split("/")
    return Origin(Side(side), name, int(side == Side.THEIRS), incoming.answers)


def _definition(workspace: Home, incoming: Incoming) -> Definition:
    return stored_definition(workspace.reference, _origin(incoming).reconciliation) or CashDefinition()


def _path(workspace: Home, name: str) -> str:
    stems = sorted(path.stem for path in workspace.reference.glob(PATTERN) if path.stem.lower() == name)
    return f"{NAME}/{next(iter(stems), name)}.toml"


def _place(workspace: Home, incoming: Incoming) -> Placement | None:
    origin, definition, file = _origin(incoming), _definition(workspace, incoming), incoming.file
    if statement_reader(file):
        return None
    path, within = _path(workspace, origin.reconciliation), (origin.side.value,)
    if isinstance(definition, CashDefinition):
        profile = definition.profile(origin.side)
        profile = with_content(styled(file, profile), read_grids(file), profile)
        return Placement(path, profile, vocabulary.fields(), _MEANINGS, ("currency",), within=within)
    names = [*definition.key, *(own.column for own in definition.compared)]
    # Without a list to compare, every column is compared under its own heading.
    names += [] if definition.compare else _headings(incoming)
    fields = {heading_key(name): Field(name, key_of=heading_key) for name in reversed(names)}
    plain = Profile.model_construct(**dict(definition.profile(origin.side)))
    return Placement(path, plain, list(fields.values())[::-1], within=within, usual_headings=False)


def _preview(workspace: Home, incoming: Incoming) -> Preview:
    origin, definition, file = _origin(incoming), _definition(workspace, incoming), incoming.file
    if isinstance(definition, KeyedDefinition):
        with workspace.scratch_database() as db:
            tables = load_tables(db, [(file, origin)], definition)
            rows = scalar(db, f"SELECT count(*) FROM {tables.tables[0].loaded.view}")
        return Preview([Tally(RowState.COUNTED, rows=rows)], tables.questions)
    profile = definition.profile(origin.side)
    reading = read_cash(file, profile, origin)
    stated = {} if statement_reader(file) else dict(_stated(incoming, profile))
    tallies = [
        Tally(
            _STATES.get(entry.status, RowState.SET_ASIDE),
            statement.currency,
            entry.amount,
            abs(entry.amount),
            stated.get(entry.row, ()),
        )
        for statement in reading.statements
        for entry in statement.entries
    ]
    proofs = [Proof(own.text, holds=False) for sent in statements_sent([reading]) for own in own_faults(sent)]
    if reading.statements and all(statement.balances_add_up for statement in reading.statements):
        proofs.append(Proof("The opening balance and the entries make the closing balance.", holds=True))
    entries = [entry for statement in reading.statements for entry in statement.entries]
    return Preview(tallies, reading.questions, proofs, first_rows(entries, _SHOWN))


def _stated(incoming: Incoming, profile: CashProfile) -> Iterator[tuple[int, list[Stated]]]:
    sheet, _ = read_sheet(incoming.file, profile)
    meanings = Meanings(sheet.records, sheet.header, profile, _origin(incoming))
    columns = {"type": "type", "status": "status", meanings.direction_field: "direction"}
    for record in sheet.records:
        values = [
            (field, text) for name, field in columns.items() if name and (text := written(record, name))
        ]
        yield record.row, [Stated(f, as_written(text), meanings.meaning(f, text)) for f, text in values]


def _headings(incoming: Incoming) -> list[str]:
    headings, _ = top_of_table(incoming.file)
    return [heading for at, heading in enumerate(headings) if heading == column_name(headings, at)]


def _begin(files: Sequence[Incoming], kind: str) -> Edits:
    """Tables start with the fewest of our first columns that tell our first rows apart."""
    edits: dict[tuple[str, ...], object] = {("title",): _origin(files[0]).reconciliation}
    if kind == _CASH:
        return edits
    (headings, rows), named = top_of_table(files[0].file), _headings(files[0])
    if not named:
        raise files[0].file.error("it has no headings", cure="Export it with them.")

    def tells_apart(names: Sequence[str]) -> bool:
        places = list(map(headings.index, names))
        return len({tuple(cell for at in places for cell in row[at : at + 1]) for row in rows}) == len(rows)

    key = next((named[:count] for count in (1, 2, 3) if tells_apart(named[:count])), named[:1])
    return edits | {("key",): key, ("compare",): [name for name in named if name not in key]}


def _settings(workspace: Home, files: Sequence[Incoming]) -> list[Setting]:
    definition = _definition(workspace, files[0])
    if isinstance(definition, CashDefinition):
        return [Setting(("signs",), "Sign of money coming in", _SIGNS)]
    named = {heading_key(name): name for name in _headings(files[0])}
    keys = named | {heading_key(name): name for name in definition.key}
    compared = named | {
        heading_key(own.column): entry
        for own, entry in zip(definition.compared, definition.compare, strict=True)
    }
    return [
        Setting(("key",), "These name a row", {name: name for name in keys.values()}, many=True),
        Setting(("compare",), "These are compared", {name: name for name in compared.values()}, many=True),
    ]


def _matches(workspace: Home, files: Sequence[Incoming]) -> tuple[list[Proof], Listing]:
    definition, sided = _definition(workspace, files[0]), [(own.file, _origin(own)) for own in files]
    if isinstance(definition, KeyedDefinition):
        with workspace.scratch_database() as db:
            keyed = compare_tables(db, load_tables(db, sided, definition))
        differing = len({own.our_row.number for own in keyed.differences if not own.is_tolerated})
        lines = {
            "Same key, and equal": (keyed.paired - differing,) * 2,
            "Same key, with a difference": (differing, differing),
            "On one side only": (len(keyed.unmatched[Side.OURS]), len(keyed.unmatched[Side.THEIRS])),
        }
        return [Proof(fault.text, holds=False) for fault in keyed.faults], _shares(lines)
    ours, theirs = (read_cash(file, definition.profile(origin.side), origin) for file, origin in sided)
    result = reconcile([ours], [theirs], definition)
    outcomes = [account.outcome for account in result.accounts]
    by_rule = grouped((match for outcome in outcomes for match in outcome.matches), lambda match: match.rule)
    lines = {
        rule.name: (0, 0)
        for rule in definition.ordered_rules
        if rule in definition.rules or by_rule.get(rule.name)
    }
    lines |= {name: _sizes(own) for name, own in by_rule.items()}
    lines["Left open"] = _sizes([outcome.unmatched for outcome in outcomes])
    shown = {question.identity for file in (ours, theirs) for question in file.questions}
    idle = listed((quoted(rule.name) for rule in definition.ordered_rules if rule.name not in lines), 40)
    notes = [*result.prepared.notes, *[f"These rules match nothing: {idle}."] * bool(idle)]
    proofs = [Proof(note, holds=None) for note in notes]
    proofs += [Proof(fault.text, holds=False) for fault in result.faults]
    proofs += [
        Proof(f"It will ask: {q.wording}", holds=None) for q in result.questions if q.identity not in shown
    ]
    if suggested := sum(len(outcome.suggestions) for outcome in outcomes):
        proofs.append(Proof(f"{counted(suggested, 'suggestion')} would wait for a person.", holds=None))
    return proofs, _shares(lines)


def _sizes(groups: Sequence[matching.Match | matching.Pairing]) -> tuple[int, int]:
    return sum(len(own.ours) for own in groups), sum(len(own.theirs) for own in groups)


def _shares(lines: Mapping[str, tuple[int, int]]) -> Listing:
    """Each percentage is rounded down, as the desk's match rates are."""
    total = sum(map(sum, lines.values())) or 1
    rows: list[list[Shown]] = [[name, *own, 100 * sum(own) // total] for name, own in lines.items()]
    return Listing("Matches", ("Rule", "Ours", "Theirs", "Percent of all"), rows)


def _loosened(present: Home, changed: Home, path: str) -> list[str]:
    name = PurePosixPath(path).stem.lower()
    after = stored_definition(changed.reference, name) or CashDefinition()
    try:
        before = stored_definition(present.reference, name)
    except ReconError:
        return ["the definition, which cannot be read as it is"]
    with present.warehouse.read() as db:
        is_in_use = scalar(db, "SELECT count(*) FROM ledgers_statements WHERE reconciliation = ?", [name])
    return leeway.loosened(before or (CashDefinition() if is_in_use else leeway.strictest_like(after)), after)


def _propose(incoming: Incoming) -> dict[str, str]:
    headings, rows = top_of_table(incoming.file)
    tests = {"date": is_day, "amount": has_cents, "currency": is_currency}
    fitting = {field: columns_that(test, rows) for field, test in tests.items()}
    return {field: column_name(headings, own[0]) for field, own in fitting.items() if len(own) == 1}


SOURCES = Sources(
    Mapper(_place, _preview, _propose),
    Pairing(
        {f"{NAME}/*/{Side.OURS}": "Ours", f"{NAME}/*/{Side.THEIRS}": "Theirs"},
        {_CASH: "Cash entries, matched by rules", _KEYED: "Two tables, compared by key"},
        _path,
        _begin,
        _settings,
        _matches,
        _loosened,
    ),
    query="SELECT delivery_id, reconciliation || '/' || side AS source FROM ledgers_statements "
    "WHERE NOT is_opening",
)
