"""Small dividend files, written from what differs from one ordinary leg."""

import json
from decimal import Decimal

from recon_dagster.core.canonical import to_json
from recon_dagster.dividends.commands import check
from recon_dagster.dividends.workflow import WORKFLOW
from recon_dagster.engine.cases.answering import with_questions
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.plan import JobKind


def leg(key="E1", account="A1", gross=1000, tax=150, **others):
    """`None` leaves a column out."""
    row = {
        "EventKey": key,
        "Account": account,
        "Currency": "USD",
        "PaymentDate": "2025-03-14",
        "GrossAmount": gross,
        "WithholdingTax": tax,
    }
    if "NetAmount" not in others:
        deductions = (tax, others.get("LocalTax"), others.get("Fee"))
        row["NetAmount"] = Decimal(str(gross)) - sum(Decimal(str(amount or 0)) for amount in deductions)
    return {heading: value for heading, value in (row | others).items() if value is not None}


def table(*legs):
    headings = list(dict.fromkeys(heading for row in legs or [leg()] for heading in row))
    lines = [headings, *([str(row.get(heading, "")) for heading in headings] for row in legs)]
    return "".join(";".join(line) + "\n" for line in lines)


def checked(folder, books, *custody):
    """`recon check dividends --json`, with the exit code's meaning under `agrees`."""
    paths = []
    for number, content in enumerate((books, *custody)):
        name, content = content if isinstance(content, tuple) else (f"file{number}.csv", content)
        paths.append(folder / name)
        paths[-1].write_text(content if isinstance(content, str) else table(*content), "utf-8")
    report = with_questions(
        "dividends", check(Workspace(folder / "home", {"dividends": WORKFLOW}), paths[0], paths[1:])
    )
    assert report.text()
    return json.loads(to_json(report.document)) | {"agrees": report.agrees}


def write_setting(folder, name, text):
    path = folder / "home" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def asked(result):
    return [question["kind"] for question in result["questions"]]


def deliver(office, books=None, custody=None, name="file.csv"):
    """Returns the open cases, and the partitions that were compared."""
    for side, rows in (("books", books), ("custody", custody)):
        if rows is not None:
            own_name = f"booked-{name}" if (side, name) == ("books", "file.csv") else name
            text = rows if isinstance(rows, str) else table(*rows)
            # The same bytes on both sides would raise a question.
            office.drop(f"dividends/{side}/{own_name}", text + "\n" * (side == "books"))
    compared = [key for work in office.settle() if work.kind == JobKind.COMPARE for key in work.keys]
    return [(case["subject"], case["kind"]) for case in office.cases()], compared


def answer(office, kind, value):
    """Answers the one open question of this kind. Returns the kinds of the cases that are open afterwards."""
    (case,) = (case for case in office.cases() if case["kind"] == kind)
    office.decide(case["id"], "answer", "", value)
    return [kind for _, kind in deliver(office)[0]]


def verdicts(office):
    return {row["label"]: row["verdict"] for row in office.sql("FROM partitions")}


def brief(result):
    return [
        (b["break_type"], b["severity"], b["nbim_value"], b["custody_value"]) for b in result["breaks_found"]
    ]
