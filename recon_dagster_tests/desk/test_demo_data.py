"""The desk on the shipped samples, with all the real workflows."""

import io
import re
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.desk.visitor import Visitor


@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_each_kind_of_case_has_its_page_and_each_workflow_its_workbook(demo, workflow):
    desk = Visitor(demo)
    cases = [case for case in demo.cases(include_settled=True) if case["workflow"] == workflow]
    for case in {case["kind"]: case for case in cases}.values():
        page = desk.open(f"/cases/{case['id']}")
        assert case["subject"] in page.texts("//h1")[0]
        assert "Figures" not in page.texts("//h2"), "the workflow's own panel is missing"
    (result,) = page.tree.xpath("//dd/a/@href")
    assert case["subject"] in desk.open(result).subjects
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(desk.get(f"/reports/{workflow}.xlsx").content))
    findings = workbook.get_sheet_by_name("Findings").to_python()[1:]
    assert {row[0] for row in findings} == {case["id"] for case in cases}


def test_a_wide_source_row_shows_each_cell_under_its_heading(demo):
    case_id = demo.column("SELECT case_id FROM cases WHERE subject = 'DIV-1003'")[0]
    fields = Visitor(demo).open(f"/cases/{case_id}").texts("//dl[@class='fields']/div")
    assert {"NET_AMOUNT_QUOTATION 15600000", "Net Amount 17,000,000"} <= set(fields)


def test_a_case_that_suggests_values_opens_on_that_choice(demo):
    (case_id,) = demo.column("SELECT case_id FROM cases WHERE kind = 'unknown_counterparty'")
    page = Visitor(demo).open(f"/cases/{case_id}")
    assert "LARKSPUR" in page.tree.xpath("//details[@open]//input[@name='suggestion']/@value")


@pytest.mark.parametrize(
    ("words", "subject"),
    [
        ("ch0000000022", "DIV-1002"),
        ("00520", "DIV-1002"),
        ("4.387,50", "DIV-1002"),
        ("16087.50", "DIV-1002"),
        ("12500", "cedar"),
        ("aglae FUSAIN", "Aglaé Fusain"),
        ("0400000000046", "PO EM-1003"),
        ("-601,004.50", "41200013"),
    ],
)
def test_a_search_finds_the_cases_that_hold_a_code_a_name_or_an_amount(demo, words, subject):
    found = Visitor(demo).get("/api/cases", params={"q": words}).json()["cases"]
    assert found
    assert all(case["subject"].startswith(subject) for case in found)


@pytest.mark.parametrize(
    ("workflow", "name"),
    [
        (
            "dividends",
            "SELECT security FROM dividend_rows WHERE event_key = 'DIV-1002' AND security NOT NULL",
        ),
        ("holdings", "SELECT name FROM holdings_positions WHERE symbol = 'EXMXX'"),
        ("trades", "SELECT counterparty FROM trade_items WHERE trade_id = 41200013"),
    ],
)
def test_a_search_finds_a_name_that_the_case_does_not_mention(demo, workflow, name):
    asked = {"q": demo.column(name)[0], "workflow": workflow}
    assert Visitor(demo).get("/api/cases", params=asked).json()["total"]


def test_an_amount_has_the_same_decimals_in_a_headline_a_panel_and_a_workbook(demo):
    desk, query = Visitor(demo), "SELECT case_id FROM cases WHERE subject = ? AND kind = 'amount_mismatch'"
    for event, net in (("DIV-1002", "20,475.00"), ("DIV-1003", "15,600,000")):  # in francs and in won
        page = desk.open(f"/cases/{demo.column(query, event)[0]}")
        assert page.texts("//p[@class='lead']")[0].startswith(f"Net {net} in the books")
        assert page.texts("//table[@class='sides']//tr[th='Net']/td")[0] == net
        assert all(
            ("." in cell) == ("." in net) for cell in page.texts("//tr[th='Gross']/td[position() < 3]")
        )
    workbook = zipfile.ZipFile(io.BytesIO(desk.get("/reports/dividends.xlsx?partition=DIV-1003").content))
    styles, findings = (workbook.read(f"xl/{name}.xml").decode() for name in ("styles", "worksheets/sheet2"))
    formats = re.findall(r'<xf numFmtId="(\d+)"', styles.partition("<cellXfs")[2])
    (style,) = set(re.findall(r'<c r="H\d+" s="(\d+)"><v>', findings))  # the column of the cash
    assert f'numFmtId="{formats[int(style)]}" formatCode="#,##0"' in styles


def test_a_decided_order_leads_to_its_855_and_997(demo):
    desk = Visitor(demo)
    (case_id,) = demo.column(
        "SELECT case_id FROM cases WHERE kind = 'SKU_MISMATCH' AND subject LIKE '%1002%'"
    )
    desk.decide(case_id, "accept", reason="We do not sell it.")
    demo.settle(send=False)
    links = desk.open(f"/cases/{case_id}").tree.xpath("//td[@class='wide']/a[contains(@href, '/documents/')]")
    assert [link.text for link in links] == ["997 for the file", "855 for PO EM-1002"]
    receipt, answer = (desk.open(link.get("href")) for link in links)
    assert "Envelope Accepted Sets received 4 Sets taken 4" in receipt.text
    assert answer.texts("//tr[@class='marked']/td")[:6] == ["2", "MUG-BLEU", "24", "EA", "4.25", "Rejected"]
    address = links[1].get("href")
    written = demo.workspace.outbox / "855" / address.rpartition("/")[2]
    assert desk.get(f"{address}?download=true").content == written.read_bytes()
    assert "855 for PO EM-1001" in desk.open(address.partition("/documents")[0]).text
    assert desk.open(f"{address}x").status == 404


def test_a_project_can_be_accepted_together_with_its_workers(demo):
    project = demo.column("SELECT partition_key FROM cases WHERE kind = 'awaiting_clarification'")[0]
    desk = Visitor(demo)
    queue = f"/cases?partition={project}&sort=kind"
    selected = desk.open(queue).tree.xpath("//input[@name='selected']/@value")
    page = desk.submit(queue, action="accept", selected=selected, reason="The client agrees.")
    assert f"done for {len(selected)} cases" in page.text
    assert page.subjects == []
