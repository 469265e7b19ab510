from recon_dagster.dividends import commands, ingest, tables
from recon_dagster.dividends.actions import ACTIONS
from recon_dagster.dividends.asset_checks import CHECKS
from recon_dagster.dividends.check import check
from recon_dagster.dividends.compare import align_custody, explain_breaks, find_breaks, save
from recon_dagster.dividends.models import NAME
from recon_dagster.dividends.readers import cross_references, delivery, profiles
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.views.panel import panel
from recon_dagster.engine.contract import Intake, Stage, Workflow, Writes
from recon_dagster.engine.fetch import LANGUAGE_MODEL

WORKFLOW = Workflow(
    name=NAME,
    title="Dividends",
    description="Compares the dividends that the fund booked with what its custodians paid.",
    partition_noun="event",
    settings=DividendSettings,
    schema=tables.SCHEMA,
    intake=Intake(
        folders=("dividends/books", "dividends/custody"),
        subfolder="Custodian",
        tables=(tables.VALIDATION_RESULTS, tables.DIVIDEND_ROWS),
        read=ingest.read,
        reference=(profiles.PATTERN, cross_references.ACCOUNTS, cross_references.SECURITIES),
        answer_kinds=delivery.READS_WITH,
        without_news=ingest.files_without_news,
    ),
    stages=(
        Stage(tables.ALIGNED_CUSTODY, align_custody),
        Stage(tables.BREAKS_FOUND, find_breaks, details=(tables.ASSESSMENTS, tables.OBSERVATIONS)),
        Stage(tables.CLASSIFIED_BREAKS, explain_breaks),
    ),
    commands={
        "check": check,
        "corrections": commands.list_corrections,
        "approve": commands.approve,
        "export": commands.export,
        "reclaims": commands.list_reclaims,
        "propose-profile": commands.propose_profile,
    },
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    services=(LANGUAGE_MODEL,),
    writes=Writes(after_deliveries=ingest.follow, after_answer=ingest.answered, after_results=save),
    rules_version=2,
)
