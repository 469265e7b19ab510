from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recon_dagster.workers.models import Claim, Remembered, Statement
from recon_dagster.workers.models.boond import Assignment, Consultant, Entry, Project, Snapshot, Timesheet
from recon_dagster.workers.models.names import project_key
from recon_dagster.workers.rules.projects import judge_project, recommend
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster_tests.workers.support import DAYS, PERIOD

PROJECT = Project("1", "Atlas", state=1, mode=1, currency="EUR", company_id="1")
WITH_FREE_DAYS = Assignment("1", price=500, special_terms=("free days",))
STARTS_LATE = Assignment("1", DAYS[2], None, 500)


def consultant(name="Zoé Orme", days=20, price=500, id_="1", state="validated", **more):
    return Consultant(
        id_,
        name,
        f"M{id_}",
        [f"w{id_}@example.com"],
        {id_: Assignment(id_, DAYS[0], DAYS[-1], price and Decimal(price))},
        {id_: Timesheet(id_, state)} if days else {},
        [Entry(day, Decimal(1), id_, id_) for day in DAYS[:days]],
        **more,
    )


def claim(name="ORME Zoe", days=20, cost=10000, **more):
    return Claim(name, Decimal(days), Decimal(cost), **more)


def judge(claims, consultants, project=PROJECT, aliases=None, **settings):
    statement, remembered = Statement("Atlas", PERIOD, claims), Remembered(aliases or {})
    return judge_project(statement, Snapshot(project, consultants), WorkersSettings(**settings), remembered)


def one(stated=None, own=None, **more):
    (worker,) = judge([stated or claim()], [own or consultant()], **more).workers
    return worker


def team(count):
    names = [f"Worker{n}" for n in range(count)]
    return [claim(name) for name in names], [consultant(name, id_=str(n)) for n, name in enumerate(names)]


def kinds(judged):
    return [issue.kind for issue in judged.issues]


@pytest.mark.parametrize(
    ("days", "cost", "status", "notify", "confidence", "band"),
    [
        ("20", "10000.00", "matched", [], "1", "matched"),
        ("19.5", "10000", "days_mismatch", ["worker"], "0.915", "minor"),
        ("20", "10000.01", "cost_mismatch", ["client"], "0.9399", "minor"),
        ("18", "9000", "full_mismatch", ["worker"], "0.82", "major"),
        ("10", "5000", "full_mismatch", ["worker"], "0.42", "failed"),
    ],
)
def test_statuses(days, cost, status, notify, confidence, band):
    worker = one(claim(days=days, cost=cost))
    assert (worker.status, worker.notify, worker.confidence, worker.band) == (
        status,
        notify,
        Decimal(confidence),
        band,
    )


def test_a_setting_adds_the_client_to_a_full_mismatch():
    assert one(claim(days=1, cost=1), notify_client_on_full_mismatch=True).notify == ["worker", "client"]


@pytest.mark.parametrize(
    "stated",
    [
        claim("le saule  ANAIS-marie"),
        claim("Le Saule, Anaïs Marie"),
        claim("A. L.", worker_id="m1"),
        claim("A. L.", resource_id="1"),
        claim("A. Le Saule", worker_id="1"),
        claim("A. L.", email="W1@example.com"),
        claim("Anaïs Marie Le Saule", worker_id="client's own"),
    ],
)
def test_certain_matches(stated):
    assert one(stated, consultant("Anaïs-Marie Le Saule")).status == "matched"


def test_a_near_name_is_only_a_suggestion_until_a_person_answers():
    stated, own = [claim("ORME Zoey")], [consultant()]
    theirs = next(worker for worker in judge(stated, own).workers if worker.claims)
    assert (theirs.status, list(theirs.suggestions), theirs.notify) == ("unmatched", ["1"], [])
    assert judge(stated, own, aliases={theirs.worker_key: "1"}).status == "passed"


def test_namesakes_and_contradicting_ids_are_never_guessed():
    twins = [consultant(), consultant(id_="2")]
    assert [kinds(w) for w in judge([claim()], twins).workers if w.claims] == [["ambiguous_name"]]
    assert judge([claim(), claim()], twins).counts["unmatched"] == 4
    assert judge([claim(worker_id="M1"), claim(worker_id="M2")], twins).status == "passed"
    assert (
        judge([claim(worker_id="M2")], [consultant(), consultant("Léa Pin", id_="2")]).counts["matched"] == 0
    )
    assert judge([claim("Léa Pin", worker_id="1")], [consultant()]).counts["matched"] == 0


