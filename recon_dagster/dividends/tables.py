"""The dividends tables. `migrations` creates them."""

from recon_dagster.casebook.models import Severity
from recon_dagster.dividends.models import (
    BreakType,
    Category,
    CorrectionState,
    Mode,
    MovementType,
    ReclaimState,
    RecommendedAction,
    RowState,
    Side,
    Status,
)
from recon_dagster.warehouse.tables import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DELIVERY_ID,
    INTEGER,
    JSON,
    PARTITION_KEY,
    TEXT,
    TEXTS,
    Column,
    Schema,
    Table,
)

_EVENT_KEY = Column("coac_event_key", TEXT, "The corporate action's key in the books.")
_ACCOUNT = Column("account", TEXT, "The account; null where the event is compared whole.", nullable=True)
_ACCOUNTS = Column("accounts", TEXTS, "The accounts that share these values.")
_BREAK_TYPE = Column("break_type", TEXT, "What kind of difference it is.", values=BreakType)
_BREAK_ID = Column("break_id", TEXT, "A hash of the event, type, currency and both values.")
_VALUES = (
    Column("nbim_value", TEXT, "The books' value for one leg.", nullable=True),
    Column("custody_value", TEXT, "Custody's value for one leg.", nullable=True),
)
_LEG_COLUMNS = tuple(
    Column(name, sql_type, description, nullable=True)
    for name, sql_type, description in (
        ("isin", TEXT, "The security: its ISIN, or else its ticker or other code."),
        ("currency", TEXT, "The quotation currency, which every amount but `net_settlement` is in."),
        ("settlement_currency", TEXT, "The currency that was paid."),
        ("ex_date", DATE, "The ex-dividend date."),
        ("record_date", DATE, "The record date."),
        ("payment_date", DATE, "The day of payment."),
        ("gross", DECIMAL, "Before taxes and fees."),
        ("tax", DECIMAL, "Withholding plus local tax."),
        ("local_tax", DECIMAL, "The local part of `tax`."),
        ("fee", DECIMAL, "Fees deducted; null if the file does not tell them from tax."),
        ("net", DECIMAL, "After taxes and fees."),
        ("net_settlement", DECIMAL, "Net in the settlement currency."),
        ("quantity", DECIMAL, "The entitled shares, those on loan included."),
        ("loan_quantity", DECIMAL, "The shares on loan."),
        ("nominal", DECIMAL, "The nominal basis as stated."),
        ("dividend_rate", DECIMAL, "The dividend per share."),
        ("tax_rate", DECIMAL, "The withholding rate as stated."),
        ("reclaimable_tax", DECIMAL, "Tax that may be claimed back."),
        ("portfolio_fx_rate", DECIMAL, "From the quotation currency to the portfolio's. Only ranks breaks."),
        ("fx_rate", DECIMAL, "An exchange rate as stated. Ties two currencies, or gives the settled sum."),
    )
)
LEG_FIELDS = tuple(column.name for column in _LEG_COLUMNS)
FIGURES = tuple(name for name in LEG_FIELDS if name != "isin")  # as a file gives them

VALIDATION_RESULTS = Table(
    "validation_results",
    "For each delivered file: how it was mapped to the books' terms, and whether that can be trusted.",
    (
        DELIVERY_ID,
        Column("side", TEXT, "Whose record it is.", values=Side),
        Column("source", TEXT, "Its sender: its inbox folder and, in brackets, its layout."),
        Column("mode", TEXT, "What it does to earlier deliveries, if set.", nullable=True, values=Mode),
        Column("critical", BOOLEAN, "Whether a whole column is at fault."),
        Column("faults", TEXTS, "Why it is critical."),
        Column("headings", TEXTS, "The file's header row."),
        Column("event_fields", TEXTS, "What identifies an event, where the file lacks our key."),
        Column("mapped_columns", JSON, "The mapping plan."),
        Column("unmapped_columns", TEXTS, "Headings that the plan does not use."),
        Column("unusable_columns", JSON, "Columns that could not be read, with the reason."),
        Column("rows_read", INTEGER, "Rows below the header, totals aside."),
        Column("total_rows", INTEGER, "Total rows, which are left out."),
        Column("skipped_rows", INTEGER, "Rows with neither an event key nor a security."),
        Column("skipped_cash", JSON, "Their net, per currency."),
        Column("net_checksum", DECIMAL, "The sum of the net column, whatever the currency. A control only."),
        Column("first_day", DATE, "Its earliest payment date.", nullable=True),
        Column("last_day", DATE, "Its latest payment date.", nullable=True),
        Column("profile", TEXT, "The workspace's profile that read it; empty for none."),
        Column("is_other_sides_layout", BOOLEAN, "Whether its layout is shipped for the other side."),
        Column("questions", JSON, "What its reading left open."),
    ),
)

