"""The inbox is a queue: a file leaves it once its delivery is committed, and lives on in the archive."""

import os
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from recon_dagster.core.text import printable

_UNFINISHED_SUFFIXES = (".tmp", ".part", ".partial", ".filepart", ".crdownload")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Arrival:
    path: Path
    folder: str
    size: int
    modified_ns: int
    quiet_seconds: float
    placed_at: datetime  # its ctime: unlike the modification time, a copy does not keep it

    @property
    def name(self) -> str:
        return printable(self.path.name)

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(self.modified_ns / 1e9, UTC).replace(tzinfo=None)

    def is_under(self, folder: str) -> bool:
        return f"{self.folder}/".startswith(f"{folder}/")

    def is_unchanged(self) -> bool:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns)


def list_inbox(inbox: Path) -> list[Arrival]:
    """Every file, in the order in which files found together are taken: by modification time, then name."""
    arrivals = []
    for directory, subfolders, names in os.walk(inbox):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if not names:
            continue  # most folders are empty, and `recon up` looks every second
        folder = printable(Path(directory).relative_to(inbox).as_posix())
        for path in (Path(directory, name) for name in names if not is_clutter(name)):
            try:
                status = path.stat()
            except FileNotFoundError:
                continue  # a run has just taken it
            if path.is_file():
                placed_at = datetime.fromtimestamp(status.st_ctime, UTC).replace(tzinfo=None)
                arrivals.append(
                    Arrival(path, folder, status.st_size, status.st_mtime_ns, _quiet_for(status), placed_at)
                )
    return sorted(arrivals, key=lambda arrival: (arrival.modified_ns, arrival.name, arrival.folder))


def is_clutter(name: str) -> bool:
    name = name.lower()
    return name.startswith((".", "~$")) or name.endswith(_UNFINISHED_SUFFIXES) or name in _SYSTEM_FILES


def _quiet_for(status: os.stat_result) -> float:
    # A copy can carry an old or a future modification time while it is still being written.
    ages = [time.time() - moment for moment in (status.st_ctime, status.st_mtime)]
    return max(0.0, min((age for age in ages if age > -1), default=float("inf")))
