from recon_dagster.dividends import commands, corrections, loading, profiles, tables
from recon_dagster.dividends.check import check
from recon_dagster.dividends.checks import CHECKS
from recon_dagster.dividends.compare import compare, save
from recon_dagster.dividends.findings import APPROVE
from recon_dagster.dividends.panel import panel
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.llm.tasks import MODEL
from recon_dagster.pipeline.contract import Action, Workflow
from recon_dagster.pipeline.workspace import Workspace

WORKFLOW = Workflow(
    name=loading.NAME,
    title="Dividends",
    description="Compares the dividends that the fund booked with what its custodians paid.",
    partition_noun="event",
    folders=("dividends/books", "dividends/custody"),
    subfolder="Custodian",
    settings=DividendSettings,
    reference=(profiles.PATTERN,),
    schema=tables.SCHEMA,
    sources=(tables.VALIDATION_RESULTS, tables.DIVIDEND_ROWS),
    results=(tables.ALIGNED_CUSTODY, tables.BREAKS_FOUND, tables.CLASSIFIED_BREAKS, tables.OBSERVATIONS),
    assets=(tables.ALIGNED_CUSTODY, tables.BREAKS_FOUND, tables.CLASSIFIED_BREAKS),
    read=loading.read,
    affected=loading.affected,
    compare=compare,
    save=save,
    checks=CHECKS,
    fetchers={MODEL: Workspace.ask_model},
    refresh=lambda step: step.workspace.model_retries(step.db, loading.NAME),
    check=check,
    commands={
        "corrections": commands.list_corrections,
        "approve": commands.approve,
        "export": commands.export,
        "propose-profile": commands.propose_profile,
    },
    actions=(
        Action(
            APPROVE,
            "Approve corrections",
            "Approve the proposed corrections. The case closes once the books show them.",
            needs_reason=False,
            settles=False,
            effect=corrections.approve_for_case,
        ),
    ),
    panel=panel,
)
