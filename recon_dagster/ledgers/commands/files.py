"""`recon check ledgers` and `recon ledgers …`, on the same readers and rules as a run."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from recon_dagster.core.canonical import slug
from recon_dagster.core.errors import InputError, ReconError, quoted
from recon_dagster.core.files import write_whole
from recon_dagster.core.memory import without_collection
from recon_dagster.core.settings import describe_faults
from recon_dagster.core.text import one_line
from recon_dagster.engine.cases.answering import with_questions
from recon_dagster.engine.contract import Report, Workspace
from recon_dagster.engine.intake.both_sides import with_same_file_notes
from recon_dagster.formats.bank import statement_reader
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import column_name
from recon_dagster.formats.tables.excerpts import top_of_table
from recon_dagster.ledgers.models import NAME, Origin, Side, statements_sent
from recon_dagster.ledgers.readers.cash import read_cash
from recon_dagster.ledgers.readers.definitions import definition_path, read_definition
from recon_dagster.ledgers.readers.keyed.loading import load_tables
from recon_dagster.ledgers.readers.keyed.pairing import compare_tables
from recon_dagster.ledgers.readers.layout import read_sheet
from recon_dagster.ledgers.rules.continuity import own_faults
from recon_dagster.ledgers.rules.reconcile import Result, reconcile
from recon_dagster.ledgers.settings.definition import CashDefinition, CashProfile, Definition, KeyedDefinition
from recon_dagster.ledgers.views import cash, draft, keyed

Files = Sequence[tuple[InputFile, Origin]]
Ours = Annotated[Path, typer.Argument(help="Our side, such as the books' export.")]
DefinitionOption = Annotated[
    str | None, typer.Option("--definition", help="A TOML file, or the name of one in reference/ledgers/.")
]
Keys = Annotated[
    list[str] | None, typer.Option("--key", help="Compare two tables by this column. Repeat for more.")
]
Compares = Annotated[
    list[str] | None,
    typer.Option("--compare", help="COLUMN or COLUMN:TOLERANCE, with --key. Default: every shared column."),
]


def check(
    workspace: Workspace,
    ours: Ours,
    theirs: Annotated[
        list[Path], typer.Argument(help="Their side: statements or tables, in order of arrival.")
    ],
    definition: DefinitionOption = None,
    key: Keys = None,
    compare: Compares = None,
) -> Report:
    """Match two lists of cash entries, or compare two tables by key."""
    name, defined = _definition(workspace, definition, key, compare)
    files = _files(workspace, name, ours, theirs)
    report = (
        _check_cash(files, defined)
        if isinstance(defined, CashDefinition)
        else _check_keyed(workspace, files, defined)
    )
    return with_same_file_notes(report, ours, theirs)


@without_collection()
def _check_cash(files: Files, defined: CashDefinition) -> Report:
    result = _reconcile(files, defined)
    return Report(cash.result_json(result), lambda: cash.result_text(result), result.agrees, result.questions)


def _check_keyed(workspace: Workspace, files: Files, defined: KeyedDefinition) -> Report:
    with ExitStack() as stack:
        db = stack.enter_context(workspace.scratch_database())
        compared = compare_tables(db, load_tables(db, files, defined))
        document = keyed.result_json(db, compared)
        # Only --json needs every match, so the database stays open for as long as they may be asked for.
        weakref.finalize(document["matches"], stack.pop_all().close)
    return Report(document, lambda: keyed.result_text(compared), compared.agrees, compared.questions)


def read(
    workspace: Workspace,
    file: Annotated[Path, typer.Argument(help="MT940, camt, BAI2, OFX, or a table of cash entries.")],
    definition: DefinitionOption = None,
    side: Annotated[Side, typer.Option(help="The side of the definition that reads it.")] = Side.THEIRS,
) -> Report:
    """Show the statements and entries in a file, as recon reads them."""
    name, defined = _definition(workspace, definition, None, None)
    if not isinstance(defined, CashDefinition):
        raise ReconError(f"{quoted(name)} compares tables by key, and so has no cash entries to show.")
    origin = Origin(side, name, answers=workspace.answers(NAME))
    reading = read_cash(workspace.input_file(file), defined.profile(side), origin)
    statements = statements_sent([reading])
    faults = [fault for sent in statements for fault in own_faults(sent)]
    document = cash.reading_json(reading, statements, faults)
    return with_questions(
        NAME, Report(document, lambda: cash.reading_text(statements, faults), not faults, reading.questions)
    )


def new(
    workspace: Workspace,
    name: Annotated[str, typer.Argument(help="Its name, and so its folder under inbox/ledgers/.")],
    ours: Ours,
    theirs: Annotated[Path, typer.Argument(help="Their side, such as a bank statement.")],
    key: Keys = None,
    compare: Compares = None,
) -> Report:
    """Draft a commented definition from two files."""
    target = definition_path(workspace.reference, name)
    if name != slug(name) or target.exists():
        raise ReconError(
            f"Choose another name: {quoted(name)} is taken, or is not letters, digits and hyphens."
        )
    _, defined = _definition(workspace, None, key, compare)
    files = _files(workspace, name, ours, [theirs])
    if isinstance(defined, KeyedDefinition):
        with workspace.scratch_database() as db:
            toml = draft.keyed_draft(name, defined, load_tables(db, files, defined))
    else:
        columns = {origin.side: _columns(file) for file, origin in files}
        try:
            toml = draft.cash_draft(name, columns, _reconcile(files, defined))
        except InputError as error:
            toml = f"# To mend first: {one_line(str(error))}\n\n{draft.cash_draft(name, columns, None)}"
    write_whole(target, toml.encode())
    folders = [workspace.inbox / NAME / name / side for side in Side]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    ending = (
        f"Saved as {target}. Try it with `recon check ledgers OURS THEIRS --definition {name}`.\n"
        f"Its files go in {folders[0]} and {folders[1]}."
    )
    return Report({"file": str(target), "definition": toml}, lambda: f"{toml}\n{ending}")


def _definition(
    workspace: Workspace, given: str | None, key: list[str] | None, compare: list[str] | None
) -> tuple[str, Definition]:
    if given and (key or compare):
        raise ReconError("Give --definition, or --key and --compare, and not both.")
    if given:
        is_name = given == slug(given) and not given.endswith(".toml") and not Path(given).is_file()
        path = definition_path(workspace.reference, given) if is_name else Path(given)
        return path.stem, read_definition(path)
    if compare and not key:
        raise ReconError("--compare needs --key, which names the column that tells rows apart.")
    try:
        return "", KeyedDefinition(key=tuple(key), compare=tuple(compare or ())) if key else CashDefinition()
    except ValidationError as error:
        raise describe_faults("", error) from error


def _files(workspace: Workspace, name: str, ours: Path, theirs: Sequence[Path]) -> Files:
    answers = workspace.answers(NAME)
    sided = [(Side.OURS, ours), *((Side.THEIRS, path) for path in theirs)]
    return [
        (workspace.input_file(path), Origin(side, name, at, answers)) for at, (side, path) in enumerate(sided)
    ]


def _reconcile(files: Files, definition: CashDefinition) -> Result:
    ours, *theirs = (read_cash(file, definition.profile(origin.side), origin) for file, origin in files)
    return reconcile([ours], theirs, definition)


def _columns(file: InputFile) -> Mapping[str, str] | str:
    """The headings that are recognised, by field. Where the date or the amount is not, a start on them."""
    if statement_reader(file):
        return "A bank statement needs no profile."
    try:
        header = read_sheet(file, CashProfile())[0].header
        return {field: column_name(header.headings, at) for field, at in header.positions.items()}
    except InputError:
        headings = ", ".join(map(quoted, top_of_table(file)[0]))
        example = 'columns = { date = "", amount = "", reference = "" }'
        return f"Its headings are {headings}. Say which is which:\n{example}"
