"""A change to reference/ as lines that go and lines that come."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from recon_dagster.core.errors import InputError
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.sources.changes import Change
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.grids import cell_text, read_grids


class Difference(NamedTuple):
    path: str
    gone: Sequence[str]
    new: Sequence[str]


def differences(workspace: Workspace, change: Change) -> list[Difference]:
    """Files that differ only in their suffix are one table. One too large to hold is left out."""
    found = []
    for stem in dict.fromkeys(name.rpartition(".")[0] for name in change.after):
        names = [name for name in change.after if name.rpartition(".")[0] == stem]
        with suppress(InputError):
            before, after = (
                dict.fromkeys(line for name in names for line in _lines(workspace, name, side[name]))
                for side in (change.before, change.after)
            )
            path = next((name for name in names if change.after[name]), names[0])
            gone, new = (
                [own for own in before if own not in after],
                [own for own in after if own not in before],
            )
            found.append(Difference(path, gone, new))
    return found


def _lines(workspace: Workspace, name: str, sha256: str | None) -> list[str]:
    if not sha256:
        return []
    file = InputFile(workspace.archive.path(sha256, name), name, workspace.settings(ReadingSettings))
    if file.suffix != ".toml":
        return [" | ".join(map(cell_text, row.cells)) for grid in read_grids(file) for row in grid.rows]
    lines, table = [], ""
    for line in filter(None, map(str.strip, file.read_text().splitlines())):
        if line.startswith("["):
            table = line
        else:
            lines.append(f"{table} {line}".strip())
    return lines
