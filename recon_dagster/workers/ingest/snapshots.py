"""Asks BoondManager for a project's month, and finds the current snapshot among its archived replies."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

from recon_dagster.core import clock
from recon_dagster.core.canonical import rebuilt, to_json
from recon_dagster.core.errors import ReconError
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Response, Step, Workspace
from recon_dagster.warehouse.archive import Archive
from recon_dagster.warehouse.tables import Connection, Row, scalar, select
from recon_dagster.workers.models import NAME, ProjectStatus
from recon_dagster.workers.models.boond import Lookup, Snapshot
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workspace.pending import Fetch, answered, pending_versions, unanswered
from recon_dagster.workspace.tables import FETCHES

BOONDMANAGER = "boondmanager"
_OPEN = (ProjectStatus.AWAITING_CLARIFICATION, ProjectStatus.HALTED)


def ask(partition_key: str, question: Lookup, occasion: str, *, watching: bool = False) -> Fetch:
    """`occasion` says why it is asked now. Without it, the archived reply to an equal request would count."""
    asked = {name: value for name, value in asdict(question).items() if value or name != "other_periods"}
    request = {"question": asked, "occasion": occasion, "watching": watching}
    return Fetch(partition_key, BOONDMANAGER, request)


def ask_again(db: Connection, project: Row, resource_id: str = "", *, watching: bool = False) -> Fetch:
    """`project` is a row of `project_reconciliation`."""
    key = project["partition_key"]
    question = last_lookup(db, key)
    # Otherwise the row is out of date, and a person may just have said that this is another project.
    if key not in {*pending_versions(db, NAME), *(row["partition_key"] for row in unanswered(db, NAME))}:
        question = replace(question, project=project["project"], project_id=project["project_id"] or "")
    return ask(key, replace(question, resource_id=resource_id), occasion_now(db), watching=watching)


def last_lookup(db: Connection, key: str) -> Lookup:
    asked = max(FETCHES.rows(db, partition_key=key, kind=BOONDMANAGER), key=lambda row: row["position"])
    return Lookup(**asked["request"]["question"])


def occasion_now(db: Connection) -> str:
    """With the time, since a restored warehouse counts again and would get an old answer from the archive."""
    return f"after request {scalar(db, 'SELECT max(position) FROM fetches')} at {clock.now().isoformat()}"


def refresh(step: Step, _: str) -> list[Fetch]:
    """The open projects, and those handed over lately, in which a change would otherwise go unseen."""
    since = clock.now() - timedelta(days=step.workspace.settings(WorkersSettings).watch_days)
    projects = select(
        step.db,
        """
        SELECT partition_key, project, period, project_id, status IN $open AS is_open
        FROM project_reconciliation
        WHERE is_open OR partition_key IN (
            SELECT partition_key FROM billing_handover
            INTERSECT SELECT partition_key FROM worker_billing_history WHERE happened_at > $since
        )
        ORDER BY partition_key
        """,
        {"open": [status.value for status in _OPEN], "since": since},
    )
    return [ask_again(step.db, project, watching=not project["is_open"]) for project in projects]


def fetch_snapshots(workspace: Workspace, requests: Sequence[Mapping[str, Any]]) -> Iterator[Response]:
    from recon_dagster.workers.readers.boond.chains import read_snapshot
    from recon_dagster.workers.readers.boond.client import Client, Credentials

    try:
        credentials = Credentials.from_environment()
    except ReconError as error:
        yield from (Response(_content(Snapshot(error=str(error)), [])) for _ in requests)
        return
    with closing(Client(credentials, workspace.settings(WorkersSettings))) as client:
        for request in requests:
            client.calls, client.exchanges = 0, []
            snapshot = read_snapshot(client, Lookup(**request["question"]))
            responses = [
                {"path": call.path, "query": call.query, "sha256": workspace.archive.put(call.body)}
                for call in client.exchanges
            ]
            usage = {"boondmanager_calls": client.calls, "boondmanager_failures": int(bool(snapshot.error))}
            yield Response(_content(snapshot, responses), usage)


def current_snapshots(archive: Archive, db: Connection, keys: Sequence[str]) -> dict[str, Snapshot]:
    answers = grouped(answered(db, NAME, keys, BOONDMANAGER), lambda row: row["partition_key"])
    return {key: _current(archive, answers.get(key, ())) for key in keys}


def _current(archive: Archive, answers: Sequence[Row]) -> Snapshot:
    """From a partition's replies, oldest first: the last for the whole project, updated by later ones."""
    later: list[tuple[Lookup, Snapshot]] = []
    for answer in reversed(answers):
        question = Lookup(**answer["request"]["question"])
        snapshot = rebuilt(Snapshot, json.loads(archive.path(answer["sha256"]).read_bytes())["snapshot"])
        is_faulty = snapshot.error or snapshot.is_partial or any(c.error for c in snapshot.consultants)
        if answer["request"]["watching"] and is_faulty:
            continue  # an outage is no change, and must not withdraw a hand-over
        later.insert(0, (question, snapshot))
        if not (question.resource_id or snapshot.error):
            break
    current = Snapshot(error="BoondManager has not been read yet.")
    for question, snapshot in later:
        current = _followed_by(current, question, snapshot)
    return current


def _followed_by(current: Snapshot, question: Lookup, new: Snapshot) -> Snapshot:
    if not current.project or question.project_id not in ("", current.project.project_id):
        return current if question.resource_id else new
    if not question.resource_id:
        # Keeping the figures through an outage keeps the decisions that were made on them.
        return replace(current, error=new.error) if new.error else new
    others = [c for c in current.consultants if c.resource_id != question.resource_id]
    failed = [
        replace(c, error=new.error) for c in current.consultants if c.resource_id == question.resource_id
    ]
    return replace(current, consultants=[*others, *(failed if new.error else new.consultants)])


def _content(snapshot: Snapshot, responses: Sequence[Row]) -> bytes:
    return to_json({"snapshot": snapshot, "responses": responses}).encode()
