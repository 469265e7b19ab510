"""October 2025 runs from a Wednesday to a Friday, so its first week starts in September."""

from datetime import date

import pytest

from recon_dagster.workers import commands
from recon_dagster.workers.standin.tenant import Tenant
from recon_dagster_tests.workers.support import DAYS, PERIOD, billed, decide, kinds, refresh

LAST_OF_SEPTEMBER = [date(2025, 9, 29), date(2025, 9, 30)]


def weekly(*hours, heading="Week Ending", first=3):
    rows = (f"Atlas,Zoé Orme,2025-10-{first + 7 * n:02},{h},50\n" for n, h in enumerate(hours))
    return f"Project,Worker,{heading},Hours,Bill Rate\n" + "".join(rows)


@pytest.fixture
def delivery(boond):
    """Zoé works from 26 September to 10 October."""
    tenant = boond.tenant = Tenant()
    own = tenant.assign(tenant.hire("Zoé", "Orme"), tenant.add_project("Atlas"), 400)
    tenant.enter(own, [date(2025, 9, 26), *LAST_OF_SEPTEMBER, *DAYS[:8]])
    return own


def send(office, content, period=PERIOD):
    office.drop(f"workers/{period}/portal.csv", content)
    office.settle()


def test_a_week_across_two_months_is_compared_whole_and_each_month_bills_its_part(office, delivery):
    office.configure("[workers]\nhours_per_day = 8")
    content = weekly(40, 40) + "Atlas,Zoé Orme,2025-09-26,8,50\n"
    send(office, content)
    send(office, content + "Atlas,Zoé Orme,2025-10-17,0,50\n", "2025-09")
    refresh(office)
    handed = office.column("SELECT (period, billable_days, billable_cost) FROM billing_handover ORDER BY 1")
    assert (kinds(office), handed) == ([], [("2025-09", 3, 1200), ("2025-10", 8, 3200)])


def test_the_clients_figure_for_the_month_is_the_week_less_the_other_months_days(office, delivery):
    office.configure("[workers]\nhours_per_day = 8")
    send(office, weekly(32, 40))
    decide(office, "full_mismatch", "accept_client")
    assert billed(office) == {"Zoé Orme": 2800}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (weekly(48, 32), "From 2025-09-27 to 2025-10-03, the client states 6 days, and BoondManager has 5."),
        (weekly(40, 0, 40), "From 2025-10-04 to 2025-10-10, the client states 0 days"),
        (weekly(40, 24, heading="Week Starting", first=6), "3 days in none of the client's weeks"),
    ],
)
def test_weeks_that_differ_do_not_pass_because_their_sums_agree(office, delivery, tmp_path, content, problem):
    (tmp_path / "a.csv").write_text(content)
    (project,) = commands.check(office.workspace, tmp_path / "a.csv", PERIOD, hours_per_day="8").document[
        "projects"
    ]
    (worker,) = project["workers"]
    assert (worker["client_days"], worker["boondmanager_days"], worker["status"]) == (8, 8, "days_mismatch")
    assert problem in " ".join(issue["detail"] for issue in worker["issues"])


def test_someone_who_left_in_the_month_before_owes_nothing_in_this_one(office, boond, delivery):
    leaver = boond.tenant.assign(boond.tenant.hire("Léa", "Pin"), delivery.project, 400, end="2025-09-30")
    boond.tenant.enter(leaver, LAST_OF_SEPTEMBER)
    send(office, weekly(40, 40) + "Atlas,Léa Pin,2025-10-03,16,50\n")
    assert billed(office) == {"Zoé Orme": 3200, "Léa Pin": 0}


def test_a_monthly_timesheet_is_not_taken_for_its_last_week(office, boond, delivery):
    boond.tenant.timesheet(delivery.resource, PERIOD).times[4:] = []
    send(office, "Project,Worker,Time Sheet End Date,Days,Cost\nAtlas,Zoé Orme,2025-10-31,4,1600\n")
    assert billed(office) == {"Zoé Orme": 1600}


@pytest.mark.parametrize(
    ("last", "problems"),
    [
        (DAYS[7], []),
        (DAYS[0], ["On 2025-10-01, the client states 2 days, and BoondManager has 1.", "from 2025-10-10"]),
        (date(2025, 10, 12), ["On 2025-10-12, the client states 1 day", "on none of the client's dates"]),
    ],
)
def test_daily_rows_are_compared_day_by_day(office, delivery, tmp_path, last, problems):
    rows = "".join(f"Atlas,Zoé Orme,{day},1,400\n" for day in (*DAYS[:7], last))
    (tmp_path / "a.csv").write_text(f"Project,Worker,Date,Days,Cost\n{rows}")
    report = commands.check(office.workspace, tmp_path / "a.csv", PERIOD)
    (worker,) = report.document["projects"][0]["workers"]
    assert report.agrees == (not problems)
    for problem, issue in zip(problems, worker["issues"], strict=True):
        assert problem in issue["detail"]
