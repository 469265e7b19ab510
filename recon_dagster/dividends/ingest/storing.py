"""Puts each file's rows into the warehouse, and keeps their legs and states up to date."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from recon_dagster.casebook.answers import Answers, RememberedAnswer
from recon_dagster.casebook.questions import restored
from recon_dagster.core.canonical import slug
from recon_dagster.dividends.ingest.counting import CONTENT
from recon_dagster.dividends.ingest.queries import script
from recon_dagster.dividends.ingest.settling import settle
from recon_dagster.dividends.models import NAME, DeliveredFile, Mode, Side
from recon_dagster.dividends.readers.delivery import READS_WITH, origin_in_inbox, read_delivery
from recon_dagster.dividends.readers.validation import has_sub_legs, mark_aggregated, warnings_of
from recon_dagster.dividends.tables import VALIDATION_RESULTS
from recon_dagster.engine.cases.answering import ask
from recon_dagster.engine.configuration import is_being_read_again
from recon_dagster.engine.contract import Parsed, Step, Workspace
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.warehouse.tables import Connection, scalar, select
from recon_dagster.workspace.pending import add_partitions

# The place in `raised_questions` that has each question's rows and cash. An event only repeats its wording.
ALL_EVENTS = "~ledger"
# Most rows stay where their file puts them, so `settle_stored_rows` has few to move.
_INSERT_ROWS = """
INSERT INTO dividend_rows BY NAME
SELECT ? AS delivery_id, *, stated_key AS event_key, stated_account AS account, stated_isin AS isin,
       'counted' AS state
FROM read_parquet(?)
"""


def read_file(workspace: Workspace, incoming: Incoming) -> Parsed:
    origin = origin_in_inbox(workspace, incoming)
    # The rows wait in a file of their own, so that the warehouse is not held while they are parsed.
    scratch = tempfile.TemporaryDirectory(prefix="recon-")
    rows = str(Path(scratch.name, "rows.parquet"))
    with workspace.scratch_database() as db:
        file = read_delivery(db, "file", incoming.file, origin)
        if has_sub_legs(db, "file"):
            mark_aggregated(file)
        db.execute("COPY file TO ?", [rows])

    def store(step: Step, delivery_id: int) -> None:
        with scratch:
            step.db.execute(_INSERT_ROWS, [delivery_id, rows])

    warning = "; ".join(warnings_of(file))
    return Parsed(
        partitions={},  # `settle_stored_rows` adds them once each row has its event
        rows={VALIDATION_RESULTS: [file]},
        period=file.layout,
        adds_up=file.mode == Mode.INCREMENTAL,
        warning=warning and f"{file.name}{' is critical' * file.critical}: {warning}.",
        store=store,
    )


def settle_stored_rows(step: Step) -> None:
    """Settles all rows anew, stores what has moved, and marks the events that this changes."""
    db = step.db
    db.execute(script("storing/delivered_rows"))
    asked = settle(step.workspace, db, loaded_files(db), Answers.load(db, NAME))
    db.execute(script("storing/store_rows", content=CONTENT))
    changed = db.execute("SELECT event_key, is_placeholder FROM changed_events ORDER BY ALL").fetchall()
    add_partitions(db, NAME, {slug(key): key for key, is_placeholder in changed if not is_placeholder})
    _remove_placeholders(step, [slug(key) for key, is_placeholder in changed if is_placeholder])
    db.execute(script("storing/list_partitions"))
    ask(step, NAME, {ALL_EVENTS: asked})


def settle_after_answer(step: Step, answer: RememberedAnswer) -> None:
    # Otherwise the next intake reads the files again, and settles their rows then.
    if answer.kind not in READS_WITH and not is_being_read_again(step.db, NAME):
        settle_stored_rows(step)


def loaded_files(db: Connection) -> list[DeliveredFile]:
    """In order of arrival."""
    files = select(db, script("storing/loaded_files"))
    for file in files:
        file.update(sha256=partial(str, file["sha256"]), questions=list(map(restored, file["questions"])))
    return [DeliveredFile(**file) for file in files]


def files_without_news(db: Connection, delivery_ids: Sequence[int]) -> list[int]:
    """Of these, the ones that do not count as the day's delivery."""
    files = db.execute(script("storing/files_in_doubt"), {"ids": list(delivery_ids)}).fetchall()
    is_due = script("storing/leg_is_due")
    return [
        delivery_id
        for delivery_id, came_on, side, source, is_doubtful in files
        if is_doubtful or (side == Side.CUSTODY and scalar(db, is_due, {"source": source, "day": came_on}))
    ]


def _remove_placeholders(step: Step, keys: list[str]) -> None:
    """Events that stood in for one that the books have named since. Any case that they had closes."""
    has_case = "SELECT 1 FROM cases WHERE workflow = ? AND partition_key = ? LIMIT 1"
    for key in keys:
        if scalar(step.db, has_case, [NAME, key]):
            file_findings(step, NAME, key, [])
        (step.workspace.reports / NAME / f"{key}.md").unlink(missing_ok=True)
    ask(step, NAME, dict.fromkeys(keys, ()))
    for stage in step.workspace.workflows[NAME].stages:
        for table in stage.stored:
            table.delete(step.db, "partition_key", keys)
    step.db.execute(
        "DELETE FROM partitions WHERE workflow = ? AND partition_key IN (SELECT unnest(?::VARCHAR[]))",
        [NAME, keys],
    )
