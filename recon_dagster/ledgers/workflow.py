"""The ledgers workflow."""

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.contract import Incoming, Intake, Parsed, Workflow, Workspace
from recon_dagster.ledgers.commands import files
from recon_dagster.ledgers.models import NAME
from recon_dagster.ledgers.settings import LedgersSettings
from recon_dagster.warehouse.tables import Schema


def _read(_: Workspace, incoming: Incoming) -> Parsed:
    raise ReconError("Ledgers have no inbox. Compare the files with `recon check ledgers`.")


WORKFLOW = Workflow(
    name=NAME,
    title="Ledgers",
    description="Reconciles any two ledgers: cash entries by rules, or tables by key.",
    partition_noun="account",
    settings=LedgersSettings,
    schema=Schema("recon_dagster.ledgers", ()),
    intake=Intake(folders=(), tables=(), read=_read),
    stages=(),
    commands={"check": files.check, "read": files.read, "new": files.new},
)
