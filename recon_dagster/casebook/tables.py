from recon_dagster.casebook.models import (
    CaseState,
    DecisionState,
    LineState,
    MessageState,
    RuleState,
    Severity,
)
from recon_dagster.warehouse.tables import (
    BOOLEAN,
    DATE,
    DECIMAL,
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

_CASE_ID = Column("case_id", TEXT, "The case's short id, the same on every run.")
_REASON_CODE = Column("reason_code", TEXT, "One of `reason_codes` in the settings.", nullable=True)
_CONFIRMED_BY = Column("confirmed_by", TEXT, "The second person, where one was needed.", nullable=True)

CASES = Table(
    "cases",
    "Each finding that needs or needed a person. A case is never deleted.",
    (
        _CASE_ID,
        Column("workflow", TEXT, "The workflow that found it."),
        PARTITION_KEY,
        Column("identity", TEXT, "What makes it the same fault from run to run."),
        Column("kind", TEXT, "The finding's type."),
        Column("subject", TEXT, "What it is about."),
        Column("severity", TEXT, "Sets the due date.", values=Severity),
        Column("state", TEXT, "Where it stands.", values=CaseState),
        Column("summary", TEXT, "What was found, in a line."),
        Column("cash", DECIMAL, "The cash at stake, without sign.", nullable=True),
        Column("currency", TEXT, "The currency of that cash.", nullable=True),
        Column("owner", TEXT, "Who works on it.", nullable=True),
        Column("opened_at", TIMESTAMP, "When it last opened (UTC)."),
        Column("due_on", DATE, "When it should be decided."),
        Column("closed_at", TIMESTAMP, "When it was decided or closed (UTC).", nullable=True),
        Column("revision", INTEGER, "Goes up when its state or figures change."),
        Column("decision_id", INTEGER, "The decision that stands or awaits confirming.", nullable=True),
        Column("figures_digest", TEXT, "A hash of the figures and the cash."),
        Column("figures", JSON, "The figures that a decision binds to."),
        Column("detail", JSON, "What the workflow's panel shows beyond them."),
        Column("sources", JSON, "The delivered rows behind it."),
        Column("actions", JSON, "The actions on offer, with suggested values."),
        Column("source", TEXT, "Whose figures these are, such as a custodian; empty if no one sender's."),
        Column("cause", TEXT, "Why they differ, where that is known; else the kind."),
        Column(
            "difference", DECIMAL, "Theirs less ours, where the cash is all that is wrong.", nullable=True
        ),
        Column("put_off_until", DATE, "It is out of the queue before this day.", nullable=True),
    ),
    key=("case_id",),
)

CASE_WORDS = Table(
    "case_words",
    "What the desk's search looks through.",
    (_CASE_ID, Column("words", TEXT, "The case's texts and figures, in lower case and without accents.")),
)

DECISIONS = Table(
    "decisions",
    "Every decision ever made, including those that no longer stand.",
    (
        Column("decision_id", INTEGER, "Counts up."),
        _CASE_ID,
        Column("action", TEXT, "`accept`, or one of the workflow's actions."),
        Column("value", TEXT, "What the person typed or chose, if the action takes a value."),
        Column("reason", TEXT, "Why."),
        Column("decided_by", TEXT, "Who decided."),
        Column("decided_at", TIMESTAMP, "When (UTC)."),
        _CONFIRMED_BY,
        Column("figures_digest", TEXT, "The figures that it was made on."),
        Column("state", TEXT, "Whether it holds.", values=DecisionState),
        _REASON_CODE,
        Column("rule_id", INTEGER, "The standing rule that made it, if no person did.", nullable=True),
        Column("cash_at_stake", DECIMAL, "The case's cash at the time, where recorded.", nullable=True),
    ),
    key=("decision_id",),
)

STANDING_RULES = Table(
    "standing_rules",
    "Known differences that are accepted without a person. A rule is ended, and never changed.",
    (
        Column("rule_id", INTEGER, "Counts up."),
        Column("name", TEXT, "Shown with each case that it accepts."),
        Column("workflow", TEXT, "The workflow of the cases that it accepts."),
        Column("source", TEXT, "Their source."),
        Column("cause", TEXT, "Their cause."),
        Column("currency", TEXT, "Their currency."),
        Column("up_to", DECIMAL, "The most cash in one case."),
        Column("monthly_cap", DECIMAL, "The most cash in a calendar month (UTC)."),
        Column("until", DATE, "The last day on which it accepts."),
        Column("reason", TEXT, "Why."),
        _REASON_CODE,
        Column("case_id", TEXT, "The case that it was made from."),
        Column("state", TEXT, "Only one that is standing accepts.", values=RuleState),
        Column("made_by", TEXT, "Who made it."),
        Column("made_at", TIMESTAMP, "When (UTC)."),
        _CONFIRMED_BY,
        Column("ended_by", TEXT, "Who ended it, or turned it down.", nullable=True),
        Column(
            "direction", INTEGER, "1 where theirs is higher, -1 where lower, null for both.", nullable=True
        ),
    ),
    key=("rule_id",),
)

WRITE_OFF_LINES = Table(
    "write_off_lines",
    "The journal lines of write-offs and their reversals. One that is cancelled while due is removed.",
    (
        Column("line_id", TEXT, "Its reference in the booking system."),
        Column("workflow", TEXT, "The case's workflow."),
        _CASE_ID,
        Column(
            "decision_id", INTEGER, "Null for a reversal, or if a restore lost the decision.", nullable=True
        ),
        Column("figures_digest", TEXT, "The figures that were written off."),
        Column("day", DATE, "The day on which it took effect."),
        Column("debit_account", TEXT, "The account to debit."),
        Column("credit_account", TEXT, "The account to credit."),
        Column("amount", DECIMAL, "Above zero, and rounded to the currency's decimals."),
        Column("currency", TEXT, "Its currency."),
        Column("text", TEXT, "The case's subject and the decision's reason."),
        _REASON_CODE,
        Column("made_by", TEXT, "Who decided."),
        _CONFIRMED_BY,
        Column("reverses", TEXT, "For a reversal, the line that it takes back.", nullable=True),
        Column("state", TEXT, "A kept line was exported, and has outlived its decision.", values=LineState),
        Column("batch", INTEGER, "The one export that it is in.", nullable=True),
        Column("exported_at", TIMESTAMP, "When (UTC).", nullable=True),
    ),
    key=("line_id",),
)

ATTACHMENTS = Table(
    "attachments",
    "Files that people have added to cases.",
    (
        Column("attachment_id", INTEGER, "Counts up."),
        _CASE_ID,
        Column("decision_id", INTEGER, "The decision that it is evidence for.", nullable=True),
        Column("file_name", TEXT, "Its name."),
        Column("sha256", TEXT, "Its name in the archive."),
        Column("size_bytes", INTEGER, "Its size."),
        Column("attached_by", TEXT, "Who added it."),
        Column("attached_at", TIMESTAMP, "When (UTC)."),
    ),
    key=("attachment_id",),
)

COMMENTS = Table(
    "comments",
    "People's comments on cases, and replies to messages.",
    (
        _CASE_ID,
        Column("author", TEXT, "Who wrote it. For a reply, whoever its From header names."),
        Column("written_at", TIMESTAMP, "When it was recorded (UTC)."),
        Column("text", TEXT, "What they wrote."),
        Column("reply_sha256", TEXT, "For a reply, the e-mail's name in the archive.", nullable=True),
    ),
)

MESSAGES = Table(
    "messages",
    "The outbox.",
    (
        Column("message_id", TEXT, "A hash of the discrepancy and the recipient, so none is queued twice."),
        Column("case_id", TEXT, "The case that it is about.", nullable=True),
        Column("recipient", TEXT, "The address."),
        Column("subject", TEXT, "The subject line."),
        Column("body", TEXT, "Plain text."),
        Column("state", TEXT, "Where it stands.", values=MessageState),
        Column("withdrawn_by_person", BOOLEAN, "If so, no re-run brings it back."),
        Column("queued_at", TIMESTAMP, "When it was queued (UTC)."),
        Column("attempts", INTEGER, "How many runs have failed to send it."),
        Column("next_attempt_at", TIMESTAMP, "It is not tried before this (UTC)."),
        Column("sent_at", TIMESTAMP, "When it was sent or written (UTC).", nullable=True),
        Column("note", TEXT, "The last error, or why it was withdrawn."),
        Column("file_name", TEXT, "For a held file, such as an 855: its path in outbox/.", nullable=True),
    ),
    key=("message_id",),
)

AUDIT_LOG = Table(
    "audit_log",
    "Every delivery, result change, decision and message. Append-only and hash-chained.",
    (
        Column("position", INTEGER, "Counts up from 1 without gaps."),
        Column("recorded_at", TIMESTAMP, "When (UTC)."),
        Column("actor", TEXT, "Who: a person's name, or `recon`."),
        Column("event", TEXT, "What happened."),
        Column("workflow", TEXT, "In which workflow; empty for none."),
        Column("subject", TEXT, "The case id, partition key or file that it happened to."),
        Column("detail", JSON, "The figures, reasons, input hashes and settings involved."),
        Column("hash", TEXT, "SHA-256 over this entry and the hash of the one before."),
    ),
)

AUDIT_HEAD = Table(
    "audit_head",
    "The newest audit entry, so that removing entries from the end shows.",
    (Column("position", INTEGER, "Its position."), Column("hash", TEXT, "Its hash.")),
)

RAISED_QUESTIONS = Table(
    "raised_questions",
    "Where each question comes from. A partition that is listed here is held by the question.",
    (
        Column("workflow", TEXT, "The workflow that asks."),
        Column("place", TEXT, "A partition's key or, after a tilde, a delivery or the like."),
        _CASE_ID,
        Column("question", JSON, "The question, with this place's rows and cash."),
    ),
)

ANSWERS = Table(
    "answers",
    "What people have answered. Each answer holds for its source until it is forgotten.",
    (
        Column("answer_id", TEXT, "For `recon answers forget`."),
        Column("workflow", TEXT, "The workflow that asked."),
        Column("source", TEXT, "The sender that it holds for; empty for every sender."),
        Column("kind", TEXT, "What kind of question it was."),
        Column("thing", TEXT, "What was asked about; `*` for everything of that kind."),
        Column("parts", TEXTS, "What it covers, where the question listed several things."),
        Column("answer", TEXT, "What was chosen or typed."),
        Column("text", TEXT, "The question, or the answer in words."),
        Column("case_id", TEXT, "The case in which it was given. Reopening that forgets it.", nullable=True),
        Column("answered_by", TEXT, "Who answered."),
        Column("answered_at", TIMESTAMP, "When (UTC), if that is known.", nullable=True),
    ),
    key=("answer_id",),
)

SCHEMA = Schema(
    "recon_dagster.casebook",
    (
        CASES,
        CASE_WORDS,
        DECISIONS,
        STANDING_RULES,
        WRITE_OFF_LINES,
        ATTACHMENTS,
        COMMENTS,
        MESSAGES,
        AUDIT_LOG,
        AUDIT_HEAD,
        RAISED_QUESTIONS,
        ANSWERS,
    ),
)
