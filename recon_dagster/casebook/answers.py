"""Answers to questions. Each is kept for its source until `recon answers forget` removes it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from recon_dagster.casebook import audit
from recon_dagster.casebook.tables import ANSWERS
from recon_dagster.core import clock
from recon_dagster.core.canonical import short_id
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.warehouse.tables import Connection

# As an answer's `thing`, it makes the answer hold for every question of its kind from that source.
EVERY_THING = "*"


@dataclass(frozen=True)
class RememberedAnswer:
    workflow: str
    source: str
    kind: str
    thing: str
    answer: str
    text: str  # the question, or the answer in words
    answered_by: str
    parts: list[str] = field(default_factory=list)
    case_id: str | None = None  # reopening this case takes the answer back
    answered_at: datetime | None = None
    answer_id: str = ""


class Answers:
    """One workflow's answers, for readers and rules to look up."""

    def __init__(self, answers: Iterable[RememberedAnswer] = ()) -> None:
        self._by_thing = {(a.source, a.kind, a.thing): a for a in answers}

    @classmethod
    def load(cls, db: Connection, workflow: str) -> Self:
        return cls(RememberedAnswer(**row) for row in ANSWERS.rows(db, workflow=workflow))

    def __iter__(self) -> Iterator[RememberedAnswer]:
        return iter(self._by_thing.values())

    def to(self, source: str, kind: str, thing: str) -> str | None:
        """The answer about this thing, or else the one given for all of its kind."""
        found = self._by_thing.get((source, kind, thing)) or self._by_thing.get((source, kind, EVERY_THING))
        return found.answer if found else None

    def parts(self, source: str, kind: str, thing: str = "") -> frozenset[str]:
        """For a question that lists several things, such as columns: those that have been answered."""
        found = self._by_thing.get((source, kind, thing))
        return frozenset(found.parts if found else ())

    def of_kind(self, kind: str) -> list[RememberedAnswer]:
        return [answer for answer in self._by_thing.values() if answer.kind == kind]


def remember(db: Connection, answer: RememberedAnswer) -> RememberedAnswer:
    """Replaces an earlier answer about the same thing, but keeps the parts that it covered."""
    about = {name: getattr(answer, name) for name in ("workflow", "source", "kind", "thing")}
    earlier = [RememberedAnswer(**row) for row in ANSWERS.rows(db, **about)]
    answer = replace(
        answer,
        answer_id=earlier[0].answer_id if earlier else short_id(*about.values()),
        parts=sorted({part for given in (*earlier, answer) for part in given.parts}),
        answered_at=clock.now(),
    )
    ANSWERS.upsert(db, [answer])
    audit.record(db, [_entry("answer_remembered", answer, answer.answered_by)])
    return answer


def forget(db: Connection, answer: RememberedAnswer, actor: str) -> None:
    ANSWERS.delete(db, "answer_id", [answer.answer_id])
    audit.record(db, [_entry("answer_forgotten", answer, actor)])


def get_answer(db: Connection, answer_id: str) -> RememberedAnswer:
    typed = answer_id.strip()
    if rows := ANSWERS.rows(db, answer_id=[typed.upper(), typed.lower()]):
        return RememberedAnswer(**rows[0])
    raise ReconError(f"There is no answer {quoted(answer_id)}. `recon answers` lists them.")


def given_in(db: Connection, case_id: str) -> list[RememberedAnswer]:
    return [RememberedAnswer(**row) for row in ANSWERS.rows(db, case_id=case_id)]


def list_answers(db: Connection, workflow: str | None = None) -> list[dict[str, object]]:
    rows = ANSWERS.rows(db, **({"workflow": workflow} if workflow else {}))
    rows.sort(key=lambda row: (row["workflow"], row["source"], row["kind"], row["thing"]))
    return [{"id": row.pop("answer_id"), **row} for row in rows]


def _entry(event: str, answer: RememberedAnswer, actor: str) -> audit.Entry:
    told = ("answer_id", "source", "kind", "thing", "parts")
    detail = {name: getattr(answer, name) for name in told} | {"value": answer.answer}
    return audit.Entry(event, answer.workflow, answer.case_id or answer.answer_id, detail, actor)
