"""Delivers differences to the toy workflow, and works on their cases."""

import csv
from datetime import date
from decimal import Decimal
from pathlib import Path

from recon_dagster.casebook.cases import case_id_for, get_case
from recon_dagster.core.canonical import slug
from recon_dagster.engine.cases import standing_rules, write_off_batches
from recon_dagster.engine.compare import compare_partitions
from recon_dagster.engine.contract import Step
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.workspace.pending import pending_versions

ACCOUNTS = 'write_off_accounts = [{ workflow = "toy", account = 1200, loss = "6850", gain = "4850" }]\n'
SECOND_PERSON = 'second_person = { above = 100, currency = "EUR" }\n'


def case_id(account):
    return case_id_for("toy", slug(account), "gap")


def booked(files):
    """Each account's debits less its credits, as the booking system would have them."""
    balances = {}
    for row in (row for file in files for row in rows_of(file)):
        change = Decimal(row["debit"] or 0) - Decimal(row["credit"] or 0)
        balances[row["account"]] = balances.get(row["account"], 0) + change
    return {account: balance for account, balance in balances.items() if balance}


def rows_of(file):
    return list(csv.DictReader(Path(file).read_text("utf-8").splitlines()))


class Clerk:
    def __init__(self, office):
        self.office = office
        self.configure()

    def configure(self, more=""):
        self.office.configure(f"[casebook]\n{ACCOUNTS}{more}")

    def deliver(self, gaps):
        """Theirs less ours, by account. `post:fees` is an account of the source `post`."""
        rows = "".join(f"{account},100,{100 + Decimal(str(gap))}\n" for account, gap in gaps.items())
        self.office.drop("toy/a.csv", "account,ours,theirs\n" + rows)
        take_in(self.office.workspace, self.office.workflows["toy"])
        self.compare()

    def compare(self):
        workspace = self.office.workspace
        with workspace.warehouse.read() as db:
            pending = list(pending_versions(db, "toy"))
        compare_partitions(workspace, workspace.workflows["toy"], pending)

    def decide(self, account, action="accept", **more):
        return self.office.decide(case_id(account), action, **more)

    def act(self, function, *arguments, by="ada"):
        with self.office.workspace.warehouse.transaction() as db:
            return function(Step(self.office.workspace, db, by), *arguments)

    def case(self, account):
        return self.act(lambda step: get_case(step.db, case_id(account)))

    def rule(self, account, up_to, cap, until="2025-12-31", by="ada"):
        terms = standing_rules.Terms(Decimal(up_to), Decimal(cap), date.fromisoformat(until))
        return self.act(standing_rules.make_rule, self.case(account), terms, "Small fees", "Agreed.", by=by)

    def open(self):
        return {case["subject"] for case in self.office.cases()}

    def export(self):
        self.compare()
        return write_off_batches.export(self.office.workspace, "ada")

    def books(self):
        return booked(self.office.workspace.reports.glob("write-offs-*.csv"))
