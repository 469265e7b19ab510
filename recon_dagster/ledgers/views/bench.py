"""An account's open items, suggestions, matches and statement, as they stand this moment.

People's acts change the stored items at once, so none of these waits for the run that follows.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from recon_dagster.casebook.cases import case_id_for
from recon_dagster.core import clock
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import folded
from recon_dagster.engine.bench import BenchItem, Group, Groups, OpenItems, Search, Statement
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.intake.both_sides import SAME_FILE
from recon_dagster.engine.intake.delivery_cases import DELIVERY_CASES, REFERENCE_CASES
from recon_dagster.ledgers.findings import accepted_among, case_states
from recon_dagster.ledgers.models import NAME, Side
from recon_dagster.ledgers.models.stored import (
    MATCH,
    Booked,
    HandMatch,
    HandState,
    difference_of,
    match_id_of,
    request_place,
)
from recon_dagster.ledgers.tables import ACCOUNTS, SUGGESTIONS
from recon_dagster.ledgers.tables.queries import (
    IS_OPEN,
    booked_of,
    get_account,
    hand_matches,
    items_named,
    items_where,
    script,
)
from recon_dagster.ledgers.views.statement import position_of, statement_of
from recon_dagster.matching.rules import BY_HAND
from recon_dagster.warehouse.tables import Connection, scalar, select


def serves(db: Connection, key: str) -> bool:
    return bool(ACCOUNTS.rows(db, partition_key=key, is_keyed=False))


def open_items(db: Connection, key: str, side: str, search: Search, first: Sequence[str]) -> OpenItems:
    """Items in a match that awaits a second person are left out."""
    rows = select(
        db,
        f"""
        SELECT *, count(*) FILTER (is_found) OVER () AS count, sum(amount) FILTER (is_found) OVER () AS total
        FROM ({script("found")})
        WHERE side = $side AND {IS_OPEN} AND NOT list_contains($reserved::VARCHAR[], item_id)
          AND (is_found OR list_contains($first::VARCHAR[], item_id))
        ORDER BY NOT list_contains($first::VARCHAR[], item_id), day, delivery_id, "row"
        LIMIT $limit OFFSET $skip
        """,
        _searching(key, search)
        | {
            "side": side,
            "reserved": reserved(db, key),
            "first": list(first),
            "limit": search.limit + len(first),
        },
    )
    count, total = (rows[0]["count"], rows[0]["total"] or ZERO) if rows else (0, ZERO)
    return OpenItems([bench_item(booked_of(row)) for row in rows], count, total)


def suggestions(db: Connection, key: str, search: Search) -> Groups:
    """The last run's, less those that people have since overtaken."""
    query = f"SELECT item_id, is_found FROM ({script('found')}) WHERE {IS_OPEN}"
    found = dict(db.execute(query, {"key": key, "words": _words(search)}).fetchall())
    free = found.keys() - reserved(db, key)
    rows = [
        (ids, row["reason"])
        for row in SUGGESTIONS.rows(db, partition_key=key)
        if free.issuperset(ids := [*row["ours"], *row["theirs"]]) and any(found[one] for one in ids)
    ]
    page = rows[search.skip : search.skip + search.limit]
    items = items_named(db, key, [one for ids, _ in page for one in ids])
    return Groups([group_of([items[one] for one in ids], reason) for ids, reason in page], len(rows))


