"""The tables that record deliveries, partitions and requests to outside systems."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from recon_dagster.warehouse.tables import (
    DATE,
    INTEGER,
    JSON,
    PARTITION_KEY,
    TEXT,
    TEXTS,
    TIMESTAMP,
    Column,
    Schema,
    Table,
)


class DeliveryState(StrEnum):
    LOADED = "loaded"
    REFUSED = "refused"
    DUPLICATE = "duplicate"
    WITHDRAWN = "withdrawn"
    REPLY = "reply"
    WAITING = "waiting"  # it came after a restored snapshot, and is yet to be read again


@dataclass(frozen=True, kw_only=True)
class Delivery:
    delivery_id: int = 0  # until it is recorded
    workflow: str
    folder: str
    file_name: str
    scope: str = ""
    sha256: str | None = None
    size_bytes: int
    modified_at: datetime
    received_at: datetime
    state: str = ""
    note: str = ""
    partition_keys: list[str] = field(default_factory=list)
    position: int = 0


WORKFLOW = Column("workflow", TEXT, "The workflow's name.")

DELIVERIES = Table(
    "deliveries",
    "Every file taken from the inbox, and what became of it.",
    (
        Column("delivery_id", INTEGER, "Counts up in order of arrival."),
        WORKFLOW,
        Column("folder", TEXT, "Where in the inbox it was dropped."),
        Column("file_name", TEXT, "Its name there."),
        Column("scope", TEXT, "The folder and period within which equal bytes change nothing."),
        Column("sha256", TEXT, "Its name in the archive; null if too large to keep there.", nullable=True),
        Column("size_bytes", INTEGER, "Its size."),
        Column("modified_at", TIMESTAMP, "The file's own time (UTC)."),
        Column("received_at", TIMESTAMP, "When it was taken in (UTC)."),
        Column("state", TEXT, "Only loaded deliveries count in results.", values=DeliveryState),
        Column("note", TEXT, "What is wrong with it, or why it was ignored or withdrawn."),
        Column("partition_keys", TEXTS, "The partitions that it bears on."),
        Column("position", INTEGER, "Deliveries apply in this order, which is that of their arrival."),
    ),
    key=("delivery_id",),
)

PARTITIONS = Table(
    "partitions",
    "Each unit of work with its latest verdict. It is pending while `version` is above `done_version`.",
    (
        WORKFLOW,
        PARTITION_KEY,
        Column("label", TEXT, "Its name for people."),
        Column("version", INTEGER, "Goes up whenever an input, a setting or a decision changes."),
        Column("done_version", INTEGER, "The version that the stored results were made from."),
        Column("wake_on", DATE, "The day on which time alone changes the result.", nullable=True),
        Column("verdict", TEXT, "The workflow's word for the result.", nullable=True),
        Column("compared", INTEGER, "How many items were compared."),
        Column("matched", INTEGER, "How many of them agree."),
        Column("result_digest", TEXT, "A hash of the stored results.", nullable=True),
        Column("compared_at", TIMESTAMP, "When the results were stored (UTC).", nullable=True),
    ),
    key=("workflow", "partition_key"),
)

FETCHES = Table(
    "fetches",
    "Questions for the outside world. A partition waits while one of its questions has no answer.",
    (
        Column("request_id", TEXT, "A hash of the partition and the request, so none is asked twice."),
        WORKFLOW,
        PARTITION_KEY,
        Column("kind", TEXT, "Which of the workflow's fetchers answers it."),
        Column("request", JSON, "All that the fetcher needs."),
        Column("position", INTEGER, "Counts up in order of asking."),
        Column("requested_at", TIMESTAMP, "When it was asked (UTC)."),
        Column("sha256", TEXT, "The answer's name in the archive.", nullable=True),
    ),
    key=("request_id",),
)

FINGERPRINTS = Table(
    "fingerprints",
    "The rules, settings and reference files that each workflow's stored data was read with.",
    (WORKFLOW, Column("fingerprint", TEXT, "Their hash. The audit trail spells each one out.")),
    key=("workflow",),
)

FAILED_CHECKS = Table(
    "failed_checks",
    "Blocking checks that stopped a partition's results. A row goes when the partition is next stored.",
    (
        WORKFLOW,
        PARTITION_KEY,
        Column("table_name", TEXT, "The asset that the check guards."),
        Column("check_name", TEXT, "The check."),
        Column("fault", TEXT, "The first fault that it found in the run."),
    ),
)

SCHEMA = Schema(
    "recon_dagster.workspace",
    (DELIVERIES, PARTITIONS, FETCHES, FINGERPRINTS, FAILED_CHECKS),
    stored_as="intake",
)
