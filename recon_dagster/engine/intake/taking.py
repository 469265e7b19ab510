"""Intake: archives and reads what has arrived, and marks the partitions that it changes as pending.

A file is archived, then committed, then removed from the inbox. After a kill at any point, the next run
either takes it afresh or sees that it was committed and only removes it.
"""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import duckdb

from recon_dagster.casebook import audit
from recon_dagster.casebook.answers import Answers
from recon_dagster.core import clock
from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.core.files import side_by_side, write_whole
from recon_dagster.core.memory import without_collection
from recon_dagster.engine.configuration import Configuration, is_being_read_again, stored_fingerprint
from recon_dagster.engine.contract import Parsed, Step, Workflow, Workspace
from recon_dagster.engine.intake import delivery_cases
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.intake.recording import Recorder, recording
from recon_dagster.engine.intake.replies import Reply, attach, read_reply
from recon_dagster.engine.publish import publish_staged
from recon_dagster.formats.files import MEGABYTE, InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.warehouse.archive import DamagedArchiveError, hash_file
from recon_dagster.workspace.inbox import Arrival, list_inbox
from recon_dagster.workspace.pending import mark_pending, request_fetches, unanswered
from recon_dagster.workspace.tables import DELIVERIES, FETCHES, FINGERPRINTS, Delivery, DeliveryState

log = logging.getLogger(__name__)
File = TypeVar("File", Arrival, Delivery)

# One commit takes this many files or bytes: opening the warehouse costs more than reading a small file.
_BATCH_FILES = 200
_BATCH_BYTES = 32 * MEGABYTE
_READ_AGAIN = [DeliveryState.LOADED.value, DeliveryState.WAITING.value]


@dataclass(frozen=True)
class _Reading:
    delivery: Delivery
    content: Parsed | Reply | InputError
    arrival: Arrival | None = None


def waiting_files(workspace: Workspace, workflow: Workflow) -> list[Arrival]:
    """The files that this workflow is to take, less those that may still be being written."""
    settle_seconds = workspace.settings(ReadingSettings).settle_seconds
    own = workflow.name if workflow.name in workspace.workflows else None
    return [
        arrival
        for arrival in list_inbox(workspace.inbox)
        if next(filter(arrival.is_under, workspace.workflows), None) == own
        and arrival.quiet_seconds >= settle_seconds
    ]


def take_in(workspace: Workspace, workflow: Workflow, *, refresh: bool = False) -> list[Delivery]:
    name = workflow.name
    with workspace.lock(f"intake-{name}"), delivery_cases.reporting_reference_faults(workspace, name):
        taken = _mending(workspace, workflow)
        arrivals = waiting_files(workspace, workflow)
        answers = workspace.answers(name) if arrivals else Answers()
        for batch in _batches(arrivals, lambda arrival: arrival.size):
            taken += _commit(workspace, workflow, _read_arrivals(workspace, workflow, batch, answers))
        with workspace.acting(audit.SYSTEM) as step:
            _receive_answers(step, workflow)
            for service in workflow.services:
                if refresh and service.refresh:
                    request_fetches(step.db, name, service.refresh(step, name))
            delivery_cases.sync_delivery_cases(step, name)
        publish_staged(workspace, workflow)
    return taken


def _mending(workspace: Workspace, workflow: Workflow) -> list[Delivery]:
    """Follows the configuration. A file that the archive has lost may have been dropped again."""
    while True:
        try:
            return follow_configuration(workspace, workflow)
        except DamagedArchiveError as error:
            waiting = (arrival.path for arrival in waiting_files(workspace, workflow))
            if not (original := next((path for path in waiting if hash_file(path) == error.sha256), None)):
                raise
            workspace.archive.put_file(original)


def follow_configuration(workspace: Workspace, workflow: Workflow) -> list[Delivery]:
    """New rules, settings or reference files may read the archived files differently, refused ones too."""
    configuration = Configuration(workspace, workflow)
    with workspace.warehouse.read() as db:
        if stored_fingerprint(db, workflow.name) == configuration.fingerprint:
            return []
        rows = DELIVERIES.rows(db, workflow=workflow.name, state=_READ_AGAIN)
        known = [Delivery(**row) for row in rows] + delivery_cases.standing_refusals(db, workflow.name)
    for path in configuration.files:
        workspace.archive.put_file(path)
    known.sort(key=lambda delivery: delivery.position)
    with workspace.warehouse.transaction() as db:
        # Else, after a kill, settings changed back would pass for those that every file was read with.
        FINGERPRINTS.delete(db, "workflow", [workflow.name])
        answers = Answers.load(db, workflow.name)
    taken = []
    for batch in _batches([own for own in known if own.sha256], lambda delivery: delivery.size_bytes):
        readings = (_Reading(own, _read(workspace, workflow, own, answers)) for own in batch)
        taken += _commit(workspace, workflow, readings)
    with workspace.warehouse.transaction() as db:
        if workflow.writes.after_deliveries:
            workflow.writes.after_deliveries(Step(workspace, db, audit.SYSTEM))
        mark_pending(db, workflow.name)
        # An answer that came meanwhile has marked the reading as outdated, and that mark stays.
        if stored_fingerprint(db, workflow.name) is None:
            FINGERPRINTS.insert(db, [{"workflow": workflow.name, "fingerprint": configuration.fingerprint}])
        entry = audit.Entry("configured", workflow.name, configuration.fingerprint, configuration.description)
        audit.record(db, [entry])
    return taken