def matches(db: Connection, key: str, search: Search) -> Groups:
    """Those that await a second person head the first page. Then come the newest."""
    page = db.execute(
        f"""
        SELECT match_id, count(*) OVER () FROM ({script("found")}) WHERE match_id IS NOT NULL
        GROUP BY match_id HAVING bool_or(is_found) ORDER BY max(cleared_on) DESC, match_id
        LIMIT $limit OFFSET $skip
        """,
        _searching(key, search),
    ).fetchall()
    ids = [match_id for match_id, _ in page]
    items = items_where(db, key, "match_id IN (SELECT unnest($ids::VARCHAR[]))", {"ids": ids})
    members = grouped(items, lambda item: item.match_id)
    by_hand = {
        own.match_id: own for own in hand_matches(db, key, match_id=ids, state=HandState.STANDING.value)
    }
    groups = [group_of(members[one], members[one][0].rule or "", by_hand.get(one)) for one in ids]
    proposed = [] if search.skip else hand_matches(db, key, state=HandState.PROPOSED.value)
    waiting = [
        group_of(list(items_named(db, key, [*own.ours, *own.theirs]).values()), BY_HAND, own, key)
        for own in proposed
    ]
    return Groups([*waiting, *groups], page[0][1] if page else 0)


def statement(workspace: Workspace, db: Connection, key: str, day: date | None) -> Statement:
    account = get_account(db, key)
    position = position_of(db, account, day)
    obstacles = list(position.obstacles(accepted_among(case_states(db, key))))
    unread = db.execute(
        "SELECT summary FROM cases WHERE workflow = $1 AND closed_at IS NULL AND (partition_key = $2 OR "
        "(partition_key = $3 AND kind = 'unreadable_file' AND starts_with(lower(subject), $4))) "
        "ORDER BY case_id",
        [NAME, REFERENCE_CASES, DELIVERY_CASES, f"{NAME}/{account.reconciliation}/"],
    )
    obstacles += [f"A file could not be read. {summary}" for (summary,) in unread.fetchall()]
    same_file = (
        "SELECT summary FROM cases JOIN raised_questions USING (case_id) "
        "WHERE place = ? AND kind = ? AND cases.workflow = ? AND closed_at IS NULL ORDER BY case_id"
    )
    obstacles += [summary for (summary,) in db.execute(same_file, [key, SAME_FILE, NAME]).fetchall()]
    if position.day > max(clock.today(), position.sides[Side.THEIRS].state.reach or date.min):
        obstacles.append("That day has not come yet.")
    shown = statement_of(workspace, db, position, obstacles)
    pending = "SELECT version > done_version FROM partitions WHERE workflow = ? AND partition_key = ?"
    if not shown.is_signed and scalar(db, pending, [NAME, key]):
        waits = "A change is waiting for the next run, which may alter the figures."
        return replace(shown, obstacles=[*obstacles, waits])
    return shown


def reserved(db: Connection, key: str) -> list[str]:
    """The items of matches that await a second person."""
    proposed = hand_matches(db, key, state=HandState.PROPOSED.value)
    return [one for hand in proposed for one in (*hand.ours, *hand.theirs)]


def group_of(items: Sequence[Booked], why: str, hand: HandMatch | None = None, key: str = "") -> Group:
    ours, theirs = ([bench_item(item) for item in items if item.side is side] for side in Side)
    match_id = match_id_of([item.id for item in ours], [item.id for item in theirs])
    if hand is None:
        return Group(match_id, ours, theirs, difference_of(items), why)
    is_waiting = hand.state == HandState.PROPOSED
    case_id = case_id_for(NAME, request_place(key, match_id), MATCH) if is_waiting else None
    return Group(
        match_id, ours, theirs, hand.difference, why, hand.reason, hand.made_by, hand.confirmed_by, case_id
    )


def bench_item(item: Booked) -> BenchItem:
    reference = " ".join(item.refs)
    return BenchItem(
        item.item_id,
        item.day,
        item.amount,
        reference,
        item.counterparty,
        item.text,
        item.delivery_id,
        item.row,
    )


def _searching(key: str, search: Search) -> dict[str, object]:
    return {"key": key, "words": _words(search), "limit": search.limit, "skip": search.skip}


def _words(search: Search) -> list[str]:
    """An amount may be typed as it is shown, with its thousands marks."""
    words = folded(search.text).split()[:20]
    return [
        word.replace(",", "") if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d*)?", word) else word for word in words
    ]
