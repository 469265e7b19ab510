"""Logging in, and what each of the server's answers does to a message."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest

from recon_dagster.casebook.mail import outbox
from recon_dagster.casebook.mail.sending import send_due
from recon_dagster.casebook.models import Draft
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.core.errors import ReconError
from recon_dagster_tests.support.smtp import mail_server

ANN, BOB = "ann@example.com", "bob@example.com"
SECRET = "fictional-5c1e"
GRANTED = (200, {"access_token": "fictional-access", "token_type": "Bearer", "expires_in": 3599})


@pytest.fixture
def office(toy, travel, monkeypatch):
    """Has a message to Ann and then one to Bob."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for minute, recipient in enumerate((ANN, BOB)):
        travel(f"2025-03-03T12:0{minute}")
        with toy.workspace.warehouse.transaction() as db:
            outbox.queue_notice(db, "once", Draft(recipient, "Écart", "Text."), MailSettings())
    return toy


@pytest.fixture
def mailbox(office, tmp_path):
    with mail_server(tmp_path) as mailbox:
        office.configure(mailbox.settings)
        yield mailbox


def send(office):
    workspace = office.workspace
    send_due(workspace.warehouse, workspace.journal, workspace.settings(MailSettings), workspace.outbox)
    return states(office)


def states(office):
    return office.column("SELECT state FROM messages ORDER BY recipient")


def fault_of(office):
    with pytest.raises(ReconError, match="Messages stay queued") as caught:
        send(office)
    assert states(office) == ["queued", "queued"]
    return f"{caught.value} {office.sql('FROM messages')} {office.sql('FROM audit_log')}"


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        ("RCPT", "530 5.7.0 Authentication required"),
        ("RCPT", "554 5.7.1 Relay access denied"),
        ("RCPT", "454 4.7.1 Relay access denied"),
        ("RCPT", "550 relay not permitted"),
        ("RCPT", "553 5.1.8 Sender address rejected"),
        ("DATA", "530 Authentication required"),
        ("DATA", "550 5.4.5 Daily sending quota exceeded"),
        ("DATA", "554 5.2.2 The sender's mailbox is full"),
    ],
)
def test_a_refusal_that_may_be_about_the_account_fails_the_run_and_no_message(
    office, mailbox, travel, step, answer
):
    if step == "RCPT":
        mailbox.refusals = {ANN: answer, BOB: answer}
    else:
        mailbox.answers = [answer] * 2
    assert answer in fault_of(office)
    mailbox.refusals, mailbox.answers = {}, []
    travel("2025-03-03T13:05")
    assert (send(office), mailbox.recipients) == (["sent", "sent"], [ANN, BOB])


def test_an_unexplained_refusal_does_not_hold_up_the_next_message(office, mailbox):
    mailbox.refusals = {ANN: "550 No"}
    (refused,) = office.column(f"SELECT message_id FROM messages WHERE recipient = '{ANN}'")
    with pytest.raises(ReconError, match=f"refused 1 message, .*550 No.*outbox withdraw {refused}"):
        send(office)
    assert states(office) == ["queued", "sent"]


@pytest.mark.parametrize(
    ("refusals", "answers", "state"),
    [
        ({ANN: "550 5.1.1 No such user"}, [], "failed"),
        ({}, ["552 5.3.4 Too large"], "failed"),
        ({ANN: "450 4.2.0 Greylisted"}, [], "queued"),
        ({}, ["Thank you"], "uncertain"),
    ],
)
def test_an_answer_about_one_message_touches_that_one_alone(office, mailbox, refusals, answers, state):
    mailbox.refusals, mailbox.answers = refusals, list(answers)
    assert (send(office), mailbox.recipients) == ([state, "sent"], [BOB])


def test_each_connection_ends_with_quit(office, mailbox):
    mailbox.refusals = {ANN: "550 5.1.1 No such user"}
    send(office)
    assert mailbox.quits == 2


@pytest.mark.parametrize("not_offered", ["PLAIN", "LOGIN"])
def test_a_login_may_have_any_letters(office, tmp_path, monkeypatch, not_offered):
    monkeypatch.setenv("RECON_SMTP_USER", "rené")
    monkeypatch.setenv("RECON_SMTP_PASSWORD", "sésame €")
    with mail_server(tmp_path, auth_exclude_mechanism=[not_offered]) as mailbox:
        office.configure(mailbox.settings)
        assert send(office) == ["sent", "sent"]
    assert set(mailbox.logins) == {("rené", "sésame €")}


def test_a_wrong_password_is_tried_once_and_never_repeated_in_a_note(office, tmp_path, monkeypatch):
    monkeypatch.setenv("RECON_SMTP_USER", "recon")
    monkeypatch.setenv("RECON_SMTP_PASSWORD", SECRET)
    with mail_server(tmp_path, auth_exclude_mechanism=["LOGIN"]) as mailbox:
        office.configure(mailbox.settings)
        mailbox.accepts_login = False
        fault = fault_of(office)
    assert "535 5.7.8, so check RECON_SMTP_USER" in fault
    assert SECRET not in fault
    assert len(mailbox.logins) == 1


