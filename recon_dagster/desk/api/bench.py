"""The API for matching by hand and for statements. A route's docstring is its description."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict

from recon_dagster.desk.api import models
from recon_dagster.desk.serving.visit import Visiting
from recon_dagster.desk.work.bench import changing, reading
from recon_dagster.desk.work.results import find_partitions, get_workflow
from recon_dagster.engine.bench import Group, Groups, Offer, OpenItems, Search, Statement

router = APIRouter(prefix="/results/{name}")
Side = Literal["ours", "theirs"]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class NewMatch(_Body):
    ours: list[str] = []
    """The ids of open items."""
    theirs: list[str] = []
    reason: str = ""
    """Needed where the two sums differ."""


class OfferAnswer(_Body):
    learn: bool


class NewBalance(_Body):
    side: Side
    day: date
    amount: str
    """At the end of that day, as a decimal string. Money held is positive."""


class NewSignature(_Body):
    day: date
    fingerprint: str
    """The statement's, as you saw it. If the figures have changed since, the answer is 409."""


def _search(
    q: str = "",
    limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
    skip: Annotated[int, Query(ge=0, le=1_000_000_000)] = 0,
) -> Search:
    return Search(q, limit, skip)


Searching = Annotated[Search, Depends(_search)]


@router.get("")
def list_results(visit: Visiting, name: str, search: Searching) -> list[models.Result]:
    """A workflow's partitions. The routes below take a `partition_key` as `key`."""
    workflow = get_workflow(visit.workspace, name)
    with visit.workspace.warehouse.read() as db:
        found = find_partitions(db, workflow.name, text=search.text, limit=search.limit, skip=search.skip)
    return [models.Result.model_validate(partition) for partition in found]


@router.get("/{key}/open")
def list_open_items(visit: Visiting, name: str, key: str, side: Side, search: Searching) -> OpenItems:
    """One side's items that are in no match."""
    with reading(visit, name, key) as at:
        return at.bench.open_items(at.db, at.key, side, search, ())


@router.get("/{key}/suggestions")
def list_suggestions(visit: Visiting, name: str, key: str, search: Searching) -> Groups:
    """What a person might match, the likeliest first. To accept one, match its items."""
    with reading(visit, name, key) as at:
        return at.bench.suggestions(at.db, at.key, search)


@router.get("/{key}/matches")
def list_matches(visit: Visiting, name: str, key: str, search: Searching) -> Groups:
    """Those that await a second person, then the newest."""
    with reading(visit, name, key) as at:
        return at.bench.matches(at.db, at.key, search)


@router.post("/{key}/matches", status_code=201)
def make_match(visit: Visiting, name: str, key: str, match: NewMatch) -> Group:
    """Matches open items. With `awaits_case` in the answer, a second person must `confirm` that case."""
    with changing(visit, name, key) as at:
        return at.bench.match(at.step, at.key, match.ours, match.theirs, match.reason)


@router.delete("/{key}/matches/{match_id}")
def break_match(visit: Visiting, name: str, key: str, match_id: str, reason: str = "") -> Group:
    """Its items are open again, and no rule joins them again."""
    with changing(visit, name, key) as at:
        return at.bench.unmatch(at.step, at.key, match_id, reason)


@router.get("/{key}/rules")
def list_rules(visit: Visiting, name: str, key: str) -> Sequence[Offer]:
    """The rules that people's matches suggest, and those that were learnt or declined."""
    with reading(visit, name, key) as at:
        return at.bench.offers(visit.workspace, at.db, at.key)


@router.put("/{key}/rules/{rule_id}")
def answer_rule(visit: Visiting, name: str, key: str, rule_id: str, answer: OfferAnswer) -> Offer:
    """Learns a rule, or declines it. Declining one that was learnt undoes its matches."""
    with changing(visit, name, key) as at:
        return at.bench.answer_offer(at.step, at.key, rule_id, answer.learn)


@router.get("/{key}/statement")
def get_statement(visit: Visiting, name: str, key: str, day: date | None = None) -> Statement:
    """At the end of `day`, or else of the last day that their files reach."""
    with reading(visit, name, key) as at:
        return at.bench.statement(visit.workspace, at.db, at.key, day)


@router.post("/{key}/balances")
def enter_balance(visit: Visiting, name: str, key: str, balance: NewBalance) -> Statement:
    """Gives a balance that a side's files do not state."""
    with changing(visit, name, key) as at:
        return at.bench.enter_balance(at.step, at.key, balance.side, balance.day, balance.amount)


@router.post("/{key}/signatures", status_code=201)
def sign_statement(visit: Visiting, name: str, key: str, signature: NewSignature) -> Statement:
    """Signs a statement that has no `obstacles`, in the name of the token's account."""
    with changing(visit, name, key) as at:
        return at.bench.sign(at.step, at.key, signature.day, signature.fingerprint)
