import os
import shutil
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial

import pytest

from recon_dagster.casebook.mail import outbox
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.cases.panels import Pair
from recon_dagster.engine.cases.story import tell_story
from recon_dagster.engine.intake.withdrawals import withdraw
from recon_dagster.orders.checks import CHECKS
from recon_dagster.orders.tables import RECIPE_LOG
from recon_dagster.orders.workflow import WORKFLOW
from recon_dagster_tests.orders.edi import (
    GOOD,
    ITEMS,
    WRONG_PRICE,
    WRONG_QUANTITY,
    WRONG_SKU,
    WRONG_UNIT,
    change,
    check,
    event,
    order,
    read,
    write_master,
    x12,
)


def deliver(office, *sets, name="po.edi", **envelope):
    office.drop(f"orders/{name}", x12(*sets, **envelope))
    office.settle()


def statuses(office):
    query = """
        SELECT standing || ' ' || status
        FROM order_statuses JOIN order_headers USING (partition_key, order_position)
        ORDER BY delivery_id, order_position
    """
    return office.column(query)


def cases(office):
    return {case["kind"]: case["id"] for case in office.cases()}


def files(office, kind="855"):
    return {path.name: path.read_text() for path in sorted((office.home / "outbox").glob(f"{kind}/*"))}


def answers(office, *segment_ids, kind="855"):
    """Of each 855 or 997, the segments with these ids. Every one must read back cleanly."""
    texts = files(office, kind).values()
    assert not any(read(text).problems for text in texts)
    return [[s for s in text.split("~\n") if s.startswith(segment_ids)] for text in texts]


def test_an_order_from_its_file_to_its_855(supplier):
    deliver(supplier, order(GOOD, WRONG_SKU, WRONG_QUANTITY, WRONG_UNIT, WRONG_PRICE))
    assert (statuses(supplier), files(supplier)) == (["current blocked"], {})
    request, notice = supplier.sql("FROM messages ORDER BY state")
    assert (notice["state"], notice["recipient"]) == ("written", "orders@buyer.example")
    assert (request["state"], request["body"].count("- Line")) == ("held", 3)
    with supplier.workspace.warehouse.transaction() as db:
        outbox.request(db, request["message_id"], "approve", "ada")
    ids = cases(supplier)
    supplier.decide(ids["SKU_MISMATCH"])
    supplier.settle()
    assert statuses(supplier) == ["current held"]

    for kind, value in (
        ("QTY", "0"),
        ("QTY", "2 CA"),
        ("UOM", "2"),
        ("UOM", "2 DZ"),
        ("PRICE", "free"),
        ("PRICE", "0.00"),
    ):
        with pytest.raises(ReconError, match="Give"):
            supplier.decide(ids[f"{kind}_MISMATCH"], "change", value=value)
    for kind, value in (("QTY", "12"), ("UOM", "24 ea"), ("PRICE", "10.00")):
        supplier.decide(ids[f"{kind}_MISMATCH"], "change", value=value)
    supplier.settle()
    assert statuses(supplier) == ["current released"]
    assert answers(supplier, "ACK", "CTP") == [
        [
            *("ACK*IA*12*EA", "ACK*IR*5*EA", "ACK*IQ*12*EA"),
            *("CTP**NET*4*24*EA", "ACK*IC*24*EA", "CTP**NET*10*3*EA", "ACK*IP*3*EA"),
        ]
    ]
    assert supplier.column("SELECT state FROM messages") == ["written", "written"]
    assert supplier.cases() == [] and supplier.audit_fault() is None


def test_the_desk_shows_the_figures_and_every_line(supplier):
    deliver(supplier, order(GOOD, WRONG_PRICE))
    mismatch, facts, lines, route = tell_story(supplier.workspace, cases(supplier)["PRICE_MISMATCH"]).panel
    assert mismatch.pairs == [Pair("Unit price", Decimal(10), Decimal("9.5"), True)]
    assert dict(facts.facts)["Ordered on"] == date(2025, 3, 3)
    assert [row[-1] for row in lines.rows] == ["No mismatch", "YELLOW PRICE_MISMATCH"]
    assert dict(route.facts)["Intent"] == "CONTRACTUAL_CORRECTION"


