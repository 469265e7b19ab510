import json
import shutil

import pytest

from recon_dagster.core.files import shipped
from recon_dagster.engine.cases.story import tell_story
from recon_dagster.orders.models.labels import Classification, SubType
from recon_dagster_tests.orders.edi import GOOD, WRONG_QUANTITY, order, write_master, x12
from recon_dagster_tests.support import recon, recon_json


def test_check_reports_a_mismatch_once_and_stores_nothing(tmp_path):
    home, file = tmp_path / "home", tmp_path / "po.edi"
    file.write_text(x12(order(GOOD, WRONG_QUANTITY)) * 2)
    result = recon(home, "check", "orders", file, "--master", write_master(tmp_path / "master"), "--json")
    document = json.loads(result.stdout)
    assert (result.returncode, home.exists(), "po.edi" in result.stdout) == (1, False, False)
    assert [found["status"] for found in document["orders"]] == ["held", "held"]
    assert [(line["line"], line["quantity"], line["uom"]) for line in document["orders"][0]["lines"]] == [
        ("1", "12", "EA"),
        ("3", "7", "EA"),
    ]
    assert [problem["kind"] for problem in document["problems"]] == ["duplicate_order"]
    assert [len(found["problems"]) for found in document["orders"]] == [0, 1]
    assert document["mismatches"] == [
        {
            "po_number": "P1",
            "sender": "BUYER",
            "line": "3",
            "sku": "MUG",
            "sub_type": "QTY_MISMATCH",
            "intent": "EDI_MISMATCH",
            "shadow_verdict": "YELLOW",
            "recipe": "EdiMismatchRecipe.py",
            "classification": "REVIEW",
            "recommended_action": "REQUEST_BUYER_CONFIRMATION",
            "autonomy_level": "L2",
            "expected_value": "12",
            "received_value": "7",
            "reason": "7 of MUG ordered, but it is sold in multiples of 6.",
        }
    ]


def test_check_without_a_master_only_reads(tmp_path):
    home, file = tmp_path / "home", tmp_path / "po.edi"
    file.write_text(x12(order(WRONG_QUANTITY)))
    result = recon(home, "check", "orders", file)
    assert result.returncode == 0 and "Nothing was compared" in result.stdout
    assert recon_json(home, "check", "orders", file)["orders"][0]["status"] is None
    refused = recon(home, "check", "orders", file, "--master", tmp_path)
    assert refused.returncode == 2 and "no items.csv" in refused.stderr


@pytest.mark.pipeline
def test_the_shipped_samples_show_every_route_through_dagster(supplier):
    samples = shipped("data/samples")
    shutil.copytree(samples / "reference", supplier.home / "reference", dirs_exist_ok=True)
    for path in sorted((samples / "inbox" / "orders").iterdir()):
        supplier.drop(f"orders/{path.name}", path.read_bytes())
    supplier.configure("[orders]\nmax_discount_pct = 2")
    succeeded, said = supplier.run()
    assert succeeded, said
    log = supplier.sql("FROM recipe_execution_log")
    assert {row["sub_type"] for row in log} == set(SubType)
    assert {row["classification"] for row in log} == set(Classification)
    cases = supplier.cases()
    assert {"duplicate_order", "order_problem", "unknown_sub_type"} < {case["kind"] for case in cases}
    assert all(tell_story(supplier.workspace, case["id"]).panel for case in cases)
    assert len(list((supplier.home / "outbox" / "855").iterdir())) == 3
