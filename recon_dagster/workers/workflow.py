"""What the engine needs to know of the workers workflow."""

from contextlib import AbstractContextManager

from recon_dagster.engine.cases.table_questions import value_kind
from recon_dagster.engine.contract import Intake, Service, Stage, Workflow, Writes
from recon_dagster.engine.fetch import LANGUAGE_MODEL
from recon_dagster.formats.looks import Form, Look
from recon_dagster.llm.examples import examples_pattern
from recon_dagster.workers import commands, tables
from recon_dagster.workers.actions import ACTIONS
from recon_dagster.workers.checks import CHECKS
from recon_dagster.workers.compare import history, stages
from recon_dagster.workers.findings import messages
from recon_dagster.workers.ingest import deliveries, memory, snapshots
from recon_dagster.workers.models import MEANINGS, NAME
from recon_dagster.workers.readers.by_model import READ_STATEMENT
from recon_dagster.workers.readers.profiles import PROFILES, load_profiles
from recon_dagster.workers.readers.sheets.columns import statement_fields
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.views.months import DATING
from recon_dagster.workers.views.panel import panel
from recon_dagster.workers.views.sources import SOURCES


def _stand_in() -> AbstractContextManager[object]:
    from recon_dagster.workers.standin.demo import demo_service

    return demo_service()


WORKFLOW = Workflow(
    name=NAME,
    title="Workers",
    description="Compares the days and cost that a client states for each worker with BoondManager.",
    partition_noun="project",
    settings=WorkersSettings,
    schema=tables.SCHEMA,
    intake=Intake(
        folders=(NAME,),
        subfolder="Month (YYYY-MM)",
        tables=(tables.STATEMENTS, tables.CLAIMS),
        read=deliveries.read,
        reference=(PROFILES, f"{messages.FOLDER}/*.txt", examples_pattern(READ_STATEMENT)),
        looks=(
            Look(
                "a statement of days worked",
                fields=lambda: statement_fields(WorkersSettings()),
                needs=(("worker", "last_name"), ("days", "hours")),
            ),
            Look("an e-mail", Form.EMAIL),
        ),
        profiles=lambda workspace: load_profiles(workspace.reference),
        answer_kinds=tuple(map(value_kind, MEANINGS)),
    ),
    stages=(
        Stage(tables.WORKERS, stages.reconcile_workers, details=(tables.MASTER_LISTS,)),
        Stage(tables.PROJECTS, stages.reconcile_projects, details=(tables.INVOICE_LINES,)),
        Stage(tables.HANDOVER, stages.hand_over, is_handover=True),
    ),
    commands={
        "check": commands.check,
        "rerun": commands.rerun,
        "links": commands.links,
        "forget": commands.forget,
        "save-example": commands.keep_example,
        "stand-in": commands.stand_in,
    },
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    dating=DATING,
    sources=SOURCES,
    services=(
        Service(snapshots.BOONDMANAGER, snapshots.fetch_snapshots, snapshots.refresh, _stand_in),
        LANGUAGE_MODEL,
    ),
    writes=Writes(after_answer=memory.follow_answer, after_results=history.after_results),
    rules_version=2,
)
