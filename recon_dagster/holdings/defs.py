"""The holdings assets in Dagster, and what each one reads."""

from recon_dagster.engine.defs.graph import Graph


def define_assets(graph: Graph) -> None:
    workflow = graph.workflow
    upstream = [graph.deliveries(), graph.files("reference", "Reference files.", workflow.intake.reference)]
    upstream = [graph.table(table, deps=upstream) for table in workflow.intake.tables]
    upstream += [graph.fetched("Replies.")] if workflow.services else []
    for stage in workflow.stages:
        upstream = [graph.table(stage.table, deps=upstream)]
    graph.cases_come_from(*upstream)
