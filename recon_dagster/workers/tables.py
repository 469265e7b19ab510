"""The workers' tables in the warehouse."""

from recon_dagster.warehouse.tables import (
    BOOLEAN,
    DECIMAL,
    DELIVERY_ID,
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
from recon_dagster.workers import models

_PERIOD = Column("period", TEXT, "The month, as YYYY-MM.")
_PROJECT = Column("project", TEXT, "The project's name in BoondManager, or else the client's.")
_PROJECT_ID = Column("project_id", TEXT, "BoondManager's id of the project.", nullable=True)
_WORKER_KEY = Column("worker_key", TEXT, "Identifies the worker within the partition, on every run.")
_NAME = Column("name", TEXT, "The worker's name in BoondManager, or else the client's.")
_RESOURCE_ID = Column("resource_id", TEXT, "BoondManager's id of the worker.", nullable=True)
_STATUS = Column("status", TEXT, "How the worker's two sides compare.", values=models.Status)
_CURRENCY = Column("currency", TEXT, "The project's currency.")
_FIGURES = (
    Column("client_days", DECIMAL, "The days that the client states.", nullable=True),
    Column("boondmanager_days", DECIMAL, "The production days in BoondManager.", nullable=True),
    Column("client_cost", DECIMAL, "The cost that the client states.", nullable=True),
    Column("boondmanager_cost", DECIMAL, "Days times the selling price, before tax.", nullable=True),
)
_DIFFERENCE = Column("difference", DECIMAL, "The client's cost less BoondManager's.", nullable=True)
_QUALITY = (
    Column("client_quality", DECIMAL, "The quality of the client's data, from 0 to 1."),
    Column("boondmanager_quality", DECIMAL, "The quality of BoondManager's data, from 0 to 1."),
)
_CONFIDENCE = Column("confidence", DECIMAL, "From 0 to 1; it is 1 only where nothing is in doubt.")
_ISSUES = Column("issues", JSON, "What the cross-checks found, each with its kind and detail.")
_DROPPED = Column("dropped_workers", TEXTS, "Those whom the statement before named, and this one does not.")
_STATEMENT_ID = Column("statement_delivery_id", INTEGER, "The delivery whose statement counts.")
_EXPLANATION = Column("explanation", TEXT, "A language model's labelled words, or why it gave none.")

STATEMENTS = Table(
    "worker_statements",
    "Each project and month that a delivered statement covers. The latest delivery counts.",
    (
        DELIVERY_ID,
        PARTITION_KEY,
        Column("project", TEXT, "The project as the client names it."),
        _PERIOD,
        Column("remarks", TEXTS, "What the reader left out or took as given."),
        Column("read_by_model", BOOLEAN, "Whether a language model pointed out the figures."),
        Column("doubts", TEXTS, "Its lines and remarks that are not known to be harmless."),
        Column("source", TEXT, "Its sender or layout, for which answers are remembered.", nullable=True),
        Column("unknowns", JSON, "Its statuses, codes and columns that nothing lists.", nullable=True),
    ),
)

CLAIMS = Table(
    "worker_claims",
    "What a statement says of each worker, with daily rows added up.",
    (
        DELIVERY_ID,
        PARTITION_KEY,
        Column("name", TEXT, "The worker as the client names them."),
        Column("days", DECIMAL, "The days stated.", nullable=True),
        Column("cost", DECIMAL, "The cost stated.", nullable=True),
        Column("currency", TEXT, "The currency, if the statement shows one."),
        Column("worker_id", TEXT, "An id or staff number, if stated."),
        Column("resource_id", TEXT, "BoondManager's id, if stated."),
        Column("email", TEXT, "An e-mail address, if stated."),
        Column("problem", TEXT, "Why a figure is missing."),
        Column("source_rows", JSON, "The rows or lines of the file."),
        Column("source_text", TEXT, "The line of an e-mail.", nullable=True),
        Column("weeks", JSON, "Each daily or weekly row's first day, last day and days.", nullable=True),
        Column("unapproved", TEXTS, "The statuses of rows that the client has not approved.", nullable=True),
    ),
)

WORKERS = Table(
    "worker_reconciliations",
    "Every worker on either roster of a project's month, exactly once, with both sides' figures.",
    (
        PARTITION_KEY,
        _PROJECT,
        _PERIOD,
        _NAME,
        _STATUS,
        *_FIGURES,
        _DIFFERENCE,
        _CONFIDENCE,
        Column("band", TEXT, "The confidence in words.", values=models.Band),
        Column("notify", TEXTS, "Who is to be written to.", values=models.Party),
        _ISSUES,
        *_QUALITY,
        Column("error", TEXT, "Why the worker failed."),
        _EXPLANATION,
        _WORKER_KEY,
        _RESOURCE_ID,
        Column("claims", INTEGER, "How many rows of `worker_claims` are this worker's."),
        Column("prices", JSON, "Each delivery worked on, with its days and the selling price used."),
    ),
)

MASTER_LISTS = Table(
    "worker_master_lists",
    "For each partition: the statement that counts, its project, and how their workers were paired.",
    (
        PARTITION_KEY,
        _PROJECT_ID,
        _PERIOD,
        _STATEMENT_ID,
        Column("pairings", JSON, "By worker key: the worker's claims, and whom an unpaired one may mean."),
        Column("name_remarks", TEXTS, "Stated names, ids and addresses that may mean somebody else."),
        _DROPPED,
    ),
)

PROJECTS = Table(
    "project_reconciliation",
    "The verdict on each project's month.",
    (
        PARTITION_KEY,
        _PROJECT,
        _PERIOD,
        Column("status", TEXT, "Where the project stands.", values=models.ProjectStatus),
        _CONFIDENCE,
        Column("recommendation", TEXT, "What the confidence suggests.", values=models.Recommendation),
        Column("workers", INTEGER, "How many workers are on the master list."),
        *(Column(status.value, INTEGER, f"How many have the status {status}.") for status in models.Status),
        *_FIGURES,
        _DIFFERENCE,
        _CURRENCY,
        *_QUALITY,
        Column("patterns", JSON, "Differences that several workers share."),
        _ISSUES,
        _DROPPED,
        Column("problem", TEXT, "Why the project is halted or was not found."),
        _EXPLANATION,
        _PROJECT_ID,
        _STATEMENT_ID,
        Column("figures_digest", TEXT, "A hash of every figure that bears on the invoice."),
    ),
)

HANDOVER = Table(
    "billing_handover",
    "What to invoice for each worker. It holds only projects that have passed or are fully accepted.",
    (
        PARTITION_KEY,
        _PROJECT,
        _PERIOD,
        _NAME,
        Column("billable_days", DECIMAL, "The days to invoice."),
        Column("billable_cost", DECIMAL, "The amount to invoice, before tax."),
        Column("currency", TEXT, "The currency of that amount."),
        Column("billed_from", TEXT, "Whose figures those are.", values=models.Side),
        _STATUS,
        *_FIGURES,
        Column("reason", TEXT, "Why a person accepted or corrected it.", nullable=True),
        Column("decided_by", TEXT, "Who did.", nullable=True),
        Column("confirmed_by", TEXT, "The second person, where one was needed.", nullable=True),
        _PROJECT_ID,
        Column("company_id", TEXT, "BoondManager's id of the client.", nullable=True),
        Column("contact_id", TEXT, "BoondManager's id of the project's contact.", nullable=True),
        _RESOURCE_ID,
        Column("delivery_ids", TEXTS, "BoondManager's ids of the deliveries worked on."),
        Column("timesheet_ids", TEXTS, "BoondManager's ids of the timesheets."),
        Column("timesheet_states", TEXTS, "Their states, in the same order."),
    ),
)

INVOICE_LINES = Table(
    "worker_invoice_lines",
    "What each worker would be invoiced as things stand, held projects too. Invoice from `billing_handover`.",
    HANDOVER.columns,
)

HISTORY = Table(
    "worker_billing_history",
    "Each time that a project's month was handed over, withdrawn or cancelled.",
    (
        Column("position", INTEGER, "Counts up."),
        PARTITION_KEY,
        _PROJECT_ID,
        _PERIOD,
        Column("event", TEXT, "What happened.", values=models.BillingEvent),
        Column("billable_cost", DECIMAL, "The total handed over.", nullable=True),
        Column("figures_digest", TEXT, "A hash of the figures at the time."),
        Column("happened_at", TIMESTAMP, "When (UTC)."),
    ),
    key=("position",),
)

LINKS = Table(
    "worker_links",
    "A view of `answers`: those about names and addresses. They hold for later months too.",
    (
        Column("link_id", TEXT, "The answer's id, for `recon answers forget`."),
        Column("kind", TEXT, "What was asked.", values=models.LinkKind),
        Column("project_id", TEXT, "The project within which it holds; empty for a project's own name."),
        Column("key", TEXT, "The client's name in its plain form, or whose address it is."),
        Column("value", TEXT, "BoondManager's id, or the address."),
        Column("label", TEXT, "The question in words."),
        Column("decided_by", TEXT, "Who answered."),
    ),
    key=("link_id",),
    view="""SELECT answer_id AS link_id, replace(kind, '_link', '') AS kind,
       regexp_extract(source, '^project (.*)', 1) AS project_id, thing AS "key", answer AS "value",
       "text" AS "label", answered_by AS decided_by
FROM answers WHERE workflow = 'workers' AND ends_with(kind, '_link')""",
)

CORRECTIONS = Table(
    "worker_corrections",
    "A client's figures as a person corrected them. One holds while the statement says what it said then.",
    (
        PARTITION_KEY,
        _WORKER_KEY,
        Column("claims_digest", TEXT, "A hash of the figures that were corrected."),
        Column("days", DECIMAL, "The days in their place."),
        Column("cost", DECIMAL, "The cost in their place."),
        Column("decision_id", INTEGER, "The decision, with its reason; see `decisions`."),
    ),
    key=("partition_key", "worker_key"),
)

SETTLED_MONTHS = Table(
    "worker_settled_months",
    "Months that were handed over or cancelled before recon asked about unread input. They stand.",
    (PARTITION_KEY, DELIVERY_ID, Column("doubts", TEXTS, "The text that a person had to read then.")),
)

ACCEPTED_AT_ZERO = Table(
    "worker_acceptances_at_zero",
    "Acceptances of a worker whom BoondManager does not know, from when that meant `leave_out`.",
    (Column("decision_id", INTEGER, "The decision; see `decisions`."),),
)

RESULTS = (WORKERS, MASTER_LISTS, PROJECTS, INVOICE_LINES, HANDOVER)
DECIDED = (CORRECTIONS, SETTLED_MONTHS, ACCEPTED_AT_ZERO)
SCHEMA = Schema("recon_dagster.workers", (STATEMENTS, CLAIMS, *RESULTS, HISTORY, LINKS, *DECIDED))
