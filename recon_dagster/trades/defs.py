"""The trades assets in Dagster, and what each one reads."""

from recon_dagster.engine.defs.graph import Graph
from recon_dagster.llm.examples import examples_pattern
from recon_dagster.trades import tables
from recon_dagster.trades.readers.model.tasks import QUOTE_TRADES
from recon_dagster.trades.settings import BOOKED_FILE, COUNTERPARTIES_FILE, PROFILES


def define_assets(graph: Graph) -> None:
    deliveries, answers, decisions = graph.deliveries(), graph.remembered_answers(), graph.decisions()
    reference = graph.files(
        "reference",
        "The table of legal entities, and examples for the language model.",
        [COUNTERPARTIES_FILE, examples_pattern(QUOTE_TRADES)],
    )
    booked = graph.files(
        "booked", "The trades as they are booked, with that file's profile.", [BOOKED_FILE, PROFILES]
    )
    replies = graph.fetched("The language model's replies about what the rules could not read.")

    emails = graph.table(tables.EMAILS, deps=[deliveries])
    # Without booked trades to check them, some values of an item need a person.
    items = graph.table(
        tables.ITEMS, deps=[deliveries, emails, replies, decisions, answers, reference, booked]
    )
    breaks = graph.table(tables.BREAKS, deps=[deliveries, emails, items, booked, reference, answers])
    graph.cases_come_from(items, breaks)
