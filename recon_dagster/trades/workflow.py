"""What the engine needs to know of the trades workflow."""

from recon_dagster.engine.contract import Intake, Stage, Workflow
from recon_dagster.engine.fetch import LANGUAGE_MODEL
from recon_dagster.formats.looks import Form, Look
from recon_dagster.llm.examples import examples_pattern
from recon_dagster.trades import commands, compare, ingest, tables
from recon_dagster.trades.actions import ACTIONS
from recon_dagster.trades.checks import CHECKS
from recon_dagster.trades.models import NAME
from recon_dagster.trades.readers.bookings import load_profiles
from recon_dagster.trades.readers.model.tasks import QUOTE_TRADES
from recon_dagster.trades.settings import BOOKED_FILE, COUNTERPARTIES_FILE, PROFILES, TradesSettings
from recon_dagster.trades.views.months import DATING
from recon_dagster.trades.views.panel import panel
from recon_dagster.trades.views.sources import SOURCES

WORKFLOW = Workflow(
    name=NAME,
    title="Trades",
    description="Extracts swap legs from sales e-mails, and compares them with the booked trades.",
    partition_noun="e-mail",
    settings=TradesSettings,
    schema=tables.SCHEMA,
    intake=Intake(
        folders=(NAME,),
        tables=(tables.EMAILS,),
        read=ingest.read,
        looks=(Look("an e-mail", Form.EMAIL),),
        profiles=load_profiles,
        reference=(COUNTERPARTIES_FILE, BOOKED_FILE, PROFILES, examples_pattern(QUOTE_TRADES)),
    ),
    stages=(
        Stage(
            tables.ITEMS,
            compare.extract_items,
            details=(tables.SPANS, tables.TERMS, tables.DOUBTS, tables.WARNINGS),
        ),
        Stage(tables.BREAKS, compare.compare_with_bookings),
    ),
    commands={
        "check": commands.check,
        "extract": commands.extract,
        "score": commands.score,
        "save-example": commands.keep_example,
    },
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    dating=DATING,
    sources=SOURCES,
    services=(LANGUAGE_MODEL,),
    rules_version=3,
)
