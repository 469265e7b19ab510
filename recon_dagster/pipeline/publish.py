"""Files that may leave only once their results have committed."""

from collections.abc import Mapping

from recon_dagster.core.files import write_whole
from recon_dagster.pipeline.contract import Outcome, Workflow
from recon_dagster.pipeline.workspace import Workspace


def publish_staged(workspace: Workspace, workflow: Workflow) -> None:
    """A rename happens exactly once, whenever the process dies, and even if a gateway takes files away."""
    if workflow.staged:
        with workspace.warehouse.read() as db:  # the lock keeps other publishers out
            for staged, target in workflow.staged(workspace, db).items():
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