FIXED_MODES = Table(
    "dividend_fixed_modes",
    "The deliveries that the first release stored, which keep the meaning that they had then.",
    (
        DELIVERY_ID,
        Column("source", TEXT, "Its profile, its subfolder, or else its side."),
        Column("mode", TEXT, "The mode that it was read with.", values=Mode),
    ),
)

DIVIDEND_ROWS = Table(
    "dividend_rows",
    "Every row of every delivered file as a movement, including those that do not count.",
    (
        DELIVERY_ID,
        Column("row", INTEGER, "Its row in the file."),
        Column("event_key", TEXT, "The event that it belongs to, if that is known.", nullable=True),
        Column("stand_in_key", TEXT, "What names its event until the books do.", nullable=True),
        Column("account", TEXT, "The account as the books call it, if the file gives one.", nullable=True),
        *_LEG_COLUMNS,
        Column("fault", TEXT, "What is wrong with this row.", nullable=True),
        Column("is_critical", BOOLEAN, "Whether it makes its event critical."),
        Column("state", TEXT, "Whether it counts and, if not, why.", values=RowState),
        Column("type", TEXT, "What kind of movement it is, if known.", nullable=True, values=MovementType),
        Column("status", TEXT, "Whether it is cash, if that is known.", nullable=True, values=Status),
        Column("reference", TEXT, "The sender's own reference for the transaction.", nullable=True),
        Column("security", TEXT, "Its ticker, other code or name, as written.", nullable=True),
        Column("stated_key", TEXT, "Its event key as written.", nullable=True),
        Column("stated_account", TEXT, "Its account as written.", nullable=True),
        Column("stated_isin", TEXT, "Its ISIN as written.", nullable=True),
        Column("stated_type", TEXT, "Its type as written.", nullable=True),
        Column("stated_status", TEXT, "Its status as written.", nullable=True),
        Column("is_resend", BOOLEAN, "Whether its sender marks it as sent before."),
        Column("doubt", TEXT, "The question that its reading raised.", nullable=True),
    ),
)

EVENT_INPUTS = Table(
    "dividend_event_inputs",
    "What each event was last marked pending for, so that a delivery runs only the events that it changes.",
    (Column("event_key", TEXT, "The event."), Column("digest", TEXT, "A hash of its rows and questions.")),
)

HOLDS = Table(
    "dividend_holds",
    "The legs that each open question bears on.",
    (
        Column("question", TEXT, "The question's source, kind and thing."),
        Column("event_key", TEXT, "The event."),
        Column("leg", TEXT, "The account in capitals; empty for the whole event."),
        Column("is_hidden", BOOLEAN, "Whether the leg is not compared, as its figures await the answer."),
    ),
)

ALIGNED_CUSTODY = Table(
    "aligned_custody",
    "Custody's current legs in the books' terms, movements summed. Those that await an answer are left out.",
    (
        PARTITION_KEY,
        _EVENT_KEY,
        _ACCOUNT,
        *_LEG_COLUMNS,
        Column("row_count", INTEGER, "The delivered rows summed."),
    ),
)

BREAKS_FOUND = Table(
    "breaks_found",
    "Where the books and custody differ. No breaks is an empty table.",
    (
        PARTITION_KEY,
        _BREAK_ID,
        _EVENT_KEY,
        _BREAK_TYPE,
        Column("severity", TEXT, "How much it matters.", values=Severity),
        *_VALUES,
        Column("currency", TEXT, "The currency of the values and causes.", nullable=True),
        _ACCOUNTS,
        Column("comment", TEXT, "Both figures and the likely cause, in a line."),
        Column("critical", BOOLEAN, "Whether the event's data cannot be trusted."),
        Column("net_difference", DECIMAL, "Custody's net less the books', over all its accounts."),
        Column("fields", JSON, "Every field that differs, with both values."),
        Column("causes", JSON, "The parts of one leg's difference, which add up to it."),
    ),
)

