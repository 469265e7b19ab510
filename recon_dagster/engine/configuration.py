"""What a workflow's results depend on besides its deliveries: rules, settings and reference files."""

import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from recon_dagster.core.canonical import digest
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.llm.tasks import MODEL
from recon_dagster.warehouse.archive import hash_file
from recon_dagster.warehouse.tables import Connection, scalar
from recon_dagster.workspace.tables import FINGERPRINTS


class Configuration:
    def __init__(self, workspace: Workspace, workflow: Workflow) -> None:
        hashes = reference_hashes(workspace, workflow.intake.reference)
        self.files = [workspace.reference / name for name in hashes]
        self.description = {
            "rules_version": workflow.rules_version,
            "settings": workspace.settings(workflow.settings).model_dump(mode="json"),
            "reading": workspace.settings(ReadingSettings).model_dump(
                mode="json", exclude={"settle_seconds"}
            ),
            "reference": hashes,
        }
        if any(service.kind == MODEL for service in workflow.services) and workspace.model.is_on:
            self.description["model"] = workspace.model.settings.model_dump(
                mode="json", exclude={"timeout_seconds", "retries", "concurrency", "run_token_budget"}
            )
        self.fingerprint = digest(self.description)


def reference_hashes(workspace: Workspace, patterns: Sequence[str]) -> dict[str, str]:
    """The hash of each file in reference/ that one of the patterns matches, by its path there."""
    paths = sorted({path for pattern in patterns for path in workspace.reference.glob(pattern)})
    return {p.relative_to(workspace.reference).as_posix(): _hash(p) for p in paths if p.is_file()}


def _hash(path: Path) -> str:
    status = path.stat()
    # Two writes in quick succession can leave the same times, so a fresh file is always read.
    if time.time() - status.st_ctime < 2:
        return hash_file(path)
    return _hash_once(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _hash_once(path: Path, *_status: int) -> str:
    return hash_file(path)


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
