"""Each row holds two figures for an account, which should be equal. Its latest row counts."""

from decimal import Decimal
from pathlib import Path

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.decisions import standing_decisions
from recon_dagster.casebook.models import ACCEPT, WRITE_OFF, Draft, Finding, Severity, Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.canonical import slug
from recon_dagster.core.settings import Section
from recon_dagster.engine.cases.table_questions import UNUSED_COLUMNS, unused_columns_question
from recon_dagster.engine.checks import IN_RUN, sql_check
from recon_dagster.engine.contract import (
    Action,
    Intake,
    Outcome,
    Parsed,
    Report,
    Response,
    Service,
    Stage,
    Workflow,
)
from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.formats.tables.reading import Field, read_table
from recon_dagster.warehouse.tables import (
    DECIMAL,
    DELIVERY_ID,
    INTEGER,
    PARTITION_KEY,
    TEXT,
    Column,
    Schema,
    Table,
)
from recon_dagster.workspace.pending import Fetch, answered


class ToySettings(Section):
    tolerance: Decimal = Decimal(0)
    """Differences up to this are ignored."""
    ask: bool = False
    """Whether to fetch each account's title."""


ENTRIES = Table(
    "toy_entries",
    "Delivered rows.",
    (
        DELIVERY_ID,
        PARTITION_KEY,
        Column("row", INTEGER, "The row in its file."),
        Column("account", TEXT, "The account."),
        Column("ours", DECIMAL, "Our figure."),
        Column("theirs", DECIMAL, "Their figure."),
    ),
)
GAPS = Table(
    "toy_gaps",
    "Each account's difference.",
    (
        PARTITION_KEY,
        Column("gap", DECIMAL, "Theirs less ours."),
        Column("title", TEXT, "As fetched."),
        Column("agreed", DECIMAL, "Our figure, once it stands.", nullable=True),
    ),
)
CLEARED = Table("toy_cleared", "Accounts that agree.", (PARTITION_KEY, Column("ours", DECIMAL, "Agreed.")))
FIELDS = (Field("account", required=True), Field("ours", "number"), Field("theirs", "number"))


def entries_of(sheet):
    return [
        {
            "partition_key": slug(record.text("account")),
            "row": record.row,
            "account": record.text("account"),
            "ours": record.number("ours"),
            "theirs": record.number("theirs"),
        }
        for record in sheet.records
    ]


def read(workspace, incoming):
    sheet = read_table(incoming.file, FIELDS)
    entries = entries_of(sheet)
    labels = {entry["partition_key"]: entry["account"] for entry in entries}
    asks = workspace.settings(ToySettings).ask
    fetches = [Fetch(key, "title", {"account": label}) for key, label in labels.items() if asks]
    unused = unused_columns_question(incoming.folder, sheet.header.unmapped, incoming.answers)
    return Parsed(labels, {ENTRIES: entries}, fetches, questions=[unused] if unused else [])


def find_gaps(run):
    workspace, keys = run.workspace, run.keys
    with run.read() as db:
        order = [delivery.delivery_id for delivery in loaded_deliveries(db, "toy")]
        entries = ENTRIES.rows(db, partition_key=list(keys), delivery_id=order)
        standing = standing_decisions(db, "toy", keys)
        remembered = Answers.load(db, "toy")
        answers = {row["partition_key"]: row["sha256"] for row in answered(db, "toy", keys, "title")}
    latest = {e["partition_key"]: e for e in sorted(entries, key=lambda e: order.index(e["delivery_id"]))}
    outcomes = dict.fromkeys(keys, Outcome("empty", 0, 0, withheld="Nothing is delivered."))
    for key, entry in latest.items():
        gap = entry["theirs"] - entry["ours"]
        if entry["account"].endswith("?") and not (asked := doubt(entry)).is_answered(remembered):
            outcomes[key] = Outcome("in_doubt", 1, 0, withheld="A question is open.", questions=[asked])
            continue
        findings = [finding(entry, gap)] if abs(gap) > workspace.settings(ToySettings).tolerance else []
        cleared = all(standing.on(key, found) for found in findings)
        title = workspace.archive.path(answers[key]).read_text() if key in answers else ""
        rows = {GAPS: [{"gap": gap, "title": title, "agreed": entry["ours"] if cleared else None}]}
        withheld = "" if cleared else "The figures differ."
        outcomes[key] = Outcome(
            "gap" if findings else "agrees", 1, int(not findings), rows, findings, withheld=withheld
        )
    return outcomes


def clear(run):
    with run.read() as db:
        run.drafts.fill(
            db, CLEARED, "SELECT partition_key, agreed AS ours FROM toy_gaps WHERE agreed NOT NULL"
        )
    return {}


def doubt(entry):
    """An account such as `fees/march?` raises a question about `fees`."""
    return Question(
        "toy",
        "doubtful_account",
        entry["account"].partition("/")[0],
        "Is this account ours?",
        {"ours": "It is ours.", "theirs": "It is not."},
        lasting=True,
        rows=[Source(entry["delivery_id"], entry["row"])],
        cash={"EUR": entry["ours"]},
    )


def finding(entry, gap):
    return Finding(
        identity="gap",
        kind="gap",
        subject=entry["account"],
        severity=Severity.MAJOR,
        summary=f"{entry['account']} differs.",
        figures={"ours": entry["ours"], "theirs": entry["theirs"]},
        cash=gap,
        currency="EUR",
        sources=[Source(entry["delivery_id"], entry["row"])],
        actions={ACCEPT: {}, WRITE_OFF: {}, "book": {}},
        source=entry["account"].partition(":")[0] if ":" in entry["account"] else "bank",
        difference=gap,
        messages=[Draft("bank@example.com", f"Gap on {entry['account']}", f"{entry['account']} differs.")],
    )


def check(workspace, file: Path):
    """Lists the accounts whose figures differ."""
    entries = entries_of(read_table(workspace.input_file(file), FIELDS))
    differing = [e["account"] for e in entries if e["ours"] != e["theirs"]]
    return Report({"differing": differing}, lambda: "\n".join(differing), agrees=not differing)


WORKFLOW = Workflow(
    name="toy",
    title="Toy",
    description="Compares two figures for each account.",
    partition_noun="result",
    settings=ToySettings,
    schema=Schema("recon_dagster_tests.support.toy", (ENTRIES, GAPS, CLEARED)),
    intake=Intake(("toy",), (ENTRIES,), read, answer_kinds=(UNUSED_COLUMNS,)),
    stages=(Stage(GAPS, find_gaps), Stage(CLEARED, clear, is_handover=True)),
    commands={"check": check},
    checks=(
        sql_check(
            "sane", GAPS, "No gap is absurd.", f"SELECT gap FROM toy_gaps WHERE {IN_RUN} AND gap > 1e9"
        ),
    ),
    actions=(Action("book", "Book", "Book the gap as a loss.", value_label="Cost centre"),),
    services=(
        Service("title", lambda _, requests: (Response(r["account"].upper().encode()) for r in requests)),
    ),
)
