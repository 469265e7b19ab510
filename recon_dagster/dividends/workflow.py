from recon_dagster.dividends import commands, ingest, tables
from recon_dagster.dividends.actions import ACTIONS
from recon_dagster.dividends.asset_checks import CHECKS
from recon_dagster.dividends.check import check
from recon_dagster.dividends.compare import compare, save
from recon_dagster.dividends.models import NAME
from recon_dagster.dividends.readers import cross_references, delivery, profiles
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.views.panel import panel
from recon_dagster.llm.tasks import MODEL
from recon_dagster.pipeline.contract import Workflow
from recon_dagster.pipeline.workspace import Workspace

WORKFLOW = Workflow(
    name=NAME,
    title="Dividends",
    description="Compares the dividends that the fund booked with what its custodians paid.",
    partition_noun="event",
    folders=("dividends/books", "dividends/custody"),
    subfolder="Custodian",
    settings=DividendSettings,
    reference=(profiles.PATTERN, cross_references.ACCOUNTS, cross_references.SECURITIES),
    rules_version=2,
    schema=tables.SCHEMA,
    sources=(tables.VALIDATION_RESULTS, tables.DIVIDEND_ROWS),
    results=(tables.ALIGNED_CUSTODY, tables.BREAKS_FOUND, tables.CLASSIFIED_BREAKS, tables.OBSERVATIONS),
    assets=(tables.ALIGNED_CUSTODY, tables.BREAKS_FOUND, tables.CLASSIFIED_BREAKS),
    read=ingest.read,
    reads_with=delivery.READS_WITH,
    follow=ingest.follow,
    answered=ingest.answered,
    without_news=ingest.files_without_news,
    compare=compare,
    save=save,
    checks=CHECKS,
    fetchers={MODEL: Workspace.ask_model},
    refresh=lambda step: step.workspace.model_retries(step.db, NAME),
    check=check,
    commands={
        "corrections": commands.list_corrections,
        "approve": commands.approve,
        "export": commands.export,
        "reclaims": commands.list_reclaims,
        "propose-profile": commands.propose_profile,
    },
    actions=ACTIONS,
    panel=panel,
)
