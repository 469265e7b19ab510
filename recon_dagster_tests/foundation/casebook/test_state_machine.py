"""Any order of deliveries, re-runs and decisions, beside a plain model of what the casebook promises."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from recon_dagster.engine.compare import compare_partitions
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy.workflow import WORKFLOW


class Casebook(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.office = Office(Path(tempfile.mkdtemp()), {"toy": WORKFLOW})
        self.gaps = {}  # by account
        self.states = {}  # of each account's case
        self.ids = {}
        self.discrepancies = set()
        self.decisions = 0

    def teardown(self):
        assert self.office.audit_fault() is None
        shutil.rmtree(self.office.home)

    def accounts(self, state):
        return sorted(account for account, own in self.states.items() if own == state)

    @rule(
        gaps=st.dictionaries(st.sampled_from("ab"), st.integers(0, 2), min_size=1),
        padding=st.sampled_from(["", ".0"]),
        send=st.booleans(),
    )
    def deliver(self, gaps, padding, send):
        rows = "".join(f"{account},0,{gap}{padding}\n" for account, gap in gaps.items())
        self.office.drop("toy/a.csv", f"account,ours,theirs\n{rows}")
        self.office.settle(send)
        for account, gap in gaps.items():
            if gap != self.gaps.get(account, 0):
                self.states[account] = "open" if gap else "closed"
            if gap:
                self.discrepancies.add((account, gap))
        self.gaps |= gaps

    @precondition(lambda self: self.gaps)
    @rule()
    def run_again(self):
        compare_partitions(self.office.workspace, WORKFLOW, list(self.gaps))
        self.office.settle()

    @precondition(lambda self: self.accounts("open"))
    @rule(data=st.data())
    def accept(self, data):
        account = data.draw(st.sampled_from(self.accounts("open")))
        self.office.decide(self.ids[account])
        self.states[account] = "accepted"
        self.decisions += 1

    @precondition(lambda self: self.accounts("accepted"))
    @rule(data=st.data())
    def reopen(self, data):
        account = data.draw(st.sampled_from(self.accounts("accepted")))
        self.office.decide(self.ids[account], "reopen")
        self.states[account] = "open"

    @invariant()
    def nothing_is_lost_or_doubled(self):
        cases = self.office.cases(include_settled=True)
        assert sorted((case["subject"], case["state"]) for case in cases) == sorted(self.states.items())
        for case in cases:
            assert self.ids.setdefault(case["subject"], case["id"]) == case["id"]
        decisions = self.office.column("SELECT state FROM decisions")
        assert len(decisions) == self.decisions
        assert decisions.count("standing") == len(self.accounts("accepted"))
        assert len(self.office.sql("FROM messages")) == len(self.discrepancies)
        writes = self.office.sql("FROM audit_log WHERE event = 'message_written'")
        assert len(writes) == len(list((self.office.home / "outbox").iterdir()))


TestCasebook = Casebook.TestCase
TestCasebook.settings = settings(max_examples=3, stateful_step_count=14)
