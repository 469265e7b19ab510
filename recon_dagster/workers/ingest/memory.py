"""What people have answered about names, addresses and figures, kept across runs and months."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from recon_dagster.casebook.answers import Answers, RememberedAnswer
from recon_dagster.casebook.models import CaseState
from recon_dagster.casebook.tables import ANSWERS
from recon_dagster.engine.cases import answering
from recon_dagster.engine.contract import Step
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workers.ingest.snapshots import ask, last_lookup, occasion_now
from recon_dagster.workers.models import NAME, PROJECT_LINK, SAME_PROJECT, LinkKind, Remembered, Statement
from recon_dagster.workers.models.boond import Lookup, Snapshot
from recon_dagster.workers.models.names import project_key
from recon_dagster.workers.tables import CORRECTIONS, SETTLED_MONTHS
from recon_dagster.workspace.pending import request_fetches


@dataclass(frozen=True)
class Memory:
    answers: Answers
    corrections: Sequence[Row] = ()
    settled_months: Sequence[Row] = ()

    @classmethod
    def load(cls, db: Connection) -> Self:
        return cls(Answers.load(db, NAME), CORRECTIONS.rows(db), SETTLED_MONTHS.rows(db))

    def about(self, statement: Statement, snapshot: Snapshot) -> Remembered:
        key, project_id = statement.partition_key, snapshot.project.project_id if snapshot.project else ""
        settled = (
            row["doubts"]
            for row in self.settled_months
            if (row["partition_key"], row["delivery_id"]) == (key, statement.delivery_id)
        )
        corrections = {
            (row["worker_key"], row["claims_digest"]): (row["days"], row["cost"])
            for row in self.corrections
            if row["partition_key"] == key
        }
        aliases, addresses = (self._links(kind, project_id) for kind in (LinkKind.WORKER, LinkKind.ADDRESS))
        is_linked = bool(_linked_project(self.answers, statement.project))
        return Remembered(aliases, addresses, corrections, self.answers, is_linked, next(settled, None))

    def _links(self, kind: LinkKind, project_id: str) -> dict[str, str]:
        answers = self.answers.of_kind(f"{kind}_link")
        return {link.thing: link.answer for link in answers if link.source == _source(project_id)}


def lookup_for(statement: Statement, answers: Answers) -> Lookup:
    project_id = _linked_project(answers, statement.project)
    return Lookup(statement.project, statement.period, project_id, other_periods=statement.other_periods)


def _linked_project(answers: Answers, name: str) -> str:
    return answers.to(_source(""), PROJECT_LINK, project_key(name)) or ""


def _source(project_id: str) -> str:
    return f"project {project_id}" if project_id else "statements"


def unconfirmed_links(db: Connection) -> dict[str, datetime]:
    """The partitions that only a link ties to their project, each with when the link was made."""
    links = ANSWERS.rows(db, workflow=NAME, kind=PROJECT_LINK)
    # A link without a time was made before links needed confirming, and counts as confirmed.
    made = {link["thing"]: link["answered_at"] for link in links if link["answered_at"]}
    stated = select(
        db,
        """
        SELECT DISTINCT partition_key, project FROM worker_statements WHERE partition_key NOT IN (
            SELECT partition_key FROM cases WHERE workflow = ? AND identity = ? AND state = ?
        )
        """,
        [NAME, SAME_PROJECT, CaseState.ACCEPTED.value],
    )
    names = {row["partition_key"]: project_key(row["project"]) for row in stated}
    return {key: made[name] for key, name in names.items() if name in made}


def remember(step: Step, kind: LinkKind, project_id: str, key: str, value: str, label: str) -> None:
    about = (NAME, _source(project_id), f"{kind}_link", key)
    answering.remember(step, RememberedAnswer(*about, value, label, step.actor))


def follow_answer(step: Step, answer: RememberedAnswer) -> None:
    """When a project's name is linked or unlinked, reads BoondManager again for each month that has it."""
    if answer.kind != PROJECT_LINK:
        return
    db, answers = step.db, Answers.load(step.db, NAME)
    stated = db.execute("SELECT DISTINCT partition_key, project FROM worker_statements ORDER BY ALL")
    lookups = {
        key: replace(
            last_lookup(db, key), project=name, project_id=_linked_project(answers, name), resource_id=""
        )
        for key, name in stated.fetchall()
        if project_key(name) == answer.thing
    }
    request_fetches(db, NAME, [ask(key, lookup, occasion_now(db)) for key, lookup in lookups.items()])
