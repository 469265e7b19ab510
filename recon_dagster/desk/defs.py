"""The desk in Dagster: the daily digest, and a link from every asset to its cases."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import dagster as dg

from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.desk.reports.digest import queue_digest
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs.automation import daily_schedule
from recon_dagster.engine.defs.casebook import GROUP
from recon_dagster.engine.defs.metadata import OPEN_CASES, desk_url
from recon_dagster.engine.defs.resource import WarehouseResource
from recon_dagster.workspace.desk_settings import DeskSettings


@dg.asset(group_name=GROUP, deps=[OPEN_CASES])
def daily_digest(warehouse: WarehouseResource) -> dg.MaterializeResult[None]:
    """Queues the overview as a message for each address in digest_to under [desk]."""
    with warehouse.working() as workspace:
        text = queue_digest(workspace, desk_url(workspace))
        recipients = len(workspace.settings(DeskSettings).digest_to)
    return dg.MaterializeResult(metadata={"recipients": recipients, "text": text})


def with_desk(definitions: dg.Definitions, home: Path, workflows: Mapping[str, Workflow]) -> dg.Definitions:
    job = dg.define_asset_job("casebook_digest", [daily_digest])
    schedule = daily_schedule("casebook_daily_digest", job, "30 6 * * *")  # after the workflows' daily sweeps
    url = desk_url(Workspace(home, workflows))

    def linked(spec: dg.AssetSpec) -> dg.AssetSpec:
        page = f"/cases?workflow={spec.group_name}" if spec.group_name in workflows else "/"
        page = "/outbox" if spec.key == dg.AssetKey(MESSAGES.name) else page
        return spec.merge_attributes(metadata={"desk": dg.MetadataValue.url(url + page)})

    merged = dg.Definitions.merge(definitions, dg.Definitions(assets=[daily_digest], schedules=[schedule]))
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return merged.map_asset_specs(func=linked)