_CATEGORY = Column("category", TEXT, "The kind of cause.", values=Category)
_WEIGHT = Column("weight", DECIMAL, "The cash of its legs, in portfolio currency if the books give a rate.")
_ACTION = Column("recommended_action", TEXT, "Only a minor break is fixed unseen.", values=RecommendedAction)

ASSESSMENTS = Table(
    "dividend_assessments",
    "What `classified_breaks` is made from. It holds nothing that depends on another event.",
    (
        PARTITION_KEY,
        _BREAK_ID,
        _CATEGORY,
        _WEIGHT,
        _ACTION,
        Column("unexplained_legs", JSON, "Both sides' figures, if a part is unexplained.", nullable=True),
    ),
    is_behind_view=True,
)

CLASSIFIED_BREAKS = Table(
    "classified_breaks",
    "Each break's category, its rank among all breaks, and what to do about it.",
    (
        PARTITION_KEY,
        _BREAK_ID,
        _EVENT_KEY,
        _BREAK_TYPE,
        _CATEGORY,
        Column("priority", INTEGER, "1 is the most urgent: by severity, then by `weight`."),
        _WEIGHT,
        _ACTION,
    ),
    key=("priority", "break_id"),
    view="""SELECT partition_key, break_id, coac_event_key, break_type, category,
        dense_rank() OVER (ORDER BY list_position(['major', 'moderate', 'minor'], severity), weight DESC)
            AS priority,
        weight, recommended_action
    FROM breaks_found JOIN dividend_assessments USING (partition_key, break_id)""",
)

OBSERVATIONS = Table(
    "dividend_observations",
    "What differs without moving cash. These open no case.",
    (
        PARTITION_KEY,
        _EVENT_KEY,
        Column("kind", TEXT, "The field that differs."),
        *_VALUES,
        _ACCOUNTS,
        Column("comment", TEXT, "The same in words."),
    ),
)

CORRECTIONS = Table(
    "dividend_corrections",
    "Changes proposed to the booking system for `auto_fix` breaks. recon never edits an input.",
    (
        Column("correction_id", TEXT, "A hash of the leg, the field and both values."),
        PARTITION_KEY,
        _EVENT_KEY,
        _ACCOUNT,
        Column("field", TEXT, "The field to change."),
        Column("old_value", TEXT, "What the books have."),
        Column("new_value", TEXT, "What custody has."),
        Column("reason", TEXT, "Why."),
        Column("reversal", TEXT, "How to undo it."),
        Column("state", TEXT, "Where it stands.", values=CorrectionState),
        Column("approved_by", TEXT, "A person, or `recon` if a setting approved it.", nullable=True),
        Column("batch", INTEGER, "The export that it went out in.", nullable=True),
    ),
    key=("correction_id",),
)

RECLAIMS = Table(
    "dividend_reclaims",
    "Tax that has been claimed back: receivables, which later refunds pay down.",
    (
        Column("decision_id", INTEGER, "The decision that filed it."),
        Column("case_id", TEXT, "The case that it settles until it is overdue."),
        PARTITION_KEY,
        _EVENT_KEY,
        Column("market", TEXT, "The country of the security's ISIN; empty if there is none."),
        Column("custodian", TEXT, "The inbox folder of the custodian that withheld the tax."),
        Column("currency", TEXT, "The currency of the amounts."),
        Column("amount", DECIMAL, "What was claimed."),
        Column("received", DECIMAL, "What has come back since."),
        Column("filed_on", DATE, "When it was filed."),
        Column("expected_on", DATE, "It is overdue after this day."),
        Column("state", TEXT, "Where it stands.", values=ReclaimState),
        Column("basis", JSON, "The case's figures and the event's cash when it was filed."),
    ),
    key=("decision_id",),
)

SCHEMA = Schema(
    "recon_dagster.dividends",
    (
        VALIDATION_RESULTS,
        FIXED_MODES,
        DIVIDEND_ROWS,
        EVENT_INPUTS,
        HOLDS,
        ALIGNED_CUSTODY,
        BREAKS_FOUND,
        ASSESSMENTS,
        CLASSIFIED_BREAKS,
        OBSERVATIONS,
        CORRECTIONS,
        RECLAIMS,
    ),
)
