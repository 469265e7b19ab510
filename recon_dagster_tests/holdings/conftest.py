import json

import pytest

from recon_dagster.casebook.questions import merged
from recon_dagster.core.canonical import to_json
from recon_dagster.holdings.commands import check
from recon_dagster.holdings.workflow import WORKFLOW
from recon_dagster_tests.support import Office


class Checked(dict):
    """The JSON of `recon check holdings`, with the report as `text` and its open `questions`."""

    text = ""
    questions = ()

    @property
    def asked(self):
        return [question.kind for question in self.questions]

    @property
    def total(self):
        return self["reconciliation"]["holdings_total"]

    @property
    def reported(self):
        return self["reconciliation"]["reported_value"]

    def flags(self, name):
        return [flag for flag in self["flags"] if flag["check"] == name]

    def column(self, key):
        return [position[key] for position in self["positions"]]


def verdicts(office, column="verdict"):
    office.settle()
    return {row["household"]: row[column] for row in office.sql("FROM holdings_verdicts")}


def answer(office, kind, value):
    """Answers the one open question, which must be of this kind."""
    office.settle()
    (case,) = office.sql("FROM cases WHERE partition_key = '~questions' AND state = 'open'")
    assert case["kind"] == kind
    office.decide(case["case_id"], "answer", value=value)
    office.settle()


def write_reference(office, name, content):
    (office.home / "reference" / "holdings").mkdir(exist_ok=True)
    (office.home / "reference" / "holdings" / name).write_text(content, "utf-8")


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "home", {"holdings": WORKFLOW})


@pytest.fixture
def checked(office, tmp_path):
    """Checks files with these contents."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(*contents, reported=None, household=None, **companions):
        files = [write(f"file{number}.csv", content) for number, content in enumerate(contents, 1)]
        named = {role: write(f"{role}.csv", content) for role, content in companions.items()}
        report = check(office.workspace, files, reported, household=household, **named)
        result = Checked(json.loads(to_json(report.document)))
        result.text, result.questions = report.text(), merged(report.questions)
        return result

    return run
