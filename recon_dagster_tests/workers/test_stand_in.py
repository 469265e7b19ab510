"""The stand-in has the real service's quirks. Otherwise the client's tests would prove little."""

import os
import subprocess
import sys

import httpx2
import jwt
import pytest

from recon_dagster.workers.standin.demo import demo_service, demo_tenant
from recon_dagster_tests.support import ROOT, recon, recon_json

SAMPLES = ROOT / "data" / "samples" / "inbox" / "workers" / "2025-10"


@pytest.fixture
def get(boond):
    boond.tenant, known = demo_tenant(), boond.environment
    claims = {"userToken": known["BOOND_USER_TOKEN"], "clientToken": known["BOOND_CLIENT_TOKEN"]}

    def get(path, key=known["BOOND_CLIENT_KEY"], **query):
        headers = {"x-jwt-client-boondmanager": jwt.encode(claims, key)} if key else {}
        return http.get(path, params=query, headers=headers)

    with httpx2.Client(base_url=known["BOOND_BASE_URL"], trust_env=False) as http:
        yield get


def test_refusals(get):
    answers = [
        get("/projects", key=""),
        get("/projects", key="x" * 32),
        get("/deliveries"),
        get("/resources/999"),
    ]
    assert [answer.status_code for answer in answers] == [401, 422, 405, 404]
    assert [answer.json()["meta"]["isLogged"] for answer in answers] == [False, False, False, True]
    assert [error["code"] for error in get("/times-reports").json()["errors"]] == ["1017", "1017"]
    assert (
        get("/times-reports", startMonth="2025-09", endMonth="2025-09").json()["meta"]["totals"]["rows"] == 49
    )


def test_paging_and_filters_that_are_silently_ignored(get):
    def total(**query):
        return get("/times", **query).json()["meta"]["totals"]["rows"]

    assert [
        len(get("/times", **q).json()["data"]) for q in ({}, {"maxResults": 500}, {"maxResults": 501})
    ] == [30, 500, 30]
    september = {"startDate": "2025-09-01", "endDate": "2025-09-30"}
    assert (
        total(**september) == total(misspelt=1, sort="id") > total(**september, period="inProgress") == 49 * 5
    )


def test_shapes(get):
    assert "included" not in get("/resources").json()
    assert "email1" not in get("/resources/1").json()["data"]["attributes"]
    assert get("/resources/1").json()["data"]["attributes"]["workUnitRate"] == "notUsed"
    assert get("/resources/12/information").json()["data"]["attributes"]["email1"] == ""
    assert [item["id"] for item in get("/projects/1/information").json()["included"]] == ["1", "1"]
    batches = [
        entry["batch"] for entry in get("/times-reports/1").json()["data"]["attributes"]["regularTimes"]
    ]
    assert None in batches
    assert {"data": None} in batches
    whole_life = get("/projects/1/productivity").json()["data"][2]["attributes"]
    assert whole_life["regularTimesProduction"] == 5 + 12
    assert whole_life["turnoverProductionExcludingTax"] != whole_life["costsProductionExcludingTax"]


def test_the_demo_replaces_a_configured_tenant_only_while_it_runs(boond):
    with demo_service() as server:
        assert os.environ["BOOND_BASE_URL"] == server.environment["BOOND_BASE_URL"]
    assert os.environ["BOOND_BASE_URL"] == boond.environment["BOOND_BASE_URL"]


@pytest.mark.pipeline
def test_check_runs_against_the_stand_in_command_and_stores_nothing(tmp_path):
    command = [sys.executable, "-m", "recon_dagster.cli", "workers", "stand-in", "--port", "0"]
    home = tmp_path / "unused"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as server:
        try:
            lines = [server.stdout.readline().split()[-1] for _ in range(5)][1:]
            variables = dict(line.split("=") for line in lines)
            arguments = ("check", "workers", SAMPLES / "facturation.txt", "--period", "2025-10")
            passed, unknown = recon_json(home, *arguments, **variables)["projects"]
            shown = recon(home, *arguments, **variables)
        finally:
            server.terminate()
            server.communicate()
    assert (passed["status"], passed["confidence"], passed["recommendation"]) == ("passed", 1, "auto_approve")
    assert (
        passed["workers"][0].items()
        >= {"client_days": "15", "boondmanager_cost": "12300", "notify": []}.items()
    )
    assert unknown["suggestions"][0]["name"].startswith("Socle Potiron - Tps partiel")
    assert (shown.returncode, server.returncode) == (1, 0)
    assert "Audit Navet, 2025-10: passed" in shown.stdout
    assert not home.exists()
