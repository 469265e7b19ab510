"""Fetch: asks outside systems and archives their replies. Never opens the warehouse, so it runs anywhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from recon_dagster.core import clock
from recon_dagster.engine.contract import Response, Service, Step, Workflow, Workspace
from recon_dagster.llm.client import ATTEMPT
from recon_dagster.llm.tasks import MODEL
from recon_dagster.workspace.pending import Fetch
from recon_dagster.workspace.tables import FETCHES


def fetch_answers(
    workspace: Workspace, workflow: Workflow, fetches: Sequence[Mapping[str, Any]]
) -> Counter[str]:
    usage: Counter[str] = Counter(answers=0)
    open_fetches = [fetch for fetch in fetches if not workspace.archive.answer_hash(fetch["request_id"])]
    for service in workflow.services:
        if asked := [fetch for fetch in open_fetches if fetch["kind"] == service.kind]:
            responses = service.fetch(workspace, [fetch["request"] for fetch in asked])
            for fetch, response in zip(asked, responses, strict=True):
                workspace.archive.put_answer(fetch["request_id"], response.content)
                usage.update({"answers": 1, **response.usage})
    return usage


def can_refresh(workflow: Workflow) -> bool:
    return any(service.refresh for service in workflow.services)


def _ask_model(workspace: Workspace, questions: Sequence[Mapping[str, Any]]) -> list[Response]:
    return [Response(said.content, said.usage) for said in workspace.model.ask(questions)]


def _model_retries(step: Step, workflow: str) -> list[Fetch]:
    """The questions that an outage or the budget left without a reply."""
    attempt = {ATTEMPT: clock.now().isoformat()}
    return [
        Fetch(row["partition_key"], MODEL, row["request"] | attempt)
        for row in FETCHES.rows(step.db, workflow=workflow, kind=MODEL)
        if step.workspace.model.is_worth_asking_again(row["request"])
    ]


LANGUAGE_MODEL = Service(MODEL, _ask_model, _model_retries)
