from contextlib import AbstractContextManager

from recon_dagster.llm.examples import examples_pattern
from recon_dagster.llm.tasks import MODEL
from recon_dagster.pipeline.asking import value_kind
from recon_dagster.pipeline.contract import Workflow
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.workers import commands, compare, memory, messages, snapshots, statements, tables
from recon_dagster.workers.actions import ACTIONS
from recon_dagster.workers.assistance import READ_STATEMENT
from recon_dagster.workers.checks import CHECKS
from recon_dagster.workers.examples import keep_example
from recon_dagster.workers.models import MEANINGS, NAME
from recon_dagster.workers.panel import panel
from recon_dagster.workers.readers.known import PROFILES
from recon_dagster.workers.settings import WorkersSettings


def _demo(_: Workspace) -> AbstractContextManager[object]:
    from recon_dagster.workers.standin.demo import demo_service

    return demo_service()


WORKFLOW = Workflow(
    name=NAME,
    title="Workers",
    description="Compares the days and cost that a client states for each worker with BoondManager.",
    folders=(NAME,),
    settings=WorkersSettings,
    schema=tables.SCHEMA,
    sources=(tables.STATEMENTS, tables.CLAIMS),
    results=(tables.WORKERS, tables.PROJECTS, tables.HANDOVER),
    assets=(tables.WORKERS, tables.PROJECTS, tables.HANDOVER),
    handover=tables.HANDOVER,
    read=statements.read,
    compare=compare.compare,
    save=compare.save,
    check=commands.check,
    commands={
        "rerun": commands.rerun,
        "links": commands.links,
        "forget": commands.forget,
        "save-example": keep_example,
        "stand-in": commands.stand_in,
    },
    partition_noun="project",
    subfolder="Month (YYYY-MM)",
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    answered=memory.follow_answer,
    rules_version=2,
    reads_with=tuple(map(value_kind, MEANINGS)),
    reference=(PROFILES, f"{messages.FOLDER}/*.txt", examples_pattern(READ_STATEMENT)),
    fetchers={snapshots.BOONDMANAGER: snapshots.fetch_snapshots, MODEL: Workspace.ask_model},
    refresh=snapshots.refresh,
    demo=_demo,
)
