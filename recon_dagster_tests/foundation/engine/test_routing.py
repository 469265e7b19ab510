"""What several machines rely on. `deploy/drill.py` shows the rest, with real workers."""

import time

import dagster as dg
import pytest

from recon_dagster.engine.defs.runs import QUEUE_TAG, fail_dead_runs, run_request
from recon_dagster.engine.plan import JobKind, Work

pytestmark = pytest.mark.pipeline


def test_only_a_fetch_may_run_elsewhere_and_is_then_left_to_its_time_limit(toy, monkeypatch):
    definitions, runs = toy.definitions(), {}
    with toy.dagster() as instance:
        for stage in (JobKind.INTAKE, JobKind.FETCH):
            request = run_request(instance, Work("toy", stage, "token"))
            job = definitions.resolve_job_def(request.job_name)
            tags = {**request.tags, "dagster-celery/task_id": stage.value}
            runs[stage] = instance.create_run_for_job(job, tags=tags, status=dg.DagsterRunStatus.STARTED)
        later = time.time() + 600
        monkeypatch.setattr(time, "time", lambda: later)
        fail_dead_runs(instance, toy.workspace)
        intake, fetch = (instance.get_run_by_id(run.run_id) for run in runs.values())
    assert (intake.tags.get(QUEUE_TAG), intake.status) == (None, dg.DagsterRunStatus.FAILURE)
    assert (fetch.tags[QUEUE_TAG], fetch.status) == ("fetch", dg.DagsterRunStatus.STARTED)
    assert "dagster/max_runtime" in fetch.tags
