"""The rules that people's matches suggest, each with what it would have matched."""

from collections.abc import Iterator, Sequence

from recon_dagster import matching
from recon_dagster.casebook.answers import Answers, RememberedAnswer
from recon_dagster.core.calendars import business_day_numbers
from recon_dagster.core.canonical import short_id
from recon_dagster.core.errors import quoted
from recon_dagster.engine.bench import Group, Offer
from recon_dagster.engine.contract import Workspace
from recon_dagster.ledgers.models import NAME
from recon_dagster.ledgers.models.stored import (
    LEARNT,
    PATTERN_ANSWER,
    Booked,
    HandState,
    ItemKind,
    StoredAccount,
    match_id_of,
)
from recon_dagster.ledgers.readers.definitions import cash_definition
from recon_dagster.ledgers.rules.clearing import as_matching, learnt_rule, pairing_of
from recon_dagster.ledgers.tables.queries import get_account, hand_matches, items_named, items_where
from recon_dagster.ledgers.views.bench import group_of
from recon_dagster.matching.models import Calendar
from recon_dagster.warehouse.tables import Connection

_LATEST_MATCHES = 1_000
_OTHERWISE, _OPEN = "Matched with something else", "Open now"
# Their items with the narrative's first word, and those of both sides with the same amounts.
_CANDIDATES = f"""
    kind != '{ItemKind.BEFORE_OPENING}' AND amount IN (
        SELECT amount FROM ledgers_items WHERE partition_key = $key AND side = 'theirs'
        AND contains(upper(counterparty || ' ' || text), $word) ORDER BY day DESC LIMIT {_LATEST_MATCHES}
    )
"""


def offers(workspace: Workspace, db: Connection, key: str) -> list[Offer]:
    account = get_account(db, key)
    calendar = _calendar(workspace, account)
    answered = answers_about(db, account)
    offered = [
        Offer(rule_id(rule), wording(rule), "offered", list(_would_match(db, account, rule, calendar)))
        for rule in patterns(workspace, db, account)
        if rule_id(rule) not in answered
    ]
    return [*offered, *map(answered_offer, answered.values())]


def patterns(workspace: Workspace, db: Connection, account: StoredAccount) -> list[matching.Rule]:
    standing = hand_matches(db, account.partition_key, state=HandState.STANDING.value)
    latest = sorted(standing, key=lambda hand: hand.made_at)[-_LATEST_MATCHES:]
    items = items_named(db, account.partition_key, [one for h in latest for one in (*h.ours, *h.theirs)])
    sides = as_matching(account, list(items.values()))
    found = matching.find_patterns(*sides, map(pairing_of, latest), calendar=_calendar(workspace, account))
    return [pattern.rule for pattern in found]


def answers_about(db: Connection, account: StoredAccount) -> dict[str, RememberedAnswer]:
    """By the rule's id. An answer holds for all the accounts of its reconciliation."""
    answers = Answers.load(db, NAME).of_kind(PATTERN_ANSWER)
    return {rule_id(learnt_rule(own)): own for own in answers if own.source == account.reconciliation}


def answered_offer(answer: RememberedAnswer) -> Offer:
    rule = learnt_rule(answer)
    is_learnt = answer.answer == LEARNT
    return Offer(rule_id(rule), wording(rule), "learnt" if is_learnt else "declined", (), answer.answered_by)


def rule_id(rule: matching.Rule) -> str:
    """Not of its days, or a declined rule would come back with each slower payment."""
    return short_id(rule.payee, rule.narrative)


def wording(rule: matching.Rule) -> str:
    return (
        f"Our {quoted(rule.payee)} is their {quoted(rule.narrative)}, with an equal amount, "
        f"{rule.days[0]} to {rule.days[1]} business days later"
    )


def _would_match(
    db: Connection, account: StoredAccount, rule: matching.Rule, calendar: Calendar
) -> Iterator[Group]:
    """Those that contradict a present match come first, then those that it would add."""
    found = items_where(db, account.partition_key, _CANDIDATES, {"word": rule.narrative.split()[0]})
    items = {item.item_id: item for item in found}
    groups = []
    for match in matching.match(*as_matching(account, found), [rule], calendar=calendar).matches:
        members = [items[one] for one in (*match.ours, *match.theirs)]
        groups.append(group_of(members, _standing(members, match_id_of(match.ours, match.theirs))))
    yield from sorted(
        groups, key=lambda group: (group.why != _OTHERWISE, group.why != _OPEN, group.ours[0].day)
    )


def _standing(members: Sequence[Booked], match_id: str) -> str:
    if members[0].match_id == match_id:
        return f"Matched so: {members[0].rule}"
    return _OPEN if all(item.is_open for item in members) else _OTHERWISE


def _calendar(workspace: Workspace, account: StoredAccount) -> Calendar:
    return business_day_numbers(cash_definition(workspace.reference, account.reconciliation).calendar)
