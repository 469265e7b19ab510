"""Files that people add to a case as evidence. The archive keeps them, and nothing ever opens them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from recon_dagster.casebook import audit
from recon_dagster.casebook.models import Case
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import ATTACHMENTS
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import one_line
from recon_dagster.engine.contract import Step, Workspace
from recon_dagster.formats.files import MEGABYTE
from recon_dagster.warehouse.tables import Row, scalar

_LONGEST_NAME = 150


@dataclass(frozen=True)
class Attachment:
    file_name: str
    content: bytes


def read_attachment(workspace: Workspace, name: str, file: BinaryIO) -> Attachment:
    """Reads no more than the limit. Call it before the transaction, which must not wait for a file."""
    limit = workspace.settings(CasebookSettings).max_attachment_mb
    # The end of a long name is kept, because it says what kind of file it is.
    file_name = one_line(re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:].lstrip(". ") or "attachment"
    content = file.read(limit * MEGABYTE + 1)
    if len(content) > limit * MEGABYTE:
        raise ReconError(
            f"{quoted(file_name)} is over {limit:,} MB, the most that an attachment may hold. "
            "Attach the part that matters, or raise max_attachment_mb under [casebook] in recon.toml."
        )
    if not content:
        raise ReconError(f"{quoted(file_name)} is empty.")
    return Attachment(file_name, content)


def attach(step: Step, case: Case, files: Sequence[Attachment], decision_id: int | None) -> list[Row]:
    if not files:
        return []
    last = scalar(step.db, "SELECT coalesce(max(attachment_id), 0) FROM attachments")
    rows = [
        {
            "attachment_id": number,
            "case_id": case.case_id,
            "decision_id": decision_id,
            "file_name": file.file_name,
            "sha256": step.workspace.archive.put(file.content),
            "size_bytes": len(file.content),
            "attached_by": step.actor,
            "attached_at": clock.now(),
        }
        for number, file in enumerate(files, last + 1)
    ]
    ATTACHMENTS.insert(step.db, rows)
    details = ({"value": row["file_name"], "file": row} for row in rows)
    audit.record(
        step.db, [audit.Entry("attached", case.workflow, case.case_id, own, step.actor) for own in details]
    )
    return rows


def attached_file(workspace: Workspace, attachment_id: int) -> tuple[str, Path] | None:
    """Its name, and its checked copy in the archive."""
    with workspace.warehouse.read() as db:
        rows = ATTACHMENTS.rows(db, attachment_id=attachment_id)
    if not rows:
        return None
    return rows[0]["file_name"], workspace.archive.path(rows[0]["sha256"], rows[0]["file_name"])
