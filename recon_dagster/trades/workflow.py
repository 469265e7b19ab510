"""The trades workflow. Every command imports this, so the rules and their patterns load only when used."""

from collections.abc import Mapping, Sequence

from recon_dagster.engine.contract import (
    Incoming,
    Intake,
    Outcome,
    Parsed,
    Stage,
    Workflow,
    Workspace,
)
from recon_dagster.engine.fetch import LANGUAGE_MODEL
from recon_dagster.llm.examples import examples_pattern
from recon_dagster.trades import commands, tables
from recon_dagster.trades.actions import ACTIONS
from recon_dagster.trades.checks import CHECKS
from recon_dagster.trades.models import partition_key
from recon_dagster.trades.panel import panel
from recon_dagster.trades.readers.emails import read_email
from recon_dagster.trades.settings import BOOKED_FILE, COUNTERPARTIES_FILE, PROFILES, TradesSettings
from recon_dagster.trades.task import QUOTE_TRADES


def _read(_: Workspace, incoming: Incoming) -> Parsed:
    name = incoming.file.name
    key = partition_key(name, incoming.sha256)
    row = {**vars(read_email(incoming.file)), "partition_key": key, "file_name": name}
    return Parsed({key: name}, {tables.EMAILS: [row]}, adds_up=True)


def _compare(workspace: Workspace, keys: Sequence[str]) -> Mapping[str, Outcome]:
    from recon_dagster.trades.compare import compare

    return compare(workspace, keys)


WORKFLOW = Workflow(
    name="trades",
    title="Trades",
    description="Extracts swap legs from sales e-mails, and compares them with the booked trades.",
    partition_noun="e-mail",
    settings=TradesSettings,
    schema=tables.SCHEMA,
    intake=Intake(
        folders=("trades",),
        tables=(tables.EMAILS,),
        read=_read,
        reference=(COUNTERPARTIES_FILE, BOOKED_FILE, PROFILES, examples_pattern(QUOTE_TRADES)),
    ),
    stages=(
        Stage(tables.ITEMS, lambda run: _compare(run.workspace, run.keys), details=(tables.SPANS,)),
        Stage(tables.BREAKS, lambda _: {}, details=(tables.WARNINGS,)),
    ),
    commands={"check": commands.check, "score": commands.score, "save-example": commands.keep_example},
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    services=(LANGUAGE_MODEL,),
    rules_version=2,
)