def test_a_bare_number_counts_only_where_names_show_it_to_be_boondmanagers():
    claims, consultants = team(3)
    married = claim("Zoé Buis", worker_id="7")
    consultants.append(consultant(id_="7"))
    theirs = [replace(each, worker_id=str(n + 50)) for n, each in enumerate(claims)]
    assert judge([*theirs, married], consultants).counts["unmatched"] == 2
    shared = [replace(each, worker_id=str(n)) for n, each in enumerate(claims)]
    result = judge([*shared, married], consultants)
    assert (result.confidence, [married.name in doubt for doubt in result.statement.doubts]) == (1, [True])


def test_a_boondmanager_id_that_is_not_on_the_project_may_be_a_namesake():
    assert judge([claim(resource_id="99")], [consultant()]).counts["matched"] == 0


def test_project_names():
    assert project_key("Socle Données - Lot 2") == project_key("LOT 2 socle-donnees")
    different = ("Lot 1 Phase 2", "Phase 1 Lot 2", "Lot A Phase B", "Lot B Phase A")
    assert len(set(map(project_key, different))) == len(different)


def test_a_worker_without_days_is_listed_only_if_the_client_names_them():
    idle = consultant("Léa Pin", days=0, id_="2")
    assert len(judge([claim()], [consultant(), idle]).workers) == 1
    lea = one(claim("PIN Léa", 2, 1000), idle)
    assert (lea.status, lea.boondmanager_days, lea.boondmanager_cost) == ("full_mismatch", 0, 0)


@pytest.mark.parametrize(
    ("own", "project", "kind", "confidence"),
    [
        (consultant(state="savedAndNoValidation"), PROJECT, "draft_timesheet", "0.9"),
        (consultant(state="rejected"), PROJECT, "rejected_timesheet", "0.8"),
        (consultant(price=None), PROJECT, "missing_price", "0.8"),
        (consultant(), replace(PROJECT, currency="USD"), "other_currency", "0.8"),
        (replace(consultant(), emails=[]), PROJECT, "missing_field", "1"),
        (replace(consultant(), assignments={"1": STARTS_LATE}), PROJECT, "outside_delivery", "1"),
    ],
)  # fmt: skip
def test_which_issues_lower_a_matched_workers_confidence(own, project, kind, confidence):
    result = judge([claim()], [own], project)
    (worker,) = result.workers
    assert (worker.status, kinds(worker), worker.confidence) == ("matched", [kind], Decimal(confidence))
    assert (result.status == "passed") == (confidence == "1")


def test_an_inactive_project_only_informs():
    result = judge([claim()], [consultant()], replace(PROJECT, state=0))
    assert (kinds(result), result.status) == (["inactive_project"], "passed")


@pytest.mark.parametrize(
    ("own", "project", "kind"),
    [
        (consultant(state="waitingForValidation"), PROJECT, "unvalidated_timesheet"),
        (consultant(state="aStateOfNextYear"), PROJECT, "unvalidated_timesheet"),
        (consultant(state=""), PROJECT, "unvalidated_timesheet"),
        (consultant(has_exceptional_time=True), PROJECT, "exceptional_time"),
        (replace(consultant(), assignments={"1": WITH_FREE_DAYS}), PROJECT, "free_days"),
        (consultant(), replace(PROJECT, mode=2), "not_billed_by_time"),
        (consultant(), replace(PROJECT, exchange_rate=Decimal("1.08")), "exchange_rate"),
    ],
)
def test_agreeing_figures_do_not_pass_where_they_may_not_be_the_invoice(own, project, kind):
    result = judge([claim()], [own], project)
    assert (result.status, [issue.kind for issue in result.reservations]) == (
        "awaiting_clarification",
        [kind],
    )


def test_a_timesheet_without_its_unit_counts_only_if_durations_are_days():
    own = replace(consultant(), timesheets={"1": Timesheet("1", "validated", None)})
    statuses = [one(own=own, duration_unit=unit).status for unit in (None, "work_units", "days")]
    assert statuses == ["failed", "failed", "matched"]


