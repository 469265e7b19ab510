"""Dagster definitions for any workflow.

Each workflow's `defs.py` states its assets with `graph`. `assets` makes the ops that run them, `automation`
the sensors and schedules, and `casebook` the jobs that belong to no workflow.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

import dagster as dg

from recon_dagster.engine.contract import Workflow
from recon_dagster.engine.defs.assets import workflow_ops
from recon_dagster.engine.defs.automation import Jobs, workflow_automation
from recon_dagster.engine.defs.casebook import casebook_definitions
from recon_dagster.engine.defs.graph import Graph
from recon_dagster.engine.defs.periods import period_definitions, review_asset
from recon_dagster.engine.defs.resource import warehouse_resource
from recon_dagster.engine.plan import job_name


def graph_of(workflow: Workflow) -> Graph:
    graph = Graph(workflow)
    import_module(f"{workflow.schema.package}.defs").define_assets(graph)
    return graph


def build_definitions(home: Path, workflows: Mapping[str, Workflow]) -> dg.Definitions:
    resource = warehouse_resource(home, workflows)
    graphs = [graph_of(workflow) for workflow in workflows.values()]
    raising_cases = [node.spec for graph in graphs for node in graph.raising_cases]
    results = [
        spec for graph in graphs for spec in graph.specs([stage.table for stage in graph.workflow.stages])
    ]
    parts = [
        casebook_definitions(resource.workspace, raising_cases, review_asset(results)),
        period_definitions(resource.workspace, results),
    ]
    for graph in graphs:
        name, ops = graph.workflow.name, workflow_ops(graph)
        jobs: Jobs = {
            kind: dg.define_asset_job(job_name(name, kind), [op], description=op.op.description)
            for kind, op in ops.items()
        }
        observed = [node.spec for node in graph.nodes.values() if node.version]
        parts.append(dg.Definitions(assets=[*observed, *ops.values()], jobs=list(jobs.values())))
        parts.append(workflow_automation(resource.workspace, graph.workflow, jobs))
    shared = dg.Definitions(resources={"warehouse": resource}, executor=dg.in_process_executor)
    return dg.Definitions.merge(shared, *parts)
