import json

import pytest

from recon_dagster.engine.intake.withdrawals import withdraw
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.support import Office


class Books(Office):
    """A workspace with one reconciliation, `bank`."""

    def __init__(self, home):
        super().__init__(home, {"ledgers": WORKFLOWS["ledgers"]})
        self._files = 0

    def define(self, toml, name="bank"):
        path = self.home / "reference" / "ledgers" / f"{name}.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(toml, "utf-8")

    def deliver(self, ours=None, theirs=None, **others):
        """Others are named as `ours_opening`. The files are `1.txt`, `2.txt` and so on, like their ids."""
        for folder, text in {"ours": ours, "theirs": theirs, **others}.items():
            if text:
                self._files += 1
                self.drop(f"ledgers/bank/{folder.replace('_', '/')}/{self._files}.txt", text)
        self.settle()

    def withdraw(self, delivery_id):
        withdraw(self.workspace, delivery_id, "Wrong file.", "ada")
        self.settle()

    def answer(self, value):
        (case_id,) = self.column("SELECT DISTINCT case_id FROM raised_questions")
        self.decide(case_id, "answer", value=value)
        self.settle()

    def do(self, command, *arguments, by="ada"):
        result = self.recon("ledgers", command, "bank", *arguments, "--json", RECON_USER=by)
        assert result.returncode < 2, result.stderr
        return json.loads(result.stdout)

    def refusal(self, command, *arguments):
        result = self.recon("ledgers", command, "bank", *arguments)
        assert result.returncode == 2, result.stdout
        return result.stderr

    def ids(self, word):
        """The options that name the open items with this word."""
        found = self.do("open", "--search", word)
        return [f"--{side}={item['id']}" for side in ("ours", "theirs") for item in found[side]["items"]]

    @property
    def verdict(self):
        (verdict,) = self.column("SELECT verdict FROM partitions")
        return verdict

    @property
    def kinds(self):
        return sorted(case["kind"] for case in self.cases())

    @property
    def open_amounts(self):
        return self.column("SELECT amount FROM ledgers_open_items ORDER BY side, amount")


@pytest.fixture
def books(tmp_path, travel):
    travel("2025-03-04 12:00")
    return Books(tmp_path / "home")
