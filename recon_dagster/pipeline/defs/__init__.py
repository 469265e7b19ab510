"""Dagster definitions for any workflow: assets and checks (`assets`), what starts them (`automation`), and
the casebook's own jobs (`casebook`). Each calls a step of the pipeline and reports what it did."""

from collections.abc import Mapping
from pathlib import Path

import dagster as dg

from recon_dagster.pipeline.contract import Workflow
from recon_dagster.pipeline.defs.assets import workflow_assets
from recon_dagster.pipeline.defs.automation import Jobs, workflow_automation
from recon_dagster.pipeline.defs.casebook import casebook_definitions
from recon_dagster.pipeline.defs.resource import warehouse_resource
from recon_dagster.pipeline.plan import job_name


def build_definitions(home: Path, workflows: Mapping[str, Workflow]) -> dg.Definitions:
    resource = warehouse_resource(home, workflows)
    parts = [casebook_definitions(resource.workspace, workflows)]
    for workflow in workflows.values():
        assets = workflow_assets(workflow)
        jobs: Jobs = {
            stage: dg.define_asset_job(
                job_name(workflow.name, stage), [step], description=step.op.description
            )
            for stage, step in assets.items()
        }
        parts.append(dg.Definitions(assets=list(assets.values()), jobs=list(jobs.values())))
        parts.append(workflow_automation(resource.workspace, workflow, jobs))
    shared = dg.Definitions(resources={"warehouse": resource}, executor=dg.in_process_executor)
    return dg.Definitions.merge(shared, *parts)
