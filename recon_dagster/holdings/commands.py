"""`recon check holdings`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.holdings.household import assemble
from recon_dagster.holdings.models import Contents, Document, Role, Verdict
from recon_dagster.holdings.readers import read_file
from recon_dagster.holdings.readers.companions import typed_value
from recon_dagster.holdings.report import document, markdown
from recon_dagster.holdings.rules import review
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.intake.settings import ReadingSettings
from recon_dagster.pipeline.contract import Report
from recon_dagster.pipeline.workspace import Workspace


def check(
    workspace: Workspace,
    files: Annotated[list[Path], typer.Argument(help="One household's position files, oldest first.")],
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
        str | None, typer.Option(help="The name in the heading. Default: the first file's.")
    ] = None,
) -> Report:
    """Run the seven sanity checks on a household's positions."""
    settings = workspace.settings(HoldingsSettings)
    named = [
        *((Role.POSITIONS, path) for path in dict.fromkeys(files)),
        (Role.SLEEVES, sleeves),
        (Role.TRANSACTIONS, transactions),
        (Role.RETURNS, returns),
    ]
    uses = Counter(path.name for _, path in named if path)
    documents = [
        # Two brokers' files may both be called positions.csv, and one must not pass for the other's update.
        Document(
            path.name + f" ({number + 1})" * (uses[path.name] > 1),
            role,
            read_file(workspace.input_file(path), role, settings),
            number,
        )
        for number, (role, path) in enumerate(named)
        if path
    ]
    if reported_value is not None:
        value = typed_value(reported_value.strip(), "--reported-value", workspace.settings(ReadingSettings))
        documents.append(Document("--reported-value", Role.REPORTED_VALUE, Contents(balances=[value])))
    result = review(assemble(documents, settings), settings)
    return Report(
        document(result),
        lambda: markdown(household or files[0].stem, result).rstrip(),
        agrees=result.verdict is Verdict.CLEAN,
    )
