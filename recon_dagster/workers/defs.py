"""The workers assets in Dagster, and what each one reads."""

from recon_dagster.engine.defs.graph import Graph
from recon_dagster.workers import tables


def define_assets(graph: Graph) -> None:
    deliveries, answers, decisions = graph.deliveries(), graph.remembered_answers(), graph.decisions()
    reference = graph.files(
        "reference",
        "Profiles of clients' tables, message templates, and examples for the language model.",
        graph.workflow.intake.reference,
    )
    replies = graph.fetched(
        "BoondManager's snapshot of each project's month, and the language model's replies."
    )
    corrections = graph.kept(
        "corrections", "Figures that people have corrected, and months that stand as settled.", tables.DECIDED
    )
    history = graph.kept(
        "billing_history", "The months that were handed over, withdrawn or cancelled.", [tables.HISTORY]
    )

    statements = graph.table(tables.STATEMENTS, deps=[deliveries, reference, answers, replies])
    claims = graph.table(tables.CLAIMS, deps=[deliveries, reference, answers, replies])
    both_sides = [deliveries, statements, claims, replies, answers, corrections, decisions]
    workers = graph.table(tables.WORKERS, deps=both_sides)
    projects = graph.table(tables.PROJECTS, deps=[workers, *both_sides, reference, history])
    graph.table(tables.HANDOVER, deps=[projects])
    graph.cases_come_from(projects)
