import json

import pytest

from recon_dagster.casebook.cases import get_case
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.cases.panels import Highlighted, SideBySide
from recon_dagster.engine.checks import all_checks
from recon_dagster.engine.intake.withdrawals import withdraw
from recon_dagster.registry import WORKFLOWS
from recon_dagster.trades.workflow import WORKFLOW
from recon_dagster_tests.released.workspace import unpack
from recon_dagster_tests.support import ROOT, recon, recon_json

SAMPLES = ROOT / "data" / "samples"
HEAD = "Swap with Larkspur Hydro Ltd, OB 27/11/2025.\n"


@pytest.fixture
def demo(trades):
    for name in ("counterparties.csv", "booked_trades.csv"):
        (trades.home / "reference" / name).write_bytes((SAMPLES / "reference" / name).read_bytes())
    for path in sorted((SAMPLES / "inbox" / "trades").iterdir()):
        trades.drop(f"trades/{path.name}", path.read_bytes())
    return trades


def case_of(office, kind):
    (case,) = [case for case in office.cases() if case["kind"] == kind]
    return case["id"]


def pvs(office):
    return {row["trade_id"]: row["pv"] for row in office.sql("FROM trade_items")}


def test_the_samples_give_their_items_breaks_and_cases(demo):
    demo.settle()
    assert len(pvs(demo)) == 8
    assert demo.sql("SELECT trade_id, kind, difference FROM trade_breaks ORDER BY 1") == [
        {"trade_id": 41200013, "kind": "pv_mismatch", "difference": -9000},
        {"trade_id": 41200014, "kind": "breakclause_mismatch", "difference": None},
    ]
    kinds = {"pv_mismatch", "breakclause_mismatch", "unknown_counterparty", "unreadable_value"}
    assert {case["kind"] for case in demo.cases()} == kinds
    assert demo.column("SELECT verdict FROM partitions ORDER BY label") == [
        "needs_reading",
        "agrees",
        "breaks",
    ]
    assert demo.settle() == []
    assert demo.audit_fault() is None


def test_a_red_figure_is_still_red_when_read_from_the_warehouse(trades):
    trades.drop("trades/red.html", f"<p>{HEAD}Murex 41200011 PV <font color=red>£1,000</font></p>".encode())
    trades.settle()
    assert pvs(trades) == {41200011: None}
    assert [case["kind"] for case in trades.cases()] == ["unreadable_value"]


def test_the_panel_marks_each_value_in_the_email(demo):
    demo.settle()
    case_id = case_of(demo, "pv_mismatch")
    with demo.workspace.warehouse.read() as db:
        blocks = {type(block): block for block in WORKFLOW.panel(demo.workspace, db, get_case(db, case_id))}
    marked = {(blocks[Highlighted].text[start:end], label) for start, end, label in blocks[Highlighted].spans}
    assert {("27/11/2025", "value date"), ("(610,004.50)", "PV"), ("£", "currency")} <= marked
    assert [pair.label for pair in blocks[SideBySide].pairs if pair.differs] == ["PV"]


def test_a_typed_value_is_checked_applied_compared_and_can_be_taken_back(demo):
    demo.settle()
    case_id = case_of(demo, "unreadable_value")
    with pytest.raises(ReconError, match="not a clear PV"):
        demo.decide(case_id, "enter_value", value="about half a million")
    demo.decide(case_id, "enter_value", value="0.4m")
    demo.settle()
    assert pvs(demo)[41200031] == 400_000
    assert demo.column("SELECT difference FROM trade_breaks WHERE trade_id = 41200031") == [-100_000]
    assert demo.column("SELECT field FROM trade_spans WHERE origin = 'person'") == ["pv"]
    demo.decide(case_id, "reopen")
    demo.settle()
    assert pvs(demo)[41200031] is None


def test_a_chosen_entity_holds_for_other_emails_until_it_is_taken_back(demo):
    demo.settle()
    case_id = case_of(demo, "unknown_counterparty")
    demo.decide(case_id, "choose_entity", value="LARKSPUR_FIN")
    demo.drop("trades/next.txt", "Swap with LARKSPUR HYDRO LIMITED, OB 05/12/2025.\nMurex 41200039 PV EUR 5")
    demo.settle()
    entities = "SELECT DISTINCT legal_entity FROM trade_items WHERE counterparty ILIKE 'lark%'"
    assert demo.column(entities) == ["LARKSPUR_FIN"]
    assert "unknown_counterparty" not in {case["kind"] for case in demo.cases()}
    demo.decide(case_id, "reopen")
    demo.settle()
    assert demo.column(entities) == [None]


def test_a_choice_is_an_answer_that_check_uses_until_it_is_forgotten(demo):
    demo.workflows = WORKFLOWS  # as the command has them
    demo.settle()
    case_id = case_of(demo, "unknown_counterparty")
    email = SAMPLES / "inbox" / "trades" / "larkspur-amended.txt"
    check = ("check", "trades", email, "--counterparties", SAMPLES / "reference" / "counterparties.csv")
    demo.decide(case_id, "choose_entity", value="LARKSPUR_FIN")
    assert demo.sql("FROM trade_counterparty_choices") == [
        {"name": "larkspur hydro limited", "legal_entity": "LARKSPUR_FIN", "case_id": case_id}
    ]
    assert recon_json(demo.home, *check)["questions"] == []
    (answer,) = recon_json(demo.home, "answers")
    assert recon(demo.home, "answers", "forget", answer["id"]).returncode == 0
    assert [question["id"] for question in recon_json(demo.home, *check)["questions"]] == [case_id]
    demo.settle()
    assert case_of(demo, "unknown_counterparty") == case_id


