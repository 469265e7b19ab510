"""A file in `inbox/holdings/<household>/` as rows of the source tables."""

from collections.abc import Sequence

from recon_dagster.core.canonical import slug
from recon_dagster.holdings import tables
from recon_dagster.holdings.models import Role
from recon_dagster.holdings.readers import read_file, role_of
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.intake.models import Delivery
from recon_dagster.pipeline.contract import Incoming, Parsed
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection, Table


def household_of(folder: str) -> str:
    return "".join(folder.split("/")[1:2])


def affected(_db: Connection, delivery: Delivery) -> list[str]:
    """A refused file has no partition, but leaves its household incomplete."""
    household = household_of(delivery.folder)
    return [slug(household)] if household and not delivery.partition_keys else []


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    if not (household := household_of(incoming.folder)):
        raise incoming.file.error(
            "it is in no household's folder", cure="Drop it in inbox/holdings/<household>/."
        )
    role = role_of(incoming.file.name)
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
    return Parsed({slug(household): household}, rows, period=period)
