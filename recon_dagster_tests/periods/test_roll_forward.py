"""Random histories of cases, each followed beside recon by a tally that knows nothing of the audit trail."""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from decimal import Decimal

import pytest

from recon_dagster.casebook.cases import case_id_for, get_case
from recon_dagster.casebook.models import ACCEPT, Finding, Severity
from recon_dagster.engine.cases.decide import Request, decide_in
from recon_dagster.engine.contract import Action, Dating, Step
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.engine.periods import closing
from recon_dagster.engine.periods.status import period_status
from recon_dagster.workspace.pending import add_partitions
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

MONTHS = ("2025-01", "2025-02", "2025-03")
KEYS = [f"{month}-{day}" for month in MONTHS for day in (10, 20, 28)]
ENDINGS = {ACCEPT: "accepted", "write_off": "written_off", "book": "decided", "chase": None}
DATED = replace(
    TOY,
    dating=Dating(
        figures="SELECT partition_key, label::DATE AS day, 1 AS compared, 0 AS matched FROM chosen_partitions"
    ),
    actions=(Action("write_off", "", ""), Action("book", "", ""), Action("chase", "", "", settles=False)),
)


class History:
    def __init__(self, step, chance):
        self.step, self.chance = step, chance
        self.open = {}  # by key, the currency and cash
        self.proposed = {}
        self.moves = []  # key, currency, movement, cases, cash

    def act(self):
        chance, key = self.chance, self.chance.choice(KEYS)
        case_id = case_id_for("toy", key, "gap")
        known = self.step.db.execute("FROM cases WHERE case_id = ?", [case_id]).fetchall()
        state = get_case(self.step.db, case_id).state if known else "closed"
        if state == "closed" or chance.random() < 0.25:
            self.find(
                key, chance.choice(["EUR", "EUR", "JPY", None]), Decimal(chance.randrange(1, 10**8)) / 100
            )
        elif chance.random() < 0.2:
            file_findings(self.step, "toy", key, [])
            self.end(key, "cured")
        elif state == "open":
            self.proposed[key] = chance.choice(list(ENDINGS))
            if self.decide(case_id, self.proposed[key], "ada").state != "awaiting_confirmation":
                self.end(key, ENDINGS[self.proposed[key]])
        elif state == "awaiting_confirmation" and chance.random() < 0.7:
            self.decide(case_id, "confirm", "bob")
            self.end(key, ENDINGS[self.proposed[key]])
        else:
            case = self.decide(case_id, "reopen", "ada")
            if key not in self.open:
                self.begin(key, case.currency or "", case.cash or 0, "raised")

    def find(self, key, currency, cash):
        offers = {name: {} for name in ENDINGS}
        finding = Finding(
            "gap", "gap", key, Severity.MINOR, "", {"gap": cash}, currency and cash, currency, actions=offers
        )
        file_findings(self.step, "toy", key, [finding])
        movement = "changed" if key in self.open else "raised"
        if key in self.open:
            was_in, was = self.open[key]
            self.moves.append((key, was_in, "changed", -1, -was))
        self.begin(key, currency or "", cash if currency else 0, movement)

    def decide(self, case_id, action, by):
        return decide_in(replace(self.step, actor=by), Request(case_id, action, "Because."))

    def begin(self, key, currency, cash, movement):
        self.open[key] = currency, cash
        self.moves.append((key, currency, movement, 1, cash))

    def end(self, key, ending):
        if ending and key in self.open:
            currency, cash = self.open.pop(key)
            self.moves.append((key, currency, ending, 1, cash))


def tally(moves):
    totals = defaultdict(Counter)
    for _, currency, movement, cases, cash in moves:
        totals[currency, movement].update(cases=cases, cash=cash)
    return {name: (own["cases"], own["cash"]) for name, own in totals.items() if any(own.values())}


@pytest.mark.parametrize("seed", range(2))
def test_it_adds_up_and_each_month_starts_where_the_last_ended(tmp_path, seed):
    office = Office(tmp_path / "home", {"toy": DATED})
    office.configure('[casebook]\nsecond_person = { above = 500000, currency = "EUR" }')
    with office.workspace.warehouse.transaction() as db:
        step = Step(office.workspace, db, "ada")
        add_partitions(db, "toy", {key: key for key in KEYS})
        history, opening = History(step, random.Random(seed)), []
        for month in MONTHS:
            for _ in range(35):
                history.act()
            for (case_id,) in db.execute("SELECT case_id FROM cases WHERE state ^@ 'awaiting'").fetchall():
                history.decide(case_id, "reopen", "bob")
            db.execute("UPDATE partitions SET done_version = version")
            closing.changes.mark_reviewed(db, "toy")
            closing.carry(step, month, None, "Known.", None)
            closing.close(step, month, None, "")

            own = [move for move in history.moves if move[0][:7] <= month]
            history.moves = [move for move in history.moves if move[0][:7] > month]
            still_open = [(key, *stake) for key, stake in history.open.items() if key[:7] <= month]
            at_end = [(key, currency, "closing", 1, cash) for key, currency, cash in still_open]
            (part,) = period_status(step.workspace, db, month).workflows
            assert tally(
                (None, line.currency, movement, amount.cases, amount.cash)
                for line in part.roll_forward
                for movement, amount in list(line)[1:]
            ) == tally([*opening, *own, *at_end])
            assert own and all(line.adds_up for line in part.roll_forward)
            opening = [(key, currency, "opening", 1, cash) for key, currency, cash in still_open]


def test_a_case_that_was_settled_behind_the_trails_back_shows(books):
    books.execute("UPDATE cases SET state = 'closed', closed_at = now() WHERE subject = 'NESTLE'")
    assert books.blockers() == ["does_not_add_up"]
