import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.workers.findings.messages import load_templates
from recon_dagster.workers.standin.faults import Fault
from recon_dagster_tests.workers.support import QUICK, decide, deliver, kinds, refresh

DIFFERING = {"ORME Zoé": (11.5, 4600), "CORMIER Anselme": (20, 12000)}


def messages(office):
    return office.sql("FROM messages ORDER BY recipient")


def override(office, name, text):
    path = office.home / "reference" / "templates" / "workers" / name
    path.parent.mkdir(parents=True)
    path.write_text(text, "utf-8")


def test_each_party_is_written_to_once_and_never_sees_internal_cost(office, boond):
    boond.faults = {Fault.NO_BULK_PRICES, Fault.NO_BULK_TIMES}  # these calls bring the internal cost along
    deliver(office, DIFFERING)
    boond.tenant.timesheet(boond.tenant.resources[2], "2025-10").state = "rejected"
    refresh(office)
    client, worker = messages(office)
    assert (worker["recipient"], worker["subject"]) == (
        "worker3@consultancy.example",
        "Timesheet Clarification Needed - Atlas",
    )
    assert all(part in worker["body"] for part in ("2025-10", " 10\n", " 11.5\n", " 1.5\n", "reply"))
    assert "4,600" not in worker["body"]
    assert client["subject"] == "Invoice Calculation Discrepancy - Anselme Cormier"
    figures = (
        "2025-10",
        "Atlas",
        "Agreed days: 20",
        "12,000.00 EUR",
        "10,000.00 EUR",
        " 2,000.00 EUR",
        "verify",
    )
    assert all(part in client["body"] for part in figures)
    assert not any(cost in client["body"] + worker["body"] for cost in ("313", "6,267"))


def test_a_project_can_have_its_own_language_address_and_template(office):
    office.configure(
        QUICK + '[workers.projects.atlas]\nlanguage = "fr"\nclient_email = "compta@client.example"'
    )
    override(office, "worker.fr.txt", "Objet : {period}\n\n{worker_name} : {days_difference} j\n")
    deliver(office, DIFFERING)
    client, worker = messages(office)
    assert (client["recipient"], "12 000,00 EUR" in client["body"]) == ("compta@client.example", True)
    assert (worker["subject"], worker["body"]) == ("2025-10", "Zoé Orme : 1,5 j\n")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("client.en.txt", "Subject: x\n\n{internal_cost}", "there is no value 'internal_cost'"),
        ("client.en.txt", "Hello", "lacks a subject"),
        ("client.txt", "Subject: x\n\ny", "no template has this name"),
    ],
)
def test_a_faulty_template_is_named(office, name, text, message):
    override(office, name, text)
    with pytest.raises(InputError, match=message):
        load_templates(office.workspace.reference)


def test_a_missing_address_is_a_case_whose_answer_sends_the_message(office, boond):
    boond.tenant.projects[0].contact_email = ""
    deliver(office, DIFFERING)
    assert len(messages(office)) == 1
    decide(office, "missing_address", "set_address", value="a@client.example")
    assert messages(office)[0]["recipient"] == "a@client.example"
    assert "missing_address" not in kinds(office)


@pytest.mark.parametrize(("currency", "price"), [(1, 500), (0, 0)])
def test_a_client_is_not_queried_unseen_where_our_own_cost_is_in_doubt(office, boond, currency, price):
    boond.tenant.projects[0].currency, boond.tenant.deliveries[1].price = currency, price
    deliver(office, DIFFERING)
    assert [message["state"] for message in messages(office)] == ["held", "written"]
