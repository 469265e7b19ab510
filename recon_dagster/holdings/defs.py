"""The holdings assets in Dagster, and what each one reads."""

from recon_dagster.engine.defs.graph import Graph
from recon_dagster.holdings import tables


def define_assets(graph: Graph) -> None:
    deliveries, answers = graph.deliveries(), graph.remembered_answers()
    reference = graph.files(
        "reference",
        "The sources' profiles, and households.csv, which gives each account its household.",
        graph.workflow.intake.reference,
    )
    arrivals = graph.kept("arrivals", tables.ARRIVALS.description, [tables.ARRIVALS])
    delivered = [graph.table(table, deps=[deliveries, reference, answers]) for table in tables.SOURCES]

    flags = graph.table(tables.FLAGS, deps=[*delivered, deliveries, reference, answers, arrivals])
    graph.table(tables.CLEARED, deps=[flags])
    graph.cases_come_from(flags)
