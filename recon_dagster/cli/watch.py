"""Notices new work within a second, for `recon up` and `recon desk`, at the cost of a few `stat` calls.

Dagster's sensors would find it too, but a file takes them two ticks and two new processes, and they use
a fifth of a core when they tick often.
"""

from collections.abc import Sequence
from contextlib import suppress

from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.plan import plan
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.workspace.inbox import list_inbox


class Watcher:
    def __init__(self, workspace: Workspace, workflows: Sequence[Workflow] | None = None) -> None:
        self._workspace, self._workflows = workspace, workflows
        self._seen: object = None
        self._planned: set[str] = set()

    def sees_new_work(self) -> bool:
        """Work that was there last time has failed or is paused, and is left to the sensors."""
        workspace = Workspace(self._workspace.home, self._workspace.workflows)
        # The sensors report a mistake in the settings. A file may also go while it is being looked at.
        with suppress(ReconError, OSError):
            if (now := _signs_of_change(workspace)) != self._seen:
                planned = {work.token for work in plan(workspace, self._workflows)}
                self._seen, self._planned, before = now, planned, self._planned
                return bool(planned - before)
        return False


def _signs_of_change(workspace: Workspace) -> object:
    settle_seconds = workspace.settings(ReadingSettings).settle_seconds
    files = [workspace.settings_file, workspace.warehouse_file, *workspace.reference.rglob("*")]
    files += [file.path for file in list_inbox(workspace.inbox) if file.quiet_seconds >= settle_seconds]
    minute = clock.now().replace(second=0, microsecond=0)  # for work that falls due with time
    return minute, {path: path.stat().st_ctime_ns for path in files if path.exists()}
