"""The real client against the stand-in, with each of its faults."""

import json
import time
from email.utils import formatdate

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.workers.readers.boond.chains import currency_code
from recon_dagster.workers.readers.boond.client import Credentials, concurrently
from recon_dagster.workers.readers.boond.documents import BoondError
from recon_dagster.workers.rules.timesheets import cost_of
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.standin.demo import demo_tenant
from recon_dagster.workers.standin.faults import Fault
from recon_dagster.workers.standin.server import Response
from recon_dagster_tests.support import public_sample
from recon_dagster_tests.workers.support import DAYS, add_workers, client, snapshot

COSTS = {"Anaïs Le Saule": 7200, "Anselme Cormier": 10000, "Zoé Orme": 4000}


def costs(found):
    return {c.name: c.error or cost_of(c, WorkersSettings()) for c in found.consultants}


def paths(boond):
    return [call.path for call in boond.calls]


@pytest.mark.filterwarnings("ignore::jwt.InsecureKeyLengthWarning")
def test_the_token_equals_the_published_vector():
    token = Credentials("", "demo-user", "demo-client", "demo-key").token(1760000000)
    assert token.endswith(".C97cHX5CbeS84cSc0D65dMzHWyMt0r5ji0Ji_Chj9OA")


def test_the_bulk_chain_reads_fifty_workers_in_ten_calls(boond):
    add_workers(boond.tenant, 47)
    found = snapshot()
    assert len(found.consultants) == 50
    assert costs(found).items() >= COSTS.items()
    assert (found.project.currency, found.project.contact_email) == ("EUR", "accounts@client.example")
    assert len(boond.calls) == 10


@pytest.mark.parametrize("fault", [fault for fault in Fault if fault not in (Fault.DOWN, Fault.FIREWALL)])
def test_a_fault_that_can_be_got_round_changes_no_figure(boond, fault):
    boond.tenant, boond.retry_after = demo_tenant(), "0"
    clean = snapshot("Portail Citrouille - Lot 2")
    calls = len(boond.calls)
    boond.faults = {fault}
    found = snapshot("Portail Citrouille - Lot 2")
    assert (found.project, found.consultants) == (clean.project, clean.consultants)
    assert len(found.consultants) == 49
    assert len(boond.calls) > 2 * calls or fault == Fault.KEYWORDS_IGNORED


@pytest.mark.parametrize(
    ("fault", "calls", "message"),
    [(Fault.DOWN, 4, "HTTP 500"), (Fault.FIREWALL, 1, "a firewall blocked the call")],
)
def test_a_lasting_fault_is_retried_three_times_unless_it_is_a_refusal(boond, fault, calls, message):
    boond.faults = {fault}
    assert message in snapshot().error
    assert len(boond.calls) == calls


def test_a_wrong_key_is_named_but_never_shown(boond, monkeypatch):
    monkeypatch.setenv("BOOND_CLIENT_KEY", "wrong-secret" * 3)
    error = snapshot().error
    assert "HTTP 422: check BOOND_USER_TOKEN" in error
    assert "wrong-secret" not in error + repr(Credentials.from_environment())
    assert len(boond.calls) == 1


def test_a_timeout_is_retried_with_growing_pauses(boond):
    boond.latency = 0.5
    with client(timeout_seconds=0.02, retry_seconds=0.02) as own:
        started = time.monotonic()
        with pytest.raises(BoondError, match="did not answer"):
            own.get("/projects")
        assert time.monotonic() - started >= 4 * 0.02 + 0.02 + 0.04 + 0.08
    assert own.calls == 4


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(boond, as_date):
    boond.faults, started = {Fault.RETRY_AFTER}, time.time()
    until = int(started) + 2 if as_date else started + 1
    boond.retry_after = formatdate(until, usegmt=True) if as_date else "1"
    with client() as own:
        own.get("/projects")
    assert time.time() >= until
    assert len(boond.calls) == 2


def test_a_wait_of_hours_fails_at_once(boond):
    boond.faults, boond.retry_after = {Fault.RETRY_AFTER}, "7200"
    assert "asks for a wait of 7200 s" in snapshot().error


def test_ten_calls_run_at_once_and_fewer_after_a_429(boond):
    def most_at_once(own):
        boond.calls.clear()
        concurrently(lambda _: concurrently(own.get, ["/projects"] * 5), range(4))
        return max(call.at_once for call in boond.calls)

    boond.latency = 0.1
    with client() as own:
        assert 1 < most_at_once(own) <= 10
        boond.faults = {Fault.RATE_LIMIT}
        own.get("/projects")
        assert most_at_once(own) <= 5


@pytest.mark.parametrize(
    "path",
    ["/apps/post-production/projects", "/deliveries/1/../../apps", "/times-reports/1/validate", "/times?x=1"],
)
def test_a_path_outside_the_allow_list_is_never_called(boond, path):
    with client() as own, pytest.raises(BoondError, match="read-only list"):
        own.get(path)
    assert boond.calls == []


def test_the_address_has_no_default_and_must_be_plain(boond, monkeypatch):
    monkeypatch.setenv("BOOND_BASE_URL", boond.environment["BOOND_BASE_URL"] + "?generateInvoices=true")
    with pytest.raises(ReconError, match="plain https address"):
        Credentials.from_environment()
    monkeypatch.delenv("BOOND_BASE_URL")
    with pytest.raises(ReconError, match="set BOOND_BASE_URL"):
        Credentials.from_environment()


