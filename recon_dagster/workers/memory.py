"""What people have answered about names, addresses and figures, kept across runs and months."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from recon_dagster.casebook.models import Decision
from recon_dagster.casebook.tables import DECISIONS
from recon_dagster.core.canonical import digest
from recon_dagster.intake.pending import mark_pending, request_fetches
from recon_dagster.pipeline.contract import Step
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workers.models import NAME, LinkKind, Question, Remembered
from recon_dagster.workers.names import project_key
from recon_dagster.workers.snapshots import ask, occasion_now
from recon_dagster.workers.tables import CORRECTIONS, LINKS, PROJECTS


@dataclass(frozen=True)
class Memory:
    links: Sequence[Row] = ()
    corrections: Sequence[Row] = ()

    @classmethod
    def load(cls, db: Connection) -> Self:
        corrections = CORRECTIONS.rows(db)
        rows = DECISIONS.rows(db, decision_id=[row["decision_id"] for row in corrections])
        decisions = {row["decision_id"]: Decision(**row) for row in rows}
        return cls(LINKS.rows(db), [row | {"decision": decisions[row["decision_id"]]} for row in corrections])

    def project_id(self, name: str) -> str:
        return self._values(LinkKind.PROJECT, "").get(project_key(name), "")

    def about(self, partition_key: str, project_id: str) -> Remembered:
        corrections = {
            (row["worker_key"], row["claims_digest"]): (row["days"], row["cost"])
            for row in self.corrections
            if row["partition_key"] == partition_key
        }
        aliases, addresses = (self._values(kind, project_id) for kind in (LinkKind.WORKER, LinkKind.ADDRESS))
        return Remembered(aliases, addresses, corrections)

    def correcting_decisions(self, partition_key: str) -> dict[str, Decision]:
        return {
            r["worker_key"]: r["decision"] for r in self.corrections if r["partition_key"] == partition_key
        }

    def _values(self, kind: LinkKind, project_id: str) -> dict[str, str]:
        return {
            r["key"]: r["value"] for r in self.links if (r["kind"], r["project_id"]) == (kind, project_id)
        }


def remember(step: Step, kind: LinkKind, project_id: str, key: str, value: str, label: str) -> None:
    link = {"kind": kind, "project_id": project_id, "key": key, "value": value, "label": label}
    LINKS.upsert(step.db, [link], link_id=digest(kind, project_id, key)[:8], decided_by=step.actor)
    _apply(step.db, link, value)


def forget(db: Connection, link: Row) -> None:
    LINKS.delete(db, "link_id", [link["link_id"]])
    _apply(db, link, "")


def _apply(db: Connection, link: Row, value: str) -> None:
    """Runs every month again that the answer bears on."""
    if link["kind"] != LinkKind.PROJECT:
        mark_pending(
            db, NAME, [row["partition_key"] for row in PROJECTS.rows(db, project_id=link["project_id"])]
        )
        return
    stated = select(db, "SELECT DISTINCT partition_key, project, period FROM worker_statements ORDER BY ALL")
    named = {row["partition_key"]: row for row in stated if project_key(row["project"]) == link["key"]}
    questions = {key: Question(row["project"], row["period"], value) for key, row in named.items()}
    request_fetches(db, NAME, [ask(key, question, occasion_now(db)) for key, question in questions.items()])
