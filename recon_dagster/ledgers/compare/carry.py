"""Counts an account's new statements, and matches their entries with its open items.

History stays in the database. It is read again only when something in it has changed: a file withdrawn,
late or faulty, an answer, or the definition.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.calendars import add_business_days
from recon_dagster.core.canonical import digest
from recon_dagster.engine.contract import Outcome, Run
from recon_dagster.ledgers import tables
from recon_dagster.ledgers.ingest import answers_digest
from recon_dagster.ledgers.models import NAME, Side
from recon_dagster.ledgers.models.stored import Booked, Changes, HandState, ItemKind, SideState, StoredAccount
from recon_dagster.ledgers.readers.definitions import cash_definition
from recon_dagster.ledgers.rules import carrying, clearing
from recon_dagster.ledgers.settings.definition import CashDefinition
from recon_dagster.ledgers.tables import queries
from recon_dagster.ledgers.tables.queries import IS_OPEN, LOADED, OF_ACCOUNT
from recon_dagster.warehouse.tables import Connection, Table

_MATCHING_SETTINGS = ("rules", "default_rules", "tolerance", "percent", "calendar")
# The open items, and the latest matches of one to one.
_IN_PLAY = f"""
    {IS_OPEN} OR match_id IN (
        SELECT match_id FROM (
            SELECT match_id, side, cleared_on FROM ledgers_items WHERE partition_key = $key
            ORDER BY cleared_on DESC NULLS LAST, match_id DESC LIMIT {20 * clearing.EXAMPLES}
        )
        GROUP BY match_id HAVING count(*) = 2 AND min(side) != max(side)
        ORDER BY max(cleared_on) DESC NULLS LAST, match_id DESC LIMIT {clearing.EXAMPLES}
    )
"""
Count = tuple[SideState, list[Booked]]


def open_items(run: Run) -> dict[str, Outcome]:
    with run.read() as db:
        accounts = queries.accounts_where(db, partition_key=list(run.keys), is_keyed=False)
        answers = Answers.load(db, NAME)
    results = {account.partition_key: _carry(run, account, answers) for account in accounts}
    run.drafts.add(tables.CHANGED_ITEMS, {key: changes.items for key, (_, changes) in results.items()})
    return {key: outcome for key, (outcome, _) in results.items()}


def _carry(run: Run, account: StoredAccount, answers: Answers) -> tuple[Outcome, Changes]:
    key, definition = account.partition_key, cash_definition(run.workspace.reference, account.reconciliation)
    learnt = clearing.learnt_rules(answers, account.reconciliation)
    learnt_names = [rule.name for rule in learnt]
    defined = definition.model_dump(mode="json")
    rules_digest = digest([defined[name] for name in _MATCHING_SETTINGS], account.mirrored)
    said = answers_digest(answers, account.reconciliation)
    basis = digest(defined, said, learnt_names, account.name, account.mirrored)
    with run.read() as db:
        old = queries.side_states(db, key)
        further = {side: _count_further(db, account, old[side], answers, basis) for side in Side}
        whole = {
            side: queries.statements_after(db, account, side, 0, answers)
            for side in Side
            if not further[side]
        }
        files = {side: _files(db, account, side, basis) for side in Side}
        before = {item.item_id: item for item in queries.items_where(db, key, "true" if whole else _IN_PLAY)}
        by_hand = queries.hand_matches(db, key, state=[HandState.BROKEN.value, HandState.LAPSED.value])
    counted, states = [item for item in before.values() if item.side not in whole], []
    for side, (last_delivery_id, files_digest) in files.items():
        state, own = further[side] or _count_whole(account, definition, side, whole[side])
        counted += own
        covered = state.reach and add_business_days(state.reach, definition.grace_days, definition.calendar)
        state = replace(state, last_delivery_id=last_delivery_id, covers_until=covered)
        states.append(replace(state, files_digest=files_digest, rules_digest=rules_digest))
    items, lapsed = clearing.with_standing_matches(
        before.values(), counted, learnt_names, rules_changed=old[Side.OURS].rules_digest != rules_digest
    )
    cleared = clearing.Cleared(items, [], [])
    if all(state.reach for state in states):
        cleared = clearing.clear(account, definition, learnt, items, by_hand)
    changed = [item for item in cleared.items.values() if item != before.get(item.item_id)]
    changed += [replace(item, kind=ItemKind.GONE) for one, item in before.items() if one not in cleared.items]
    since = date.min if whole else _first_day_touched(changed, before, old)
    changes = Changes(changed, lapsed, cleared.restored, since)
    return Outcome(rows={**_rows(cleared, states), tables.ITEMS: [changes]}), changes


def _rows(cleared: clearing.Cleared, states: Sequence[SideState]) -> dict[Table, Sequence[object]]:
    still_open = (item for item in cleared.items.values() if item.is_open)
    return {
        tables.OPEN_ITEMS: sorted(still_open, key=lambda item: (item.day, item.item_id)),
        tables.SUGGESTIONS: [{"rank": at, **own._asdict()} for at, own in enumerate(cleared.suggestions, 1)],
        tables.SIDES: [vars(own) | {"last_delivery_id": own.last_delivery_id or None} for own in states],
    }


def _first_day_touched(
    changed: Sequence[Booked], before: Mapping[str, Booked], old: Mapping[Side, SideState]
) -> date:
    """An earlier item stays open in each statement before the day of its new partner."""
    days = [item.cleared_on or item.day if item.item_id in before else item.day for item in changed]
    # Beyond its files' reach, a side's balance was carried on or entered.
    return min([*days, *(state.reach or date.min for state in old.values())])


def _count_further(
    db: Connection, account: StoredAccount, state: SideState, answers: Answers, basis: str
) -> Count | None:
    """The side with only its new items, or None if the stored count cannot be built on."""
    if state.files_digest != _files(db, account, state.side, basis, state.last_delivery_id)[1]:
        return None
    new = queries.statements_after(db, account, state.side, state.last_delivery_id, answers)
    if not new.statements and not new.openings:
        return state, []
    if new.openings or state.reach is None:
        return None
    test = f"side = $side AND day >= $first AND kind != '{ItemKind.BROUGHT_FORWARD}'"
    values = {"side": state.side.value, "first": carrying.first_day_of(new.statements)}
    recent = queries.items_where(db, account.partition_key, test, values)
    last = queries.last_statement(db, account, state, answers)
    return carrying.count_further(account, state, last, recent, new.statements)


def _count_whole(
    account: StoredAccount, definition: CashDefinition, side: Side, delivered: queries.Delivered
) -> Count:
    blank = SideState(side)
    if (own := definition.accounts.get(account.name)) and own.opening:
        amount = account.signed(side, getattr(own.opening, side))
        blank = replace(blank, defined_on=own.opening.day, defined=amount)
    return carrying.count_whole(account, blank, *delivered)


def _files(
    db: Connection, account: StoredAccount, side: Side, basis: str, through: int | None = None
) -> tuple[int, str]:
    """The side's last delivery up to this one, and a hash of all that its count depends on."""
    ((last, hashed),) = db.execute(
        f"SELECT coalesce(max(delivery_id), 0), sum(hash(digest, is_opening))::VARCHAR FROM {LOADED} "
        f"WHERE {OF_ACCOUNT} AND side = $side AND delivery_id <= coalesce($through::BIGINT, delivery_id)",
        {**queries.senders_of(account), "side": side.value, "through": through},
    ).fetchall()
    return last, digest(basis, hashed)
