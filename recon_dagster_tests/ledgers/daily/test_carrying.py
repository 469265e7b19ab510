"""Counting new statements on top of the last count gives what a count of them all gives."""

import random
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from recon_dagster.formats.bank.models import Balance, Entry, Statement
from recon_dagster.ledgers.models import Origin, Reading, Side, statements_sent
from recon_dagster.ledgers.models.stored import SideState, StoredAccount
from recon_dagster.ledgers.rules.carrying import count_further, count_whole, first_day_of, span_of

START = date(2025, 3, 1)
ACCOUNT = StoredAccount("bank", "bank", "", [], "", mirrored=True)


def deliveries(chance):
    """Daily, rolling or cumulative, with few distinct entries, and now and then a mishap."""
    days = [
        [
            Entry(
                1, Decimal(chance.choice((5, 5, -5, 7, 20))), START + timedelta(day), text=chance.choice("ab")
            )
            for _ in range(chance.randrange(4))
        ]
        for day in range(12)
    ]
    form, has_balances = chance.choice((("mt940", True), ("table", True), ("table", False)))
    back, made = chance.choice((0, 0, 2, 99)), []
    for last in range(len(days)):
        first = max(last - back, 0)
        mishap = chance.randrange(40)
        if mishap in (8, 9, 10):
            days[last].append(Entry(1, Decimal(11 + last), START + timedelta(chance.randrange(last + 1))))
        entries = [entry for day in days[first : last + 1] for entry in day]
        opening = sum(entry.amount for day in days[:first] for entry in day) + Decimal(100)
        if mishap == 0 and entries:
            entries.pop(chance.randrange(len(entries)))
        if mishap == 1:
            entries.append(Entry(1, Decimal(9), START + timedelta(chance.randrange(last + 1))))
        closing = opening + sum(entry.amount for entry in entries) + (mishap == 2)
        balances = Balance(opening, START + timedelta(first - 1)), Balance(closing, START + timedelta(last))
        if form == "table" and (dates := [entry.day for entry in entries]):
            balances = Balance(opening, min(dates)), Balance(closing, max(dates))
        number = "" if back else str(last)
        own = Statement(form, 1, "", "EUR", entries, *(balances if has_balances else ()), sequence=number)
        made += {3: [], 4: [own, own], 5: [replace(own, format="camt.053")]}.get(mishap, [own])
        if mishap == 6:
            made.append(chance.choice(made))
        if mishap == 7:
            made[-2:] = made[-2:][::-1]
    return statements_sent(
        Reading(f"{n}.txt", Origin(Side.OURS, "bank", n), [s]) for n, s in enumerate(made, 1)
    )


def test_the_shortcut_changes_nothing():
    shortcuts = steps = 0
    for seed in range(120):
        sent = deliveries(random.Random(seed))
        state, items = count_whole(ACCOUNT, SideState(Side.OURS), sent[:1], [])
        for at in range(1, len(sent)):
            recent = [item for item in items if item.day >= first_day_of([sent[at]])]
            last = max(reversed(sent[:at]), key=lambda one: span_of(one.statement)[1] or date.min)
            further = count_further(ACCOUNT, state, last, recent, [sent[at]])
            whole = count_whole(ACCOUNT, SideState(Side.OURS), sent[: at + 1], [])
            if further:
                assert (further[0], {*items, *further[1]}) == (whole[0], set(whole[1])), (seed, at)
            state, items = whole
            shortcuts, steps = shortcuts + bool(further), steps + 1
    assert shortcuts > steps / 2