def test_each_delivery_has_its_own_price_and_is_rounded_once():
    own = consultant(days=1, price=600)
    own.assignments["2"] = Assignment("2", price=Decimal("640.55"))
    own.production += [Entry(day, Decimal("0.5"), "1", "2") for day in DAYS[1:4]]
    worker = one(claim(days="2.5", cost="1560.83"), own)
    assert (worker.status, kinds(worker)) == ("matched", ["price_change"])


def test_leave_explains_a_gap_only_in_the_clients_favour():
    own = consultant(leave=[Entry(DAYS[-1], Decimal(1), "1")])
    assert one(claim(days=21), own).issues[0].detail == "Leave of 1 day explains the gap of 1 day."
    assert kinds(one(claim(days=19), own)) == []


def test_a_timesheet_in_hours_fails_until_a_setting_says_what_it_means():
    own = replace(consultant(days=14), timesheets={"1": Timesheet("1", "validated", Decimal(7))})
    assert one(own=own).status == "failed"
    assert one(own=own, duration_unit="work_units").boondmanager_cost == 1000
    assert one(own=own, duration_unit="days").boondmanager_days == 14


def test_each_side_is_scored_on_its_own_faults():
    halves = [claim(days=10, cost=5000)] * 2
    result = judge(halves, [replace(consultant(state="rejected"), emails=[])])
    assert result.quality == {"client_quality": Decimal("0.75"), "boondmanager_quality": Decimal("0.5")}


@pytest.mark.parametrize(("failures", "status"), [(2, "awaiting_clarification"), (3, "halted")])
def test_more_than_a_fifth_failing_halts_and_a_low_band_does_not_count(failures, status):
    claims, consultants = team(10)
    for own in consultants[:failures]:
        own.error = "No answer."
    result = judge([replace(each, days=Decimal(1)) for each in claims], consultants)
    assert {worker.band for worker in result.workers} == {"failed"}
    assert result.status == status
    assert any(worker.notify for worker in result.workers) == (status != "halted")


def advice(count, cost):
    claims, consultants = team(count)
    result = judge([claim("Worker0", cost=cost), *claims[1:]], consultants)
    assert result.totals["difference"] == cost - 10000
    return result.status, recommend(result.confidence, result.status)


def test_one_euro_among_many_workers_is_never_approved_automatically():
    assert advice(4, 10000) == ("passed", "auto_approve")
    assert advice(2000, 9999) == ("awaiting_clarification", "proceed_with_caution")


def test_the_more_of_an_invoice_differs_the_more_care_is_recommended():
    recommended = [advice(count, cost)[1] for count, cost in ((4, 8000), (4, 5000), (2, 5000))]
    assert recommended == ["proceed_with_caution", "human_review", "manual_reconciliation"]


def test_patterns():
    claims, consultants = team(10)
    claims[:3] = [claim(each.name, 21, 10500) for each in claims[:3]]
    claims[3:6] = [claim(each.name, 20, 12000) for each in claims[3:6]]
    consultants[6] = consultant("Worker6", days=12, id_="6")
    claims[7] = claim("Worker7", 12, 6000)
    days, ratio, swap = judge(claims, consultants).patterns
    assert (days.kind, days.workers) == ("same_day_difference", ["Worker0", "Worker1", "Worker2"])
    assert (ratio.kind, "VAT at 20%" in ratio.detail) == ("same_rate_ratio", True)
    assert (swap.kind, swap.workers) == ("swapped_workers", ["Worker6", "Worker7"])
    assert judge(claims[2:4], consultants[2:4]).patterns == []


NAMES = st.sampled_from(["Zoé Orme", "ORME Zoe", "Léa Pin", "Éloi Buis", "Eloy Buis"])


@given(
    st.lists(st.tuples(NAMES, st.integers(0, 2)), min_size=1, max_size=6),
    st.lists(st.tuples(NAMES, st.integers(0, 2)), max_size=6),
)
def test_nobody_is_lost_or_doubled_and_only_equal_totals_pass(stated, worked):
    claims = [claim(name, days, 500 * days) for name, days in stated]
    result = judge(claims, [consultant(name, days, id_=str(n)) for n, (name, days) in enumerate(worked)])
    assert len({worker.worker_key for worker in result.workers}) == len(result.workers)
    totals = [sum(days for _, days in side) for side in (stated, worked)]
    assert [result.totals["client_days"], result.totals["boondmanager_days"]] == totals
    assert result.status != "passed" or totals[0] == totals[1]