@pytest.mark.parametrize(
    "response", [Response(500, b""), Response(200, b"<html>"), Response(200, b'{"data": {"id": "2"}}')]
)
def test_one_timesheets_failure_leaves_the_others(boond, response):
    boond.faults, boond.overrides["/times-reports/2"] = {Fault.NO_BULK_TIMES}, response
    found = costs(snapshot())
    assert "BoondManager" in found.pop("Anselme Cormier")
    assert found.items() < COSTS.items()


def test_one_worker_is_read_through_their_timesheet_alone(boond):
    assert costs(snapshot(project_id="1", resource_id="3")) == {"Zoé Orme": 4000}
    assert [path for path in paths(boond) if path.startswith("/times")] == ["/times-reports/3"]


def test_a_grouped_delivery_takes_its_groups_price_and_a_hidden_price_is_unknown(boond):
    first, second, _ = boond.tenant.deliveries
    first.group_price, second.price = 700, None
    boond.overrides["/deliveries/2"] = Response(403, b"{}")
    assert costs(snapshot()) == COSTS | {"Anaïs Le Saule": 8400, "Anselme Cormier": None}


def test_only_the_months_production_on_this_project_counts(boond):
    tenant, (own, *_) = boond.tenant, boond.tenant.deliveries
    tenant.enter(own, [DAYS[0].replace(month=9)])
    tenant.enter(own, DAYS[:1], 0.25, "exceptionalTime")
    tenant.enter(own, DAYS[13:14], 1, "internal")
    tenant.enter(own.resource, DAYS[14:16], 1, "absence")
    tenant.enter(tenant.assign(own.resource, tenant.add_project("Other"), 1), DAYS[16:])
    tenant.assign(tenant.hire("A", "Leaver"), own.project, 1, end="2025-09-30")
    found = snapshot()
    assert costs(found) == COSTS
    assert (len(found.consultants[0].leave), found.consultants[0].has_exceptional_time) == (2, True)


def test_a_project_is_found_only_where_its_name_is_certain(boond):
    for name in ("Socle Données - Tps partiel", "Twin", "Twin"):
        boond.tenant.add_project(name)
    assert snapshot("tps partiel SOCLE DONNEES").project.project_id == "2"
    assert snapshot("PRJ1").project.name == "Atlas"
    assert next(iter(snapshot("Socle Données - Temps partiel").candidates)) == "2"
    assert list(snapshot("Twin").candidates) == ["3", "4"]


def test_the_client_reads_recordings_of_the_real_service(boond):
    def recorded(name):
        return public_sample("boondmanager", "recorded", f"{name}.json").read_bytes()

    recordings = {
        "/projects": "projects_search",
        "/projects/8/information": "project_8_information",
        "/projects/8/productivity": "project_8_productivity",
        "/contacts": "contacts_search",
        "/application/dictionary": "dictionary_excerpt",
        "/resources": "empty_list",
    }
    boond.overrides = {path: Response(200, recorded(name)) for path, name in recordings.items()}
    boond.overrides["/times"] = Response(422, recorded("error_422_missing_params"))
    # No timesheet or delivery was recorded, so these follow the schemas.
    for sheet, delivery, days, price in ((5, 18, 12, 655), (4, 19, 22, 656)):
        entry = {"duration": 1, "workUnitType": {"activityType": "production"}, "delivery": {"id": delivery}}
        times = [
            {**entry, "startDate": f"2025-09-{day:02}", "project": {"id": "8"}} for day in range(1, days + 1)
        ]
        for path, content in (
            (f"/times-reports/{sheet}", {"id": sheet, "attributes": {"regularTimes": times}}),
            (
                f"/deliveries/{delivery}",
                {"id": delivery, "attributes": {"averageDailyPriceExcludingTax": price}},
            ),
        ):
            boond.overrides[path] = Response(200, json.dumps({"data": content}).encode())
    found = snapshot("Modernisation Ligne Production - Multi commande", "2025-09")
    assert costs(found) == {"Maëlle Tilleul": 7860, "Anselme Cormier": 14432}
    assert (found.project.company, found.project.currency, found.project.contact_email) == (
        "Client A",
        "EUR",
        "",
    )
    assert next(iter(snapshot("Migration Cloud AWS - Temps partiel").candidates)) == "7"
    with client() as own:
        with pytest.raises(BoondError, match="it wants endMonth, startMonth"):
            own.get("/times")
        for name, count in (("project_8_profile", 1), ("project_8_orders", 2)):
            boond.overrides["/times"] = Response(200, recorded(name))
            assert len(own.get("/times").items) == count


@pytest.mark.parametrize(
    ("label", "symbol", "code"),
    [
        ("CNY Yuan", "¥", "CNY"),
        ("EGP Egyptian pound", "£", "EGP"),
        ("GPB United Kingdom Pounds", "£", "GBP"),
        ("Euro", "€", "EUR"),
        ("SEK Krona", "kr", "SEK"),
        ("Yuan", "¥", ""),
        ("CHF Franc", "€", ""),
    ],
)
def test_a_currency_is_known_only_where_its_label_and_symbol_settle_it(label, symbol, code):
    assert currency_code(label, symbol) == code


def test_a_missing_unit_and_an_exchange_rate_are_passed_on(boond):
    boond.tenant.projects[0].exchange_rate = 1.25
    boond.tenant.timesheet(boond.tenant.resources[0], "2025-10").units_per_day = None
    found = snapshot()
    assert (found.project.exchange_rate, found.consultants[0].timesheets["1"].units_per_day) == (1.25, None)
