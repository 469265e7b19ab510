from recon_dagster.holdings import commands, compare, ingest, questions, tables
from recon_dagster.holdings.actions import ACTIONS
from recon_dagster.holdings.checks import CHECKS
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.holdings.views.panel import panel
from recon_dagster.pipeline.contract import Workflow

WORKFLOW = Workflow(
    name="holdings",
    title="Holdings",
    description="Checks a household's positions against its reported value and against themselves.",
    partition_noun="household",
    subfolder="Household",
    folders=("holdings",),
    settings=HoldingsSettings,
    schema=tables.SCHEMA,
    sources=tables.SOURCES,
    results=tables.RESULTS,
    assets=(tables.FLAGS, tables.CLEARED),
    handover=tables.CLEARED,
    read=ingest.read,
    compare=compare.compare,
    affected=ingest.affected,
    save=compare.note_rounds,
    check=commands.check,
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    rules_version=2,
    reference=(ingest.PROFILES, ingest.HOUSEHOLDS),
    reads_with=(questions.FILE_CONTENT, questions.OTHER_HOUSEHOLD, questions.UNKNOWN_ACCOUNT),
)
