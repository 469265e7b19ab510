"""`recon check trades` and `recon trades …`. Each imports the rules only when it runs."""

from hashlib import sha256
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from recon_dagster.casebook.cases import get_case
from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.engine.contract import Report, Workspace
from recon_dagster.formats.mail.reading import SUFFIXES
from recon_dagster.llm.examples import save_example
from recon_dagster.trades import scoring
from recon_dagster.trades.models import DoubtKind, ExtractionResult, partition_key
from recon_dagster.trades.readers.emails import read_email
from recon_dagster.trades.task import QUOTE_TRADES

AskModel = Annotated[
    bool, typer.Option("--ask-model", help="Send what the rules cannot read to the model in recon.toml.")
]


def check(
    workspace: Workspace,
    email: Annotated[Path, typer.Argument(help="An .eml, .msg, .html or .txt file.")],
    counterparties: Annotated[Path | None, typer.Option(help="A counterparty table or a GLEIF CSV.")] = None,
    booked: Annotated[Path | None, typer.Option(help="The booked trades to compare with.")] = None,
    ask_model: AskModel = False,
) -> Report:
    """Extracts the trades from a sales e-mail, and compares them with the booked ones."""
    from recon_dagster.trades import report
    from recon_dagster.trades.reading import Reader
    from recon_dagster.trades.rules.findings import questions_in
    from recon_dagster.trades.rules.review import review

    _require_model(workspace, ask_model)
    reader, read = Reader(workspace), read_email(workspace.input_file(email))
    (extraction,) = reader.at_once([read], ask_model=ask_model)
    reference = reader.reference([extraction], counterparties, booked)
    result = review(extraction, reference, email.name)
    asked = questions_in(
        result.open_doubts, partition_key(email.name, sha256(email.read_bytes()).hexdigest())
    )
    return Report(
        report.document(result, read.text),
        lambda: report.as_text(result),
        not result.findings,
        [*asked, *result.questions],
    )


def score(
    workspace: Workspace,
    folder: Annotated[Path, typer.Argument(help="E-mails, each beside a NAME.json with its right items.")],
    ask_model: AskModel = False,
) -> Report:
    """Scores the extraction on labelled e-mails. Exit 1 if a wrong value was not flagged."""
    from recon_dagster.trades.reading import Reader

    _require_model(workspace, ask_model)
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise InputError(folder.name, "there are no e-mails here", cure="Check the path.")
    expected = [_labels(workspace, path.with_suffix(".json")) for path in paths]
    emails = [read_email(workspace.input_file(path)) for path in paths]
    extractions = Reader(workspace).at_once(emails, ask_model=ask_model)
    names = [path.relative_to(folder).as_posix() for path in paths]
    result = scoring.score(list(zip(names, expected, extractions, strict=True)))
    return Report(result, result.text, not result.unflagged)


def keep_example(
    workspace: Workspace, case_id: Annotated[str, typer.Argument(help="Any of its cases.")]
) -> Report:
    """Saves an e-mail, as people have corrected it, as an example for the model."""
    from recon_dagster.trades.compare import review_partitions
    from recon_dagster.trades.rules.quotes import as_quotes

    with workspace.warehouse.read() as db:
        case = get_case(db, case_id)
    key = case.partition_key
    if case.workflow != "trades" or not (reviewed := review_partitions(workspace, [key]).get(key)):
        raise ReconError(f"Case {case.case_id} is not about an e-mail that was read for trades.")
    if unsettled := [d for d in reviewed.review.open_doubts if d.kind != DoubtKind.UNKNOWN_COUNTERPARTY]:
        raise ReconError(f"Decide the e-mail's other cases first. {unsettled[0].summary}")
    text = reviewed.email.text
    path = save_example(workspace.reference, QUOTE_TRADES, key, text, as_quotes(text, reviewed.review.trades))
    saved = path.relative_to(workspace.home).as_posix()
    return Report(
        {"saved": saved}, lambda: f"Saved {saved} and its .json. It will be sent with similar e-mails."
    )


def _require_model(workspace: Workspace, wanted: bool) -> None:
    if wanted and not workspace.model.is_on:
        raise ReconError("--ask-model needs a name under [model] in recon.toml.")


def _labels(workspace: Workspace, path: Path) -> ExtractionResult:
    try:
        return ExtractionResult.model_validate_json(workspace.input_file(path).read_text())
    except ValidationError as error:
        fault = error.errors()[0]
        cure = 'Write it as {"items": [...]}, like the extraction in `recon check trades --json`.'
        raise InputError(
            path.name, fault["msg"], place=".".join(map(str, fault["loc"])), cure=cure
        ) from error
