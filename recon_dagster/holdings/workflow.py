from recon_dagster.holdings import commands, compare, inbox, tables
from recon_dagster.holdings.checks import CHECKS
from recon_dagster.holdings.panel import panel
from recon_dagster.holdings.settings import HoldingsSettings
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
    read=inbox.read,
    compare=compare.compare,
    affected=inbox.affected,
    save=compare.note_rounds,
    check=commands.check,
    checks=CHECKS,
    panel=panel,
)
