from recon_dagster.orders.models import labels
from recon_dagster.warehouse.tables import (
    BOOLEAN,
    DECIMAL,
    DELIVERY_ID,
    INTEGER,
    JSON,
    PARTITION_KEY,
    TEXT,
    TIMESTAMP,
    Column,
    Schema,
    Table,
)

NAME = "orders"

_ORDER = Column("order_position", INTEGER, "The order's place in its file, from 1. Changes come last.")
_SENDER = Column("sender", TEXT, "ISA06, or an event's customer.")
_PO_NUMBER = Column("po_number", TEXT, "BEG03, or an event's order_id.")
_ORDER_KEY = Column(
    "order_key", TEXT, "The sender and PO number, which an order's versions and releases share."
)
_ORIGIN = Column("origin", TEXT, "Whether it came as an 850 or as mismatch events.", values=labels.Origin)
_LINE = Column("line", TEXT, "The buyer's line number; null for a fault of the whole order.", nullable=True)
_EXPECTED = Column("expected_value", TEXT, "The master's value.", nullable=True)
_RECEIVED = Column("received_value", TEXT, "The order's value.", nullable=True)

HEADERS = Table(
    "order_headers",
    "Each delivered order.",
    (
        DELIVERY_ID,
        PARTITION_KEY,
        _ORDER,
        _ORIGIN,
        _SENDER,
        _PO_NUMBER,
        _ORDER_KEY,
        Column("purpose", TEXT, "BEG01: 00 is an original, 01 a cancellation and 05 a replacement."),
        Column("release", TEXT, "BEG04."),
        Column("ordered_on", TEXT, "BEG05, as it was sent."),
        Column("currency", TEXT, "CUR02.", nullable=True),
        Column("whole", BOOLEAN, "False if it is truncated. Its lines are then not kept."),
        Column("ship_tos", JSON, "The header's N1*ST parties."),
        Column("envelope", JSON, "The ISA's and GS's ids, versions and separators.", nullable=True),
        Column("content_digest", TEXT, "A hash of its segments, whatever their envelope and separators."),
        Column("segment", INTEGER, "The number in the file of its BEG, or of its first event."),
        Column("text", TEXT, "That segment or event."),
        Column("set_type", TEXT, "850, or 860 for a change.", nullable=True),
        Column("order_type", TEXT, "BEG02.", nullable=True),
        Column("change_number", TEXT, "BCH05.", nullable=True),
        Column("clauses", JSON, "The header's segments, such as dates, terms and notes.", nullable=True),
    ),
)

_LINE_COLUMNS = (
    _ORDER,
    Column("position", INTEGER, "The line's place in its order, from 1."),
    Column("number", TEXT, "PO101, which may be blank."),
    Column("quantity", DECIMAL, "PO102, or the sum of the splits.", nullable=True),
    Column("uom", TEXT, "PO103.", nullable=True),
    Column("price", DECIMAL, "PO104, or CTP03.", nullable=True),
    Column("price_basis", TEXT, "PO105 or CTP09, such as HP for a price per hundred."),
    Column("item_ids", JSON, "Pairs of qualifier and id."),
    Column("ship_tos", JSON, "The line's own N1*ST parties.", nullable=True),
    Column("splits", JSON, "The SDQ stores with their quantities.", nullable=True),
    Column("segment", INTEGER, "The number of the PO1 among the file's segments."),
    Column("text", TEXT, "The PO1."),
    Column("clauses", JSON, "The line's other segments.", nullable=True),
    Column("description", TEXT, "PID05.", nullable=True),
)

LINES = Table(
    "order_lines",
    "Each PO1 of a delivered order, and each POC of a change.",
    (
        DELIVERY_ID,
        *_LINE_COLUMNS,
        Column("change", TEXT, "POC02.", nullable=True),
        Column("left_to_receive", DECIMAL, "POC04.", nullable=True),
    ),
)

CHANGED_LINES = Table(
    "order_changed_lines",
    "All the lines of an order as they stand after an 860, under the 860's partition and position.",
    (PARTITION_KEY, *_LINE_COLUMNS),
)

_GROUP_KEY = Column("group_key", TEXT, "A hash of the group's ISA, GS and sets.")

GROUPS = Table(
    "order_groups",
    "Each delivered functional group.",
    (
        DELIVERY_ID,
        _GROUP_KEY,
        Column("envelope", JSON, "The ISA's and GS's ids, versions and separators."),
        Column("function", TEXT, "GS01; blank for sets that have no GS."),
        Column("control_number", TEXT, "GS06."),
        Column("sent_on", TEXT, "GS04, as it was sent."),
        Column("stated_sets", INTEGER, "GE01."),
        Column("sets", JSON, "Each set's type, control number and errors."),
        Column("errors", JSON, "What is wrong with its GE, as a 997 codes it."),
    ),
)

FIRST_READINGS = Table(
    "order_first_readings",
    "What had been delivered when this workspace was upgraded from the first release. It keeps its meaning.",
    (
        DELIVERY_ID,
        Column(
            "order_position",
            INTEGER,
            "An order whose PO number had an 855 or a decided repeat; null for the delivery itself.",
            nullable=True,
        ),
        Column("unit_prices", JSON, "The prices on which the order was answered, if it was.", nullable=True),
    ),
)

