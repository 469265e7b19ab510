"""Dividend files into the warehouse, and the ledger kept in step with deliveries and answers."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from recon_dagster.casebook.answers import Answers, RememberedAnswer
from recon_dagster.casebook.questions import Question, restored
from recon_dagster.core.canonical import slug
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ledger.counting import CONTENT
from recon_dagster.dividends.ledger.scripts import script
from recon_dagster.dividends.ledger.settle import Knowledge, settle
from recon_dagster.dividends.models import NAME, Delivered, Side
from recon_dagster.dividends.readers.cross_references import read_aliases
from recon_dagster.dividends.readers.delivery import READS_WITH, Origin, has_sub_legs, read_delivery
from recon_dagster.dividends.readers.profiles import own_profiles
from recon_dagster.dividends.readers.validation import mark_aggregated
from recon_dagster.dividends.settings import DividendSettings, Mode
from recon_dagster.dividends.tables import DIVIDEND_ROWS, VALIDATION_RESULTS
from recon_dagster.engine.cases.answering import ask
from recon_dagster.engine.configuration import is_being_read_again
from recon_dagster.engine.contract import Incoming, Parsed, Step, Workspace
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster.warehouse.tables import Connection, scalar, select
from recon_dagster.workspace.pending import add_partitions

# Where the ledger raises its questions, with their rows and cash. The events that they hold only point to
# them.
LEDGER = "~ledger"


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    _, side, subfolder = [*incoming.folder.split("/"), ""][:3]
    profiles = own_profiles(workspace.reference, Side(side))
    origin = Origin(
        side=Side(side),
        folder=lambda _: f"{side}/{subfolder}".rstrip("/"),
        sha256=lambda: incoming.sha256,
        settings=workspace.settings(DividendSettings),
        profiles=profiles,
        profile_name=profile_named(profiles, incoming.file.name, subfolder),
        answers=incoming.answers,
    )
    # The rows wait in a file of their own, so that the warehouse is not held while they are parsed.
    scratch = tempfile.TemporaryDirectory(prefix="recon-")
    with connect(workspace.settings(WarehouseSettings), Path(scratch.name)) as db:
        validation = read_delivery(db, "file", incoming.file, origin)
        if has_sub_legs(db, "file"):
            mark_aggregated(validation)
        db.execute("COPY file TO ?", [f"{scratch.name}/rows.parquet"])

    def store(step: Step, delivery_id: int) -> None:
        with scratch:
            # Where most rows will end up, so that `follow` has few to move.
            placed = (
                "stated_key AS event_key, stated_account AS account, stated_isin AS isin, 'counted' AS state"
            )
            step.db.execute(
                f"INSERT INTO {DIVIDEND_ROWS.name} BY NAME SELECT ? AS delivery_id, *, {placed} "
                "FROM read_parquet(?)",
                [delivery_id, f"{scratch.name}/rows.parquet"],
            )

    warning = "; ".join(validation.warnings)
    return Parsed(
        partitions={},  # `follow` knows them once each row has its event
        rows={VALIDATION_RESULTS: [validation]},
        period=validation.layout,
        adds_up=validation.mode == Mode.INCREMENTAL,
        warning=warning and f"{incoming.file.name}{' is critical' * validation.critical}: {warning}.",
        store=store,
    )


def follow(step: Step) -> None:
    """Works the ledger out anew, stores what has moved, and marks the events that this changes."""
    workspace, db = step.workspace, step.db
    aliases = read_aliases(workspace.reference, workspace.settings(ReadingSettings))
    known = Knowledge(workspace.settings(DividendSettings), Answers.load(db, NAME), aliases)
    db.execute(
        "CREATE OR REPLACE TEMP VIEW delivered_rows AS "
        "SELECT own.* EXCLUDE (event_key, account, isin, state), side, source, position "
        "FROM dividend_rows AS own "
        "JOIN validation_results USING (delivery_id) JOIN deliveries USING (delivery_id) "
        "WHERE deliveries.state = 'loaded'"
    )
    asked = settle(db, loaded_files(db), known)
    db.execute(script("store_ledger").format(content=CONTENT))
    changed = select(db, "FROM changed_events ORDER BY event_key")
    add_partitions(
        db, NAME, {slug(row["event_key"]): row["event_key"] for row in changed if not row["is_placeholder"]}
    )
    _remove_placeholders(step, [slug(row["event_key"]) for row in changed if row["is_placeholder"]])
    db.execute(script("list_partitions"))
    ask(step, NAME, {LEDGER: asked})


def answered(step: Step, answer: RememberedAnswer) -> None:
    # Else an intake is to read the files again, and then follows.
    if answer.kind not in READS_WITH and not is_being_read_again(step.db, NAME):
        follow(step)


def loaded_files(db: Connection) -> list[Delivered]:
    rows = select(
        db,
        """
        SELECT delivery_id, position, file_name AS name, sha256, side, own.source, profile,
               coalesce(own.mode, fixed.mode) AS mode, critical, rows_read > skipped_rows AS has_rows,
                   first_day, last_day,
               event_fields, is_other_sides_layout, mapped_columns ->> '$[*].target' AS fields,
               questions, fixed.source AS format_1_source
        FROM validation_results AS own JOIN deliveries USING (delivery_id)
        LEFT JOIN dividend_fixed_modes AS fixed USING (delivery_id)
        WHERE state = 'loaded' ORDER BY position
        """,
    )
    return [
        replace(
            Delivered(**row),
            sha256=partial(str, row["sha256"]),
            event_fields=tuple(row["event_fields"]),
            questions=list(map(restored, row["questions"])),
        )
        for row in rows
    ]


def holding_questions(db: Connection) -> dict[str, list[Question]]:
    """By event, for those in the table `events`."""
    raised = select(
        db, "SELECT question FROM raised_questions WHERE workflow = ? AND place = ?", [NAME, LEDGER]
    )
    pointers = {
        question.identity: replace(question, rows=(), row_count=0, cash={})
        for question in (restored(row["question"]) for row in raised)
    }
    held = db.execute(
        "SELECT DISTINCT event_key, question FROM dividend_holds SEMI JOIN events USING (event_key) "
        "ORDER BY ALL"
    )
    by_event = grouped(held.fetchall(), lambda hold: hold[0])
    return {
        key: [pointers[identity] for _, identity in own if identity in pointers]
        for key, own in by_event.items()
    }


def files_without_news(db: Connection, delivery_ids: Sequence[int]) -> list[int]:
    """Of these, the ones that do not count as the day's delivery."""
    return [
        file["delivery_id"]
        for file in select(db, script("files_in_doubt"), {"ids": list(delivery_ids)})
        if file["is_doubtful"]
        or (
            file["side"] == Side.CUSTODY
            and scalar(db, script("leg_is_due"), {"source": file["source"], "day": file["came_on"]})
        )
    ]


def _remove_placeholders(step: Step, keys: list[str]) -> None:
    """Events that stood in for one that the books have named since. Any case that they had closes."""
    for key in keys:
        if scalar(
            step.db, "SELECT 1 FROM cases WHERE workflow = ? AND partition_key = ? LIMIT 1", [NAME, key]
        ):
            file_findings(step, NAME, key, [])
    ask(step, NAME, dict.fromkeys(keys, ()))
    for table in (table for stage in step.workspace.workflows[NAME].stages for table in stage.stored):
        table.delete(step.db, "partition_key", keys)
    step.db.execute(
        "DELETE FROM partitions WHERE workflow = ? AND partition_key IN (SELECT unnest(?::VARCHAR[]))",
        [NAME, keys],
    )
    for key in keys:
        (step.workspace.reports / NAME / f"{key}.md").unlink(missing_ok=True)
