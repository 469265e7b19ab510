import json
from decimal import Decimal

import dagster as dg
import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.dividends.files import asked, checked, leg
from recon_dagster_tests.support import Office, public_sample, recon, recon_json


@pytest.fixture
def files():
    return [public_sample("dividends", f"{side}_Dividend_Bookings 1.csv") for side in ("NBIM", "CUSTODY")]


def test_check_gives_the_independently_computed_breaks(tmp_path, files):
    process = recon(tmp_path / "home", "check", "dividends", *files, "--json")
    result = json.loads(process.stdout)
    expected = json.loads(public_sample("dividends", "expected.json").read_text())
    assert (process.returncode, result["validation_results"]["critical"]) == (1, False)
    assert not (tmp_path / "home").exists()
    assert result["questions"] == []
    for found, wanted in zip(result["breaks_found"], expected, strict=True):
        assert [found[k] for k in ("coac_event_key", "break_type", "severity", "accounts")] == [
            *(wanted[k] for k in ("coac_event_key", "break_type", "severity")),
            [wanted["account"]],
        ]
        assert {f["field"]: (f["nbim_value"], f["custody_value"]) for f in found["fields"]} == {
            name.lower(): (values["nbim"], values["custody"]) for name, values in wanted["fields"].items()
        }
    assert [{c["cause"]: c["amount"] for c in found["causes"]} for found in result["breaks_found"]] == [
        {"tax_rate": "180500", "local_tax": "269550"},
        {},
        {"quantity": "4030"},
    ]
    (nominal,) = (seen for seen in result["observations"] if seen["kind"] == "nominal")
    assert (nominal["accounts"], nominal["nbim_value"], nominal["custody_value"]) == (
        ["823456790"],
        "15000",
        "30000",
    )


@pytest.mark.pipeline
def test_cases_from_delivery_to_audit(tmp_path, files):
    office = Office(tmp_path / "home", WORKFLOWS)
    home = office.home
    office.drop("dividends/books/books.csv", files[0].read_bytes())
    office.drop("dividends/custody/custody.csv", files[1].read_bytes())
    assert recon(home, "run").returncode == 0
    cases = {(case["subject"], case["kind"]): case["id"] for case in recon_json(home, "cases")}
    assert set(cases) == {
        ("960789012", "amount_mismatch"),
        ("960789012", "date_mismatch"),
        ("970456789", "amount_mismatch"),
    }
    checked = recon_json(home, "check", "dividends", *files)["classified_breaks"]
    stored = office.sql(
        "SELECT priority, category FROM classified_breaks ORDER BY coac_event_key, break_type"
    )
    assert stored == [{name: row[name] for name in ("priority", "category")} for row in checked]
    accepted = cases["960789012", "date_mismatch"]
    assert recon(home, "decide", accepted, "accept", "--reason", "Paid late.").returncode == 0
    office.settle()

    header, *_, last = files[1].read_text("utf-8-sig").splitlines()
    for wrong, right in ((";12000;", ";10000;"), ("37200", "31000"), ("24180", "20150"), ("13020", "10850")):
        last = last.replace(wrong, right)
    office.drop("dividends/custody/corrected.csv", f"{header}\n{last}\n")
    office.settle()
    (question,) = (case for case in office.cases() if case["kind"] == "later_row")
    assert recon(home, "decide", question["id"], "answer", "--value", "correction").returncode == 0
    assert office.run()[0]
    with office.dagster() as instance:
        (latest,) = instance.get_runs(dg.RunsFilter(job_name="dividends_compare"), limit=1)
    assert {latest.tags[f"dagster/asset_partition_range_{end}"] for end in ("start", "end")} == {"970456789"}
    states = {case["id"]: case["state"] for case in office.cases(include_settled=True)}
    assert [states[case_id] for _, case_id in sorted(cases.items())] == ["open", "accepted", "closed"]
    assert recon(home, "audit", "verify").returncode == 0
    story = recon(home, "cases", cases["960789012", "amount_mismatch"]).stdout
    assert "row 3: 960789012 | KR7005930003" in story


EXPORTS = ("avanza", "degiro", "ibkr-flex-cash", "ibkr-transaction-history", "saxo", "schwab", "swissquote")
# What is wrong with the files that no broker would send as they are.
CAUSES = {"degiro": "in two ways", "saxo": "in two ways", "xtb": "No column gives a currency"}


@pytest.mark.parametrize("name", [*EXPORTS, "trading212", "xtb"])
def test_a_brokers_export_is_read_with_no_profile(tmp_path, name):
    listed = json.loads(public_sample("custody", "expected.json").read_text())
    (expected,) = (entry for entry in listed if entry["file"] == f"{name}.csv")
    try:
        result = checked(tmp_path, [leg()], public_sample("custody", f"{name}.csv").read_text("utf-8"))
    except ReconError as error:
        assert expected["damaged"] and CAUSES[name] in str(error)
        return
    if name in CAUSES:
        assert expected["damaged"] and CAUSES[name] in result["questions"][0]["text"]
        return
    counted = expected["dividend_rows"] + expected["tax_rows"]
    _, delivery = result["deliveries"]
    assert delivery["rows"] == {"counted": counted, "set_aside": expected["other_rows"], "unknown": 0}
    assert {code: Decimal(net) for code, net in delivery["net"].items()} == {
        code: Decimal(net) for code, net in expected["net_by_currency"].items()
    }
    # These books are not theirs, and Schwab's total is not the sum of its rows.
    assert set(asked(result)) == {"unrecognised_file", *["stated_total"] * (name == "schwab")}
    assert result["validation_results"]["faulty_rows"] == []
