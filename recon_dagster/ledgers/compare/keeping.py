"""Stores changed items, and what follows from that for people's matches and signatures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from recon_dagster.casebook import audit
from recon_dagster.core import clock
from recon_dagster.engine.contract import Outcome, Step
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.ledgers.models import NAME
from recon_dagster.ledgers.models.stored import Booked, Changes, HandState, ItemKind, request_place
from recon_dagster.ledgers.tables import HAND_MATCHES, ITEMS, SIGNATURES
from recon_dagster.ledgers.tables.queries import get_account, hand_matches, items_named
from recon_dagster.ledgers.views.statement import position_of
from recon_dagster.warehouse.tables import Connection, select
from recon_dagster.workspace.pending import mark_pending


def keep_changes(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    for key, outcome in outcomes.items():
        for changes in outcome.rows.get(ITEMS, ()):
            assert isinstance(changes, Changes)
            store_items(step.db, key, changes.items)
            _set_state(step.db, key, changes.lapsed, HandState.LAPSED, "match_lapsed")
            _set_state(step.db, key, changes.restored, HandState.STANDING, "match_restored")
            _drop_overtaken_requests(step, key)
            if lapse_signatures(step.db, key, changes.since):
                mark_pending(step.db, NAME, [key])  # for their cases


def store_items(db: Connection, key: str, items: Sequence[Booked]) -> None:
    if items:
        query = (
            f"DELETE FROM {ITEMS.name} WHERE partition_key = ? AND item_id IN (SELECT unnest(?::VARCHAR[]))"
        )
        db.execute(query, [key, [item.item_id for item in items]])
        ITEMS.insert(db, (item for item in items if item.kind is not ItemKind.GONE), partition_key=key)


def lapse_signatures(db: Connection, key: str, since: date) -> bool:
    """Those under the statements from this day on that have changed. Returns whether there was one."""
    query = f"FROM {SIGNATURES.name} WHERE partition_key = ? AND day >= ? AND lapsed_at IS NULL"
    entries = []
    for signed in select(db, query, [key, since]):
        now = position_of(db, get_account(db, key), signed["day"])
        if now.fingerprint != signed["fingerprint"]:
            SIGNATURES.upsert(db, [signed | {"lapsed_at": clock.now()}])
            detail = {
                "summary": f"The statement for {now.day} has changed.",
                "bank": now.bank,
                "books": now.books,
            }
            entries.append(
                audit.Entry("signature_lapsed", NAME, key, detail | {"fingerprint": signed["fingerprint"]})
            )
    audit.record(db, entries)
    return bool(entries)


def drop_request(step: Step, key: str, match_id: str) -> None:
    """Ends a match's wait for a second person, and closes its case."""
    query = f"DELETE FROM {HAND_MATCHES.name} WHERE partition_key = ? AND match_id = ? AND state = ?"
    step.db.execute(query, [key, match_id, HandState.PROPOSED.value])
    file_findings(step, NAME, request_place(key, match_id), [])


def _drop_overtaken_requests(step: Step, key: str) -> None:
    for hand in hand_matches(step.db, key, state=HandState.PROPOSED.value):
        ids = [*hand.ours, *hand.theirs]
        if sum(item.is_open for item in items_named(step.db, key, ids).values()) < len(ids):
            drop_request(step, key, hand.match_id)


def _set_state(db: Connection, key: str, ids: Sequence[str], state: HandState, event: str) -> None:
    if matches := hand_matches(db, key, match_id=list(ids)):
        HAND_MATCHES.upsert(db, [replace(hand, state=state) for hand in matches], partition_key=key)
        details = ({"value": hand.match_id, "ours": hand.ours, "theirs": hand.theirs} for hand in matches)
        audit.record(db, [audit.Entry(event, NAME, key, detail) for detail in details])
