"""Fetch: asks the outside world and archives its answers. Never opens the warehouse, so it runs anywhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from recon_dagster.pipeline.contract import Workflow
from recon_dagster.pipeline.workspace import Workspace


def fetch_answers(
    workspace: Workspace, workflow: Workflow, fetches: Sequence[Mapping[str, Any]]
) -> Counter[str]:
    usage: Counter[str] = Counter(answers=0)
    open_fetches = [fetch for fetch in fetches if not workspace.archive.answer_hash(fetch["request_id"])]
    for kind, fetcher in workflow.fetchers.items():
        if asked := [fetch for fetch in open_fetches if fetch["kind"] == kind]:
            answers = fetcher(workspace, [fetch["request"] for fetch in asked])
            for fetch, answer in zip(asked, answers, strict=True):
                workspace.archive.put_answer(fetch["request_id"], answer.content)
                usage.update({"answers": 1, **answer.usage})
    return usage