def test_a_wrong_ship_to_sends_nothing_and_its_rejection_can_be_taken_back(supplier):
    deliver(supplier, order("N1*ST**92*9", GOOD))
    case_id = cases(supplier)["SHIP_TO_MISMATCH"]
    supplier.decide(case_id, "reject")
    supplier.settle()
    assert (statuses(supplier), supplier.sql("FROM messages")) == (["current blocked"], [])
    supplier.decide(case_id, "reopen")
    supplier.decide(case_id, "accept")
    supplier.settle()
    assert answers(supplier, "BAK", "ACK", "IEA") == [
        ["BAK*00*RD*P1*20250303", "ACK*IR*12*EA", "IEA*1*000000002"],
        ["BAK*05*AD*P1*20250303", "ACK*IA*12*EA", "IEA*1*000000003"],
    ]


def test_an_answered_order_is_not_judged_by_a_later_master_or_setting(supplier):
    supplier.configure("[orders]\nmax_discount_pct = 5\nfirst_control_number = 500")
    deliver(supplier, order(GOOD, WRONG_PRICE), order(WRONG_QUANTITY, po="P2"), order(WRONG_SKU, po="P3"))
    supplier.decide(cases(supplier)["QTY_MISMATCH"])
    supplier.settle()
    before = files(supplier)
    assert list(before) == ["855-000000500.edi", "855-000000502.edi"]  # the 997 took 501
    supplier.configure("")
    write_master(supplier.home / "reference", items="sku,price\nNOPE,1\n")
    supplier.settle()
    assert (statuses(supplier), supplier.cases()) == (["current released"] * 3, [])
    assert files(supplier).items() > before.items() and len(files(supplier)) == 3


def test_a_duplicate_is_not_classified_until_it_is_made_a_replacement(supplier):
    deliver(supplier, order(WRONG_QUANTITY))
    deliver(supplier, order(WRONG_QUANTITY))  # the same bytes
    assert statuses(supplier) == ["current held"]
    supplier.drop("orders/backdated.edi", x12(order(WRONG_PRICE), control=2), modified=1_000)
    supplier.settle()
    ids = cases(supplier)
    assert set(ids) == {"QTY_MISMATCH", "duplicate_order"}
    assert any(pair.differs for pair in tell_story(supplier.workspace, ids["duplicate_order"]).panel[0].pairs)
    supplier.decide(ids["duplicate_order"], "replace")
    supplier.settle()
    assert statuses(supplier) == ["superseded blocked", "current held"]
    assert set(cases(supplier)) == {"PRICE_MISMATCH"}
    supplier.decide(ids["duplicate_order"], "reopen")
    supplier.settle()
    assert cases(supplier) == ids


def test_an_identical_duplicate_is_never_answered_twice(supplier):
    deliver(supplier, order(GOOD))
    deliver(supplier, order(GOOD, purpose="07"), control=2)
    with pytest.raises(ReconError, match="offers accept"):
        supplier.decide(cases(supplier)["duplicate_order"], "replace")
    withdraw(supplier.workspace, 1, "Wrong file.", "ada")
    supplier.settle()
    assert (statuses(supplier), supplier.cases(), len(files(supplier))) == (["current released"], [], 1)


def test_a_cancellation_supersedes_until_it_is_withdrawn(supplier):
    deliver(supplier, order(WRONG_QUANTITY))
    deliver(supplier, order(purpose="01"), order(purpose="01", po="UNHEARD"))
    assert statuses(supplier) == ["superseded blocked", "cancellation blocked", "cancellation blocked"]
    assert [case["subject"] for case in supplier.cases()] == ["PO UNHEARD from BUYER"]
    assert supplier.column("SELECT state FROM messages") == ["withdrawn"]
    withdraw(supplier.workspace, 2, "Sent in error.", "ada")
    supplier.settle()
    assert (statuses(supplier), set(cases(supplier))) == (["current held"], {"QTY_MISMATCH"})


def test_a_person_is_told_when_a_released_order_is_cancelled_or_replaced(supplier):
    deliver(supplier, order(GOOD), order(GOOD, po="P2"), order(WRONG_SKU, po="REJECTED"))
    supplier.decide(cases(supplier)["SKU_MISMATCH"])
    supplier.settle()
    replacements = [order("PO1*1*24*EA*4**VN*MUG", po=po, purpose="05") for po in ("P2", "REJECTED")]
    deliver(supplier, order(purpose="01"), *replacements)
    assert {case["kind"]: case["subject"] for case in supplier.cases()} == {
        "cancelled_after_release": "PO P1 from BUYER",
        "replaced_after_release": "PO P2 from BUYER",
    }
    assert len(supplier.cases()) == 2 and statuses(supplier)[-2:] == ["current released"] * 2
    for case_id in cases(supplier).values():
        assert tell_story(supplier.workspace, case_id).panel
        supplier.decide(case_id)
    supplier.settle()
    assert supplier.cases() == []


