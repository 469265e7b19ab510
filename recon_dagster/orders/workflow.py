from recon_dagster.engine.contract import Intake, Stage, Workflow, Writes
from recon_dagster.orders import answers, compare, storage, tables
from recon_dagster.orders.actions import ACTIONS
from recon_dagster.orders.checks import CHECKS
from recon_dagster.orders.commands import check
from recon_dagster.orders.panel import panel
from recon_dagster.orders.profiles import PROFILE_FILES
from recon_dagster.orders.readers.master_tables import FILE_PATTERNS
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.tables import NAME, SCHEMA, SOURCES

WORKFLOW = Workflow(
    name=NAME,
    title="Orders",
    description="Compares purchase orders (X12 850) with the master record, and answers the buyer.",
    partition_noun="file",
    settings=OrdersSettings,
    schema=SCHEMA,
    intake=Intake(
        folders=(NAME,),
        tables=SOURCES,
        read=storage.read_delivery,
        affected=storage.affected_partitions,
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
    writes=Writes(after_results=answers.save_answers, staged=answers.staged_files),
    rules_version=2,
)
