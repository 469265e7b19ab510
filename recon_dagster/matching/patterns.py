"""Finds what people's matches have in common, to offer it as a rule. Nothing here applies one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from recon_dagster.matching.clues.names import implied_name, stated_name, telling
from recon_dagster.matching.clues.words import FILLER, words_in
from recon_dagster.matching.models import Calendar, Item, Pairing, weekdays
from recon_dagster.matching.rules import Rule


class Pattern(NamedTuple):
    rule: Rule
    examples: list[Pairing]


def find_patterns(
    ours: Sequence[Item],
    theirs: Sequence[Item],
    kept: Iterable[Pairing],
    *,
    at_least: int = 2,
    calendar: Calendar = weekdays,
) -> list[Pattern]:
    """Payees that people matched with the same words and an equal amount, the commonest first."""
    our_items, their_items = ({item.id: item for item in side} for side in (ours, theirs))
    by_payee: dict[str, list[tuple[Item, Item]]] = defaultdict(list)
    for pairing in sorted(kept):
        if len(pairing.ours) == len(pairing.theirs) == 1:
            one, other = our_items.get(pairing.ours[0]), their_items.get(pairing.theirs[0])
            if one and other and one.amount == other.amount:
                name = stated_name(one.counterparty) or implied_name(one.text, FILLER)
                by_payee[name].append((one, other))
    by_payee.pop("", None)
    patterns = []
    for name, pairs in by_payee.items():
        for narrative, alike in _narratives(pairs).items():
            if len(alike) >= at_least and stated_name(narrative) != name:
                payee = min(one.counterparty for one, _ in alike) or name
                lags = [calendar(other.date) - calendar(one.date) for one, other in alike]
                days = (max(min(0, *lags), -400), min(max(5, *lags), 400))
                rule = Rule(name=f"{payee} as {narrative}", payee=payee, narrative=narrative, days=days)
                patterns.append(Pattern(rule, [Pairing((one.id,), (other.id,)) for one, other in alike]))
    return sorted(patterns, key=lambda pattern: (-len(pattern.examples), pattern.rule.name))


def _narratives(pairs: Iterable[tuple[Item, Item]]) -> dict[str, list[tuple[Item, Item]]]:
    """The pairs by the longest run of words that their narratives share, among those that start alike."""
    by_first_word = defaultdict(list)
    for one, other in pairs:
        words = _plain_words(other)
        if said := telling(words_in(" ".join(words)), FILLER):
            by_first_word[said[0]].append((words, (one, other)))
    found = {}
    for alike in by_first_word.values():
        shared, *others = sorted(words for words, _ in alike)
        for words in others:
            start, _, size = SequenceMatcher(None, shared, words, autojunk=False).find_longest_match()
            shared = shared[start : start + size]
        places = [place for place, word in enumerate(shared) if telling(words_in(word), FILLER)]
        if places:
            found[" ".join(shared[places[0] : places[-1] + 1])] = [pair for _, pair in alike]
    return found


def _plain_words(item: Item) -> list[str]:
    spaced = "".join(c if c.isalnum() or c == "'" else " " for c in f"{item.counterparty} {item.text}")
    return [word for word in spaced.upper().split() if word.replace("'", "").isalpha()]