def test_a_sender_with_an_accent_is_sent_where_the_server_can_and_strands_nothing_where_not(
    office, tmp_path, travel
):
    sender = 'sender = "trésorerie@example.com"'
    with mail_server(tmp_path, enable_SMTPUTF8=False) as mailbox:
        office.configure(mailbox.settings + sender)
        assert "change sender" in fault_of(office)
    travel("2025-03-03T13:05")
    with mail_server(tmp_path, enable_SMTPUTF8=True) as mailbox:
        office.configure(mailbox.settings + sender)
        assert send(office) == ["sent", "sent"]
    assert mailbox.senders == ["trésorerie@example.com"] * 2
    assert (mailbox.received[0]["From"], mailbox.received[0]["Subject"]) == (mailbox.senders[0], "Écart")


@contextmanager
def token_server(office, mailbox, *answers, grant="client_credentials"):
    """Gives its answers in turn, and the last from then on. Yields the forms that it was sent."""
    forms = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"])).decode()
            status, body = answers[min(len(forms), len(answers) - 1)]
            forms.append(dict(parse_qsl(form, keep_blank_values=True)))
            content = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = mailbox.context.wrap_socket(server.socket, server_side=True)
        office.configure(
            f'{mailbox.settings}sender = "recon@example.com"\n[mail.oauth]\n'
            'client_id = "app"\nscope = "mail"\n'
            f'grant = "{grant}"\ntoken_url = "https://127.0.0.1:{server.server_port}/token"\n'
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield forms
        finally:
            server.shutdown()


def test_one_token_from_client_credentials_serves_a_run_and_is_not_stored(office, mailbox, monkeypatch):
    monkeypatch.setenv("RECON_SMTP_CLIENT_SECRET", f"{SECRET}&+é")
    with token_server(office, mailbox, (503, {}), GRANTED) as forms:
        assert send(office) == ["sent", "sent"]
    form = {"grant_type": "client_credentials", "client_id": "app", "scope": "mail"}
    assert forms == [form | {"client_secret": f"{SECRET}&+é"}] * 2
    assert mailbox.logins == [("recon@example.com", "fictional-access")] * 2
    assert not [p for p in office.home.rglob("*") if p.is_file() and b"fictional-" in p.read_bytes()]


def test_a_short_lived_token_is_renewed_with_the_newest_refresh_token(office, mailbox, monkeypatch):
    monkeypatch.setenv("RECON_SMTP_REFRESH_TOKEN", "first")
    monkeypatch.setenv("RECON_SMTP_USER", "desk@example.com")
    brief = (200, {"access_token": "brief", "expires_in": "30", "refresh_token": "second"})
    with token_server(office, mailbox, brief, GRANTED, grant="refresh_token") as forms:
        assert send(office) == ["sent", "sent"]
    form = {"grant_type": "refresh_token", "client_id": "app", "scope": "mail"}
    assert forms == [form | {"refresh_token": token} for token in ("first", "second")]
    assert mailbox.logins == [("desk@example.com", "brief"), ("desk@example.com", "fictional-access")]


@pytest.mark.parametrize(
    ("grant", "answer", "cause"),
    [
        ("client_credentials", (401, {"error": "invalid_client", "error_description": SECRET}), "client_id"),
        ("client_credentials", (200, {"token": SECRET}), "did not answer with an access token"),
        ("client_credentials", (200, {"access_token": SECRET}), "refused the login with 535 5.7.8"),
        ("refresh_token", GRANTED, "RECON_SMTP_REFRESH_TOKEN is not set"),
    ],
)
def test_an_oauth_fault_names_its_cause_and_no_secret(office, mailbox, monkeypatch, grant, answer, cause):
    monkeypatch.setenv("RECON_SMTP_CLIENT_SECRET", SECRET)
    mailbox.accepts_login = False
    with token_server(office, mailbox, answer, grant=grant):
        fault = fault_of(office)
    assert cause in fault
    assert SECRET not in fault


def test_no_secret_goes_to_a_token_server_that_cannot_prove_who_it_is(office, tmp_path, monkeypatch):
    monkeypatch.setenv("RECON_SMTP_CLIENT_SECRET", SECRET)
    with (
        mail_server(tmp_path, name="mail.example.com") as mailbox,
        token_server(office, mailbox, GRANTED) as forms,
    ):
        assert "token_url could not be reached" in fault_of(office)
    assert forms == []


def test_a_token_url_without_encryption_is_refused():
    with pytest.raises(ValueError, match="token_url"):
        MailSettings(
            oauth={"token_url": "http://127.0.0.1/token", "client_id": "a", "grant": "refresh_token"}
        )