EVENTS = Table(
    "order_events",
    "Each delivered mismatch event.",
    (
        DELIVERY_ID,
        _ORDER,
        Column("position", INTEGER, "The event's place among its order's, from 1."),
        _LINE,
        Column("stated_type", TEXT, "Its mismatch_sub_type, known or not.", nullable=True),
        _EXPECTED,
        _RECEIVED,
        Column("reason", TEXT, "The two values in a sentence."),
        Column("row", INTEGER, "Its place in the file, from 1."),
        Column("text", TEXT, "The whole event."),
    ),
)

PROBLEMS = Table(
    "order_problems",
    "What was wrong with a delivered file that could still be read.",
    (
        DELIVERY_ID,
        Column("order_position", INTEGER, "The order that it bears on; null if none.", nullable=True),
        Column("kind", TEXT, "What sort of problem it is.", values=labels.ProblemKind),
        Column("message", TEXT, "The problem and its place."),
    ),
)

_MISMATCH = (
    PARTITION_KEY,
    _ORDER,
    _SENDER,
    _PO_NUMBER,
    Column("position", INTEGER, "The line's or event's place in its order; 0 for the whole order."),
    _LINE,
    Column("sku", TEXT, "The master's item, if the line names one.", nullable=True),
    _EXPECTED,
    _RECEIVED,
)

MISMATCHES = Table(
    "order_mismatches",
    "Each disagreement between a current order and the master, found here or delivered as an event.",
    (
        *_MISMATCH,
        Column(
            "sub_type",
            TEXT,
            "Null if an event states none that is known.",
            nullable=True,
            values=labels.SubType,
        ),
        Column("reason", TEXT, "The disagreement in words."),
    ),
)

_STANDING = Column("standing", TEXT, "Its place among the order's versions.", values=labels.Standing)

ASSESSMENTS = Table(
    "order_assessments",
    "What the rules found in each order, before any decision on its cases.",
    (
        PARTITION_KEY,
        _ORDER,
        _STANDING,
        Column("changed", JSON, "The order as it stands, if that is not as it came.", nullable=True),
        Column("repeats", JSON, "The header of the earlier order that it repeats.", nullable=True),
        Column("successor", JSON, "The header of the order that took its place.", nullable=True),
        Column("filled_by", JSON, "The header of a firm blanket order's first release.", nullable=True),
        Column("basis", JSON, "Its mismatches and discount limit, if it was compared.", nullable=True),
        Column("problems", JSON, "What else a person must decide on."),
        Column("questions", JSON, "The open questions that it raises."),
    ),
)

RECIPE_LOG = Table(
    "recipe_execution_log",
    "The route of each mismatch with a sub-type: its intent, the shadow's verdict, the recipe's result.",
    (
        *_MISMATCH,
        Column("sub_type", TEXT, "What disagrees.", values=labels.SubType),
        Column("intent", TEXT, "The classifier's label.", values=labels.Intent),
        Column("shadow_verdict", TEXT, "The compliance shadow's label.", values=labels.Verdict),
        Column("recipe", TEXT, "The recipe that ran.", values=labels.Recipe),
        Column("classification", TEXT, "The recipe's label.", values=labels.Classification),
        Column("recommended_action", TEXT, "What the recipe says to do.", values=labels.RecommendedAction),
        Column(
            "autonomy_level",
            TEXT,
            "L1: a case and no message. L2: a person approves the message. L3: acts, then informs.",
            values=labels.Autonomy,
        ),
    ),
)

STATUSES = Table(
    "order_statuses",
    "Whether each order may be filled.",
    (
        PARTITION_KEY,
        _ORDER,
        _ORIGIN,
        _SENDER,
        _PO_NUMBER,
        _STANDING,
        Column("status", TEXT, "Only a released order may be filled, as its 855 says.", values=labels.Status),
        Column("reason", TEXT, "Why."),
        Column("lines", INTEGER, "How many lines it has."),
        Column("mismatches", INTEGER, "How many mismatches it has."),
    ),
)

ACKNOWLEDGEMENTS = Table(
    "order_acknowledgements",
    "Every 855 that was written. Rows are only ever added.",
    (
        Column("control_number", INTEGER, "ISA13 and GS06."),
        PARTITION_KEY,
        _ORDER,
        _SENDER,
        _PO_NUMBER,
        _ORDER_KEY,
        Column("version", TEXT, "The purpose and content digest of the order that it answers."),
        Column("answer_digest", TEXT, "A hash of that version and the answers to its lines."),
        Column("basis", JSON, "The mismatches and the discount limit that the answer rests on."),
        Column("releases", BOOLEAN, "False if it rejects every line, or answers a test."),
        Column("written_at", TIMESTAMP, "When it was written (UTC)."),
        Column("file_name", TEXT, "Its name in outbox/855/."),
        Column("content", TEXT, "The whole interchange."),
    ),
    key=("control_number",),
)

RECEIPTS = Table(
    "order_receipts",
    "Every 997 that was written. Rows are only ever added.",
    (
        Column("control_number", INTEGER, "ISA13 and GS06. No 855 has the same."),
        PARTITION_KEY,
        _SENDER,
        _GROUP_KEY,
        Column("written_at", TIMESTAMP, "When it was written (UTC)."),
        Column("file_name", TEXT, "Its name in outbox/997/."),
        Column("content", TEXT, "The whole interchange."),
    ),
    key=("control_number",),
)

SOURCES = (HEADERS, LINES, EVENTS, PROBLEMS, GROUPS)
RESULTS = (MISMATCHES, ASSESSMENTS, CHANGED_LINES, RECIPE_LOG, STATUSES)
SCHEMA = Schema("recon_dagster.orders", (*SOURCES, *RESULTS, ACKNOWLEDGEMENTS, RECEIPTS, FIRST_READINGS))