def test_a_person_is_told_when_a_released_order_is_withdrawn(supplier):
    deliver(supplier, order(GOOD), order(WRONG_SKU, po="NEVER-RELEASED"))
    assert supplier.recon("deliveries", "withdraw", 1, "--reason", "Sent to us by mistake.").returncode == 0
    supplier.settle()
    (case,) = supplier.cases()
    assert (case["kind"], case["subject"]) == ("withdrawn_after_release", "PO P1 from BUYER")
    assert tell_story(supplier.workspace, case["id"]).panel


def test_a_release_is_held_when_its_blanket_order_comes_late_and_is_smaller(supplier):
    releases = [order("PO1*1*6*EA*10**VN*TRAY", kind="RL", release=number) for number in "12"]
    deliver(supplier, *releases)
    assert statuses(supplier) == ["current released"] * 2
    deliver(supplier, order("PO1*1*10*EA*10**VN*TRAY", kind="BK"))
    assert statuses(supplier) == ["current released", "current held", "current blocked"]
    assert "come to 12" in supplier.cases()[0]["summary"]


def test_a_truncated_order_waits_for_its_whole_copy(supplier):
    supplier.drop("orders/cut.edi", x12(order(GOOD), order(GOOD, po="P2")).rpartition("CTT")[0])
    supplier.settle()
    assert statuses(supplier) == ["current held", "truncated blocked"]
    assert set(cases(supplier)) == {"order_problem", "truncated_order"}
    deliver(supplier, order(GOOD, po="P2"))
    supplier.decide(cases(supplier)["order_problem"])
    supplier.settle()
    assert statuses(supplier) == ["current released", "truncated blocked", "current released"]
    assert supplier.cases() == []


def test_orders_wait_for_a_master_and_events_need_none(supplier):
    (supplier.home / "reference" / "items.csv").unlink()
    supplier.drop(
        "orders/events.jsonl",
        f"{event('SKU_MISMATCH', customer_id='buyer')}\n{event(None, customer='BUYER')}",
    )
    deliver(supplier, order(GOOD))
    assert statuses(supplier) == ["current blocked", "current held"]
    assert set(cases(supplier)) == {"SKU_MISMATCH", "unknown_sub_type", "no_master"}
    assert supplier.column("SELECT sub_type FROM recipe_execution_log") == ["SKU_MISMATCH"]
    assert supplier.column("SELECT recipient FROM messages") == ["orders@buyer.example"]
    assert all(
        tell_story(supplier.workspace, cases(supplier)[k]).panel for k in ("SKU_MISMATCH", "unknown_sub_type")
    )
    (supplier.home / "reference" / "Items.CSV").write_text(ITEMS)
    supplier.settle()
    assert statuses(supplier) == ["current blocked", "current released"]


