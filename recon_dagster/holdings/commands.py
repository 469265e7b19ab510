"""`recon check holdings`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import InputError, ReconError, quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import listed
from recon_dagster.engine.contract import Report, Workspace
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.holdings.ingest import Reader
from recon_dagster.holdings.models import Contents, Document, Role, Verdict, match_key
from recon_dagster.holdings.models.known import NO_PROFILE
from recon_dagster.holdings.models.reviews import Review
from recon_dagster.holdings.readers.companions import typed_value
from recon_dagster.holdings.rules.household import assemble
from recon_dagster.holdings.rules.owners import EVERY_HOUSEHOLD
from recon_dagster.holdings.rules.sanity import review
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.holdings.views.report import document, markdown
from recon_dagster.warehouse.archive import hash_file


def check(
    workspace: Workspace,
    files: Annotated[list[Path], typer.Argument(help="A household's or a firm's files, oldest first.")],
    reported_value: Annotated[
        str | None, typer.Option(metavar="N", help="The household's value. Default: the files' own totals.")
    ] = None,
    sleeves: Annotated[Path | None, typer.Option(help="A table of symbol, sleeve.")] = None,
    transactions: Annotated[
        Path | None, typer.Option(help="A table of date, account, symbol, type, amount.")
    ] = None,
    returns: Annotated[
        Path | None, typer.Option(help="A table of level, name, period, return, start_value.")
    ] = None,
    household: Annotated[
        str | None,
        typer.Option(
            help="The name in the heading, or the one to check of several. Default: the first file's."
        ),
    ] = None,
) -> Report:
    """Run the seven sanity checks on each household's positions."""
    settings, answers = workspace.settings(HoldingsSettings), workspace.answers("holdings")
    options = {Role.SLEEVES: sleeves, Role.TRANSACTIONS: transactions, Role.RETURNS: returns}
    named = [
        *((None, path) for path in dict.fromkeys(files)),
        *((r, path) for r, path in options.items() if path),
    ]
    asked: list[Question] = []
    documents = list(_documents(workspace, named, answers, asked))
    by_household = _by_household(documents, household, household or files[0].stem)
    if reported_value is not None:
        if len(by_household) > 1:
            raise ReconError(
                f"--reported-value is one household's. Choose {listed(by_household)} with --household."
            )
        value = typed_value(reported_value.strip(), "--reported-value", workspace.settings(ReadingSettings))
        given = Document(
            "--reported-value", Role.REPORTED_VALUE, Contents(balances=[value]), position=len(named)
        )
        next(iter(by_household.values())).append(given)
    reviews = {name: review(assemble(own, settings, answers), settings) for name, own in by_household.items()}
    return Report(
        _json(reviews),
        lambda: "\n".join(
            markdown(name, result, with_questions=False) for name, result in reviews.items()
        ).rstrip(),
        agrees=not asked and all(result.verdict is Verdict.CLEAN for result in reviews.values()),
        questions=[*asked, *(doubt.question for result in reviews.values() for doubt in result.doubts)],
    )


def _documents(
    workspace: Workspace, named: Sequence[tuple[Role | None, Path]], answers: Answers, asked: list[Question]
) -> Iterator[Document]:
    reader = Reader(workspace)
    for number, (role, path) in enumerate(named):
        file = workspace.input_file(path)
        file.require_size()
        sha256, folder = hash_file(path), path.resolve().parent
        reading = reader.read(file, folder.name, sha256, answers, role=role, default_role=Role.POSITIONS)
        shares = reader.share_out(file, reading, None, answers)
        asked += shares.questions
        profile = reader.profiles.get(reading.profile or "", NO_PROFILE)
        whole = Document(
            file.name, reading.role, reading.contents, reading.source, profile, str(folder), sha256
        )
        for name, contents in shares.by_household.items():
            yield replace(whole, contents=contents, household=name, delivery_id=number, position=number)


def _by_household(documents: Sequence[Document], chosen: str | None, title: str) -> dict[str, list[Document]]:
    """Files that name no household are the only one's. Beside several, only sleeves can be everyone's."""
    holding = [d for d in documents if d.role in (Role.POSITIONS, Role.CASH, None)]
    if not holding:
        first = documents[0]
        raise InputError(
            first.name,
            f"it lists {first.role}, not positions".replace("_", " "),
            cure="Give a file of positions too.",
        )
    groups = grouped((d.household for d in holding if d.household), match_key)
    names = {key: spellings[0] for key, spellings in groups.items()}
    if chosen and match_key(chosen) in names:
        names = {match_key(chosen): chosen}
    elif chosen and len(names) > 1:
        raise ReconError(f"The files hold no household {quoted(chosen)}. They hold {listed(names.values())}.")
    if len(names) < 2:
        own = [d for d in documents if not names or match_key(d.household) in (*names, EVERY_HOUSEHOLD)]
        name = chosen or next(iter(names.values()), title)
        return {name: [replace(document, household=name) for document in own]}
    if loose := [d for d in documents if not d.household and d.role not in (Role.SLEEVES, Role.IGNORE)]:
        cure = "Give it a household column, or choose one with --household."
        raise InputError(loose[0].name, "it names no household, and the other files hold several", cure=cure)
    by_key = grouped(documents, lambda d: match_key(d.household))
    return {name: [*by_key.get(EVERY_HOUSEHOLD, []), *by_key[key]] for key, name in names.items()}


def _json(reviews: Mapping[str, Review]) -> dict[str, object]:
    if len(reviews) == 1:
        return document(*reviews.values())
    return {
        "verdict": max((result.verdict for result in reviews.values()), key=list(Verdict).index),
        "households": [{"household": name, **document(result)} for name, result in reviews.items()],
    }