def test_the_first_releases_choice_becomes_an_answer(tmp_path):
    (answer,) = unpack(tmp_path).sql("FROM answers WHERE workflow = 'trades'")
    stored = [answer[name] for name in ("source", "thing", "answer", "answered_by")]
    assert stored == ["trades", "larkspur hydro limited", "Larkspur Example Ltd", "ada"]


def test_a_person_enters_trades_that_were_not_read_and_then_what_they_lack(trades):
    trades.drop("trades/a.txt", "The PV is £1,250.50, id to follow.")
    trades.settle()
    with pytest.raises(ReconError, match="Write each trade like"):
        trades.decide(case_of(trades, "unread_text"), "enter_trades", value="41200017 price=3")
    typed = "41200017 pv=(1,250.50) display_ccy=gbp counterparty=Oxbow Care Ltd"
    trades.decide(case_of(trades, "unread_text"), "enter_trades", value=typed)
    trades.settle()
    trades.decide(case_of(trades, "unreadable_value"), "enter_value", value="4 Dec 2025")
    trades.settle()
    (item,) = trades.sql(
        "SELECT valuedate::TEXT, counterparty, display_ccy, pv, breakclause FROM trade_items"
    )
    assert list(item.values()) == ["2025-12-04", "Oxbow Care Ltd", "GBP", -1250.5, "N"]
    assert trades.cases() == []


def test_a_person_drops_a_trade_that_a_reply_took_back(trades):
    quoted = f"> {HEAD}> Murex 41200011 PV £10\n> Murex 41200012 PV £20"
    trades.drop("trades/a.txt", f"Please ignore 41200012.\n\n{quoted}")
    trades.settle()
    trades.decide(case_of(trades, "unread_text"), "enter_trades", value="41200012 drop")
    trades.settle()
    assert pvs(trades) == {41200011: 10}
    assert trades.cases() == []


def test_equal_bytes_count_once_equal_names_twice_and_a_withdrawn_email_not_at_all(trades):
    for name, pv in (("a.txt", 10), ("copy.txt", 10), ("a.txt", 20)):
        trades.drop(f"trades/{name}", f"{HEAD}Murex 41200011 PV £{pv}")
        trades.settle()
    assert trades.column("SELECT pv FROM trade_items ORDER BY pv") == [10, 20]
    withdraw(trades.workspace, 1, "Sent in error.", "ada")
    trades.settle()
    assert trades.column("SELECT pv FROM trade_items") == [20]


def test_a_wider_tolerance_closes_the_break(demo):
    demo.settle()
    demo.configure("[trades]\npv_tolerance = 9000")
    demo.settle()
    assert demo.column("SELECT kind FROM trade_breaks") == ["breakclause_mismatch"]


def test_each_check_fails_on_its_own_fault(demo):
    demo.settle()
    keys = demo.column("SELECT partition_key FROM partitions")

    def failing():
        with demo.workspace.warehouse.read() as db:
            return {check.name for check in all_checks(WORKFLOW) if check.faults(demo.workspace, db, keys)}

    failed = {"agrees_with_bookings"}
    assert failing() == failed
    for name, damage in {
        "unique_trade_ids": "UPDATE trade_items SET trade_id = 1",
        "item_format": "UPDATE trade_items SET display_ccy = '£'",
        "values_have_sources": "UPDATE trade_spans SET span_start = span_start + 1",
        "enums": "UPDATE trade_breaks SET kind = 'odd'",
        "schema": "ALTER TABLE trade_items ADD COLUMN extra INTEGER",
    }.items():
        demo.execute(damage)
        failed.add(name)
        assert failing() == failed


def test_check_prints_items_with_exactly_their_keys_and_stores_nothing(tmp_path):
    email = SAMPLES / "inbox" / "trades" / "quillfeather-two-swaps.eml"
    assert recon(tmp_path, "check", "trades", email).returncode == 0
    files = [
        f"--counterparties={SAMPLES}/reference/counterparties.csv",
        f"--booked={SAMPLES}/reference/booked_trades.csv",
    ]
    result = recon(tmp_path, "check", "trades", email, *files, "--json")
    document = json.loads(result.stdout)
    assert list(document["extraction"]["items"][0].items()) == [
        ("valuedate", "27/11/2025"),
        ("counterparty", "Quillfeather Water Limited (formerly Inkwell Utilities Limited)"),
        ("legal_entity", "QUILL_WATER"),
        ("trade_id", 41200011),
        ("display_ccy", "GBP"),
        ("pv", -1234567.89),
        ("breakclause", "N"),
    ]
    assert [(finding["trade_id"], finding["kind"]) for finding in document["findings"]] == [
        (41200013, "pv_mismatch"),
        (41200014, "breakclause_mismatch"),
    ]
    assert result.returncode == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.pipeline
def test_dagster_materialises_each_email(demo):
    succeeded, said = demo.run()
    assert succeeded, said
    import dagster as dg

    assert len(demo.dagster().get_materialized_partitions(dg.AssetKey("trade_items"))) == 3
