"""What the banners on every page say. Each is worked out again when what it rests on has changed."""

from contextlib import suppress
from pathlib import Path

from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.runner import Runner
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.plan import plan
from recon_dagster.warehouse.tables import scalar

_POSTPONED = "SELECT 1 FROM messages WHERE state = 'queued' AND attempts > 0 LIMIT 1"


class Health:
    def __init__(self) -> None:
        self._mistakes: tuple[object, list[str]] = (None, [])
        self._failure_held_at: object = None

    def mistakes(self, workspace: Workspace) -> list[str]:
        """In recon.toml and in the profiles."""
        files = _versions(workspace.settings_file, *sorted(workspace.reference.rglob("*.toml")))
        if self._mistakes[0] != files:
            self._mistakes = (files, _find_mistakes(Workspace(workspace.home, workspace.workflows)))
        return self._mistakes[1]

    def failure(self, workspace: Workspace, runner: Runner) -> str:
        """What the desk's last run printed, if it failed and no other run has done its work since."""
        if runner.is_busy or not runner.failure:
            return ""
        state = (runner.failure, _versions(workspace.warehouse_file))
        if state != self._failure_held_at:
            with suppress(ReconError, OSError):  # then the next run would fail too
                if not _has_work_left(workspace):
                    runner.failure = ""
                self._failure_held_at = state
        return runner.failure


def _find_mistakes(workspace: Workspace) -> list[str]:
    try:
        workspace.validate()
    except ReconError as error:
        return str(error).splitlines()  # profiles are read with the settings, so these come first
    found = []
    for workflow in workspace.workflows.values():
        try:
            if workflow.intake.profiles:
                workflow.intake.profiles(workspace)
        except (ReconError, OSError) as error:
            found += [f"{workflow.title}, the profile {line}" for line in str(error).splitlines()]
    return found


def _has_work_left(workspace: Workspace) -> bool:
    with workspace.warehouse.read() as db:
        is_postponed = bool(scalar(db, _POSTPONED))
    return is_postponed or bool(plan(workspace))


def _versions(*paths: Path) -> list[tuple[Path, int, int]]:
    found = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            found.append((path, status.st_mtime_ns, status.st_size))
    return found
