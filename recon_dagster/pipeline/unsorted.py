"""The part of the inbox that no workflow owns. Replies there attach to their cases; all else is refused."""

from typing import NoReturn

from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import SCHEMA
from recon_dagster.pipeline.contract import Workflow


def _has_no_folders(*_: object) -> NoReturn:
    raise AssertionError("intake refuses a file outside a workflow's folders before it is read")


UNSORTED = Workflow(
    name="casebook",
    title="Replies and stray files",
    description="Attaches replies to their cases, and sets aside files that are in no workflow's folder.",
    folders=(),
    settings=CasebookSettings,
    schema=SCHEMA,
    sources=(),
    results=(),
    assets=(),
    read=_has_no_folders,
    compare=_has_no_folders,
    check=_has_no_folders,
)
