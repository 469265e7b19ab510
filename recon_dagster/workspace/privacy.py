"""Keeps a workspace to its owner, or to the one group that the settings name."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from recon_dagster.core.errors import ReconError
from recon_dagster.core.settings import Section

# RECON_HOME may be a folder that holds other things too, and those are not recon's to change.
_OWN = (
    "recon.toml accounts.json journal.jsonl replaced-* inbox reference archive refused outbox* reports "
    "backups dagster desk locks warehouse.duckdb.* warehouse.duckdb"
)


class WorkspaceSettings(Section):
    group: str | None = Field(None, examples=["finance"])
    """A group of this machine whose members may read and write the workspace, such as a gateway's account.
    Without it, the workspace is its owner's alone."""
    dagster_history_days: int = Field(400, ge=1, le=36_500)
    """Dagster's runs and ticks are deleted after this long. Results, cases and the audit trail never are."""


def keep_private(home: Path, settings: WorkspaceSettings) -> None:
    """Sets the permissions of existing files, and the umask for this process and its children."""
    allowed, group = 0o770 if settings.group else 0o700, _group_id(settings.group)
    os.umask(0o777 & ~allowed)
    if sys.platform == "win32":
        return  # files there take their folder's access list
    # The warehouse comes last, so that a pass which was cut short is made again.
    if _restrict(home, allowed, group) or _differs(home / "warehouse.duckdb", allowed, group):
        for path in _own_paths(home):
            _restrict(path, allowed, group)


def _own_paths(home: Path) -> Iterator[Path]:
    for top in (path for pattern in _OWN.split() for path in home.glob(pattern) if not path.is_symlink()):
        yield top
        # Files in the inbox are left alone: a changed one would look like a new arrival.
        within = (path for path in top.rglob("*") if not path.is_symlink())
        yield from (path for path in within if top.name != "inbox" or path.is_dir())


def _differs(path: Path, allowed: int, group: int) -> bool:
    with suppress(FileNotFoundError):
        status = path.stat()
        return bool(status.st_mode & 0o066 != allowed & 0o066 or group not in (-1, status.st_gid))
    return False


def _restrict(path: Path, allowed: int, group: int) -> bool:
    """Whether it changed. Only the owner can change a file, and a folder such as /tmp is everybody's."""
    with suppress(FileNotFoundError, PermissionError):
        before = path.stat().st_mode
        # With the set-group bit, new files take their folder's group.
        mode = allowed | stat.S_ISGID * (group != -1) if stat.S_ISDIR(before) else allowed & 0o666
        if not before & stat.S_ISVTX and (stat.S_IMODE(before) != mode or _differs(path, allowed, group)):
            os.chown(path, -1, group)
            path.chmod(mode)
            return True
    return False


def _group_id(name: str | None) -> int:
    if name is None:
        return -1
    try:
        import grp

        return grp.getgrnam(name).gr_gid
    except (ImportError, KeyError):
        raise ReconError(f"recon.toml: workspace.group: this machine has no group {name!r}.") from None
