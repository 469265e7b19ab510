"""Standing rules and write-offs on every real workflow's samples."""

from datetime import date
from decimal import Decimal

from recon_dagster.casebook.cases import get_case
from recon_dagster.engine.cases.standing_rules import Terms, make_rule
from recon_dagster.engine.contract import Step

AGREEING = "SELECT workflow, sum(matched) AS matched FROM partitions GROUP BY ALL ORDER BY ALL"


def test_a_rule_accepts_in_each_workflow_and_nothing_more_agrees(demo, boondmanager):
    before = demo.sql(AGREEING)
    demo.configure(
        '[casebook]\nwrite_off_accounts = [{ workflow = "dividends", account = "A", loss = "L", gain = "G" }]'
    )
    smallest = demo.column(
        "SELECT arg_min(case_id, cash) FROM cases WHERE difference != 0 AND source != '' GROUP BY workflow"
    )
    assert len(smallest) == len(demo.workflows)
    with demo.workspace.warehouse.transaction() as db:
        for case in [get_case(db, case_id) for case_id in smallest]:
            terms = Terms(case.cash, Decimal(10**6), date.max)
            make_rule(Step(demo.workspace, db, "ada"), case, terms, "Small", "Agreed.")
    for cause in ("shares_on_loan", "repeated_row", "missing_record"):
        demo.decide(*demo.column("SELECT case_id FROM cases WHERE cause = ?", cause), "write_off")
    demo.settle(send=False)
    assert {case["id"] for case in demo.cases(True) if case["rule"]} == set(smallest)
    assert demo.sql(AGREEING) == before
    assert [
        tuple(line.values())
        for line in demo.sql("SELECT amount, debit_account FROM write_off_lines ORDER BY 1")
    ] == [
        (Decimal("4387.50"), "L"),  # paid short
        (56100, "A"),  # paid twice
        (270000, "L"),  # not paid
    ]
    assert demo.audit_fault() is None
