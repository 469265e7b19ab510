"""The dividends assets in Dagster, and what each one reads."""

from recon_dagster.casebook.tables import RAISED_QUESTIONS
from recon_dagster.dividends import tables
from recon_dagster.engine.defs.graph import Graph


def define_assets(graph: Graph) -> None:
    deliveries = graph.deliveries()
    reference = graph.files(
        "reference",
        "Profiles for the senders' layouts, and the books' names for custody's accounts and securities.",
        graph.workflow.intake.reference,
    )
    reclaims = graph.kept("reclaims", "The tax that people have claimed back.", [tables.RECLAIMS])
    replies = graph.fetched("The language model's explanations of differences that no arithmetic explains.")

    inputs = [deliveries, reference, graph.remembered_answers()]
    files = graph.table(tables.VALIDATION_RESULTS, deps=inputs, also=[tables.FIXED_MODES])
    rows = graph.table(
        tables.DIVIDEND_ROWS, deps=inputs, also=[tables.HOLDS, tables.EVENT_INPUTS, RAISED_QUESTIONS]
    )

    aligned = graph.table(tables.ALIGNED_CUSTODY, deps=[rows, files, deliveries])
    breaks = graph.table(tables.BREAKS_FOUND, deps=[aligned, rows, files, deliveries, reclaims])
    graph.table(tables.CLASSIFIED_BREAKS, deps=[breaks, replies])
    graph.cases_come_from(breaks)
