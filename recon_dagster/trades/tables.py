"""The trades' tables in the warehouse."""

from recon_dagster.trades.models import BreakKind, DoubtKind, Key, Origin, Term
from recon_dagster.warehouse.tables import (
    DATE,
    DECIMAL,
    DELIVERY_ID,
    INTEGER,
    PARTITION_KEY,
    TEXT,
    TEXTS,
    Column,
    Schema,
    Table,
)

_TRADE_ID = Column("trade_id", INTEGER, "The Murex id.")

EMAILS = Table(
    "trade_emails",
    "Each delivered e-mail as the text that the rules read.",
    (
        DELIVERY_ID,
        PARTITION_KEY,
        Column("file_name", TEXT, "The name that it was delivered under."),
        Column("subject", TEXT, "Its subject, if the file has one."),
        Column("text", TEXT, "Its subject and body, with each table as `| a | b |` lines."),
        Column("attachments", TEXTS, "The names of attached files, which are not read."),
        Column("red_offsets", f"{INTEGER}[]", "The places in `text` where digits in red end."),
        Column("sender", TEXT, "The sender's address, if the file has one.", nullable=True),
    ),
)

ITEMS = Table(
    "trade_items",
    "One row for each Murex id in an e-mail. A value that could not be read is null, and has a case.",
    (
        PARTITION_KEY,
        Column("valuedate", DATE, "The date that the PV is for.", nullable=True),
        Column("counterparty", TEXT, "The legal name as the e-mail has it.", nullable=True),
        Column("legal_entity", TEXT, "The counterparty's code, once the lookup settles it.", nullable=True),
        _TRADE_ID,
        Column("display_ccy", TEXT, "The PV's currency, as an ISO code.", nullable=True),
        Column("pv", DECIMAL, "The present value, in full units.", nullable=True),
        Column("breakclause", TEXT, "Y or N.", nullable=True),
    ),
)

SPANS = Table(
    "trade_spans",
    "Where each value in `trade_items` came from.",
    (
        PARTITION_KEY,
        _TRADE_ID,
        Column("field", TEXT, "The column of `trade_items`.", values=Key),
        Column("origin", TEXT, "Who found it. N for no mention of a break is a default.", values=Origin),
        Column("span_start", INTEGER, "Its first character in `trade_emails.text`, from 0.", nullable=True),
        Column("span_end", INTEGER, "The character after its last.", nullable=True),
        Column("source_text", TEXT, "The words there.", nullable=True),
    ),
)

TERMS = Table(
    "trade_terms",
    "The other terms that an e-mail states for a trade. One that may mean several things has a row for each.",
    (
        PARTITION_KEY,
        _TRADE_ID,
        Column("term", TEXT, "What is stated.", values=Term),
        Column("value", TEXT, "A number, a rate in per cent, a name, or an ISO date, year or month."),
        Column("currency", TEXT, "A notional's currency, if it is given.", nullable=True),
        Column("rounding", DECIMAL, "How far the booked figure may lie from this one."),
    ),
)

BREAKS = Table(
    "trade_breaks",
    "Each id that is not booked or is booked twice, and each field that differs from the booked trade.",
    (
        PARTITION_KEY,
        _TRADE_ID,
        Column("kind", TEXT, "What differs.", values=BreakKind),
        Column("email_value", TEXT, "The e-mail's value.", nullable=True),
        Column("booked_value", TEXT, "The booked value.", nullable=True),
        Column("difference", DECIMAL, "The e-mail's PV less the booked one, in one currency.", nullable=True),
        Column("currency", TEXT, "The currency of the difference.", nullable=True),
    ),
)

DOUBTS = Table(
    "trade_doubts",
    "What a person has still to look at in an e-mail's reading. Each has an open case.",
    (
        PARTITION_KEY,
        Column("kind", TEXT, "What is in doubt.", values=DoubtKind),
        Column("summary", TEXT, "In plain words."),
        Column("trade_ids", f"{INTEGER}[]", "The Murex ids that it concerns; empty for the whole e-mail."),
    ),
)

WARNINGS = Table(
    "trade_warnings",
    "Why the model did not help with an e-mail, or what of its reply was rejected.",
    (PARTITION_KEY, Column("warning", TEXT, "In plain words.")),
)

CHOICES = Table(
    "trade_counterparty_choices",
    "The legal entity that a person chose for a name. It holds for every e-mail. A view of `answers`.",
    (
        Column("name", TEXT, "The name, normalised."),
        Column("legal_entity", TEXT, "The chosen code."),
        Column("case_id", TEXT, "The case in which it was chosen. Reopening that takes it back."),
    ),
    key=("name",),
    view="SELECT thing AS name, answer AS legal_entity, case_id "
    "FROM answers WHERE workflow = 'trades' AND kind = 'unknown_counterparty'",
)

SCHEMA = Schema("recon_dagster.trades", (EMAILS, ITEMS, SPANS, TERMS, DOUBTS, BREAKS, WARNINGS, CHOICES))
