"""What people have answered about names, addresses and figures, kept across runs and months."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from recon_dagster.casebook.answers import Answers, RememberedAnswer
from recon_dagster.casebook.models import Decision
from recon_dagster.casebook.tables import DECISIONS
from recon_dagster.engine.cases import answering
from recon_dagster.engine.contract import Step
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workers.boond.models import Lookup, Snapshot
from recon_dagster.workers.models import NAME, PROJECT_LINK, LinkKind, Remembered, Statement
from recon_dagster.workers.names import project_key
from recon_dagster.workers.snapshots import ask, last_lookup, occasion_now
from recon_dagster.workers.tables import CORRECTIONS, LINKS, SETTLED_MONTHS
from recon_dagster.workspace.pending import request_fetches


@dataclass(frozen=True)
class Memory:
    links: Sequence[Row] = ()
    corrections: Sequence[Row] = ()
    answers: Answers = field(default_factory=Answers)
    settled_months: Sequence[Row] = ()

    @classmethod
    def load(cls, db: Connection) -> Self:
        corrections = CORRECTIONS.rows(db)
        rows = DECISIONS.rows(db, decision_id=[row["decision_id"] for row in corrections])
        decisions = {row["decision_id"]: Decision(**row) for row in rows}
        corrections = [row | {"decision": decisions[row["decision_id"]]} for row in corrections]
        return cls(LINKS.rows(db), corrections, Answers.load(db, NAME), SETTLED_MONTHS.rows(db))

    def project_id(self, name: str) -> str:
        return self._values(LinkKind.PROJECT, "").get(project_key(name), "")

    def lookup(self, statement: Statement) -> Lookup:
        name = statement.project
        return Lookup(name, statement.period, self.project_id(name), other_periods=statement.other_periods)

    def about(self, statement: Statement, snapshot: Snapshot) -> Remembered:
        """Corrections and settled months belong to a delivery, so a bare check has none."""
        partition_key = statement.partition_key if statement.delivery_id else ""
        project_id = snapshot.project.project_id if snapshot.project else ""
        settled = (
            row["doubts"]
            for row in self.settled_months
            if (row["partition_key"], row["delivery_id"]) == (partition_key, statement.delivery_id)
        )
        corrections = {
            (row["worker_key"], row["claims_digest"]): (row["days"], row["cost"])
            for row in self.corrections
            if row["partition_key"] == partition_key
        }
        aliases, addresses = (self._values(kind, project_id) for kind in (LinkKind.WORKER, LinkKind.ADDRESS))
        is_linked = bool(self.project_id(statement.project))
        return Remembered(aliases, addresses, corrections, self.answers, is_linked, next(settled, None))

    def correcting_decisions(self, partition_key: str) -> dict[str, Decision]:
        return {
            r["worker_key"]: r["decision"] for r in self.corrections if r["partition_key"] == partition_key
        }

    def _values(self, kind: LinkKind, project_id: str) -> dict[str, str]:
        return {
            r["key"]: r["value"] for r in self.links if (r["kind"], r["project_id"]) == (kind, project_id)
        }


def remember(step: Step, kind: LinkKind, project_id: str, key: str, value: str, label: str) -> None:
    source = f"project {project_id}" if project_id else "statements"
    answering.remember(step, RememberedAnswer(NAME, source, f"{kind}_link", key, value, label, step.actor))


def follow_answer(step: Step, answer: RememberedAnswer) -> None:
    """When a project's name is linked or unlinked, reads BoondManager again for each month that has it."""
    if answer.kind != PROJECT_LINK:
        return
    db, memory = step.db, Memory.load(step.db)
    stated = select(db, "SELECT DISTINCT partition_key, project FROM worker_statements ORDER BY ALL")
    named = {
        row["partition_key"]: row["project"] for row in stated if project_key(row["project"]) == answer.thing
    }
    lookups = {
        key: replace(last_lookup(db, key), project=name, project_id=memory.project_id(name), resource_id="")
        for key, name in named.items()
    }
    request_fetches(db, NAME, [ask(key, lookup, occasion_now(db)) for key, lookup in lookups.items()])
