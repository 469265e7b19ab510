from recon_dagster.engine.contract import Intake, Stage, Workflow, Writes
from recon_dagster.formats.looks import Form, Look
from recon_dagster.orders import compare, ingest, tables
from recon_dagster.orders.actions import ACTIONS
from recon_dagster.orders.checks import CHECKS
from recon_dagster.orders.commands import check
from recon_dagster.orders.compare.issuing import save_answers, staged_files
from recon_dagster.orders.readers.sheets import FILE_PATTERNS, PROFILE_FILES, profiles_in
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.views.documents import documents
from recon_dagster.orders.views.months import DATING
from recon_dagster.orders.views.panel import panel
from recon_dagster.orders.views.sources import SOURCES

WORKFLOW = Workflow(
    name=tables.NAME,
    title="Orders",
    description="Compares purchase orders (X12 850) with the master record, and answers the buyer.",
    partition_noun="file",
    settings=OrdersSettings,
    schema=tables.SCHEMA,
    intake=Intake(
        folders=(tables.NAME,),
        tables=tables.SOURCES,
        read=ingest.read_delivery,
        looks=(Look("orders in X12", Form.X12),),
        profiles=lambda workspace: profiles_in(workspace.reference),
        affected=ingest.affected_partitions,
        reference=(*FILE_PATTERNS, PROFILE_FILES),
    ),
    stages=(
        Stage(tables.MISMATCHES, compare.find_mismatches, details=(tables.ASSESSMENTS, tables.CHANGED_LINES)),
        Stage(tables.RECIPE_LOG, compare.run_recipes),
        Stage(tables.STATUSES, compare.decide_statuses),
    ),
    commands={"check": check},
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    dating=DATING,
    sources=SOURCES,
    documents=documents,
    writes=Writes(after_results=save_answers, staged=staged_files),
    rules_version=3,
)
