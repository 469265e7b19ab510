"""A stored bank account from day to day: what a day costs after three years, and how well it matches."""

import random
import shutil
import time
from collections.abc import Iterator
from dataclasses import astuple
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from statistics import median

from benchmarks import ledger_files
from benchmarks.harness import RECON, Figure, run
from recon_dagster import matching
from recon_dagster.core.groups import grouped
from recon_dagster.formats.bank.models import Detail
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.models.stored import Booked, ItemKind, StoredAccount
from recon_dagster.ledgers.rules.clearing import clear
from recon_dagster.ledgers.settings.definition import CashDefinition
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.ledgers.files import Payment, mt940
from recon_dagster_tests.support import Office

DAYS, A_DAY = 750, 100
_NEVER_PAID = 0.001
_SEEDS = (9001, 9002, 9003)


def measure(scratch: Path) -> Iterator[Figure]:
    yield from cost(scratch)
    yield from accuracy()


def cost(scratch: Path, days: int = DAYS) -> Iterator[Figure]:
    files = list(daily_files(days + 1))
    new, old = (Office(scratch / name, WORKFLOWS) for name in ("new", "old"))
    for office, history in ((new, []), (old, files[:-1])):
        office.execute("SELECT 1")
        office.ready_dagster()
        for day in history:
            drop(office, day)
        office.settle()
    timed = {"first": (new, files[0]), "last": (old, files[-1])}
    for how, step in (("`recon run`", _through_dagster), ("the engine alone", _alone)):
        seconds: dict[str, list[float]] = {name: [] for name in timed}
        for _ in range(3):
            for name, (office, day) in timed.items():
                shutil.rmtree(scratch / "copy", ignore_errors=True)
                copy = Office(shutil.copytree(office.home, scratch / "copy"), WORKFLOWS, laid_out=True)
                drop(copy, day)
                seconds[name].append(step(copy))
                ((compared, matched),) = map(
                    dict.values, copy.sql("SELECT compared, matched FROM partitions")
                )
                assert compared > 1.9 * A_DAY * days if name == "last" else compared > A_DAY
                assert matched > compared * (0.99 if name == "last" else 0.5)
        first, last = median(seconds["first"]), median(seconds["last"])
        yield Figure(f"The first day's delivery, {how}, CPU", first, "s")
        target = 1.5 if step is _through_dagster else None
        yield Figure(f"After {days} days, against the first, {how}", last / first, "×", at_most=target)


def accuracy() -> Iterator[Figure]:
    """Each day's entries meet only what is still open, and a match stays."""
    scores = [_day_by_day(ledger_files.generate(seed, 5_000)) for seed in _SEEDS]
    score = ledger_files.Score(*map(sum, zip(*map(astuple, scores), strict=True)))
    yield Figure("Items with a partner that are matched, day by day", score.recall, "%", at_least=95)
    yield Figure(f"Wrong among their {score.matches:,} matches", 100 - score.precision, "%", at_most=0.1)


def _day_by_day(ledgers: ledger_files.Ledgers) -> ledger_files.Score:
    account, definition = StoredAccount("", "", "", [], ""), CashDefinition()
    sides = zip(Side, (ledgers.ours, ledgers.theirs), strict=True)
    arrivals = grouped((_booked(side, item) for side, own in sides for item in own), lambda item: item.day)
    items: dict[str, Booked] = {}
    for day in sorted(arrivals):
        items = clear(
            account, definition, [], items | {item.item_id: item for item in arrivals[day]}, []
        ).items
    members = grouped((item for item in items.values() if item.match_id), lambda item: item.match_id)
    ids = ([tuple(i.item_id for i in own if i.side is side) for side in Side] for own in members.values())
    return ledger_files.score(ledgers, (matching.Match(*both, "", Decimal(0)) for both in ids))


def _booked(side: Side, item: matching.Item) -> Booked:
    details = tuple(Detail(own.amount, own.references, own.name) for own in item.details)
    words = item.references, item.counterparty, item.text, "", item.fields.get("batch", "")
    return Booked(item.id, side, ItemKind.ENTRY, item.date, item.amount, *words, details, "", "table", 0, 0)


def daily_files(count: int) -> Iterator[dict[str, str]]:
    """The books' export with its balances, and an MT940. A fifth of the entries reach the bank a day late."""
    chance, late, books, bank = random.Random(1), [], Decimal(0), Decimal(0)
    days = (date(2022, 1, 3) + timedelta(n) for n in range(2 * count))
    for number, day in zip(range(1, count + 1), (day for day in days if day.weekday() < 5), strict=False):
        rows, paid, late = ["Date,Amount,Reference,Name,Balance"], [p._replace(day=day) for p in late], []
        for at in range(A_DAY):
            amount = Decimal(chance.randrange(100, 900_000) * chance.choice((1, -1))) / 100
            payment = Payment(day, amount, f"INV-{number:04}{at:03}", f"Payee {chance.randrange(400)}")
            books += amount
            rows.append(f"{day},{amount},{payment.reference},{payment.name},{books}")
            if (luck := chance.random()) > _NEVER_PAID:
                (late if luck > 0.8 else paid).append(payment)
        yield {f"ours/{day}.csv": "\n".join([*rows, ""]), f"theirs/{day}.sta": mt940(paid, bank, number)}
        bank += sum(payment.amount for payment in paid)


def drop(office: Office, files: dict[str, str]) -> None:
    for name, text in files.items():
        office.drop(f"ledgers/bank/{name}", text)


def _through_dagster(office: Office) -> float:
    return run([*RECON, "--home", office.home, "run"], office.home / "output.txt").cpu_seconds


def _alone(office: Office) -> float:
    started = time.process_time()
    office.settle()
    return time.process_time() - started
