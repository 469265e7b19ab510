"""The ledgers assets, and what each one reads."""

from recon_dagster.engine.defs.graph import Graph
from recon_dagster.ledgers import tables
from recon_dagster.ledgers.readers.definitions import PATTERN


def define_assets(graph: Graph) -> None:
    deliveries = graph.deliveries()
    answers = graph.remembered_answers()
    decisions = graph.decisions()
    definitions = graph.files(
        "reference", "Each reconciliation's profiles, rules and opening balances.", [PATTERN]
    )
    history = graph.kept("history", "The items of earlier runs, with their matches.", [tables.ITEMS])
    by_hand = graph.kept("by_hand", "The matches that people made or broke.", [tables.HAND_MATCHES])
    sign_off = graph.kept(
        "sign_off",
        "The balances that people entered, and their signatures.",
        [tables.ENTERED, tables.SIGNATURES],
    )

    read_with = [deliveries, definitions, answers]
    statements = graph.table(tables.STATEMENTS, read_with, also=[tables.ACCOUNTS])
    entries = graph.table(tables.ENTRIES, read_with)

    open_items = graph.table(tables.OPEN_ITEMS, [*read_with, statements, entries, history, by_hand])
    reconciliation = graph.table(
        tables.RECONCILIATION, [open_items, statements, history, sign_off, definitions, decisions]
    )
    differences = graph.table(tables.DIFFERENCES, [*read_with, statements, decisions])
    graph.cases_come_from(reconciliation, differences)
