import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.dividends import commands
from recon_dagster_tests.dividends.files import deliver, leg, table

SWISS = {"ISIN": "CH0000000022"}


def refund(amount, day):
    return [leg(gross=0, tax=-amount, PaymentDate=day, **SWISS)]


def owed(office):
    report = commands.list_reclaims(office.workspace)
    assert report.text()
    return [
        (r["market"], r["custodian"], r["outstanding"], r["age_days"], r["state"]) for r in report.document
    ]


@pytest.fixture
def case_id(office, travel):
    travel("2025-04-01T12:00")
    office.drop("dividends/books/booked.csv", table(leg(**SWISS)))
    deliver(office, custody=[leg(tax=350, **SWISS)], name="north/march.csv")
    return office.cases()[0]["id"]


def test_a_reclaim_ages_is_paid_down_reopens_when_overdue_and_closes_when_paid(office, case_id, travel):
    for typed, problem in (
        ("201 2025-09-30", "At most 200"),
        ("200 2025-01-01", "has passed"),
        ("soon", "Write"),
    ):
        with pytest.raises(ReconError, match=problem):
            office.decide(case_id, "reclaim_filed", "", typed)
    office.decide(case_id, "reclaim_filed", "", "200.00 2025-09-30")
    travel("2025-06-20T12:00")
    assert deliver(office, custody=refund(120, "2025-06-20"), name="north/june.csv")[0] == []
    assert owed(office) == [("CH", "custody/north", 80, 80, "open")]
    travel("2025-10-01T12:00")
    deliver(office)
    (case,) = office.cases()
    assert (case["id"], case["cash"], "80.00 USD was expected" in case["summary"]) == (case_id, 80, True)
    assert owed(office)[0][-1] == "overdue"
    assert deliver(office, custody=refund(80, "2025-10-01"), name="north/october.csv")[0] == []
    assert (owed(office), office.column("SELECT state FROM dividend_reclaims")) == ([], ["paid"])


def test_any_other_change_reopens_the_case_and_accepting_it_gives_the_reclaim_up(office, case_id):
    office.decide(case_id, "reclaim_filed", "", "2025-09-30")
    assert deliver(office, custody=refund(-10, "2025-04-01"), name="north/more.csv")[0] == [
        ("E1", "amount_mismatch")
    ]
    assert len(owed(office)) == 1
    office.decide(case_id)
    assert (deliver(office)[0], owed(office)) == ([], [])


def test_only_tax_can_be_reclaimed(office):
    deliver(office, [leg()], [leg(gross=900)])
    with pytest.raises(ReconError, match="not 'reclaim_filed'"):
        office.decide(office.cases()[0]["id"], "reclaim_filed", "", "2099-01-01")


def test_approving_a_large_correction_takes_a_second_person(office):
    office.configure('[casebook]\nsecond_person = { above = 500, currency = "USD" }')
    deliver(office, [leg()], [leg(PaymentDate="2025-03-17")])
    assert (
        "A second person must confirm" in commands.approve(office.workspace, every_one=True, by="ada").text()
    )
    with pytest.raises(ReconError, match="a different person"):
        commands.approve(office.workspace, every_one=True, by="ada")
    assert commands.approve(office.workspace, every_one=True, by="bo").document[0]["state"] == "approved"


def test_a_correction_is_not_exported_again_after_a_restore(office):
    office.configure("[dividends]\nauto_approve_corrections = true")
    deliver(office, [leg(), leg("E2")], [leg(PaymentDate="2025-03-17")])
    snapshot = office.recon("backup").stdout.strip()
    assert commands.export(office.workspace, by="ada").document["batch"] == 1
    assert office.recon("restore", snapshot).returncode == 0
    deliver(office, custody=[leg("E2", PaymentDate="2025-03-17")], name="next.csv")
    report = commands.export(office.workspace, by="ada")
    assert [(row["coac_event_key"], row["batch"]) for row in report.document["corrections"]] == [("E2", 2)]
    assert "it went out in batch 1" in report.text()
