"""The toy assets in Dagster, and what each one reads."""

from recon_dagster.engine.defs.graph import Graph
from recon_dagster_tests.support.toy.workflow import CLEARED, ENTRIES, GAPS


def define_assets(graph: Graph) -> None:
    deliveries = graph.deliveries()
    answers = graph.remembered_answers()
    decisions = graph.decisions()
    titles = graph.fetched("Each account's title.")

    entries = graph.table(ENTRIES, deps=[deliveries, answers])
    gaps = graph.table(GAPS, deps=[entries, deliveries, answers, decisions, titles])
    graph.table(CLEARED, deps=[gaps])
    graph.cases_come_from(gaps)
