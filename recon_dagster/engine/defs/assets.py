"""Turns a workflow's graph into the ops that make its assets.

Its partitioned assets share one op, because their rows, cases and messages commit together. Whichever of them
a run selects, Dagster is told of all that were written.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import listed
from recon_dagster.engine.checks import all_checks, check_warehouse
from recon_dagster.engine.compare import BlockedError, compare_partitions
from recon_dagster.engine.contract import Outcome, Workflow, Workspace
from recon_dagster.engine.defs.graph import Graph
from recon_dagster.engine.defs.metadata import intake_metadata, open_cases_event, partition_metadata
from recon_dagster.engine.defs.resource import WarehouseResource
from recon_dagster.engine.fetch import fetch_answers
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.engine.plan import JobKind
from recon_dagster.workspace.pending import pending_versions
from recon_dagster.workspace.tables import PARTITIONS, DeliveryState

Context = dg.AssetExecutionContext
Events = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]
_FAULTS_SHOWN = 20
# Dagster stores a second event for each partition that a run names, and its work on an output's metadata
# grows with the square of their number.
MOST_PARTITIONS_NAMED = 50


class IntakeConfig(dg.Config):
    refresh: bool = False


class FetchConfig(dg.Config):
    fetches: str = "[]"  # JSON, from the plan, because a fetch never opens the warehouse


def op_name(workflow: str, kind: JobKind) -> str:
    return f"{kind}_{workflow}"


def register_partitions(instance: dg.DagsterInstance, workflow: str, keys: Sequence[str]) -> Sequence[str]:
    """Returns all of the workflow's keys in Dagster's order, which is the order that ranges follow."""
    known = instance.get_dynamic_partitions(workflow)
    if new := sorted(set(keys) - set(known)):
        instance.add_dynamic_partitions(workflow, new)
        return instance.get_dynamic_partitions(workflow)
    return known


def workflow_ops(graph: Graph) -> dict[JobKind, dg.AssetsDefinition]:
    ops = {JobKind.INTAKE: _intake_op(graph), JobKind.COMPARE: _compare_op(graph)}
    return ops | {JobKind.FETCH: _fetch_op(graph)} if graph.workflow.services else ops


def _fetch_op(graph: Graph) -> dg.AssetsDefinition:
    workflow = graph.workflow
    spec = graph.nodes[f"{workflow.name}_answers"].spec

    @dg.multi_asset(name=op_name(workflow.name, JobKind.FETCH), description=spec.description, specs=[spec])
    def fetch(config: FetchConfig, warehouse: WarehouseResource) -> dg.MaterializeResult[None]:
        with warehouse.working() as workspace:
            usage = fetch_answers(workspace, workflow, json.loads(config.fetches))
        return dg.MaterializeResult(metadata=dict(usage))

    return fetch


def _intake_op(graph: Graph) -> dg.AssetsDefinition:
    workflow = graph.workflow
    tables = [table for table in workflow.intake.tables if table.name in graph.nodes]

    @dg.multi_asset(
        name=op_name(workflow.name, JobKind.INTAKE),
        description="Archives and reads what is in the inbox, and marks the partitions that it changes.",
        specs=graph.specs(tables),
        can_subset=True,
    )
    def intake(context: Context, config: IntakeConfig, warehouse: WarehouseResource) -> Events:
        with warehouse.working() as workspace:
            taken = take_in(workspace, workflow, refresh=config.refresh)
            _observe(context, graph, workspace)
            with workspace.warehouse.read() as db:
                ids = [delivery.delivery_id for delivery in taken]
                metadata = {table.name: intake_metadata(db, table, ids) for table in tables}
                open_cases = open_cases_event(db)
                keys = [row["partition_key"] for row in PARTITIONS.rows(db, workflow=workflow.name)]
        for delivery in taken:
            if delivery.state == DeliveryState.REFUSED:
                context.log.warning(f"Refused {delivery.note}")
        for gone in set(register_partitions(context.instance, workflow.name, keys)) - set(keys):
            context.instance.delete_dynamic_partition(workflow.name, gone)
        context.log_event(open_cases)
        # With nothing to ask, no fetch ever runs. The replies are then complete, and there are none.
        replies = dg.AssetKey(f"{workflow.name}_answers")
        if workflow.services and not context.instance.get_latest_materialization_event(replies):
            context.log_event(dg.AssetMaterialization(replies, metadata={"answers": 0}))
        counts = Counter(f"files_{delivery.state}" for delivery in taken)
        for name, own in metadata.items():
            if dg.AssetKey(name) in context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=name, metadata={**counts, **own})
            else:
                context.log_event(dg.AssetMaterialization(name, metadata={**counts, **own}))

    return intake


def _compare_op(graph: Graph) -> dg.AssetsDefinition:
    workflow = graph.workflow

    @dg.multi_asset(
        name=op_name(workflow.name, JobKind.COMPARE),
        description=workflow.description,
        specs=graph.specs([stage.table for stage in workflow.stages]),
        check_specs=[
            dg.AssetCheckSpec(c.name, asset=c.table.name, description=c.description, blocking=c.blocking)
            for c in all_checks(workflow)
        ],
        partitions_def=dg.DynamicPartitionsDefinition(name=workflow.name),
        backfill_policy=dg.BackfillPolicy.single_run(),
        can_subset=True,
    )
    def compare(context: Context, warehouse: WarehouseResource) -> Events:
        with warehouse.working() as workspace:
            if context.selected_asset_keys:  # else the run is of checks alone
                keys = _partitions_to_compare(context, workspace, workflow)
                _observe(context, graph, workspace)
                try:
                    outcomes = compare_partitions(workspace, workflow, keys)
                except BlockedError:
                    yield from _check_results(context, workspace, workflow)
                    raise
                if waiting := [key for key in keys if key not in outcomes]:
                    context.log.info(f"Not stored, since they wait for intake or a reply: {listed(waiting)}.")
                yield from _materializations(context, workspace, workflow, outcomes)
                _observe(context, graph, workspace)
            yield from _check_results(context, workspace, workflow)

    return compare


def _observe(context: Context, graph: Graph, workspace: Workspace) -> None:
    for observation in graph.observations(workspace, context.instance):
        context.log_event(observation)


def _named_partitions(context: Context) -> Sequence[str]:
    return context.partition_keys if context.has_partition_key or context.has_partition_key_range else []


def _partitions_to_compare(context: Context, workspace: Workspace, workflow: Workflow) -> Sequence[str]:
    """Those that the run names or, if it names none, those that are pending."""
    with workspace.warehouse.read() as db:
        if not (keys := _named_partitions(context)):
            return list(pending_versions(db, workflow.name))
        rows = PARTITIONS.rows(db, workflow=workflow.name, partition_key=list(keys))
    if unknown := sorted(set(keys) - {row["partition_key"] for row in rows}):
        raise ReconError(
            f"{workflow.name} has no {workflow.partition_noun} {listed(map(quoted, unknown))}. "
            "Partitions come from delivered files, and the next intake removes any other."
        )
    return keys


def _materializations(
    context: Context, workspace: Workspace, workflow: Workflow, outcomes: Mapping[str, Outcome]
) -> Events:
    if withheld := [f"{key} ({outcome.withheld})" for key, outcome in outcomes.items() if outcome.withheld]:
        context.log.info(f"Withheld: {listed(withheld, 100)}")
    with workspace.warehouse.read() as db:
        metadata = [partition_metadata(workspace, db, workflow, stage, outcomes) for stage in workflow.stages]
        open_cases = open_cases_event(db)
    for stage, by_partition in zip(workflow.stages, metadata, strict=True):
        # A backfill counts a partition that is not materialised as failed. There, one with no rows is.
        if stage.is_handover and "dagster/backfill" not in context.run.tags:
            for key in [key for key, outcome in outcomes.items() if outcome.withheld]:
                context.log_event(
                    dg.AssetObservation(stage.table.name, partition=key, metadata=by_partition.pop(key))
                )
        yield from _materialize(context, dg.AssetKey(stage.table.name), by_partition)
    context.log_event(open_cases)


def _materialize(context: Context, asset: dg.AssetKey, by_partition: Mapping[str, dict[str, Any]]) -> Events:
    """An output lets downstream assets run, but speaks for every partition of the run."""
    is_whole = 0 < len(by_partition) == len(_named_partitions(context)) <= MOST_PARTITIONS_NAMED
    is_output = is_whole and asset in context.selected_asset_keys
    for key, metadata in by_partition.items():
        if is_output:
            context.add_asset_metadata(metadata, asset_key=asset, partition_key=key)
        else:
            context.log_event(dg.AssetMaterialization(asset, partition=key, metadata=metadata))
    if is_output:
        yield dg.MaterializeResult(asset_key=asset)


def _check_results(context: Context, workspace: Workspace, workflow: Workflow) -> Events:
    selected = {(key.asset_key.path[0], key.name) for key in context.selected_asset_check_keys}
    checks = [check for check in all_checks(workflow) if (check.table.name, check.name) in selected]
    for check, found in check_warehouse(workspace, workflow, checks):
        result: dict[str, Any] = {
            "asset_key": dg.AssetKey(check.table.name),
            "check_name": check.name,
            "passed": not found,
            "severity": dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
            "metadata": {"faults": len(found), "first_faults": "\n".join(found[:_FAULTS_SHOWN])},
        }
        # Dagster ties a yielded result to the partitions that the run names, and fails if it names none.
        if context.selected_asset_keys and not _named_partitions(context):
            context.log_event(dg.AssetCheckEvaluation(**result))
        else:
            yield dg.AssetCheckResult(**result)
