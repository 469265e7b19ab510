"""Asks the language model to explain differences. No name is sent, and a reply changes no verdict."""

from collections.abc import Mapping, Sequence

from recon_dagster.llm.client import Model
from recon_dagster.llm.explain import EXPLAIN, facts_document, labelled
from recon_dagster.llm.tasks import MODEL
from recon_dagster.workers.findings.cases import PROJECT
from recon_dagster.workers.models import MISMATCHES, ProjectResult, WorkerResult
from recon_dagster.workspace.pending import Fetch

Explained = tuple[dict[str, str], list[Fetch]]  # the replies that have come, and every request


def explain_workers(model: Model, key: str, workers: Sequence[WorkerResult]) -> Explained:
    """By worker key."""
    documents = {
        worker.worker_key: facts_document(
            "A client's days or cost for one worker differ from the timesheet system, BoondManager.",
            {"status": worker.status, **worker.figures, "issues": [issue.detail for issue in worker.issues]},
        )
        for worker in workers
        if model.is_on and worker.status in MISMATCHES
    }
    return _explained(model, key, documents)


def explain_patterns(model: Model, key: str, result: ProjectResult) -> Explained:
    """Under `PROJECT`."""
    patterns = [
        "Two workers each have the other's figures." if p.kind == "swapped_workers" else p.detail
        for p in result.patterns
    ]
    facts = {"workers by status": result.counts, "patterns": patterns}
    document = facts_document("Several workers on one project differ in the same way.", facts)
    return _explained(model, key, {PROJECT: document} if model.is_on and patterns else {})


def _explained(model: Model, key: str, documents: Mapping[str, str]) -> Explained:
    questions = {name: model.question(EXPLAIN, document) for name, document in documents.items()}
    texts = {name: labelled(model.recall(EXPLAIN, question)) for name, question in questions.items()}
    return texts, [Fetch(key, MODEL, question) for question in questions.values()]
