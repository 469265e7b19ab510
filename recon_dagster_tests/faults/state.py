"""A workspace with the shipped samples, and all that it holds in a form that can be compared."""

import re
import shutil
from collections import Counter
from pathlib import Path

from recon_dagster.core.canonical import to_json
from recon_dagster.core.files import shipped
from recon_dagster.engine.plan import plan
from recon_dagster.registry import WORKFLOWS
from recon_dagster.warehouse.archive import hash_file
from recon_dagster.warehouse.tables import TIMESTAMP
from recon_dagster_tests.support import Office

SAMPLES = shipped("data/samples")
# These say how the work went, or only hash rows that are compared themselves.
_PROGRESS = {"partitions": {"version", "done_version", "result_digest"}, "audit_log": {"position", "hash"}}
_TIME_OF_WRITING = re.compile(r"(?<=\W)(\d{6}|\d{8})\W\d{4}(?=\W)|^Date: .*", re.MULTILINE)
_SHA256 = re.compile("[0-9a-f]{64}")
_DELIVERY_ID = re.compile(r'(?<=delivery_id": )\d+')


def samples_of(workflow):
    """By their path in the inbox."""
    inbox = SAMPLES / "inbox"
    files = sorted(path for path in (inbox / workflow).rglob("*") if path.is_file())
    return {path.relative_to(inbox).as_posix(): path.read_bytes() for path in files}


def sample_office(home, workflows, settings="", *, alone=False):
    """A new workspace, with these workflows' samples waiting in the inbox.

    `alone` leaves the other workflows out, which is quicker but is no workspace for the real command.
    """
    office = Office(home, {name: WORKFLOWS[name] for name in workflows} if alone else WORKFLOWS)
    office.configure(settings)
    shutil.copytree(SAMPLES / "reference", home / "reference", dirs_exist_ok=True)
    for workflow in workflows:
        for name, content in samples_of(workflow).items():
            office.drop(name, content)
    return office


def state_of(office):
    """Counts each row and file, so that one lost and one doubled both show."""
    # An answer lists its calls in the order in which they came back, so it goes by its question here.
    questions = dict(map(dict.values, office.sql("SELECT sha256, request_id FROM fetches")))
    # Workflows that take in at once draw their deliveries' numbers in any order.
    names = dict(
        map(dict.values, office.sql("SELECT delivery_id, folder || '/' || file_name FROM deliveries"))
    )
    state = Counter()
    for place, item in (*_rows(office.workspace, questions, names), *_files(office.home)):
        item = _SHA256.sub(lambda found: questions.get(found[0], found[0]), item)
        state[place, _DELIVERY_ID.sub(lambda found: names[int(found[0])], item)] += 1
    return state


def faults_of(office, state, expected):
    """Empty if nothing is lost, nothing is doubled, nothing is left to do and the audit trail verifies."""
    return [
        *(f"lost from {place}: {item}" for place, item in expected - state),
        *(f"extra in {place}: {item}" for place, item in state - expected),
        *(f"still to run: {work.job_name}" for work in plan(office.workspace)),
        *filter(None, [office.audit_fault()]),
    ]


def results_in(state, workflow):
    """The rows of the workflow's result tables."""
    tables = {table.name for table in WORKFLOWS[workflow].results}
    return Counter({(place, item): count for (place, item), count in state.items() if place in tables})


def _rows(workspace, questions, names):
    tables = [table for schema in workspace.schemas for table in schema.tables if table.name != "audit_head"]
    with workspace.warehouse.read() as db:
        ranks = "SELECT delivery_id, rank() OVER (PARTITION BY workflow ORDER BY position) FROM deliveries"
        position_of = dict(db.execute(ranks).fetchall())
        for table in tables:
            left_out = _PROGRESS.get(table.name, set()) | {
                c.name for c in table.columns if c.type == TIMESTAMP
            }
            for row in table.rows(db):
                if table.name == "deliveries":
                    row["position"] = position_of[row["delivery_id"]]
                if table.name == "period_snapshots":
                    row["sources"] = [names[delivery_id] for delivery_id in row["sources"] or ()]
                # An 855 or 997 states the minute in which it was written.
                if table.name in ("order_acknowledgements", "order_receipts"):
                    row["content"] = _TIME_OF_WRITING.sub("", row["content"])
                if table.name == "audit_log" and row["event"] == "acknowledged":
                    del row["detail"]["digest"]
                if table.name == "audit_log" and row["event"] == "result_changed":
                    del row["detail"]["result_digest"]
                    row["detail"]["inputs"].sort(key=lambda sha256: questions.get(sha256, sha256))
                yield table.name, to_json({name: row[name] for name in row if name not in left_out})


def _files(home):
    for folder in ("inbox", "archive", "refused", "outbox", "reports"):
        for path in filter(Path.is_file, (home / folder).rglob("[!.]*")):
            if folder == "outbox" or path.parent.name == "answers":
                yield folder, f"{path.relative_to(home)} {_TIME_OF_WRITING.sub('', path.read_text())}"
            else:
                yield (
                    folder,
                    f"{path.name if folder == 'archive' else path.relative_to(home)} {hash_file(path)}",
                )
