import json
import shutil

import pytest

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.support import Office

HEADER = "coac_event_key,Account,Currency,PaymentDate,GrossAmount,WithholdingTax,NetAmount\n"
APPLE = "APPLE,A1,USD,2025-04-14,1000,150,850\n"
NESTLE = "NESTLE,A1,CHF,2025-04-28,2000,300,1700\n"
NESTLE_SHORT = "NESTLE,A1,CHF,2025-04-28,2000,700,1300\n"
TOYOTA = "TOYOTA,A1,JPY,2025-05-20,9000,900,8100\n"
TOYOTA_SHORT = "TOYOTA,A1,JPY,2025-05-20,9000,1000,8000\n"
SHELL = "SHELL,A1,EUR,2025-05-21,500,50,450\n"
APRIL = "2025-04"
DIVIDENDS = {"dividends": WORKFLOWS["dividends"]}  # a warehouse with fewer tables opens sooner


class Books(Office):
    def deliver(self, side, *rows):
        # The same bytes on both sides would raise a question.
        self.drop(f"dividends/{side}/{side}.csv", HEADER + "".join(rows) + "\n" * (side == "books"))

    def period(self, *arguments, code=0, **environment):
        result = self.recon("period", *arguments, **environment)
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout + result.stderr

    def status(self, period=APRIL, *options):
        return json.loads(self.period("status", period, "--json", *options))

    def blockers(self, period=APRIL):
        return [blocker["kind"] for blocker in self.status(period)["blockers"]]

    def case(self, subject, kind="amount_mismatch"):
        (case,) = [
            c for c in self.cases(include_settled=True) if (c["subject"], c["kind"]) == (subject, kind)
        ]
        return case

    def changes(self):
        return [case for case in self.cases() if case["kind"] == "changed_after_close"]

    def close(self, period=APRIL):
        self.period("carry", period, "--all", "--reason", "Asked the custodian.", "--by", "ada")
        self.period("close", period, "--by", "ada")

    def pack(self, *options, period=APRIL):
        target = self.home.parent / "pack.zip"
        self.period("pack", period, "--output", target, *options)
        return target.read_bytes()


def copy_of(template, tmp_path, workflows=DIVIDENDS):
    shutil.copytree(template, tmp_path / "home")
    return Books(tmp_path / "home", workflows, laid_out=True)


@pytest.fixture(scope="session")
def open_home(tmp_path_factory):
    books = Books(tmp_path_factory.mktemp("open") / "home", DIVIDENDS)
    books.deliver("books", APPLE, NESTLE, TOYOTA, SHELL)
    books.deliver("custody", APPLE, NESTLE_SHORT, TOYOTA_SHORT, SHELL)
    books.settle(send=False)
    return books.home


@pytest.fixture(scope="session")
def closed_home(open_home, tmp_path_factory):
    books = copy_of(open_home, tmp_path_factory.mktemp("closed"))
    books.close()
    return books.home


@pytest.fixture
def books(open_home, tmp_path):
    """April and May each have an event that agrees, and one that was paid short."""
    return copy_of(open_home, tmp_path)


@pytest.fixture
def closed(closed_home, tmp_path):
    """The same, with April closed and its case carried forward."""
    return copy_of(closed_home, tmp_path)