def _read_arrivals(
    workspace: Workspace, workflow: Workflow, arrivals: Sequence[Arrival], answers: Answers
) -> Iterator[_Reading]:
    """Less those that changed meanwhile."""
    for arrival, archived in zip(arrivals, side_by_side(partial(_archive, workspace), arrivals), strict=True):
        delivery = Delivery(
            workflow=workflow.name,
            folder=arrival.folder,
            file_name=arrival.name,
            size_bytes=arrival.size,
            modified_at=arrival.modified_at,
            received_at=clock.now(),
            sha256=archived if isinstance(archived, str) else None,
        )
        content = _read(workspace, workflow, delivery, answers) if isinstance(archived, str) else archived
        if arrival.is_unchanged():
            yield _Reading(delivery, content, arrival)


def _archive(workspace: Workspace, arrival: Arrival) -> str | InputError:
    file = InputFile(arrival.path, arrival.name, workspace.settings(ReadingSettings))
    try:
        file.require_size()
        return workspace.archive.put_file(arrival.path)
    except InputError as error:
        return error
    except PermissionError as error:
        if error.filename != str(arrival.path):
            raise
        return file.error("recon may not read it", cure="Check its permissions.")


def _read(
    workspace: Workspace, workflow: Workflow, delivery: Delivery, answers: Answers
) -> Parsed | Reply | InputError:
    file = workspace.delivered_file(delivery)
    try:
        if file.suffix == ".eml" and (reply := read_reply(file)):
            return reply
        own = workflow.intake.folders
        if not any(f"{delivery.folder}/".startswith(f"{folder}/") for folder in own):
            folders = own or [folder for w in workspace.workflows.values() for folder in w.intake.folders]
            cure = f"Drop it in {' or '.join(f'inbox/{folder}/' for folder in folders)}."
            raise file.error("it is in no workflow's folder, and answers no message of ours", cure=cure)
        incoming = Incoming(file, delivery.folder, file.path.name, delivery.modified_at, answers)
        return workflow.intake.read(workspace, incoming)
    except InputError as error:
        return error
    except (ReconError, OSError, MemoryError, duckdb.OperationalError):
        raise  # not this file's fault
    except Exception as error:
        # Even a bug in a reader must not stop the file's neighbours.
        log.exception("Reading %s failed", delivery.file_name)
        return file.error(
            f"reading it failed unexpectedly ({type(error).__name__})", cure="Report this as a bug."
        )


@without_collection()
def _commit(workspace: Workspace, workflow: Workflow, readings: Iterable[_Reading]) -> list[Delivery]:
    if not (batch := list(readings)):
        return []
    with workspace.acting(audit.SYSTEM) as step:
        with recording(step, workflow, [reading.delivery for reading in batch]) as recorder:
            recorded = [_record(recorder, reading) for reading in batch]
        if not is_being_read_again(step.db, workflow.name):
            delivery_cases.sync_delivery_cases(step, workflow.name)
    for reading, delivery in zip(batch, recorded, strict=True):
        if reading.arrival and reading.arrival.is_unchanged():
            _clear_from_inbox(workspace, reading.arrival, delivery)
    return recorded


def _batches(files: Iterable[File], size_of: Callable[[File], int]) -> Iterator[Sequence[File]]:
    batch: list[File] = []
    for file in files:
        batch.append(file)
        if len(batch) >= _BATCH_FILES or sum(map(size_of, batch)) >= _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _record(recorder: Recorder, reading: _Reading) -> Delivery:
    delivery = recorder.identified(reading.delivery, reading.arrival.placed_at if reading.arrival else None)
    content = reading.content
    done_before = reading.arrival and delivery.state not in ("", DeliveryState.REFUSED)
    if done_before or delivery.state == DeliveryState.WITHDRAWN:
        return delivery
    if isinstance(content, Parsed):
        return recorder.load(delivery, content)
    if isinstance(content, Reply):
        return attach(recorder, delivery, content)
    return recorder.set_state(delivery, DeliveryState.REFUSED, str(content))


def _clear_from_inbox(workspace: Workspace, arrival: Arrival, delivery: Delivery) -> None:
    if delivery.state != DeliveryState.REFUSED:
        arrival.path.unlink()
        return
    # Cut short to leave room for the suffix within the file system's limit on names.
    name = f"{delivery.delivery_id}-{arrival.name[-60:]}"
    write_whole(workspace.refused / f"{name}.reason.txt", f"{delivery.note}\n".encode())
    shutil.move(arrival.path, workspace.refused / name)


def _receive_answers(step: Step, workflow: Workflow) -> None:
    rows = [
        {**row, "sha256": sha256}
        for row in unanswered(step.db, workflow.name)
        if (sha256 := step.workspace.archive.answer_hash(row["request_id"]))
    ]
    FETCHES.upsert(step.db, rows)
    mark_pending(step.db, workflow.name, {row["partition_key"] for row in rows})
    details = [{name: row[name] for name in ("kind", "request", "sha256")} for row in rows]
    entries = zip(rows, details, strict=True)
    audit.record(step.db, [audit.Entry("fetched", workflow.name, r["partition_key"], d) for r, d in entries])
