"""Which matches stand from one run to the next, and the new ones among the items that are left open."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest

from recon_dagster import matching
from recon_dagster.casebook.answers import Answers, RememberedAnswer
from recon_dagster.core.calendars import business_day_numbers
from recon_dagster.core.groups import grouped
from recon_dagster.ledgers.models import Item, Side
from recon_dagster.ledgers.models.stored import (
    LEARNT,
    PATTERN_ANSWER,
    Booked,
    HandMatch,
    HandState,
    StoredAccount,
    difference_of,
    match_id_of,
)
from recon_dagster.ledgers.rules.reconcile import for_matching
from recon_dagster.ledgers.settings.definition import CashDefinition
from recon_dagster.matching.rules import BY_HAND

_LEARNT = f"{LEARNT}: "  # starts the name of a learnt rule
# Matching learns from its items which words and numbers mean nothing, and one day's are too few for that.
EXAMPLES = 100


@dataclass(frozen=True)
class Cleared:
    items: dict[str, Booked]
    suggestions: Sequence[matching.Suggestion]
    restored: list[str]  # people's matches whose items have all come back


def learnt_rule(answer: RememberedAnswer) -> matching.Rule:
    """The answer's `thing` is the rule as JSON."""
    rule = matching.Rule.model_validate(json.loads(answer.thing))
    return rule.model_copy(update={"name": f"{_LEARNT}{rule.name}"})


def learnt_rules(answers: Answers, reconciliation: str) -> list[matching.Rule]:
    own = (answer for answer in answers.of_kind(PATTERN_ANSWER) if answer.source == reconciliation)
    return sorted((learnt_rule(answer) for answer in own if answer.answer == LEARNT), key=lambda r: r.name)


def joined(items: Sequence[Booked], rule: str) -> list[Booked]:
    ours, theirs = ([item.item_id for item in items if item.side is side] for side in Side)
    match_id, cleared_on = match_id_of(ours, theirs), max(item.day for item in items)
    return [replace(item, match_id=match_id, rule=rule, cleared_on=cleared_on) for item in items]


def parted(item: Booked) -> Booked:
    return replace(item, match_id=None, rule=None, cleared_on=None) if item.match_id else item


def with_standing_matches(
    before: Iterable[Booked], counted: Iterable[Booked], learnt: Collection[str], *, rules_changed: bool
) -> tuple[dict[str, Booked], list[str]]:
    """The items after a new count, in the matches that still hold, and people's matches that have lapsed."""
    items, lapsed = {item.item_id: parted(item) for item in counted}, []
    for match_id, old in grouped(before, lambda item: item.match_id).items():
        if match_id is None:
            continue
        rule = old[0].rule or ""
        is_intact = all(
            (now := items.get(item.item_id)) and (now.amount, now.kind) == (item.amount, item.kind)
            for item in old
        )
        has_its_rule = rule in learnt if rule.startswith(_LEARNT) else not rules_changed
        if is_intact and (rule == BY_HAND or has_its_rule):
            for item in old:
                items[item.item_id] = replace(
                    items[item.item_id], match_id=match_id, rule=rule, cleared_on=item.cleared_on
                )
        elif rule == BY_HAND:
            lapsed.append(match_id)
    return items, lapsed


def clear(
    account: StoredAccount,
    definition: CashDefinition,
    learnt: Sequence[matching.Rule],
    items: Mapping[str, Booked],
    by_hand: Sequence[HandMatch],
) -> Cleared:
    """Only the open ones of `items` are matched."""
    items, restored = dict(items), []
    for hand in sorted(by_hand, key=lambda hand: hand.made_at, reverse=True):
        ids = [*hand.ours, *hand.theirs]
        back = [items[one] for one in ids if one in items and items[one].is_open]
        if (
            hand.state == HandState.LAPSED
            and len(back) == len(ids)
            and difference_of(back) == hand.difference
        ):
            items |= {item.item_id: item for item in joined(back, BY_HAND)}
            restored.append(hand.match_id)
    examples = _latest_pairs(items.values())
    in_play = [
        *(item for item in items.values() if item.is_open),
        *(item for pair in examples for item in pair),
    ]
    outcome = matching.match(
        *as_matching(account, in_play),
        (*learnt, *definition.ordered_rules),
        kept=[matching.Pairing((ours.item_id,), (theirs.item_id,)) for ours, theirs in examples],
        broken=[pairing_of(hand) for hand in by_hand if hand.state == HandState.BROKEN],
        calendar=business_day_numbers(definition.calendar),
    )
    for match in outcome.matches:
        members = [items[one] for one in (*match.ours, *match.theirs)]
        if members[0].is_open:
            items |= {item.item_id: item for item in joined(members, match.rule)}
    return Cleared(items, outcome.suggestions, restored)


def _latest_pairs(items: Iterable[Booked]) -> list[list[Booked]]:
    """Matches of one to one, each with our item first."""
    by_match = grouped((item for item in items if item.match_id), lambda item: item.match_id)
    members = (sorted(own, key=lambda item: item.side) for own in by_match.values())
    pairs = (own for own in members if [item.side for item in own] == list(Side))
    return nlargest(EXAMPLES, pairs, key=lambda pair: (pair[0].cleared_on, pair[0].match_id))


def as_matching(
    account: StoredAccount, items: Sequence[Booked]
) -> tuple[list[matching.Item], list[matching.Item]]:
    """Ours and theirs as `recon check` hands them to `matching`, but under their stored ids."""
    sides = [[item for item in items if item.side is side] for side in Side]
    written = [[Item(0, 0, 0, item.as_written(account)) for item in own] for own in sides]
    ours, theirs = (
        [
            found._replace(id=item.item_id)
            for item, found in zip(
                sides[at], for_matching(written[at], written[1 - at], account.currency), strict=True
            )
        ]
        for at in (0, 1)
    )
    return matching.mirrored(ours) if account.mirrored else ours, theirs


def pairing_of(hand: HandMatch) -> matching.Pairing:
    return matching.Pairing(tuple(hand.ours), tuple(hand.theirs))
