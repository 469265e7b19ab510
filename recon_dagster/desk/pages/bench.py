"""A partition's open items side by side, its matches, the rules on offer and its statement."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel

from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted
from recon_dagster.desk.pages.downloads import download
from recon_dagster.desk.reports.contents import report_name
from recon_dagster.desk.reports.spreadsheets import Sheet, write_workbook
from recon_dagster.desk.serving.visit import Field, PageNumber, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.bench import Reading, changing, reading
from recon_dagster.engine.bench import Search

router = APIRouter(prefix="/results/{name}/{key}")
Day = Annotated[date, Form()]
_PAGE_SIZE = 50
_SUGGESTIONS_SHOWN = 20


class Choice(BaseModel):
    """What is ticked and searched for on each side."""

    ours: list[str] = []
    theirs: list[str] = []
    find_ours: str = ""
    find_theirs: str = ""
    reason: str = ""


@router.get("/match")
def open_items(visit: Visiting, name: str, key: str, choice: Annotated[Choice, Query()]) -> Response:
    return _open_items(visit, name, key, choice)


@router.post("/match")
def match(visit: Submitting, name: str, key: str, choice: Annotated[Choice, Form()]) -> Response:
    try:
        with changing(visit, name, key) as at:
            made = at.bench.match(at.step, at.key, choice.ours, choice.theirs, choice.reason)
    except ReconError as error:
        return _open_items(visit, name, key, choice, error)
    notice = f"Matched {counted(len(made.ours) + len(made.theirs), 'item')}."
    if made.awaits_case:
        notice = (
            f"The difference is above the threshold, so a second person must confirm case {made.awaits_case}."
        )
    searches = {"find_ours": choice.find_ours, "find_theirs": choice.find_theirs}
    return visit.redirect(_address(name, at.key, "match", searches), notice)


@router.get("/matches")
def matches(visit: Visiting, name: str, key: str, q: str = "", page: PageNumber = 1) -> Response:
    with reading(visit, name, key) as at:
        found = at.bench.matches(at.db, at.key, Search(q, _PAGE_SIZE, (page - 1) * _PAGE_SIZE))
    return _page(visit, at, "matches", matches=found, q=q, page=page, size=_PAGE_SIZE)


@router.post("/matches")
def unmatch(
    visit: Submitting, name: str, key: str, match_id: Field, reason: Field = "", q: Field = ""
) -> Response:
    with changing(visit, name, key) as at:
        at.bench.unmatch(at.step, at.key, match_id, reason)
    notice = "The match is broken, and its items are open again."
    return visit.redirect(_address(name, at.key, "matches", {"q": q}), notice)


@router.get("/rules")
def rules(visit: Visiting, name: str, key: str) -> Response:
    with reading(visit, name, key) as at:
        offers = at.bench.offers(visit.workspace, at.db, at.key)
    return _page(visit, at, "rules", offers=offers)


@router.post("/rules")
def answer(
    visit: Submitting, name: str, key: str, rule_id: Field, learn: Annotated[bool, Form()]
) -> Response:
    with changing(visit, name, key) as at:
        offer = at.bench.answer_offer(at.step, at.key, rule_id, learn)
    return visit.redirect(_address(name, at.key, "rules", {}), f"The rule is {offer.state}.")


@router.get("/statement")
def statement(visit: Visiting, name: str, key: str, day: date | None = None) -> Response:
    return _statement(visit, name, key, day)


@router.get("/statement.xlsx")
def workbook(visit: Visiting, name: str, key: str, day: date | None = None) -> Response:
    with reading(visit, name, key) as at:
        shown = at.bench.statement(visit.workspace, at.db, at.key, day)
    summary: list[tuple[str, object]] = [
        ("Account", shown.account),
        ("At the end of", shown.day),
        ("Balance per bank", shown.bank),
        ("Balance per books", shown.books),
        ("Unexplained difference", shown.unexplained),
    ]
    if (signed := shown.signature) and shown.is_signed:
        summary += [("Signed by", signed.signed_by), ("Signed (UTC)", signed.signed_at)]
    else:
        summary += [("Signed by", "Nobody"), *(("In the way", text) for text in shown.obstacles)]
    rows = [(n.kind, n.label, n.day, n.age_days, n.amount, n.note) for n in shown.lines]
    sheet = Sheet("statement", ("Kind", "Line", "Date", "Age in days", "Amount", "Note"), rows)
    file_name = report_name(at.key, "statement", str(shown.day), "xlsx")
    return download(file_name, lambda to: write_workbook(summary, [sheet], to))


@router.post("/balances")
def enter_balance(
    visit: Submitting,
    name: str,
    key: str,
    side: Annotated[Literal["ours", "theirs"], Form()],
    day: Day,
    amount: Field = "",
) -> Response:
    try:
        with changing(visit, name, key) as at:
            at.bench.enter_balance(at.step, at.key, side, day, amount)
    except ReconError as error:
        return _statement(visit, name, key, day, error)
    return visit.redirect(_address(name, at.key, "statement", {"day": day}), "The balance is entered.")


@router.post("/statement")
def sign(visit: Submitting, name: str, key: str, day: Day, fingerprint: Field) -> Response:
    try:
        with changing(visit, name, key) as at:
            at.bench.sign(at.step, at.key, day, fingerprint)
    except ReconError as error:
        return _statement(visit, name, key, day, error)
    return visit.redirect(_address(name, at.key, "statement", {"day": day}), "The statement is signed.")


def _open_items(
    visit: Visit, name: str, key: str, choice: Choice, error: ReconError | None = None
) -> Response:
    asked: dict[str, tuple[str, Sequence[str]]] = {
        "ours": (choice.find_ours, choice.ours),
        "theirs": (choice.find_theirs, choice.theirs),
    }
    with reading(visit, name, key) as at:
        sides = [
            (side, text, ticked, at.bench.open_items(at.db, at.key, side, Search(text), ticked))
            for side, (text, ticked) in asked.items()
        ]
        suggestions = at.bench.suggestions(at.db, at.key, Search(limit=_SUGGESTIONS_SHOWN))
    return _page(visit, at, "match", error, sides=sides, suggestions=suggestions, reason=choice.reason)


def _statement(
    visit: Visit, name: str, key: str, day: date | None, error: ReconError | None = None
) -> Response:
    with reading(visit, name, key) as at:
        shown = at.bench.statement(visit.workspace, at.db, at.key, day)
    return _page(visit, at, "statement", error, statement=shown)


def _page(
    visit: Visit, at: Reading, view: str, error: ReconError | None = None, **context: object
) -> Response:
    return visit.page(
        f"bench/{view}.html",
        status_of(error) if error else 200,
        error=str(error or ""),
        view=view,
        partition=at.partition,
        workflow=visit.workspace.workflows[at.partition["workflow"]],
        here=f"/results/{at.partition['workflow']}/{at.key}",
        **context,
    )


def _address(name: str, key: str, view: str, query: Mapping[str, object]) -> str:
    return f"/results/{name}/{key}/{view}?{urlencode({n: v for n, v in query.items() if v})}".rstrip("?")
