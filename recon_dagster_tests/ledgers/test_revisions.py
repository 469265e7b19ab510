"""A later file that takes back, or rewords, what an earlier one said."""

import pytest

from recon_dagster_tests.ledgers.files import bai2, camt, check, kinds, mt940, paid, table

A, B, C = (paid(3 + n, amount, f"INV-100{n}") for n, amount in enumerate(("10.00", "-25.50", "300.00")))
HEADER = "Date,Amount,Reference,Transaction ID,Status,Balance\n"
ROWS = [
    "2025-03-03,10.00,INV-1000,A1,Posted,110.00\n",
    "2025-03-04,-25.50,INV-1001,A2,Posted,84.50\n",
    "2025-03-05,300.00,INV-1002,A3,Posted,384.50\n",
]
WHOLE, SHORT = HEADER + "".join(ROWS), HEADER + "".join(ROWS[:2])


@pytest.mark.parametrize(
    "later",
    [
        SHORT,
        SHORT + "2025-03-05,300.00,INV-1002,A3,Void,\n",
        SHORT + "2025-03-05,0.00,INV-1002,A3,Posted,84.50\n",
        HEADER + "2025-03-09,300.00,INV-1002,A3,Cancelled,\n",
        "Period: 01/03/2025 to 31/03/2025\n" + SHORT,
        SHORT + "2025-03-31,,Closing balance,,,84.50\n",
    ],
)
def test_an_entry_that_is_voided_or_dropped_is_asked_about(tmp_path, later):
    result = check(tmp_path, table([A, B, C]), WHOLE, later)
    assert kinds(result) == ["vanished_entry"]


def test_a_shorter_export_or_the_void_twin_of_an_entry_raises_nothing(tmp_path):
    twin = "2025-03-05,300.00,INV-1002,A4,Void,\n"
    short = "Period: 2025-03-01 to 2025-03-04\n" + SHORT
    assert check(tmp_path, table([A, B, C]), WHOLE, short, WHOLE + twin)["agrees"]


@pytest.mark.parametrize("write", [mt940, camt, bai2])
def test_a_reissued_statement_is_asked_about(tmp_path, write):
    files = write([A, B]), write([A, B._replace(reference="INV-9999")])
    assert kinds(check(tmp_path, table([A, B]), *files)) == ["reissued_statement"]


def test_an_original_that_comes_after_its_correction_does_not_count(tmp_path):
    correction = bai2([A._replace(amount=2 * A.amount)]).replace("BANK,1,", "BANK,3,")
    result = check(tmp_path, table([A._replace(amount=2 * A.amount)]), correction, bai2([A]))
    assert result["agrees"] and result["set_aside"]["theirs"][0]["reason"] == "withdrawn"
