"""Recording what became of deliveries, with their rows, pending partitions and audit entries.

A statement costs about as much as reading a small file, so the writes for many files go in together.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from recon_dagster.casebook import audit
from recon_dagster.casebook.questions import Question
from recon_dagster.engine.cases.answering import ask, delivery_place
from recon_dagster.engine.configuration import is_being_read_again
from recon_dagster.engine.contract import Parsed, Step, Workflow
from recon_dagster.warehouse.tables import scalar, select
from recon_dagster.workspace.pending import add_partitions, mark_pending, request_fetches
from recon_dagster.workspace.tables import DELIVERIES, Delivery, DeliveryState

_BEARING_ON_RESULTS = {DeliveryState.LOADED, DeliveryState.REFUSED}


@contextmanager
def recording(step: Step, workflow: Workflow, deliveries: Sequence[Delivery]) -> Iterator["Recorder"]:
    """For changes to these deliveries, which are written when the block ends."""
    recorder = Recorder(step, workflow, deliveries)
    yield recorder
    recorder.write()


class Recorder:
    def __init__(self, step: Step, workflow: Workflow, deliveries: Sequence[Delivery]) -> None:
        self.step = step
        self._workflow = workflow
        self._last_id: int = scalar(step.db, "SELECT coalesce(max(delivery_id), 0) FROM deliveries")
        self._by_folder: defaultdict[str, dict[int, Delivery]] = defaultdict(dict)
        self._changes: list[tuple[Delivery, Delivery]] = []
        self._contents: dict[int, Parsed] = {}
        neighbours = select(
            step.db,
            # The lists of partitions are long, and only those of the files in hand are needed.
            "SELECT * REPLACE (if(file_name IN (SELECT unnest($2)), partition_keys, []) AS partition_keys) "
            "FROM deliveries WHERE folder IN (SELECT unnest($1)) ORDER BY delivery_id",
            [[d.folder for d in deliveries], [d.file_name for d in deliveries]],
        )
        for row in neighbours:
            self._by_folder[row["folder"]][row["delivery_id"]] = Delivery(**row)

    def identified(self, delivery: Delivery, placed_at: datetime | None) -> Delivery:
        """Its present row if this very file was committed before, else the delivery with a new id."""
        neighbours = self._by_folder[delivery.folder]
        if delivery.delivery_id:
            return neighbours[delivery.delivery_id]
        last = next((d for d in reversed(neighbours.values()) if d.file_name == delivery.file_name), None)
        is_same_file = last and (last.sha256, last.modified_at) == (delivery.sha256, delivery.modified_at)
        # An exact copy that was put in the inbox afterwards has arrived again, perhaps to undo a correction.
        is_left_over = last and placed_at and placed_at <= last.received_at
        if last and is_same_file and is_left_over and last.state != DeliveryState.WITHDRAWN:
            return last
        self._last_id += 1
        return replace(delivery, delivery_id=self._last_id, position=self._last_id)

    def load(self, delivery: Delivery, parsed: Parsed) -> Delivery:
        """Stores a file's rows, in place of any from an earlier reading of it."""
        delivery = replace(delivery, scope=f"{delivery.folder}:{parsed.period}")
        if delivery.state != DeliveryState.LOADED and (original := self._original(delivery, parsed.adds_up)):
            note = f"The same bytes as delivery {original.delivery_id} ({original.file_name})."
            return self.set_state(delivery, DeliveryState.DUPLICATE, note)
        self._contents[delivery.delivery_id] = parsed
        delivery = replace(delivery, partition_keys=list(parsed.partitions))
        return self.set_state(delivery, DeliveryState.LOADED, parsed.warning)

    def set_state(self, delivery: Delivery, state: DeliveryState, note: str) -> Delivery:
        changed = replace(delivery, state=state, note=note)
        self._by_folder[changed.folder][changed.delivery_id] = changed
        self._changes.append((delivery, changed))
        return changed

    def write(self) -> None:
        db, workflow = self.step.db, self._workflow
        self._write_contents()
        DELIVERIES.upsert(db, [new for _, new in self._changes])
        stale: set[str] = set()
        entries = []
        for old, new in self._changes:
            if old.state == DeliveryState.LOADED != new.state:
                stale.update(old.partition_keys)
            if workflow.intake.affected and _BEARING_ON_RESULTS & {old.state, new.state}:
                stale.update(workflow.intake.affected(db, new))
            if (old.state, old.note) != (new.state, new.note):
                detail = {"delivery_id": new.delivery_id, "sha256": new.sha256, "note": new.note}
                event, subject = f"delivery_{new.state}", f"{new.folder}/{new.file_name}"
                entries.append(audit.Entry(event, workflow.name, subject, detail, self.step.actor))
        mark_pending(db, workflow.name, stale)
        questions = {delivery_place(new.delivery_id): self._questions(new) for _, new in self._changes}
        ask(self.step, workflow.name, questions)
        audit.record(db, entries)
        # While every file is being read again, some rows are still as the old rules read them.
        if workflow.writes.after_deliveries and not is_being_read_again(db, workflow.name):
            workflow.writes.after_deliveries(self.step)

    def _questions(self, delivery: Delivery) -> list[Question]:
        parsed = self._contents.get(delivery.delivery_id)
        return [
            replace(question, rows=[replace(row, delivery_id=delivery.delivery_id) for row in question.rows])
            for question in (parsed.questions if parsed else ())
        ]

    def _write_contents(self) -> None:
        db, name, contents = self.step.db, self._workflow.name, self._contents
        read_before = [
            old.delivery_id for old, _ in self._changes if old.state and old.delivery_id in contents
        ]
        for table in self._workflow.intake.tables:
            table.delete(db, "delivery_id", read_before)
            table.insert_groups(
                db, "delivery_id", {id_: p.rows.get(table, ()) for id_, p in contents.items()}
            )
        labels: dict[str, str] = {}
        for delivery_id, parsed in contents.items():
            if parsed.store:
                parsed.store(self.step, delivery_id)
            for key, label in parsed.partitions.items():
                labels.setdefault(key, label)  # the first file to name a partition gives it its label
        add_partitions(db, name, labels)
        request_fetches(db, name, [fetch for parsed in contents.values() for fetch in parsed.fetches])

    def _original(self, delivery: Delivery, adds_up: bool) -> Delivery | None:
        neighbours = self._by_folder[delivery.folder].values()
        counting = [d for d in neighbours if d.scope == delivery.scope and d.state == DeliveryState.LOADED]
        if counting and not adds_up:
            counting = [max(counting, key=lambda d: d.position)]
        return next((d for d in counting if d.sha256 == delivery.sha256), None)
