"""A ledgers case on the desk."""

from decimal import Decimal

from recon_dagster.casebook.models import Case
from recon_dagster.core.money import in_currency
from recon_dagster.engine.bench import Search
from recon_dagster.engine.cases.panels import Block, Facts, Listing, Pair, Shown, SideBySide
from recon_dagster.engine.contract import Workspace
from recon_dagster.ledgers.views import bench
from recon_dagster.warehouse.tables import Connection

_SUGGESTIONS_SHOWN = 10


def panel(workspace: Workspace, db: Connection, case: Case) -> list[Block]:
    key, figures = case.partition_key, case.figures
    if "fields" in figures:
        fields = figures["fields"].items()
        pairs = [Pair(name, _value(ours), _value(theirs), True) for name, (ours, theirs) in fields]
        return [SideBySide(f"As of {case.detail['as_of']}", "Ours", "Theirs", pairs)]
    facts = Facts(
        "What was found",
        [(label, _cash(_value(value), case.currency)) for label, value in case.detail["facts"].items()],
    )
    if not bench.serves(db, key):
        return [facts]
    if "item_id" in figures:
        found = bench.suggestions(db, key, Search(figures["item_id"], _SUGGESTIONS_SHOWN)).groups
        partners: list[list[Shown]] = [
            [
                item.day,
                _cash(item.amount, case.currency),
                item.counterparty or item.text,
                item.reference,
                group.why,
            ]
            for group in found
            for item in (*group.ours, *group.theirs)
            if item.id != figures["item_id"]
        ]
        return [
            facts,
            Listing("It might belong with", ("Date", "Amount", "Name", "Reference", "Why"), partners),
        ]
    statement = bench.statement(workspace, db, key, None)
    lines = [
        [line.label, _cash(line.amount, statement.currency)]
        for line in statement.lines
        if line.kind not in ("band", "item")
    ]
    return [facts, Listing(f"The account at the end of {statement.day}", ("Line", "Amount"), lines)]


def _cash(value: Shown, currency: str | None) -> Shown:
    return in_currency(value, currency) if isinstance(value, Decimal) else value


def _value(stored: object) -> Shown:
    """A case keeps a figure as `{"figure": "1.5"}`, to tell it from text such as an account's number."""
    return Decimal(stored["figure"]) if isinstance(stored, dict) else None if stored is None else str(stored)