def test_a_file_that_is_withdrawn_between_two_stages_is_not_answered(supplier, monkeypatch):
    first, second, third = WORKFLOW.stages
    to_withdraw = [1]

    def withdraw_then_route(run):
        if to_withdraw:
            withdraw(supplier.workspace, to_withdraw.pop(), "Wrong file.", "ada")
        return second.compute(run)

    stages = first, replace(second, compute=withdraw_then_route), third
    monkeypatch.setitem(supplier.workflows, "orders", replace(WORKFLOW, stages=stages))
    supplier.drop("orders/wrong.edi", x12(order(GOOD), order(WRONG_PRICE, po="P2")))
    deliver(supplier, order(GOOD, po="P3"), order(GOOD), control=2)
    assert (statuses(supplier), supplier.cases()) == (["current released"] * 2, [])
    assert supplier.column("SELECT DISTINCT partition_key[:3] FROM order_acknowledgements") == ["po-"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("moment", ["before the commit", "before the first move", "between two moves"])
def test_a_kill_neither_loses_nor_doubles_an_855(supplier, monkeypatch, tmp_path, moment):
    def die_uncommitted(step, outcomes):
        WORKFLOW.writes.after_results(step, outcomes)
        raise Killed

    rename, moves_left = os.replace, [moment == "between two moves"]

    def die_moving(source, target):
        if os.fspath(target).startswith(f"{supplier.home / 'outbox' / '855'}{os.sep}"):
            if not moves_left[0]:
                raise Killed
            moves_left[0] = False
        rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        if moment == "before the commit":
            writes = replace(WORKFLOW.writes, after_results=die_uncommitted)
            patch.setitem(supplier.workflows, "orders", replace(WORKFLOW, writes=writes))
        patch.setattr(os, "replace", die_moving)
        deliver(supplier, order(GOOD), order(GOOD, po="P2"))
    collected = files(supplier)  # as a gateway would, which takes the files away
    shutil.rmtree(supplier.home / "outbox" / "855", ignore_errors=True)
    supplier.settle()
    recorded = supplier.sql("SELECT file_name, content, po_number FROM order_acknowledgements ORDER BY 1")
    assert [*collected.items(), *files(supplier).items()] == [
        (r["file_name"], r["content"]) for r in recorded
    ]
    assert [row["po_number"] for row in recorded] == ["P1", "P2"]


def test_a_number_in_the_outbox_is_not_used_again_after_a_restore(supplier):
    deliver(supplier, order(GOOD))
    supplier.execute("DELETE FROM order_acknowledgements")
    deliver(supplier, order(GOOD, po="P2"))
    assert answers(supplier, "IEA") == [["IEA*1*000000001"], ["IEA*1*000000003"]]


@pytest.mark.parametrize(("action", "held"), [("accept", []), ("reject", ["BAK*05*RD*P1*20250303"])])
def test_a_buyer_is_not_answered_again_by_a_warehouse_that_has_forgotten(supplier, action, held):
    deliver(supplier, order(WRONG_PRICE))
    warehouse, case_id = supplier.workspace.warehouse.path, cases(supplier)["PRICE_MISMATCH"]
    earlier = warehouse.read_bytes()
    supplier.decide(case_id)
    supplier.settle()
    (first,) = files(supplier).values()
    shutil.rmtree(supplier.home / "outbox" / "855")  # as a gateway would
    warehouse.write_bytes(earlier)
    warehouse.with_suffix(".duckdb.progress").unlink()  # leaves the journal as the only guard
    supplier.decide(case_id, action)
    supplier.settle()
    assert files(supplier) == {}
    assert (supplier.column("SELECT content FROM order_acknowledgements") == [first]) == (not held)
    with supplier.workspace.warehouse.transaction() as db:
        for message in MESSAGES.rows(db, state="uncertain"):
            outbox.request(db, message["message_id"], "resend", "ada")
    deliver(supplier, order(GOOD, po="P2"))
    assert answers(supplier, "BAK") == [[segment] for segment in (*held, "BAK*00*AD*P2*20250303")]
    assert min(files(supplier)) == "855-000000003.edi"


@pytest.mark.parametrize(
    ("action", "value", "state"),
    [
        ("accept", "", "accepted"),
        ("change", "10", "decided"),
        ("change", "0.5", "awaiting_confirmation"),
        ("reject", "", "awaiting_confirmation"),
    ],
)
def test_the_threshold_is_held_against_what_the_action_moves(supplier, action, value, state):
    supplier.configure('[casebook]\nsecond_person = { above = 20, currency = "USD" }')
    deliver(supplier, order(WRONG_PRICE))  # 1.50 too little on a line of 28.50
    assert supplier.decide(cases(supplier)["PRICE_MISMATCH"], action, value=value).state == state


def test_each_check_fails_on_what_it_guards(supplier):
    deliver(supplier, order(WRONG_PRICE))
    keys = supplier.column("SELECT partition_key FROM order_statuses")
    checks = {c.name: partial(c.faults, supplier.workspace) for c in CHECKS} | {
        "enums": RECIPE_LOG.enum_faults
    }
    damage = {
        "no_price_in_mismatch_recipe": "UPDATE recipe_execution_log SET recipe = 'EdiMismatchRecipe.py'",
        "no_recipe_without_verdict": "UPDATE recipe_execution_log SET shadow_verdict = ''",
        "no_release_with_open_case": "UPDATE order_statuses SET status = 'released'",
        "enums": "UPDATE recipe_execution_log SET autonomy_level = 'L4'",
    }
    with supplier.workspace.warehouse.transaction() as db:
        assert not any(faults(db, keys) for faults in checks.values())
        for name, faults in checks.items():
            db.execute(damage[name])
            assert faults(db, keys), name


def test_a_question_holds_a_customers_orders_until_it_is_answered_once(supplier):
    deliver(
        supplier,
        *(order("FOB*PP", "MSG*Call ahead", GOOD, po=po) for po in ("P1", "P2")),
        order(GOOD, po="P3"),
    )
    assert statuses(supplier) == ["current held", "current held", "current released"]
    ids = cases(supplier)
    assert [case["cash"] for case in supplier.cases()] == [96, 96]
    supplier.decide(ids["note"], "answer", value="accept")
    supplier.decide(ids["unknown_code"], "answer", value="review")
    supplier.settle()
    first, second = sorted(supplier.cases(), key=lambda case: case["subject"])
    assert "'PP' in FOB01" in first["summary"]
    supplier.decide(first["id"])
    supplier.decide(second["id"], "reject")
    deliver(supplier, order("MSG*CALL  AHEAD", GOOD, po="P4"))
    assert statuses(supplier) == ["current released", "current blocked", *["current released"] * 2]
    assert check(supplier.home, x12(order("MSG*Call ahead", GOOD))).questions == []

    before = files(supplier)
    supplier.decide(ids["note"], "reopen")
    supplier.settle()
    assert (statuses(supplier)[0], files(supplier)) == ("current released", before)


def test_a_line_with_a_problem_is_rejected_alone(supplier):
    write_master(supplier.home / "reference", items="sku,price,status\nMUG,4,\nTRAY,10,Discontinued\n")
    deliver(supplier, order(GOOD, "PO1*2*3*EA*10**VN*TRAY"))
    assert tell_story(supplier.workspace, cases(supplier)["line_problem"]).panel
    supplier.decide(cases(supplier)["line_problem"], "reject")
    supplier.settle()
    assert (statuses(supplier), answers(supplier, "ACK")) == (
        ["current released"],
        [["ACK*IA*12*EA", "ACK*IR*3*EA"]],
    )


def test_a_test_and_each_release_are_orders_of_their_own(supplier):
    deliver(supplier, order(GOOD), order(WRONG_SKU, po="P2"), usage="T")
    releases = [order(GOOD, po="B", kind="RL", release=number) for number in "12"]
    deliver(supplier, order(GOOD, purpose="24"), order(GOOD), *releases)
    supplier.configure("[orders]\nmax_discount_pct = 1")  # judges them all again
    supplier.settle()
    assert statuses(supplier) == [*["test blocked"] * 2, "information blocked", *["current released"] * 3]
    assert [(isa.split("*")[15], bak) for isa, bak in answers(supplier, "ISA", "BAK")] == [
        ("T", "BAK*00*AD*P1*20250303"),
        ("P", "BAK*00*AD*P1*20250303"),
        ("P", "BAK*00*AD*B*20250303*1"),
        ("P", "BAK*00*AD*B*20250303*2"),
    ]
    assert supplier.sql("FROM messages") == []


def test_a_change_in_a_later_file_is_applied_compared_and_answered(supplier):
    deliver(supplier, order("PO1*1*3*EA*10**VN*TRAY", "PO1*2*12*EA*4**VN*MUG", "PO1*3*5*EA*3**VN*LID"))
    deliver(supplier, change("POC*1*DI", "POC*2*QI*13**EA"), function="PC")
    assert statuses(supplier) == ["superseded blocked", "current held"]
    ids = cases(supplier)
    assert set(ids) == {"changed_after_release", "QTY_MISMATCH"}
    lines = tell_story(supplier.workspace, ids["QTY_MISMATCH"]).panel[2]
    assert [(row[0], row[2]) for row in lines.rows] == [("2", 13), ("3", 5)]
    supplier.decide(ids["QTY_MISMATCH"], "change", value="18")
    supplier.settle()
    assert answers(supplier, "BAK", "ACK")[1:] == [["BAK*05*AC*P1*20250303", "ACK*IQ*18*EA", "ACK*IA*5*EA"]]


def test_each_group_gets_one_997(supplier):
    held, receipt = x12(order(WRONG_PRICE), control=7), x12(["997", "AK1*PR*1"], function="FA")
    supplier.drop("orders/a.edi", held + receipt)
    supplier.settle()
    supplier.drop("orders/b.edi", held.replace("\n", ""))
    supplier.settle()
    assert answers(supplier, "GS*FA*SUPPLIER*BUYER", "AK", kind="997")[0][1:] == [
        *("AK1*PO*7", "AK2*850*0001", "AK5*A", "AK9*A*1*1*1")
    ]
    shutil.rmtree(supplier.home / "outbox" / "997")
    supplier.execute("DELETE FROM order_receipts; DELETE FROM fingerprints")  # as after a restore
    deliver(supplier, order(GOOD, po="P2"), control=8)
    assert answers(supplier, "AK1", "IEA", kind="997") == [["AK1*PO*8", "IEA*1*000000003"]]
    assert list(files(supplier)) == ["855-000000002.edi"]
