"""A dividend case: both sides of its largest break, the waterfall of its causes, and the other breaks."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import Case
from recon_dagster.core.money import in_currency
from recon_dagster.core.text import capitalised, listed
from recon_dagster.dividends.findings import APPROVE
from recon_dagster.dividends.readers.fields import KINDS
from recon_dagster.dividends.rules.comments import CASH_FIELDS, label
from recon_dagster.dividends.tables import CORRECTIONS, LEG_FIELDS, OBSERVATIONS, RECLAIMS
from recon_dagster.dividends.views import movements
from recon_dagster.engine.cases.panels import Block, Listing, Note, Pair, Shown, SideBySide, Waterfall
from recon_dagster.engine.contract import Workspace
from recon_dagster.warehouse.tables import Connection, Row

_BREAKS_IN_FULL = 3


def panel(_: Workspace, db: Connection, case: Case) -> list[Block]:
    breaks = sorted(
        case.detail.get("breaks", []),
        key=lambda found: -sum(abs(Decimal(c["amount"])) for c in found["causes"]),
    )
    blocks = [block for found in breaks[:_BREAKS_IN_FULL] for block in _break_blocks(found)]
    if len(breaks) > 1:
        rows = [[", ".join(found["accounts"]), found["severity"], found["comment"]] for found in breaks]
        blocks.append(Listing("All breaks of this case", ("Accounts", "Severity", "What differs"), rows))
    accounts = [account for found in breaks for account in found["accounts"]]
    if own := movements.of_stored_events(db, [case.subject], accounts):
        blocks.append(movements.listing(own))
    if filed := RECLAIMS.rows(db, case_id=case.case_id):
        names = ("filed_on", "amount", "received", "expected_on", "state")
        filed = [r | {n: in_currency(r[n], r["currency"]) for n in ("amount", "received")} for r in filed]
        headings = ("Filed", "Amount", "Received", "Expected", "State")
        blocks.append(Listing("Reclaims", headings, [[row[name] for name in names] for row in filed]))
    if explanation := case.detail.get("explanation"):
        blocks.append(Note("A possible explanation", explanation, by_model=True))
    if APPROVE in case.actions:
        columns = ("correction_id", "account", "field", "old_value", "new_value", "state")
        rows = [
            [row[name] for name in columns] for row in CORRECTIONS.rows(db, partition_key=case.partition_key)
        ]
        blocks.append(Listing("Corrections", ("Id", "Account", "Field", "From", "To", "State"), rows))
    if seen := OBSERVATIONS.rows(db, partition_key=case.partition_key):
        rows = [[", ".join(row["accounts"]), row["comment"]] for row in seen]
        blocks.append(Listing("Also seen on this event", ("Accounts", "Observation"), rows))
    return blocks


def _break_blocks(found: Row) -> Iterator[Block]:
    leg = f"Account {listed(found['accounts'], 1)}" if found["accounts"] else "Whole event"
    books, custody = found["books"], found["custody"]
    pairs = [
        Pair(
            capitalised(label(name)),
            _typed(name, books),
            _typed(name, custody),
            name in books and name in custody and books[name] != custody[name],
        )
        for name in LEG_FIELDS
        if not name.endswith("fx_rate") and {books.get(name), custody.get(name)} - {None, "0"}
    ]
    if found["causes"] and books and custody:
        steps = [(label(cause["cause"]), Decimal(cause["amount"])) for cause in found["causes"]]
        start, end = ("Books", Decimal(found["nbim_value"])), ("Custody", Decimal(found["custody_value"]))
        yield Waterfall(
            f"{leg}: from the books' net to custody's", found["currency"] or "", start, steps, end
        )
    yield SideBySide(leg, "Books", "Custody", pairs)


def _typed(name: str, leg: Row) -> Shown:
    stored: str | None = leg.get(name)
    if stored is None or KINDS[name] == "text":
        return stored
    if name in CASH_FIELDS:
        settled_in = leg.get("settlement_currency") if name == "net_settlement" else None
        return in_currency(Decimal(stored), settled_in or leg.get("currency"))
    return Decimal(stored) if KINDS[name] == "number" else date.fromisoformat(stored)
