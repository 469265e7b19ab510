import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workers.standin.faults import Fault
from recon_dagster.workers.standin.server import Response
from recon_dagster_tests.faults import processes
from recon_dagster_tests.faults.state import results_in, sample_office, state_of
from recon_dagster_tests.llm.server import Http, ModelServer
from recon_dagster_tests.support import ROOT
from recon_dagster_tests.support.smtp import mail_server

QUICK = "[workers]\nretry_seconds = 0\n"
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def refresh(office, workflow):
    take_in(office.workspace, WORKFLOWS[workflow], refresh=True)
    office.settle()


@pytest.mark.pipeline
def test_a_full_disk_stops_the_run_with_a_message_and_the_next_one_completes_it(tmp_path):
    mount = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("this system does not let a test mount a disk of its own")
    rooms_kb = ["0", "16", "100", "1000", "3000"]
    script = [sys.executable, "-m", "recon_dagster_tests.faults.full_disk", tmp_path, *rooms_kb]
    report = json.loads(subprocess.check_output([*OWN_MOUNTS, *script], cwd=ROOT))
    stopped = [run["output"] for run in report["runs"] if run["code"]]
    assert len(stopped) >= 3
    assert all("disk has" in output or "No space left" in output for output in stopped), stopped
    assert not any("Traceback" in output for output in stopped), stopped
    assert (report["last"]["code"], report["faults"]) == (0, [])


def test_messages_wait_for_a_mail_server_that_is_down_and_then_arrive_once(toy, tmp_path, travel):
    travel("2025-06-02T09:00")
    with mail_server(tmp_path) as stopped:
        toy.configure(stopped.settings)
    toy.drop("toy/a.csv", "account,ours,theirs\nfees,5,7\nrent,9,6\n")
    with pytest.raises(ReconError, match=r"mail server 127\.0\.0\.1 cannot be used"):
        toy.settle()
    assert (len(toy.cases()), toy.column("SELECT state FROM messages")) == (2, ["queued"] * 2)
    travel("2025-06-02T10:00")
    with mail_server(tmp_path) as mailbox:
        toy.configure(mailbox.settings)
        toy.settle()
    assert sorted(email["Subject"] for email in mailbox.received) == ["Gap on fees", "Gap on rent"]
    assert toy.audit_fault() is None


def test_nothing_is_billed_while_boondmanager_is_down_and_a_refresh_catches_up(tmp_path, boond, undisturbed):
    office = sample_office(tmp_path, ["workers"], QUICK, alone=True)
    boond.faults.add(Fault.DOWN)
    office.settle()
    assert office.column("SELECT DISTINCT status FROM project_reconciliation") == ["halted"]
    assert office.sql("FROM billing_handover") == office.sql("FROM messages") == []
    boond.faults.clear()
    refresh(office, "workers")
    state, expected = state_of(office), undisturbed("workers")
    assert results_in(state, "workers") == results_in(expected, "workers")
    assert Counter(place for place, _ in state.elements())["outbox"] == sum(
        p == "outbox" for p, _ in expected
    )
    assert office.audit_fault() is None


def unexplained(state):
    rows = results_in(state, "workers").elements()
    return Counter(re.sub(r'"explanation": ("[^"]*"|null)', "", row) for _, row in rows)


def test_the_rules_go_on_while_the_model_is_down_and_a_refresh_asks_again(tmp_path, boond, undisturbed):
    with ModelServer(Http(503)) as model:
        office = sample_office(tmp_path, ["workers"], model.toml("retries = 0"), alone=True)
        office.settle()
        explanations = "SELECT explanation FROM worker_reconciliations"
        assert "HTTP 503" in str(office.column(explanations))
        assert unexplained(state_of(office)) == unexplained(undisturbed("workers"))
        model.replies = [{"explanation": "The figures differ.", "severity_view": "minor"}]
        refresh(office, "workers")
    (explanation,) = set(filter(None, office.column(explanations)))
    assert "The figures differ." in explanation
    assert office.audit_fault() is None


@pytest.mark.pipeline
def test_no_secret_is_stored_or_printed_even_when_a_server_repeats_it(tmp_path, boond, monkeypatch):
    secrets = {"OPENAI_API_KEY": "sk-fictional-4f9a1c77e2", "RECON_SMTP_PASSWORD": "fictional-8d03b6a1"}
    for name, value in (secrets | {"RECON_SMTP_USER": "recon"}).items():
        monkeypatch.setenv(name, value)
    tokens, respond = set(), boond.respond

    def echoing(target, token):
        tokens.add(token)
        if "navet" in target.casefold():  # one of the samples' three projects
            return Response(422, json.dumps({"errors": [{"detail": f"Bad token {token}"}]}).encode())
        return respond(target, token)

    monkeypatch.setattr(boond, "respond", echoing)
    refusal = Http(400, {"error": {"message": f"Wrong key: {secrets['OPENAI_API_KEY']}"}})
    with ModelServer(refusal) as model, mail_server(tmp_path) as mailbox:
        office = sample_office(tmp_path / "home", ["workers"], QUICK + model.toml() + mailbox.settings)
        ended = processes.recon(office.home, "run")
    assert ended.code == 0, ended.output
    assert "halted" in office.column("SELECT status FROM project_reconciliation")
    assert set(model.keys) == {f"Bearer {secrets['OPENAI_API_KEY']}"}
    assert set(mailbox.logins) == {("recon", secrets["RECON_SMTP_PASSWORD"])}

    places = {str(path): path.read_bytes() for path in office.home.rglob("*") if path.is_file()}
    # The warehouse compresses its text, so its rows are searched as well as its file.
    places |= {"the output": ended.output.encode(), "the rows": str(state_of(office)).encode()}
    assert b"boondmanager_calls" in b"".join(text for name, text in places.items() if name.endswith(".db"))
    credentials = [value for name, value in boond.environment.items() if name != "BOOND_BASE_URL"]
    for secret in (*secrets.values(), *credentials, *tokens):
        assert [name for name, text in places.items() if secret.encode() in text] == [], secret
