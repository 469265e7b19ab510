"""`recon check trades` and `recon trades …`. The readers are slow to import, so each does it when it runs."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from recon_dagster.casebook.cases import get_case
from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.engine.contract import Report, Workspace
from recon_dagster.formats.mail.reading import SUFFIXES
from recon_dagster.formats.trade_items import ExtractionResult
from recon_dagster.llm.examples import save_example
from recon_dagster.trades.compare import read_emails
from recon_dagster.trades.findings import questions_in
from recon_dagster.trades.models import NAME, DoubtKind, Email, Extraction, Key, partition_key
from recon_dagster.trades.readers.emails import read_email
from recon_dagster.trades.readers.entities import load_directory
from recon_dagster.trades.readers.model.tasks import QUOTE_TRADES
from recon_dagster.trades.rules import scoring
from recon_dagster.trades.rules.breaks import other_names
from recon_dagster.trades.rules.review import look_up, review
from recon_dagster.trades.settings import COUNTERPARTIES_FILE, TradesSettings
from recon_dagster.trades.views import report

EmailFile = Annotated[Path, typer.Argument(help="An .eml, .msg, .html or .txt file.")]
AskModel = Annotated[
    bool, typer.Option("--ask-model", help="Send what the rules cannot read to the model in recon.toml.")
]


def check(
    workspace: Workspace,
    email: EmailFile,
    counterparties: Annotated[Path | None, typer.Option(help="A counterparty table or a GLEIF CSV.")] = None,
    booked: Annotated[Path | None, typer.Option(help="The booked trades to compare with.")] = None,
    ask_model: AskModel = False,
) -> Report:
    """Extracts the trades from a sales e-mail, and compares them with the booked ones."""
    from recon_dagster.trades.readers.bookings import load_bookings

    read = read_email(workspace.input_file(email))
    (extraction,) = _extractions(workspace, [read], ask_model)
    bookings = load_bookings(workspace, workspace.input_file(booked)) if booked else None
    names = {t[Key.COUNTERPARTY] for t in extraction.trades} | other_names(extraction.trades, bookings)
    directory = load_directory(workspace.input_file(counterparties) if counterparties else None, names)
    extraction = look_up(extraction, directory, workspace.answers(NAME), has_bookings=bool(bookings))
    result = review(extraction, bookings, directory, workspace.settings(TradesSettings).pv_tolerance)
    key = partition_key(email.name, sha256(email.read_bytes()).hexdigest())
    return Report(
        report.document(result, read.text),
        lambda: report.as_text(result),
        not (result.open_doubts or result.breaks),
        [*questions_in(result.open_doubts, key), *result.questions],
    )


def extract(workspace: Workspace, email: EmailFile) -> Report:
    """Extracts the trades from a sales e-mail, with legal entities from the workspace's counterparties."""
    counterparties = workspace.reference_file(COUNTERPARTIES_FILE)
    return check(workspace, email, counterparties.path if counterparties else None)


def score(
    workspace: Workspace,
    folder: Annotated[Path, typer.Argument(help="E-mails, each beside a NAME.json with its right items.")],
    ask_model: AskModel = False,
) -> Report:
    """Scores the extraction on labelled e-mails. Exit 1 if a wrong value was not flagged."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise InputError(folder.name, "there are no e-mails here", cure="Check the path.")
    expected = [_labels(workspace, path.with_suffix(".json")) for path in paths]
    emails = [read_email(workspace.input_file(path)) for path in paths]
    extractions = _extractions(workspace, emails, ask_model)
    names = [path.relative_to(folder).as_posix() for path in paths]
    result = scoring.score(list(zip(names, expected, extractions, strict=True)))
    return Report(result, result.text, not result.unflagged)


def keep_example(
    workspace: Workspace, case_id: Annotated[str, typer.Argument(help="Any of its cases.")]
) -> Report:
    """Saves an e-mail, as people have corrected it, as an example for the model."""
    from recon_dagster.trades.readers.model.quotes import as_quotes

    with workspace.warehouse.read() as db:
        case = get_case(db, case_id)
    key = case.partition_key
    if case.workflow != NAME or not (email := read_emails(workspace, [key]).get(key)):
        raise ReconError(f"Case {case.case_id} is not about an e-mail that was read for trades.")
    if unsettled := [d for d in email.extraction.doubts if d.kind != DoubtKind.UNKNOWN_COUNTERPARTY]:
        raise ReconError(f"Decide the e-mail's other cases first. {unsettled[0].summary}")
    reply = as_quotes(email.text, email.extraction.trades)
    path = save_example(workspace.reference, QUOTE_TRADES, key, email.text, reply)
    saved = path.relative_to(workspace.home).as_posix()
    return Report(
        {"saved": saved}, lambda: f"Saved {saved} and its .json. It will be sent with similar e-mails."
    )


def _extractions(workspace: Workspace, emails: Sequence[Email], ask_model: bool) -> list[Extraction]:
    from recon_dagster.trades.readers.extraction import Extractor

    if ask_model and not workspace.model.is_on:
        raise ReconError("--ask-model needs a name under [model] in recon.toml.")
    return Extractor(workspace).at_once(emails, ask_model=ask_model)


def _labels(workspace: Workspace, path: Path) -> ExtractionResult:
    try:
        return ExtractionResult.model_validate_json(workspace.input_file(path).read_text())
    except ValidationError as error:
        fault = error.errors()[0]
        cure = 'Write it as {"items": [...]}, like the extraction in `recon check trades --json`.'
        place = ".".join(map(str, fault["loc"]))
        raise InputError(path.name, fault["msg"], place=place, cure=cure) from error
