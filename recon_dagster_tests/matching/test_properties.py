"""What holds for any input, tried on generated ledgers and on small ones crowded with look-alikes."""

import random
import re
from datetime import date, timedelta
from decimal import Decimal

import pytest

from benchmarks.ledger_files import generate, score
from recon_dagster.matching import DEFAULT_RULES, Item, Pairing, Rule, match, sums
from recon_dagster.matching.clues import references
from recon_dagster.matching.clues.evidence import Clues, Reader
from recon_dagster.matching.clues.purposes import Purposes

LOOSE_RULES = (
    Rule(name="fee", reference=True, tolerance=Decimal(10)),
    Rule(name="days", group_ours="day", group_theirs="day", days=1),
    Rule(name="their day", group_theirs="day", sums=3),
    *DEFAULT_RULES,
)


def look_alikes(seed):
    pick = random.Random(seed).choice

    def item(number):
        name, reference = pick(("Acme", "Acme Foods", "Zenith", "")), pick(("", f"INV-100{pick(range(6))}"))
        day, amount = (
            date(2025, 3, 3) + timedelta(pick(range(12))),
            Decimal(pick((10, 20, 30, -10, "50.01", 0))),
        )
        fields = {"batch": pick(("", "", "R1", "R2"))}
        if pick((True, False)):
            return Item(str(number), day, amount, "EUR", (reference,), name, fields=fields)
        return Item(str(number), day, amount, pick(("EUR", "EUR", "USD")), text=f"{name} {reference}")

    return [item(n) for n in range(pick((5, 25, 60)))], [item(n) for n in range(25)]


@pytest.fixture(params=range(24))
def inputs(request):
    if request.param < 4:
        ledgers = generate(request.param, 200, one_amount=request.param / 5)
        return ledgers.ours, ledgers.theirs, DEFAULT_RULES
    return *look_alikes(request.param), LOOSE_RULES if request.param % 2 else DEFAULT_RULES


def test_every_item_is_in_one_place_and_cash_is_conserved(inputs):
    outcome = match(*inputs)
    for side in (0, 1):
        placed = [id_ for group in (*outcome.matches, outcome.unmatched) for id_ in group[side]]
        assert sorted(placed) == sorted(item.id for item in inputs[side])
        assert all(set(one[side]) <= set(outcome.unmatched[side]) for one in outcome.suggestions)
    by_id = [{item.id: item for item in side} for side in inputs[:2]]
    for found in outcome.matches:
        ours, theirs = ([by_id[side][id_] for id_ in found[side]] for side in (0, 1))
        assert sum(i.amount for i in theirs) - sum(i.amount for i in ours) == found.difference
        assert abs(found.difference) <= (10 if found.rule == "fee" else 0)
        assert len({item.currency for item in ours + theirs}) == 1


def test_row_order_changes_nothing(inputs):
    ours, theirs, rules = inputs
    sample = random.Random(0).sample
    assert match(sample(ours, len(ours)), sample(theirs, len(theirs)), rules) == match(*inputs)


def test_the_quick_ways_to_an_answer_change_nothing(inputs, monkeypatch):
    quick = match(*inputs)
    monkeypatch.setattr(Reader, "plainly_agree", lambda *_: False)
    monkeypatch.setattr(Purposes, "is_only_named", lambda *_: False)
    monkeypatch.setattr(Clues, "are_strangers_to", lambda *_, **__: False)
    monkeypatch.setattr(references, "_DOCUMENT", re.compile("(?!)"))
    monkeypatch.setattr(sums, "_FEW_AMOUNTS", 1)
    assert match(*inputs) == quick


def test_kept_and_broken_matches_hold(inputs):
    first = match(*inputs)
    broken = [Pairing(found.ours, found.theirs) for found in first.matches[::2]]
    kept = [Pairing((one,), (other,)) for one, other in zip(*first.unmatched, strict=False)][:3]
    outcome = match(*inputs, kept=kept, broken=broken)
    assert [found[:2] for found in outcome.matches if found.rule == "by hand"] == kept
    for found in (*outcome.matches, *outcome.suggestions):
        assert not any({*b.ours} <= {*found.ours} and {*b.theirs} <= {*found.theirs} for b in broken)


def test_the_default_rules_meet_the_target():
    ledgers = generate(7, 3_000)
    result = score(ledgers, match(ledgers.ours, ledgers.theirs).matches)
    assert result.recall >= 95
    assert result.precision >= 99.9
