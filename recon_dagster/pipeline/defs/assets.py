"""A workflow's assets and checks.

Its partitioned assets share one step, because their rows, cases and messages commit together.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from recon_dagster.intake.models import PARTITIONS, DeliveryState
from recon_dagster.pipeline.compare import BlockedError, Faults, all_checks, compare_partitions
from recon_dagster.pipeline.contract import Outcome, Workflow
from recon_dagster.pipeline.defs.metadata import open_cases_event, table_metadata, table_spec
from recon_dagster.pipeline.defs.resource import WarehouseResource, plain_failures
from recon_dagster.pipeline.fetch import fetch_answers
from recon_dagster.pipeline.intake import take_in
from recon_dagster.pipeline.plan import Stage

Events = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]
_FAULTS_SHOWN = 20
_REPORTS_SHOWN = 5


class IntakeConfig(dg.Config):
    refresh: bool = False


class FetchConfig(dg.Config):
    fetches: str = "[]"  # JSON, from the plan, because a fetch never opens the warehouse


def op_name(workflow: str, stage: Stage) -> str:
    return f"{stage}_{workflow}"


def register_partitions(instance: dg.DagsterInstance, workflow: str, keys: Sequence[str]) -> Sequence[str]:
    """Returns all of the workflow's keys in Dagster's order, which is the order that ranges follow."""
    known = instance.get_dynamic_partitions(workflow)
    if new := sorted(set(keys) - set(known)):
        instance.add_dynamic_partitions(workflow, new)
        return instance.get_dynamic_partitions(workflow)
    return known


def workflow_assets(workflow: Workflow) -> dict[Stage, dg.AssetsDefinition]:
    stages = {Stage.INTAKE: _intake_assets(workflow), Stage.COMPARE: _compare_assets(workflow)}
    if workflow.fetchers:
        stages[Stage.FETCH] = _fetch_asset(workflow)
    return stages


def _fetch_asset(workflow: Workflow) -> dg.AssetsDefinition:
    description = "Archives the answers of an outside system or a model. Runs only when there is a question."

    @dg.multi_asset(
        name=op_name(workflow.name, Stage.FETCH),
        description=description,
        specs=[dg.AssetSpec(f"{workflow.name}_answers", description=description, group_name=workflow.name)],
    )
    def fetch(config: FetchConfig, warehouse: WarehouseResource) -> dg.MaterializeResult[None]:
        with plain_failures():
            usage = fetch_answers(warehouse.workspace(), workflow, json.loads(config.fetches))
        return dg.MaterializeResult(metadata=dict(usage))

    return fetch


def _intake_assets(workflow: Workflow) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=op_name(workflow.name, Stage.INTAKE),
        description="Archives and reads what is in the inbox, and marks the partitions that it changes.",
        specs=[table_spec(table, workflow.name, skippable=True) for table in workflow.sources],
        can_subset=True,
    )
    def intake(
        context: dg.AssetExecutionContext, config: IntakeConfig, warehouse: WarehouseResource
    ) -> Events:
        workspace = warehouse.workspace()
        with plain_failures():
            taken = take_in(workspace, workflow, refresh=config.refresh)
            with workspace.warehouse.read() as db:
                ids = [delivery.delivery_id for delivery in taken] or [0]
                metadata = {
                    table.name: table_metadata(db, table, "delivery_id", ids) for table in workflow.sources
                }
                open_cases = open_cases_event(db)
                keys = [row["partition_key"] for row in PARTITIONS.rows(db, workflow=workflow.name)]
        for delivery in taken:
            if delivery.state == DeliveryState.REFUSED:
                context.log.warning(f"Refused {delivery.note}")
        for gone in set(register_partitions(context.instance, workflow.name, keys)) - set(keys):
            context.instance.delete_dynamic_partition(workflow.name, gone)
        context.log_event(open_cases)
        counts = Counter(f"files_{delivery.state}" for delivery in taken)
        for key in context.selected_asset_keys:
            yield dg.MaterializeResult(asset_key=key, metadata={**counts, **metadata[key.path[0]]})

    return intake


def _compare_assets(workflow: Workflow) -> dg.AssetsDefinition:
    inputs = [table.name for table in workflow.sources] + [f"{workflow.name}_answers"] * bool(
        workflow.fetchers
    )
    upstream = [inputs, *([table.name] for table in workflow.assets)]

    @dg.multi_asset(
        name=op_name(workflow.name, Stage.COMPARE),
        description=workflow.description,
        specs=[
            table_spec(
                table, workflow.name, deps=deps, skippable=True, code_version=str(workflow.rules_version)
            )
            for table, deps in zip(workflow.assets, upstream, strict=False)
        ],
        check_specs=[
            dg.AssetCheckSpec(c.name, asset=c.table.name, description=c.description, blocking=c.blocking)
            for c in all_checks(workflow)
        ],
        partitions_def=dg.DynamicPartitionsDefinition(name=workflow.name),
        backfill_policy=dg.BackfillPolicy.single_run(),
        can_subset=True,
    )
    def compare(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Events:
        workspace = warehouse.workspace()
        with plain_failures():
            try:
                comparison = compare_partitions(workspace, workflow, context.partition_keys)
            except BlockedError as error:
                yield from _check_results(context, error.faults)
                raise
            outcomes = comparison.outcomes
            if not outcomes:
                context.log.info("Nothing was stored: these partitions wait for intake or for an answer.")
                return
            with workspace.warehouse.read() as db:
                metadata = {
                    t.name: table_metadata(db, t, "partition_key", list(outcomes)) for t in workflow.assets
                }
                open_cases = open_cases_event(db)
        for table in workflow.assets:
            if dg.AssetKey(table.name) not in context.selected_asset_keys:
                continue
            if table is workflow.handover:
                _log_handovers(context, workflow, outcomes)
            else:
                yield dg.MaterializeResult(
                    asset_key=table.name, metadata=metadata[table.name] | _summary(outcomes)
                )
        yield from _check_results(context, comparison.faults)
        context.log_event(open_cases)

    return compare


def _summary(outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "compared": sum(outcome.compared for outcome in outcomes.values()),
        "matched": sum(outcome.matched for outcome in outcomes.values()),
        "verdicts": dict(Counter(str(outcome.verdict) for outcome in outcomes.values())),
    }
    # Dagster repeats a run's metadata on each of its partitions, so only a small run shows its reports here.
    reports = [outcome.report for outcome in outcomes.values() if outcome.report]
    if 0 < len(reports) <= _REPORTS_SHOWN:
        summary["report"] = dg.MetadataValue.md("\n\n---\n\n".join(reports))
    return summary


def _log_handovers(
    context: dg.AssetExecutionContext, workflow: Workflow, outcomes: Mapping[str, Outcome]
) -> None:
    """One event for each partition: an output would mark the whole range as passed."""
    assert workflow.handover is not None
    table = workflow.handover
    for key, outcome in outcomes.items():
        metadata: dict[str, Any] = {
            "verdict": str(outcome.verdict),
            "report": dg.MetadataValue.md(outcome.report),
        }
        if outcome.withheld:
            metadata["withheld"] = outcome.withheld
            context.log_event(dg.AssetObservation(table.name, partition=key, metadata=metadata))
        else:
            metadata["dagster/partition_row_count"] = len(outcome.rows.get(table, ()))
            context.log_event(dg.AssetMaterialization(table.name, partition=key, metadata=metadata))


def _check_results(context: dg.AssetExecutionContext, faults: Faults) -> Events:
    for check, found in faults:
        if dg.AssetCheckKey(dg.AssetKey(check.table.name), check.name) in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(
                asset_key=check.table.name,
                check_name=check.name,
                passed=not found,
                severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
                metadata={"faults": len(found), "first_faults": "\n".join(found[:_FAULTS_SHOWN])},
            )
