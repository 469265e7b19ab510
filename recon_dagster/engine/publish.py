"""Files that may leave only once their results have committed."""

from collections.abc import Mapping

from recon_dagster.core.files import side_by_side, write_whole
from recon_dagster.engine.contract import Outcome, Workflow, Workspace


def publish_staged(workspace: Workspace, workflow: Workflow) -> None:
    """A rename happens exactly once, whenever the process dies, and even if a gateway takes files away."""
    if workflow.writes.staged:
        with workspace.lock(f"publish-{workflow.name}"), workspace.warehouse.read() as db:
            for staged, target in workflow.writes.staged(workspace, db).items():
                target.parent.mkdir(parents=True, exist_ok=True)
                staged.replace(target)


def write_reports(workspace: Workspace, workflow: Workflow, outcomes: Mapping[str, Outcome]) -> None:
    """Call it last before the commit: after a kill the partition is still pending, and is written again."""
    folder = workspace.reports / workflow.name
    reports = {folder / f"{key}.md": outcome.report for key, outcome in outcomes.items()}
    for path in (path for path, report in reports.items() if not report):
        path.unlink(missing_ok=True)
    side_by_side(lambda path: write_whole(path, reports[path].encode()), filter(reports.get, reports))
