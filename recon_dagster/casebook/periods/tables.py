from enum import StrEnum

from recon_dagster.warehouse.tables import (
    DATE,
    DECIMAL,
    INTEGER,
    PARTITION_KEY,
    TEXT,
    TIMESTAMP,
    Column,
    Schema,
    Table,
)


class CloseState(StrEnum):
    AWAITING_SIGNATURE = "awaiting_signature"
    CLOSED = "closed"
    REOPENED = "reopened"
    WITHDRAWN = "withdrawn"  # it was never signed


_CLOSE_ID = Column("close_id", INTEGER, "Counts up. Workflows that are closed together share it.")
_WORKFLOW = Column("workflow", TEXT, "The workflow's name.")
_ITEM = Column("item", TEXT, "Which of the partition's figures it is, such as an account or a worker.")
_FIGURES = (
    Column("currency", TEXT, "The currency of the two amounts.", nullable=True),
    Column("ours", DECIMAL, "Our side's amount.", nullable=True),
    Column("theirs", DECIMAL, "The other side's amount.", nullable=True),
    Column("detail", TEXT, "Whatever else is signed for."),
)

CLOSES = Table(
    "period_closes",
    "Every close of a workflow's month, including those that no longer stand.",
    (
        _CLOSE_ID,
        _WORKFLOW,
        Column("period", TEXT, "The month, as YYYY-MM."),
        Column("state", TEXT, "Whether it stands.", values=CloseState),
        Column("record", TEXT, "The archived record, which holds the figures and names each frozen file."),
        Column("audit_position", INTEGER, "The audit trail's newest entry when it was frozen."),
        Column("reason", TEXT, "What the person who closed it wrote."),
        Column("closed_by", TEXT, "Who closed it."),
        Column("closed_at", TIMESTAMP, "When (UTC)."),
        Column("signed_by", TEXT, "The second person, where accounts exist.", nullable=True),
        Column("signed_at", TIMESTAMP, "When it took effect (UTC).", nullable=True),
        Column("reopened_by", TEXT, "Who reopened or withdrew it.", nullable=True),
        Column("reopened_at", TIMESTAMP, "When (UTC).", nullable=True),
        Column("reopening_reason", TEXT, "Why.", nullable=True),
    ),
    key=("close_id", "workflow"),
)

SNAPSHOTS = Table(
    "period_snapshots",
    "Each month's last result of a partition that later files replace whole, such as a household.",
    (
        _WORKFLOW,
        PARTITION_KEY,
        _ITEM,
        Column("day", DATE, "Its business date."),
        *_FIGURES,
        Column("compared", INTEGER, "How many items were compared."),
        Column("matched", INTEGER, "How many of them agreed."),
        Column("sources", f"{INTEGER}[]", "The deliveries behind it.", nullable=True),
        Column("kept_at", TIMESTAMP, "When it was last compared (UTC)."),
    ),
)

CLEARED = Table(
    "period_cleared",
    "A carried item's figures when it cleared. Later changes are measured from these.",
    (_CLOSE_ID, _WORKFLOW, PARTITION_KEY, _ITEM, *_FIGURES),
)

REVIEWS = Table(
    "period_reviews",
    "The version at which each partition was last set against the closed months.",
    (_WORKFLOW, PARTITION_KEY, Column("version", INTEGER, "A hash of that comparison.")),
)

SCHEMA = Schema("recon_dagster.casebook.periods", (CLOSES, SNAPSHOTS, CLEARED, REVIEWS))
