"""Each asset reads what its `defs.py` puts upstream of it, and nothing else.

The samples are taken in and compared while every statement and every opened file is noted.
"""

import builtins
import io
import re
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import dagster as dg
import pytest

from recon_dagster.engine.compare import result_digests
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.defs import graph_of
from recon_dagster.registry import WORKFLOWS
from recon_dagster.warehouse.store import Warehouse
from recon_dagster.workspace.layout import copy_samples
from recon_dagster.workspace.tables import PARTITIONS
from recon_dagster_tests.support import Office

INTAKE = "intake"
OPENING = {"schema_migrations", "audit_head"}  # read whenever the warehouse is opened
# The engine keeps these for its own ends whenever a hook raises a question or marks a partition.
BOOKKEEPING = {
    "cases",
    "decisions",
    "raised_questions",
    "audit_log",
    "messages",
    "fingerprints",
}


class Trace:
    """What was read, by the stage or the intake that was running."""

    def __init__(self, workflow):
        self.running, self.read, self.filled, self.raising = None, {}, {}, set()
        self.tables = {
            table.name for schema in Workspace(Path(), WORKFLOWS).schemas for table in schema.tables
        }
        intake, after = workflow.intake, workflow.writes.after_deliveries
        self.workflow = replace(
            workflow,
            intake=replace(
                intake, read=self.during(INTAKE, lambda w, file: intake.read(w, Watched(file, self)))
            ),
            stages=tuple(replace(stage, compute=self.stage(stage)) for stage in workflow.stages),
            writes=replace(workflow.writes, after_deliveries=after and self.during(INTAKE, after)),
        )

    def note(self, *things):
        if self.running:
            self.read.setdefault(self.running, set()).update(things)

    def statement(self, sql):
        if not sql.lstrip().startswith("DELETE"):
            code = re.sub(r"'[^']*'|--.*", "", sql)
            sources = re.findall(r"(?i)(?:\bFROM|\bJOIN|\bUSING|,)\s+(?:warehouse\.)?(\w+)", code)
            self.note(*self.tables.intersection(sources) - OPENING)

    def during(self, name, function):
        def traced(*arguments):
            outer, self.running = self.running, name
            try:
                return function(*arguments)
            finally:
                self.running = outer

        return traced

    def stage(self, stage):
        def compute(run):
            outcomes = self.during(stage.table.name, stage.compute)(run)
            filled = self.filled.setdefault(stage.table.name, set())
            filled.update(table.name for outcome in outcomes.values() for table in outcome.rows)
            if any(outcome.findings or outcome.questions for outcome in outcomes.values()):
                self.raising.add(stage.table.name)
            return outcomes

        return compute


class Watched:
    """Stands in for a connection or an incoming file."""

    def __init__(self, real, trace):
        self._real, self._trace = real, trace

    def __getattr__(self, name):
        if name == "answers":
            self._trace.note("answers")
        return getattr(self._real, name)

    def execute(self, sql, *values):
        self._trace.statement(sql)
        return self._real.execute(sql, *values)


def watch(trace, home, monkeypatch):
    attached, model = Warehouse._attached, Workspace.model.func

    @contextmanager
    def watched_warehouse(*arguments, **options):
        with attached(*arguments, **options) as db:
            yield Watched(db, trace)

    def watched_model(workspace):
        trace.note("fetches")
        return model(workspace)

    def noting(function):
        def noted(path, *arguments, **options):
            if isinstance(path, Path) and path.is_relative_to(home / "reference"):
                pattern = arguments[:1] if function.__name__ == "glob" else ()
                trace.note(path.joinpath(*pattern).relative_to(home / "reference"))
            return function(path, *arguments, **options)

        return noted

    monkeypatch.setattr(Warehouse, "_attached", watched_warehouse)
    monkeypatch.setattr(Workspace, "model", property(watched_model))
    for owner, name in ((io, "open"), (builtins, "open"), (Path, "stat"), (Path, "glob")):
        monkeypatch.setattr(owner, name, noting(getattr(owner, name)))


