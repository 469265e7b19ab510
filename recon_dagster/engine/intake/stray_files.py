"""The part of the inbox that no workflow owns. Replies there attach to their cases; all else is refused."""

from typing import NoReturn

from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import SCHEMA
from recon_dagster.engine.contract import Intake, Workflow


def _has_no_folders(*_: object) -> NoReturn:
    raise AssertionError("intake refuses a file outside a workflow's folders before it is read")


STRAY_FILES = Workflow(
    name="casebook",
    title="Replies and stray files",
    description="Attaches replies to their cases, and sets aside files that are in no workflow's folder.",
    partition_noun="file",
    settings=CasebookSettings,
    schema=SCHEMA,
    intake=Intake(folders=(), tables=(), read=_has_no_folders),
    stages=(),
    commands={},
)
