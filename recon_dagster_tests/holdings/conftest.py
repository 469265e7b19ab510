import json

import pytest

from recon_dagster.core.canonical import to_json
from recon_dagster.holdings.commands import check
from recon_dagster.holdings.workflow import WORKFLOW
from recon_dagster_tests.support import Office


class Checked(dict):
    """The JSON of `recon check holdings`, with the report as `text`."""

    text = ""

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

    def run(*contents, reported=None, **companions):
        files = [write(f"file{number}.csv", content) for number, content in enumerate(contents, 1)]
        named = {role: write(f"{role}.csv", content) for role, content in companions.items()}
        report = check(office.workspace, files, reported, **named)
        result = Checked(json.loads(to_json(report.document)))
        result.text = report.text()
        return result

    return run
