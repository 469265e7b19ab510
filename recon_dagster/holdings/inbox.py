"""A file in `inbox/holdings/<household>/` as rows of the source tables."""

from collections.abc import Sequence

from recon_dagster.core.canonical import slug
from recon_dagster.holdings import tables
from recon_dagster.holdings.models import Role
from recon_dagster.holdings.readers import read_file, role_of
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.pipeline.contract import Incoming, Parsed
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Table


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    _, *folders = incoming.folder.split("/")
    if not folders:
        raise incoming.file.error(
            "it is in no household's folder", cure="Drop it in inbox/holdings/<household>/."
        )
    role, key = role_of(incoming.file.name), slug(folders[0])
    contents = read_file(incoming.file, role, workspace.settings(HoldingsSettings))
    rows: dict[Table, Sequence[object]] = {
        tables.LINES: contents.lines,
        tables.BALANCES: contents.balances,
        tables.SLEEVES: contents.sleeves,
        tables.TRANSACTIONS: contents.transactions,
        tables.RETURNS: contents.returns,
    }
    # The same reported value again is no duplicate: it says that it holds for the positions delivered since.
    period = f"{role}@{incoming.modified_at.isoformat()}" if role is Role.REPORTED_VALUE else role
    return Parsed({key: folders[0]}, rows, period=period)
