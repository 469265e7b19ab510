"""The desk on the shipped samples, with all the real workflows."""

import io

import pytest
from python_calamine import CalamineWorkbook

from recon_dagster.registry import WORKFLOWS
from recon_dagster.workers.standin.demo import demo_service
from recon_dagster.workspace.layout import copy_samples
from recon_dagster_tests.desk.visitor import Visitor
from recon_dagster_tests.support import Office


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("demo"), WORKFLOWS)
    copy_samples(office.workspace)
    office.configure("")
    with demo_service():
        office.settle(send=False)
    return office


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


def test_a_project_can_be_accepted_together_with_its_workers(demo):
    project = demo.column("SELECT partition_key FROM cases WHERE kind = 'awaiting_clarification'")[0]
    desk = Visitor(demo)
    queue = f"/cases?partition={project}&sort=kind"
    selected = desk.open(queue).tree.xpath("//input[@name='selected']/@value")
    page = desk.submit(queue, action="accept", selected=selected, reason="The client agrees.")
    assert f"done for {len(selected)} cases" in page.text
    assert page.subjects == []
