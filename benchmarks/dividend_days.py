"""What a day's books and custody file cost after three years of daily ones, against the first day's."""

import shutil
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from statistics import median

from benchmarks.harness import RECON, Figure, run
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.dividends.files import leg, table
from recon_dagster_tests.support import Office

DAYS, EVENTS, ACCOUNTS = 750, 5, 20
LEGS = EVENTS * ACCOUNTS
# Reading 1,500 files takes minutes. So each side comes as one file, which this cuts into a delivery a day.
_CUT_INTO_DAYS = f"""
CREATE TEMP TABLE days AS
SELECT delivery_id AS whole, delivery_id + 2 * (("row" - 2) // {LEGS}) AS id, sum(net) AS net,
       min(payment_date) AS day
FROM dividend_rows GROUP BY ALL;
INSERT INTO deliveries
SELECT own.* REPLACE (id AS delivery_id, id AS position, day || '.csv' AS file_name)
FROM deliveries AS own JOIN days ON delivery_id = whole WHERE id != whole;
INSERT INTO validation_results
SELECT own.* REPLACE (id AS delivery_id)
FROM validation_results AS own JOIN days ON delivery_id = whole WHERE id != whole;
UPDATE validation_results SET rows_read = {LEGS}, net_checksum = net, first_day = day, last_day = day
FROM days WHERE delivery_id = id;
UPDATE dividend_rows SET delivery_id = delivery_id + 2 * (("row" - 2) // {LEGS});
DROP TABLE days;
"""


def measure(scratch: Path) -> Iterator[Figure]:
    offices = {0: with_history(scratch / "new", 0), DAYS: with_history(scratch / "old", DAYS)}
    seconds: dict[int, list[float]] = {day: [] for day in offices}
    for _ in range(3):
        for day, office in offices.items():
            shutil.rmtree(scratch / "copy", ignore_errors=True)
            copy = Office(shutil.copytree(office.home, scratch / "copy"), WORKFLOWS, laid_out=True)
            drop(copy, range(day, day + 1))
            seconds[day].append(_run(copy))
            (totals,) = copy.sql("SELECT sum(compared) AS legs, sum(matched) AS matched FROM partitions")
            assert totals == {"legs": LEGS * (day + 1), "matched": LEGS * (day + 1) - day // 10 - 1}
    first, last = median(seconds[0]), median(seconds[DAYS])
    yield Figure("The first day's delivery, `recon run`, CPU", first, "s")
    yield Figure(f"After {DAYS} days, against the first", last / first, "×", at_most=1.5)


def with_history(home: Path, days: int) -> Office:
    office = Office(home, WORKFLOWS)
    office.execute("SELECT 1")
    office.ready_dagster()
    if days:
        drop(office, range(days - 1))
        take_in(office.workspace, WORKFLOWS["dividends"])
        with office.workspace.warehouse.transaction() as db:
            db.execute(_CUT_INTO_DAYS)
        office.settle()
        drop(office, range(days - 1, days))
        _run(office)
    return office


def drop(office: Office, days: range) -> None:
    """On every tenth day, custody withholds too much on one leg."""
    for side in ("books", "custody"):
        legs = [
            leg(
                f"E{day * EVENTS + at // ACCOUNTS}",
                f"A{at % ACCOUNTS}",
                gross=1000 + day + at,
                tax=250 if (side, day % 10, at) == ("custody", 0, 0) else 150,
                PaymentDate=date(2022, 1, 3) + timedelta(day // 5 * 7 + day % 5),
                Reference=f"{side[0]}-{day}-{at}",
            )
            for day in days
            for at in range(LEGS)
        ]
        office.drop(f"dividends/{side}/{days[0]}.csv", table(*legs))


def _run(office: Office) -> float:
    return run([*RECON, "--home", office.home, "run"], office.home / "output.txt").cpu_seconds
