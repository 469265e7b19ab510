"""Files that may leave only once their results have committed."""

from collections.abc import Mapping

from recon_dagster.core.files import write_whole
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
    for key, outcome in outcomes.items():
        report = workspace.reports / workflow.name / f"{key}.md"
        if outcome.report:
            write_whole(report, outcome.report.encode())
        else:
            report.unlink(missing_ok=True)