@pytest.fixture(scope="module", params=list(WORKFLOWS))
def traced(request, tmp_path_factory):
    name = request.param
    trace = Trace(WORKFLOWS[name])
    office = Office(tmp_path_factory.mktemp(name) / "home", {**WORKFLOWS, name: trace.workflow})
    copy_samples(office.workspace)
    settings = office.workspace.settings_file
    office.configure(settings.read_text())
    for path in list((office.home / "inbox").rglob("*.*")):
        if not path.is_relative_to(office.home / "inbox" / name):
            path.unlink()
    with pytest.MonkeyPatch.context() as monkeypatch, ExitStack() as stand_ins:
        for service in trace.workflow.services:
            if service.stand_in:
                stand_ins.enter_context(service.stand_in())
        watch(trace, office.home, monkeypatch)
        office.settle(send=False)
    return trace, graph_of(WORKFLOWS[name]), office


def assets_holding(graph, things):
    """A table or file that no asset stands for comes back under its own name."""
    found = set()
    for thing in things:
        if isinstance(thing, Path):
            holders = {name for name, node in graph.nodes.items() if any(map(thing.match, node.files))}
            holders |= {name for name, node in graph.nodes.items() if str(thing) in node.files}
            found |= holders or ({str(thing)} if thing.suffix else set())
        else:
            found |= {
                name for name, node in graph.nodes.items() if thing in [t.name for t in node.tables]
            } or {thing}
    return found


def upstream(graph, name):
    return {dep.asset_key.path[0] for dep in graph.nodes[name].spec.deps}


def test_each_stage_reads_what_is_upstream_of_it_and_nothing_else(traced):
    trace, graph, _ = traced
    names = [stage.table.name for stage in graph.workflow.stages]
    read = {name: assets_holding(graph, trace.read.get(name, ())) - {name} for name in names}
    assert read == {name: upstream(graph, name) for name in names}


def test_the_intake_reads_what_is_upstream_of_its_tables_and_nothing_else(traced):
    trace, graph, _ = traced
    own = {table.name for table in graph.workflow.intake.tables} & set(graph.nodes)
    read = assets_holding(graph, (trace.read.get(INTAKE, set()) - BOOKKEEPING) | {"deliveries"}) - own
    assert {name: upstream(graph, name) for name in own} == dict.fromkeys(own, read)


def test_a_stage_fills_no_other_stages_table(traced):
    trace, graph, _ = traced
    results = {table.name for table in graph.workflow.results}
    for stage in graph.workflow.stages:
        assert trace.filled[stage.table.name] & results <= {table.name for table in stage.stored}


def test_open_cases_is_downstream_of_the_stages_that_raise_them(traced):
    trace, graph, _ = traced
    assert trace.raising == {node.spec.key.path[0] for node in graph.raising_cases}


def test_the_digest_covers_every_stored_row(traced):
    _, graph, office = traced
    workflow = graph.workflow
    with office.workspace.warehouse.read() as db:
        stored = {p["partition_key"]: p["result_digest"] for p in PARTITIONS.rows(db, workflow=workflow.name)}
        assert stored
        assert result_digests(db, workflow, list(stored)) == stored
        for table in (table for stage in workflow.stages for table in stage.stored):
            db.execute(f"CREATE TEMP TABLE {table.name} AS FROM warehouse.{table.name} OFFSET 1")
            has_rows = db.execute(f"FROM warehouse.{table.name} LIMIT 1").fetchall()
            assert (result_digests(db, workflow, list(stored)) != stored) == bool(has_rows)
            db.execute(f"DROP TABLE temp.{table.name}")


def test_every_definition_loads():
    from recon_dagster.definitions import defs

    dg.Definitions.validate_loadable(defs)
    graph = defs.resolve_asset_graph()
    assert [key for key in graph.get_all_asset_keys() if not graph.get(key).description] == []
