"""The dividends workflow, as the engine sees it."""

from recon_dagster.dividends import commands, tables
from recon_dagster.dividends.actions import ACTIONS, follow_results
from recon_dagster.dividends.checks import CHECKS
from recon_dagster.dividends.compare.stages import align_custody, explain_breaks, find_breaks
from recon_dagster.dividends.ingest.storing import (
    files_without_news,
    read_file,
    settle_after_answer,
    settle_stored_rows,
)
from recon_dagster.dividends.models import NAME
from recon_dagster.dividends.readers import cross_references, delivery, fields, profiles
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.views.months import DATING
from recon_dagster.dividends.views.panel import panel
from recon_dagster.dividends.views.sources import SOURCES
from recon_dagster.engine.contract import Intake, Stage, Workflow, Writes
from recon_dagster.engine.fetch import LANGUAGE_MODEL
from recon_dagster.formats.looks import Look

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
        read=read_file,
        reference=(profiles.PATTERN, cross_references.ACCOUNTS, cross_references.SECURITIES),
        looks=(
            Look(
                "a list of dividends",
                fields=lambda: fields.FIELDS,
                needs=(("gross", "tax", "net"), ("coac_event_key", "ex_date", "record_date")),
            ),
        ),
        profiles=lambda workspace: profiles.own_profiles(workspace.reference),
        answer_kinds=delivery.READS_WITH,
        without_news=files_without_news,
    ),
    stages=(
        Stage(tables.ALIGNED_CUSTODY, align_custody),
        Stage(tables.BREAKS_FOUND, find_breaks, details=(tables.ASSESSMENTS, tables.OBSERVATIONS)),
        Stage(tables.CLASSIFIED_BREAKS, explain_breaks),
    ),
    commands={
        "check": commands.check,
        "corrections": commands.list_corrections,
        "approve": commands.approve,
        "export": commands.export,
        "reclaims": commands.list_reclaims,
        "propose-profile": commands.propose_profile,
    },
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    dating=DATING,
    sources=SOURCES,
    services=(LANGUAGE_MODEL,),
    writes=Writes(
        after_deliveries=settle_stored_rows, after_answer=settle_after_answer, after_results=follow_results
    ),
    rules_version=3,
)
