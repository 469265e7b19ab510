"""The reference files that workflows name: finding, checking and replacing them, and their versions."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import folded
from recon_dagster.engine.cases.panels import Listing
from recon_dagster.engine.configuration import reference_hashes
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources.changes import SAVED, archived
from recon_dagster.engine.sources.contract import Preview, ReferenceFile
from recon_dagster.engine.sources.trials import drafted
from recon_dagster.formats.tables.excerpts import top_of_table
from recon_dagster.formats.tables.grids import cell_text, read_grids
from recon_dagster.warehouse.tables import Connection, Row, select

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
# A run notes the files that it read with. A change on the desk notes what it replaced, and with what.
_VERSIONS = """
    WITH saved AS (FROM audit_log WHERE event = $2 AND workflow = $1), noted AS (
        SELECT position, 0 AS step, recorded_at, NULL AS saved_by, detail -> 'reference' AS files
        FROM audit_log WHERE event = 'configured' AND workflow = $1
        UNION ALL
        SELECT position, 0, recorded_at, NULL, detail -> 'before' FROM saved
        UNION ALL
        SELECT position, 1, recorded_at, actor, detail -> 'after' FROM saved
    )
    SELECT file.key AS path, file.value ->> '$' AS sha256, recorded_at, saved_by
    FROM noted, json_each(files) AS file WHERE file.type != 'NULL'
    QUALIFY saved_by IS NOT NULL
        OR sha256 IS DISTINCT FROM lag(sha256) OVER (PARTITION BY file.key ORDER BY position, step)
    ORDER BY position DESC, step DESC
"""


def kinds(workspace: Workspace) -> Iterator[tuple[Workflow, ReferenceFile]]:
    return ((own, kind) for own in workspace.workflows.values() for kind in own.sources.reference)


def kind_named(workspace: Workspace, name: str) -> tuple[Workflow, ReferenceFile]:
    if found := next((pair for pair in kinds(workspace) if pair[1].name == name), None):
        return found
    names = ", ".join(kind.name for _, kind in kinds(workspace))
    raise ReconError(f"There is no reference file {quoted(name)}. They are {names}.")


def present(workspace: Workspace, kind: ReferenceFile) -> list[Path]:
    """Its file. There is a fault to mend if there are several."""
    folder = workspace.reference
    paths = (folder / kind.path).parent.glob("*")
    return sorted(path for path in paths if _is_of(kind, path.relative_to(folder).as_posix()))


def _is_of(kind: ReferenceFile, name: str) -> bool:
    return kind.is_named(Path(name)) if kind.is_named else fnmatchcase(name, kind.path)


def removal(workspace: Workspace, kind: ReferenceFile) -> dict[str, str | None]:
    return dict.fromkeys(
        path.relative_to(workspace.reference).as_posix() for path in present(workspace, kind)
    )


def replacement(workspace: Workspace, kind: ReferenceFile, upload: Incoming) -> dict[str, str | None]:
    """Only the suffix of the uploaded file's name is used."""
    if upload.file.suffix not in _SUFFIXES:
        raise upload.file.error("it is no table", cure="Save it as CSV or as a workbook.")
    return removal(workspace, kind) | {kind.path.replace(".*", upload.file.suffix): upload.sha256}


def check(workspace: Workspace, kind: ReferenceFile, files: Mapping[str, str | None]) -> Preview:
    """Raises unless the workflow's own reader takes the file, beside the others."""
    with drafted(workspace, archived(workspace, files)) as draft:
        preview = kind.check(draft)
    if not any(tally.rows for tally in preview.tallies):
        raise ReconError("The file has headings and no rows. Export it again with its rows.")
    return preview


def versions(db: Connection, workflow: str) -> list[Row]:
    """Of every file that the workflow has read from reference/, the latest first."""
    return select(db, _VERSIONS, [workflow, SAVED])


def versions_of(db: Connection, workflow: Workflow, kind: ReferenceFile) -> list[Row]:
    return [row for row in versions(db, workflow.name) if _is_of(kind, row["path"])]


def profile_names(workspace: Workspace, workflow: Workflow) -> list[str]:
    """Their paths under reference/."""
    patterns = [pattern for pattern in workflow.intake.reference if pattern.endswith(".toml")]
    return list(reference_hashes(workspace, patterns))


def rows_of(workspace: Workspace, name: str, text: str, skip: int, limit: int) -> tuple[Listing, int]:
    """Some of the rows that hold this text, as they are written, and how many do."""
    file = workspace.input_file(workspace.reference / name)
    headings, _ = top_of_table(file)
    rows = [list(map(cell_text, row.cells)) for row in max(read_grids(file), key=lambda g: len(g.rows)).rows]
    body, wanted = rows[rows.index(headings) + 1 :] if headings in rows else rows, folded(text.strip())
    found = [row for row in body if wanted in folded(" ".join(row))] if wanted else body
    return Listing(name, headings, found[skip : skip + limit]), len(found)
