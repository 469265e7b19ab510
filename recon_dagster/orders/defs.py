"""The orders assets in Dagster, and what each one reads."""

from recon_dagster.engine.defs.graph import Graph
from recon_dagster.orders import tables


def define_assets(graph: Graph) -> None:
    deliveries = graph.deliveries()
    master = graph.files(
        "reference",
        "The master record (items, prices, ship-tos, agreed quantities, customers) and the profiles.",
        graph.workflow.intake.reference,
    )
    acknowledged = graph.kept(
        "acknowledged",
        "The 855s and 997s written so far. An answered order is not judged again by a later master.",
        [tables.ACKNOWLEDGEMENTS, tables.RECEIPTS, tables.FIRST_READINGS],
    )
    orders = [graph.table(table, deps=[deliveries]) for table in tables.SOURCES]
    inputs = [*orders, deliveries, master, acknowledged, graph.remembered_answers(), graph.decisions()]

    mismatches = graph.table(tables.MISMATCHES, deps=inputs)
    recipe_log = graph.table(tables.RECIPE_LOG, deps=[mismatches])
    statuses = graph.table(tables.STATUSES, deps=[mismatches, recipe_log, *inputs])
    graph.cases_come_from(statuses)
