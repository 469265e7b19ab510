"""What a workflow's results depend on besides its deliveries: rules, settings and reference files."""

from recon_dagster.core.canonical import digest
from recon_dagster.intake.archive import hash_file
from recon_dagster.intake.models import FINGERPRINTS
from recon_dagster.intake.settings import ReadingSettings
from recon_dagster.llm.tasks import MODEL
from recon_dagster.pipeline.contract import Workflow
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection, scalar


class Configuration:
    def __init__(self, workspace: Workspace, workflow: Workflow) -> None:
        matches = {path for pattern in workflow.reference for path in workspace.reference.glob(pattern)}
        self.files = sorted(path for path in matches if path.is_file())
        self.description = {
            "rules_version": workflow.rules_version,
            "settings": workspace.settings(workflow.settings).model_dump(mode="json"),
            "reading": workspace.settings(ReadingSettings).model_dump(
                mode="json", exclude={"settle_seconds"}
            ),
            "reference": {
                path.relative_to(workspace.reference).as_posix(): hash_file(path) for path in self.files
            },
        }
        if MODEL in workflow.fetchers and workspace.model.is_on:
            self.description["model"] = workspace.model.settings.model_dump(
                mode="json", exclude={"timeout_seconds", "retries", "concurrency", "run_token_budget"}
            )
        self.fingerprint = digest(self.description)


def read_again(db: Connection, workflow: str) -> None:
    """Has the next intake read every archived file again, as a change of settings does."""
    FINGERPRINTS.upsert(db, [{"workflow": workflow, "fingerprint": "outdated"}])


def is_being_read_again(db: Connection, workflow: str) -> bool:
    """Then some files are stored as the old rules read them, and nothing may be concluded from them all."""
    return stored_fingerprint(db, workflow) is None


def stored_fingerprint(db: Connection, workflow: str) -> str | None:
    fingerprint: str | None = scalar(
        db, "SELECT fingerprint FROM fingerprints WHERE workflow = ?", [workflow]
    )
    return fingerprint
