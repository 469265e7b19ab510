"""Replays the audit trail, and lists where cases, decisions, answers and the like differ from it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from recon_dagster.casebook.models import ACCEPTING, OPEN_STATES, CaseState, DecisionState
from recon_dagster.casebook.tables import ANSWERS, ATTACHMENTS, DECISIONS, STANDING_RULES, WRITE_OFF_LINES
from recon_dagster.core.canonical import to_json
from recon_dagster.core.groups import grouped
from recon_dagster.warehouse.tables import Connection, Row, select

_ENTRIES = """
    SELECT subject, event, actor, detail FROM audit_log
    WHERE event ^@ 'case_'
       OR event IN ('decided', 'confirmed', 'decision_revoked', 'assigned', 'put_off', 'brought_back')
    ORDER BY position
"""
_IN_FORCE = {DecisionState.STANDING, DecisionState.DONE}
_STORED_PRECISION = Decimal("1e-10")


@dataclass
class _Replayed:
    """What the trail says of one case. Each decision has the `states` that it may be in."""

    is_closed: bool = False
    values: Row = field(default_factory=dict)
    decisions: list[Row] = field(default_factory=list)

    def follow(self, event: str, actor: str, detail: Row) -> None:
        last = self.decisions[-1] if self.decisions else {}
        if event != "assigned":
            self.values["put_off_until"] = date.fromisoformat(detail["value"]) if event == "put_off" else None
        if event == "decided":
            # The first release did not record whether a decision awaited a second person.
            awaits: dict[Any, set[DecisionState]] = {True: {DecisionState.PROPOSED}, False: _IN_FORCE}
            states = awaits.get(detail.get("awaits"), {DecisionState.PROPOSED, *_IN_FORCE})
            replayed = {name: detail[name] for name in ("action", "value", "reason")}
            replayed |= {"reason_code": detail.get("reason_code"), "rule_id": detail.get("rule")}
            if detail.get("rule"):  # its cap rests on this
                replayed["cash_at_stake"] = Decimal(detail["cash_at_stake"])
            self.decisions.append(replayed | {"decided_by": actor, "confirmed_by": None, "states": states})
        elif event == "confirmed":
            last |= {"confirmed_by": actor, "states": _IN_FORCE}
        elif event == "decision_revoked":
            last["states"] = {DecisionState.REVOKED}
        elif event == "assigned":
            # A case without an owner takes the one from the settings at its next comparison.
            self.values.pop("owner", None)
            self.values |= {"owner": detail["owner"]} if detail["owner"] else {}
        elif event.startswith("case_"):
            self.is_closed = event == "case_closed"
            self.values |= {name: detail[name] for name in ("figures", "cash") if name in detail}
            if detail.get("lapsed_decision"):
                last["states"] = {DecisionState.LAPSED}


def disagreements(db: Connection) -> list[str]:
    replayed: defaultdict[str, _Replayed] = defaultdict(_Replayed)
    for case_id, event, actor, detail in db.execute(_ENTRIES).fetchall():
        replayed[case_id].follow(event, actor, json.loads(detail))
    query = "SELECT case_id, state, owner, closed_at, decision_id, figures, cash, put_off_until FROM cases"
    cases = {case["case_id"]: case for case in select(db, query)}
    decisions = grouped(DECISIONS.rows(db), lambda decision: decision["case_id"])
    faults = [
        f"Case {case_id}: {fault}."
        for case_id in sorted({*replayed, *cases, *decisions})
        for fault in _case_faults(cases.get(case_id), decisions.get(case_id, []), replayed.get(case_id))
    ]
    return [*faults, *_answer_faults(db), *_record_faults(db)]


def _case_faults(case: Row | None, decisions: list[Row], replayed: _Replayed | None) -> Iterator[str]:
    if case is None or replayed is None:
        yield "it is not in the trail" if replayed is None else "it was removed"
        return
    for stored, entry in zip_longest(decisions, replayed.decisions):
        if stored is None or entry is None:
            yield "a decision was removed" if stored is None else "a decision is not in the trail"
        elif stored["state"] not in entry.pop("states") or any(stored[k] != v for k, v in entry.items()):
            yield f"decision {stored['decision_id']} is not as the trail has it"
    state, decision_id = _state(replayed, decisions[-1] if decisions else None)
    if (case["state"], case["decision_id"], not case["closed_at"]) != (
        state,
        decision_id,
        state in OPEN_STATES,
    ):
        yield f"it is stored as {case['state']}, and the trail leaves it {state}"
    for name, value in replayed.values.items():
        is_rounded = name == "cash" and None not in (value, case[name])
        if abs(Decimal(value) - case[name]) > _STORED_PRECISION if is_rounded else value != case[name]:
            yield f"the trail has another value for its {name}"


def _state(replayed: _Replayed, last: Row | None) -> tuple[CaseState, int | None]:
    if replayed.is_closed:
        return CaseState.CLOSED, None
    if last and last["state"] == DecisionState.PROPOSED:
        return CaseState.AWAITING_CONFIRMATION, last["decision_id"]
    if last and last["state"] == DecisionState.STANDING:
        return CaseState.ACCEPTED if last["action"] in ACCEPTING else CaseState.DECIDED, last["decision_id"]
    return CaseState.OPEN, None


def _answer_faults(db: Connection) -> Iterator[str]:
    """An answer that a migration carried over has no entry, so only those that have one can be checked."""
    stored = {row["answer_id"]: row["answer"] for row in ANSWERS.rows(db)}
    query = "SELECT event, detail FROM audit_log WHERE event ^@ 'answer_' ORDER BY position"
    audited = {
        detail["answer_id"]: detail["value"] if event == "answer_remembered" else None
        for event, detail in map(dict.values, select(db, query))
    }
    for answer_id, answer in audited.items():
        if stored.get(answer_id) != answer:
            yield f"Answer {answer_id} is not as the trail has it."


def _record_faults(db: Connection) -> Iterator[str]:
    """Each entry about a rule, a journal line or an attachment holds its whole row."""
    for table, noun, events, member in (
        (STANDING_RULES, "Standing rule", "rule_", "rule"),
        (WRITE_OFF_LINES, "Write-off", "write_off_", "line"),
        (ATTACHMENTS, "Attachment", "attached", "file"),
    ):
        (key,), audited = table.key, {}
        query = "SELECT event, detail FROM audit_log WHERE starts_with(event, ?) ORDER BY position"
        for event, detail in map(dict.values, select(db, query, [events])):
            if row := detail.get(member):
                row = dict.fromkeys(table.names) | row  # a column that was added since is null
                audited[row[key]] = None if event == "write_off_cancelled" else row
        stored = {row[key]: row for row in json.loads(to_json(table.rows(db)))}
        for name in sorted({*audited, *stored}):
            if audited.get(name) != stored.get(name):
                yield f"{noun} {name} is not as the trail has it."
