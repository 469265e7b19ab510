from recon_dagster.engine.contract import Intake, Stage, Workflow, Writes
from recon_dagster.formats.looks import Look
from recon_dagster.holdings import commands, compare, ingest, tables
from recon_dagster.holdings.actions import ACTIONS
from recon_dagster.holdings.checks import CHECKS
from recon_dagster.holdings.readers.reference import HOUSEHOLDS, PROFILES
from recon_dagster.holdings.readers.sheets.columns import POSITION_FIELDS
from recon_dagster.holdings.rules import questions
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.holdings.views.months import DATING
from recon_dagster.holdings.views.panel import panel
from recon_dagster.holdings.views.sources import SOURCES

WORKFLOW = Workflow(
    name="holdings",
    title="Holdings",
    description="Checks a household's positions against its reported value and against themselves.",
    partition_noun="household",
    settings=HoldingsSettings,
    schema=tables.SCHEMA,
    intake=Intake(
        folders=("holdings",),
        subfolder="Household",
        instead_of_subfolder="The files name their households, or recon knows their accounts",
        looks=(
            Look(
                "a list of positions",
                fields=lambda: POSITION_FIELDS,
                needs=(("symbol", "identifier", "name"), ("quantity",), ("market_value", "cost_basis")),
            ),
        ),
        profiles=ingest.Reader,
        tables=tables.SOURCES,
        read=ingest.read,
        affected=ingest.affected,
        reference=(PROFILES, HOUSEHOLDS),
        answer_kinds=(questions.FILE_CONTENT, questions.OTHER_HOUSEHOLD, questions.UNKNOWN_ACCOUNT),
    ),
    stages=(
        Stage(
            tables.FLAGS, compare.review_households, details=(tables.CHECKS, tables.VERDICTS, tables.REVIEWED)
        ),
        Stage(tables.CLEARED, compare.clear_positions, is_handover=True),
    ),
    commands={"check": commands.check},
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    dating=DATING,
    sources=SOURCES,
    writes=Writes(after_results=compare.note_rounds),
    rules_version=4,
)
