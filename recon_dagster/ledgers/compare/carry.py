"""Counts an account's new statements, and matches their entries with its open items.

History stays in the database. It is read again only when something in it has changed: a file withdrawn,
late or faulty, an answer, or the definition.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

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

_MATCHING_SETTINGS = {"rules", "default_rules", "tolerance", "percent", "calendar"}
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
    rules_digest = digest(definition.model_dump(mode="json", include=_MATCHING_SETTINGS), account.mirrored)
    basis = digest(
        definition.model_dump(mode="json"),
        answers_digest(answers, account.reconciliation),
        [rule.name for rule in learnt],
        [account.name, account.mirrored],
    )
    with run.read() as db:
        old = queries.side_states(db, key)
        counter = _Counter(db, account, definition, answers, basis)
        further = {side: counter.further(old[side]) for side in Side}
        counts = {side: further[side] or counter.whole(side) for side in Side}
        is_whole = not all(further.values())
        before = {
            item.item_id: item for item in queries.items_where(db, key, "true" if is_whole else IS_OPEN)
        }
        by_hand = queries.hand_matches(db, key, state=[HandState.BROKEN.value, HandState.LAPSED.value])
    counted = [item for item in before.values() if further[item.side]]
    counted += [item for _, own in counts.values() for item in own]
    items, lapsed = clearing.with_standing_matches(
        before.values(),
        counted,
        {rule.name for rule in learnt},
        rules_changed=old[Side.OURS].rules_digest != rules_digest,
    )
    states = [replace(state, rules_digest=rules_digest) for state, _ in counts.values()]
    cleared = clearing.Cleared(items, [], [])
    if all(state.reach for state in states):
        cleared = clearing.clear(account, definition, learnt, items, by_hand)
    changed = [item for item in cleared.items.values() if item != before.get(item.item_id)]
    changed += [replace(item, kind=ItemKind.GONE) for one, item in before.items() if one not in cleared.items]
    since = date.min if is_whole else _first_day_touched(changed, before, old)
    changes = Changes(changed, lapsed, cleared.restored, since)
    still_open = sorted(
        (item for item in cleared.items.values() if item.is_open), key=lambda i: (i.day, i.item_id)
    )
    rows: dict[Table, Sequence[object]] = {
        tables.OPEN_ITEMS: still_open,
        tables.SUGGESTIONS: [{"rank": at, **own._asdict()} for at, own in enumerate(cleared.suggestions, 1)],
        tables.SIDES: [
            vars(state) | {"last_delivery_id": state.last_delivery_id or None} for state in states
        ],
        tables.ITEMS: [changes],
    }
    return Outcome(rows=rows), changes


def _first_day_touched(
    changed: Sequence[Booked], before: Mapping[str, Booked], old: Mapping[Side, SideState]
) -> date:
    """An earlier item stays open in each statement before the day of its new partner."""
    days = [item.cleared_on or item.day if item.item_id in before else item.day for item in changed]
    # Beyond its files' reach, a side's balance was carried on or entered.
    return min([*days, *(state.reach + timedelta(1) if state.reach else date.min for state in old.values())])


class _Counter:
    def __init__(
        self, db: Connection, account: StoredAccount, definition: CashDefinition, answers: Answers, basis: str
    ) -> None:
        self._db, self._account, self._definition, self._answers, self._basis = (
            db,
            account,
            definition,
            answers,
            basis,
        )

    def further(self, state: SideState) -> Count | None:
        """The side with only its new items, or None if the stored count cannot be built on."""
        db, account, answers = self._db, self._account, self._answers
        if state.files_digest != self._files(state.side, state.last_delivery_id)[1]:
            return None
        new = queries.statements_after(db, account, state.side, state.last_delivery_id, answers)
        if not new[True] and not new[False]:
            return state, []
        if new[True] or state.reach is None:
            return None
        test = f"side = $side AND day >= $first AND kind != '{ItemKind.BROUGHT_FORWARD}'"
        values = {"side": state.side.value, "first": carrying.first_day_of(new[False])}
        recent = queries.items_where(db, account.partition_key, test, values)
        last = queries.last_statement(db, account, state, answers)
        counted = carrying.count_further(account, state, last, recent, new[False])
        return counted and self._finished(*counted)

    def whole(self, side: Side) -> Count:
        account, blank = self._account, SideState(side)
        if (own := self._definition.accounts.get(account.name)) and own.opening:
            amount = account.signed(side, getattr(own.opening, side))
            blank = replace(blank, defined_on=own.opening.day, defined=amount)
        sent = queries.statements_after(self._db, account, side, 0, self._answers)
        return self._finished(*carrying.count_whole(account, blank, sent[False], sent[True]))

    def _finished(self, state: SideState, items: list[Booked]) -> Count:
        last, files_digest = self._files(state.side, None)
        grace = self._definition.grace_days, self._definition.calendar
        covers_until = state.reach and add_business_days(state.reach, *grace)
        return replace(
            state, last_delivery_id=last, files_digest=files_digest, covers_until=covers_until
        ), items

    def _files(self, side: Side, through: int | None) -> tuple[int, str]:
        """The side's last delivery up to this one, and a hash of all that its count depends on."""
        ((last, hashed),) = self._db.execute(
            f"SELECT coalesce(max(delivery_id), 0), sum(hash(digest, is_opening))::VARCHAR FROM {LOADED} "
            f"WHERE {OF_ACCOUNT} AND side = $side AND delivery_id <= coalesce($through::BIGINT, delivery_id)",
            {**queries.senders_of(self._account), "side": side.value, "through": through},
        ).fetchall()
        return last, digest(self._basis, hashed)
