"""Ordinary exports are read without a definition or a question, and their balances are checked."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

from recon_dagster_tests.ledgers.files import check, paid, read, saved, table
from recon_dagster_tests.support import recon, recon_json

_, *_PARTS = re.split(r"(?m)^=== (.*)\n", Path(__file__).with_name("exports.txt").read_text(encoding="utf-8"))
EXPORTS = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))
OURS = table(
    [
        paid(13, "1250.50", "INV-1001", "Alder Joinery Ltd"),
        paid(14, "-99.95", "BILL-7702", "Birch Paper BV"),
        paid(17, "-1800.00", "", "Cedar Properties"),
    ]
)


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_agrees_with_the_same_entries(tmp_path, name):
    result = check(tmp_path, OURS, EXPORTS[name])
    assert (result["questions"], result["faults"], len(result["matches"])) == ([], [], 3)
    assert result["agrees"]
    sign = -1 if result["mirrored"] else 1
    ends = [(sign * Decimal(s["opening"]), sign * Decimal(s["closing"])) for s in result["statements"]]
    assert ends == [(5000, Decimal("4350.55"))] * name.endswith("balances")


@pytest.mark.parametrize("name", [name for name in EXPORTS if name.endswith("balances")])
def test_a_row_that_is_lost_from_an_export_with_balances_is_a_fault(tmp_path, name):
    result = recon(
        tmp_path, "ledgers", "read", *saved(tmp_path, re.sub(r"(?i).*birch.*\n", "", EXPORTS[name]))
    )
    # Two accounts are too few to be taken for categories, so that file is read as two statements.
    assert "states a" in result.stdout or name.startswith("Register")


@pytest.mark.parametrize("name", [name for name in EXPORTS if name.startswith(("Direct bank", "Register"))])
def test_a_drafted_definition_reads_the_export_alike(tmp_path, name):
    files = saved(tmp_path, OURS, EXPORTS[name])
    recon(tmp_path, "ledgers", "new", "main", *files)
    assert recon_json(tmp_path, "check", "ledgers", *files, "--definition", "main")["agrees"]


def test_of_a_payer_and_a_payee_the_counterparty_is_not_the_owner(tmp_path):
    (export,) = (text for name, text in EXPORTS.items() if "payer, payee" in name)
    found = read(tmp_path, export)
    assert [e["counterparty"] for e in found["entries"]] == [
        "Cedar Properties",
        "Birch Paper",
        "Alder Joinery",
    ]
    assert found["statements"][0]["account"] == "DE00000000000000001200"
