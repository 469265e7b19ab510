"""Stored rows as the records that the rules take."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import restored
from recon_dagster.core.groups import grouped
from recon_dagster.formats.bank.models import Balance, Detail, Entry, Statement, Status
from recon_dagster.ledgers.models import Item, Origin, Reading, Sent, Side
from recon_dagster.ledgers.models.stored import (
    Booked,
    DatedFault,
    HandMatch,
    ItemKind,
    SideState,
    StoredAccount,
)
from recon_dagster.ledgers.tables import ACCOUNTS, CHANGED_ITEMS, HAND_MATCHES, ITEMS, SIDES
from recon_dagster.warehouse import scripts
from recon_dagster.warehouse.tables import Connection, Row, select

LOADED = "(FROM ledgers_statements SEMI JOIN (FROM deliveries WHERE state = 'loaded') USING (delivery_id))"
OF_ACCOUNT = "reconciliation = $reconciliation AND list_contains($senders, sender)"
IS_OPEN = f"match_id IS NULL AND kind != '{ItemKind.BEFORE_OPENING}'"
# In place of the stored items, while a run has yet to commit its changes.
ITEMS_IN_RUN = f"""(
    FROM {ITEMS.name} ANTI JOIN {CHANGED_ITEMS.name} USING (partition_key, item_id)
    UNION ALL FROM {CHANGED_ITEMS.name} WHERE kind != '{ItemKind.GONE}'
)"""


class Delivered(NamedTuple):
    """In order of arrival."""

    statements: list[Sent]
    openings: list[Sent]  # the lists of the items that were open at the start


def script(name: str, items: str = ITEMS.name) -> str:
    return scripts.script(__package__, name, loaded=LOADED, items=items)


def accounts_where(db: Connection, **filters: object) -> list[StoredAccount]:
    rows = ACCOUNTS.rows(db, **filters)
    for row in rows:
        row["questions"] = list(map(restored, row["questions"]))
    return [StoredAccount(**row) for row in rows]


def get_account(db: Connection, key: str) -> StoredAccount:
    return accounts_where(db, partition_key=key)[0]


def senders_of(account: StoredAccount) -> dict[str, object]:
    """The values for `OF_ACCOUNT`."""
    return {"reconciliation": account.reconciliation, "senders": account.senders}


def side_states(db: Connection, key: str) -> dict[Side, SideState]:
    states = {side: SideState(side) for side in Side}
    for row in SIDES.rows(db, partition_key=key):
        del row["partition_key"]
        row["side"], row["last_delivery_id"] = Side(row["side"]), row["last_delivery_id"] or 0
        row["set_aside"] = {why: (count, Decimal(cash)) for why, (count, cash) in row["set_aside"].items()}
        row["faults"] = list(map(_fault, row["faults"]))
        row["questions"] = list(map(restored, row["questions"]))
        states[row["side"]] = SideState(**row)
    return states


def items_where(
    db: Connection, key: str, test: str, values: Mapping[str, object] | None = None, items: str = ITEMS.name
) -> list[Booked]:
    """Oldest first."""
    query = f'FROM {items} WHERE partition_key = $key AND ({test}) ORDER BY day, delivery_id, "row", item_id'
    return list(map(booked_of, select(db, query, {"key": key, **(values or {})})))


def items_named(db: Connection, key: str, ids: Sequence[str]) -> dict[str, Booked]:
    test = "item_id IN (SELECT unnest($ids::VARCHAR[]))"
    return {item.item_id: item for item in items_where(db, key, test, {"ids": list(ids)})} if ids else {}


def booked_of(row: Row) -> Booked:
    own = {name: row[name] for name in ITEMS.names[1:]}
    own.update(
        side=Side(row["side"]), kind=ItemKind(row["kind"]), refs=tuple(row["refs"]), details=_details(row)
    )
    return Booked(**own)


def hand_matches(db: Connection, key: str, **filters: object) -> list[HandMatch]:
    rows = HAND_MATCHES.rows(db, partition_key=key, **filters)
    return [HandMatch(**{name: row[name] for name in HAND_MATCHES.names[1:]}) for row in rows]


def statements_after(
    db: Connection, account: StoredAccount, side: Side, delivery_id: int, answers: Answers
) -> Delivered:
    chosen = f"FROM {LOADED} WHERE {OF_ACCOUNT} AND side = $side AND delivery_id > $after"
    values = {**senders_of(account), "side": side.value, "after": delivery_id}
    headers = select(db, f"{chosen} ORDER BY delivery_id, number", values)
    query = (
        f"FROM ledgers_entries SEMI JOIN ({chosen}) USING (delivery_id, number) "
        "WHERE delivery_id > $after ORDER BY delivery_id, position"
    )
    rows = enumerate(select(db, query, values) if headers else (), 1)
    entries = grouped(rows, lambda pair: (pair[1]["delivery_id"], pair[1]["number"]))
    found = Delivered([], [])
    for header in headers:
        items = [
            Item(number, row["delivery_id"], row["position"], entry_of(row))
            for number, row in entries[header["delivery_id"], header["number"]]
        ]
        (found.openings if header["is_opening"] else found.statements).append(sent_of(header, items, answers))
    return found


def last_statement(db: Connection, account: StoredAccount, state: SideState, answers: Answers) -> Sent:
    """Of those that were counted, the one that reaches furthest. It comes without its entries."""
    query = (
        f"FROM {LOADED} WHERE {OF_ACCOUNT} AND side = $side AND delivery_id <= $last AND NOT is_opening "
        "ORDER BY last_day DESC NULLS LAST, delivery_id DESC, number DESC LIMIT 1"
    )
    values = {**senders_of(account), "side": state.side.value, "last": state.last_delivery_id}
    return sent_of(select(db, query, values)[0], [], answers)


def sent_of(header: Row, items: Sequence[Item], answers: Answers) -> Sent:
    opening, closing = (
        None if header[end] is None else Balance(header[end], header[f"{end}_on"])
        for end in ("opening", "closing")
    )
    same = ("format", "row", "account", "currency", "sequence", "ends_on", "continues", "is_correction")
    stated = ("is_continued", "period_start", "period_end", "says_in_or_out")
    statement = Statement(
        **{name: header[name] for name in (*same, *stated)},
        entries=[item.entry for item in items],
        opening=opening,
        closing=closing,
        faults=tuple(header["faults"]),
    )
    origin = Origin(Side(header["side"]), header["reconciliation"], header["delivery_id"], answers)
    return Sent(Reading(header["file_name"], origin, [statement]), statement, items)


def entry_of(row: Row) -> Entry:
    same = ("row", "amount", "booked_on", "value_on", "bank_id", "counterparty", "text", "batch", "iban")
    return Entry(
        **{name: row[name] for name in same},
        references=tuple(row["refs"]),
        details=_details(row),
        status=Status(row["status"]),
    )


def _details(row: Row) -> tuple[Detail, ...]:
    return tuple(
        Detail(**own | {"amount": _decimal(own["amount"]), "references": tuple(own["references"])})
        for own in row["details"]
    )


def _fault(stored: Row) -> DatedFault:
    stored.update({name: date.fromisoformat(stored[name]) for name in ("since", "until")})
    stored["amount"] = _decimal(stored["amount"])
    return DatedFault(**stored)


def _decimal(text: str | None) -> Decimal | None:
    return None if text is None else Decimal(text)


def booked_write_offs(db: Connection, line_ids: Sequence[str]) -> set[str]:
    """Those that an entry of the books quotes. That entry is matched, or opens a case, like any other."""
    query = """
        SELECT unnest(regexp_extract_all(upper(concat_ws(' ', text, refs::VARCHAR)), 'WO-\\w+-\\d+(?:-R)?'))
        FROM ledgers_items WHERE side = 'ours'
    """
    return {quoted for (quoted,) in db.execute(query).fetchall()}.intersection(line_ids)
