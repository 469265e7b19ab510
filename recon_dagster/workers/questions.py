"""What `recon check` lists under `questions`."""

from collections.abc import Iterator
from dataclasses import dataclass

from recon_dagster.casebook.cases import case_id_for
from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.workers.findings import PROJECT
from recon_dagster.workers.models import ProjectResult, ProjectStatus


@dataclass(frozen=True)
class _AskedInCase(Question):
    """One that a project's or a worker's own case asks. `source` is its partition, `thing` its identity."""

    def case_id(self, workflow: str) -> str:
        return case_id_for(workflow, self.source, self.thing)


def open_questions(result: ProjectResult) -> Iterator[Question]:
    key = result.statement.partition_key
    if result.project:
        for worker in (worker for worker in result.workers if not worker.consultant):
            text = f"Who is {quoted(worker.name)} in BoondManager, on {result.label}?"
            yield _AskedInCase(key, "unknown_worker", worker.worker_key, text, worker.suggestions)
    elif result.status != ProjectStatus.HALTED:
        text = f"Which project in BoondManager is {quoted(result.name)}?"
        yield _AskedInCase(key, "unknown_project", PROJECT, text, result.suggestions)
