"""What people do to an account: match, break, learn a rule, enter a balance and sign. Each is audited."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from recon_dagster.casebook import audit, decisions
from recon_dagster.casebook.answers import RememberedAnswer
from recon_dagster.casebook.cases import case_id_for, get_case
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.casebook.models import Case, Decision, Finding, Severity, Source
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core import clock
from recon_dagster.core.canonical import to_json
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import amount_text
from recon_dagster.core.text import counted, one_line, printable
from recon_dagster.engine.bench import Group, Offer, Statement
from recon_dagster.engine.cases import answering
from recon_dagster.engine.cases.typed import typed_amount
from recon_dagster.engine.contract import Action, Step
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.ledgers.compare.keeping import drop_request, lapse_signatures, store_items
from recon_dagster.ledgers.models import NAME, Side
from recon_dagster.ledgers.models.stored import (
    DECLINED,
    LEARNT,
    MATCH,
    PATTERN_ANSWER,
    PER,
    Booked,
    Entered,
    HandMatch,
    HandState,
    difference_of,
    match_id_of,
    request_place,
)
from recon_dagster.ledgers.rules.clearing import joined, parted
from recon_dagster.ledgers.tables import ENTERED, HAND_MATCHES, SIGNATURES
from recon_dagster.ledgers.tables.queries import get_account, hand_matches, items_named, items_where
from recon_dagster.ledgers.views import bench, offers
from recon_dagster.matching.rules import BY_HAND
from recon_dagster.workspace.pending import mark_pending

_SOURCES_CITED = 50


def match(step: Step, key: str, ours: Sequence[str], theirs: Sequence[str], reason: str) -> Group:
    ours, theirs = (sorted({one.strip().upper() for one in ids}) for ids in (ours, theirs))
    items = _open_items(step, key, ours, theirs)
    if not set(bench.reserved(step.db, key)).isdisjoint([*ours, *theirs]):
        raise ConflictError("One of these items is in a match that awaits a second person.")
    difference, reason = difference_of(items), printable(reason).strip()
    match_id, currency = match_id_of(ours, theirs), get_account(step.db, key).currency
    if difference and not reason:
        raise ReconError(
            f"The two sides differ by {amount_text(difference, currency)}, so the match needs a reason."
        )
    hand = HandMatch(match_id, ours, theirs, difference, HandState.STANDING, reason, step.actor, clock.now())
    if decisions.is_above_threshold({currency: difference}, step.workspace.settings(CasebookSettings)):
        hand = replace(hand, state=HandState.PROPOSED)
        _ask_second_person(step, key, hand, items)
    else:
        _join(step, key, hand, items)
    return bench.group_of(items, BY_HAND, hand, key)


def unmatch(step: Step, key: str, match_id: str, reason: str) -> Group:
    """`match_id` may also be the id of one of its items."""
    named = "SELECT match_id FROM ledgers_items WHERE partition_key = $key AND $id IN (match_id, item_id)"
    test = f"match_id IN ({named})"
    if not (items := items_where(step.db, key, test, {"id": match_id.strip().upper()})):
        raise ConflictError(f"There is no match {quoted(match_id)}. It may have been broken already.")
    ours, theirs = (sorted(item.item_id for item in items if item.side is side) for side in Side)
    reason, difference = printable(reason).strip(), difference_of(items)
    hand = HandMatch(
        match_id_of(ours, theirs), ours, theirs, difference, HandState.BROKEN, reason, step.actor, clock.now()
    )
    _store(step, key, hand, list(map(parted, items)), "match_broken")
    return bench.group_of(items, items[0].rule or "", hand)


def answer_offer(step: Step, key: str, rule_id: str, learn: bool) -> Offer:
    account, rule_id = get_account(step.db, key), rule_id.strip().upper()
    if not (answer := offers.answers_about(step.db, account).get(rule_id)):
        on_offer = {offers.rule_id(rule): rule for rule in offers.patterns(step.workspace, step.db, account)}
        if not (rule := on_offer.get(rule_id)):
            raise ConflictError(f"No rule {quoted(rule_id)} is on offer.")
        thing = to_json(rule.model_dump(mode="json", exclude_defaults=True))
        answer = RememberedAnswer(
            NAME, account.reconciliation, PATTERN_ANSWER, thing, "", offers.wording(rule), ""
        )
    answer = replace(answer, answer=LEARNT if learn else DECLINED, answered_by=step.actor)
    answering.remember(step, answer)
    return offers.answered_offer(answer)


def enter_balance(step: Step, key: str, side: str, day: date, typed: str) -> Statement:
    shown = bench.statement(step.workspace, step.db, key, day)
    if side not in shown.may_enter:
        raise ReconError(
            f"The files of the {PER[Side(side)]} state the balance on {day}. Correct them instead."
        )
    entered = Entered(side, day, typed_amount(typed, shown.currency), step.actor)
    ENTERED.upsert(step.db, [entered], partition_key=key)
    summary = f"Balance per {PER[Side(side)]} on {day}: {amount_text(entered.amount, shown.currency)}."
    _record(
        step, key, "balance_entered", {"summary": summary, "side": side, "day": day, "amount": entered.amount}
    )
    lapse_signatures(step.db, key, date.min)
    return bench.statement(step.workspace, step.db, key, day)


def sign(step: Step, key: str, day: date | None, fingerprint: str | None) -> Statement:
    shown = bench.statement(step.workspace, step.db, key, day)
    if fingerprint not in (None, shown.fingerprint):
        raise ConflictError("The statement has changed since you opened it. Look at it again.")
    if shown.signature and shown.is_signed:
        raise ConflictError(f"{shown.signature.signed_by} has already signed the statement for {shown.day}.")
    if shown.obstacles:
        raise ReconError(f"The statement for {shown.day} cannot be signed. {' '.join(shown.obstacles)}")
    figures = {name: getattr(shown, name) for name in ("day", "bank", "books", "fingerprint")}
    SIGNATURES.upsert(
        step.db, [figures], partition_key=key, signed_by=step.actor, signed_at=clock.now(), lapsed_at=None
    )
    lines = [[line.label, line.day, line.amount] for line in shown.lines]
    detail = {"summary": f"The statement for {shown.day}.", **figures, "lines": lines}
    _record(step, key, "statement_signed", detail)
    return bench.statement(step.workspace, step.db, key, shown.day)


def _open_items(step: Step, key: str, ours: Sequence[str], theirs: Sequence[str]) -> list[Booked]:
    if not ours and not theirs:
        raise ReconError("Choose the items to match.")
    found = items_named(step.db, key, [*ours, *theirs])
    for side, ids in zip(Side, (ours, theirs), strict=True):
        for one in ids:
            if one not in found or found[one].side is not side:
                raise ConflictError(
                    f"There is no item {quoted(one)} in {side}. It may have changed or been withdrawn."
                )
            if not found[one].is_open:
                raise ConflictError(f"Item {one} is no longer open.")
    return list(found.values())


def _join(step: Step, key: str, hand: HandMatch, items: Sequence[Booked]) -> None:
    _store(step, key, hand, joined(items, BY_HAND), "matched")


def _store(step: Step, key: str, hand: HandMatch, items: Sequence[Booked], event: str) -> None:
    store_items(step.db, key, items)
    HAND_MATCHES.upsert(step.db, [hand], partition_key=key)
    detail = {"value": hand.match_id, "reason": hand.reason, "difference": hand.difference}
    _record(
        step,
        key,
        event,
        detail
        | {
            "made_by": hand.made_by,
            "confirmed_by": hand.confirmed_by,
            **_described(items, get_account(step.db, key).currency),
        },
    )
    lapse_signatures(step.db, key, max(item.day for item in items))


def _record(step: Step, key: str, event: str, detail: dict[str, object]) -> None:
    audit.record(step.db, [audit.Entry(event, NAME, key, detail, step.actor)])
    mark_pending(step.db, NAME, [key])


def _described(items: Sequence[Booked], currency: str) -> dict[str, list[str]]:
    return {
        side.value: [
            f"{amount_text(item.amount, currency)} of {item.day} {one_line(item.words, 80)} ({item.item_id})"
            for item in items
            if item.side is side
        ]
        for side in Side
    }


def _ask_second_person(step: Step, key: str, hand: HandMatch, items: Sequence[Booked]) -> None:
    account, place = get_account(step.db, key), request_place(key, hand.match_id)
    difference = amount_text(hand.difference, account.currency)
    finding = Finding(
        MATCH,
        "match_to_confirm",
        account.label,
        Severity.MODERATE,
        f"A match of {counted(len(items), 'item')} leaves a difference of {difference}.",
        {**_described(items, account.currency), "difference": difference},
        hand.difference,
        account.currency or None,
        [
            Source(i.delivery_id, i.row, None if i.format == "table" else i.words)
            for i in items[:_SOURCES_CITED]
        ],
        {"account": key, "match_id": hand.match_id},
        {MATCH: {}},
    )
    HAND_MATCHES.upsert(step.db, [hand], partition_key=key)
    file_findings(step, NAME, place, [finding])
    decisions.propose(
        step.db, get_case(step.db, case_id_for(NAME, place, MATCH)), MATCH, "", hand.reason, step.actor
    )


def _confirmed(step: Step, case: Case, decision: Decision) -> None:
    key = case.detail["account"]
    (hand,) = hand_matches(step.db, key, match_id=case.detail["match_id"])
    items = _open_items(step, key, hand.ours, hand.theirs)
    if difference_of(items) != hand.difference:
        raise ConflictError("The difference has changed since the match was proposed. Turn it down.")
    _turned_down(step, case)
    hand = replace(hand, made_by=decision.decided_by, confirmed_by=decision.confirmed_by)
    _join(step, key, replace(hand, state=HandState.STANDING), items)


def _turned_down(step: Step, case: Case) -> None:
    drop_request(step, case.detail["account"], case.detail["match_id"])


ACTIONS = (
    Action(
        MATCH,
        "Match",
        "The items are matched, and the statement shows their difference.",
        settles=False,
        effect=_confirmed,
        turned_down=_turned_down,
    ),
)
