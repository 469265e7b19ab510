from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest

from recon_dagster.casebook.mail import outbox
from recon_dagster.casebook.mail.emails import compose
from recon_dagster.casebook.models import Draft
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.core.errors import ReconError
from recon_dagster_tests.support.smtp import HANG_UP, mail_server


def deliver(office, theirs=7, account="fees", name="a.csv", send=True):
    office.drop(f"toy/{name}", f'account,ours,theirs\n"{account}",5,{theirs}\n')
    office.settle(send)


def states(office):
    return office.column("SELECT state FROM messages ORDER BY queued_at")


def ask(office, what):
    (message_id,) = office.column("SELECT message_id FROM messages")
    with office.workspace.warehouse.transaction() as db:
        outbox.request(db, message_id, what, "ada")
    office.settle()


def written(office):
    files = sorted((office.home / "outbox").glob("*.eml"))
    return [message_from_bytes(file.read_bytes(), policy=policy.default) for file in files]


@pytest.fixture
def mailbox(toy, tmp_path):
    with mail_server(tmp_path) as mailbox:
        toy.configure(mailbox.settings)
        yield mailbox


def test_without_a_server_a_message_becomes_a_file_once_however_often_it_is_found(toy):
    deliver(toy, account="frais généraux")
    deliver(toy, "7.00", account="frais généraux", name="again.csv")
    (email,) = written(toy)
    assert (email["To"], email["Subject"]) == ("bank@example.com", "Gap on frais généraux")
    assert email.get_content().strip() == "frais généraux differs."
    assert states(toy) == ["written"]


def test_a_fault_that_returns_is_not_written_about_again_but_a_new_one_is(toy):
    for theirs in (7, 5, 7, 8):
        deliver(toy, theirs)
    assert states(toy) == ["written", "written"]


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_it_is_sent_over_an_encrypted_connection(toy, tmp_path, security):
    with mail_server(tmp_path, security) as mailbox:
        toy.configure(mailbox.settings)
        deliver(toy)
    assert [email["Subject"] for email in mailbox.received] == ["Gap on fees"]
    assert (states(toy), written(toy)) == (["sent"], [])


def test_the_login_comes_from_the_environment(toy, mailbox, monkeypatch):
    monkeypatch.setenv("RECON_SMTP_USER", "recon")
    monkeypatch.setenv("RECON_SMTP_PASSWORD", "open sesame")
    deliver(toy)
    assert mailbox.logins == [("recon", "open sesame")]


@pytest.mark.parametrize("server", [{"security": None}, {"name": "mail.example.com"}])
def test_nothing_goes_to_a_server_that_cannot_prove_who_it_is(toy, tmp_path, server):
    with mail_server(tmp_path, **server) as mailbox:
        toy.configure(mailbox.settings)
        with pytest.raises(ReconError, match="Messages stay queued"):
            deliver(toy)
    assert (mailbox.received, states(toy)) == ([], ["queued"])


def test_a_busy_server_is_tried_three_times_and_then_by_a_later_run(toy, mailbox, travel):
    mailbox.answers = ["451 Busy"] * 5
    travel("2025-03-03T12:00")
    deliver(toy)
    assert (states(toy), len(mailbox.answers)) == (["queued"], 2)
    travel("2025-03-03T12:02")
    toy.settle()
    assert (states(toy), len(mailbox.received)) == (["sent"], 1)


@pytest.mark.parametrize(("answer", "state", "copies"), [("554 No", "failed", 0), (HANG_UP, "uncertain", 1)])
def test_a_refused_or_unconfirmed_message_waits_for_a_person(toy, mailbox, answer, state, copies):
    mailbox.answers = [answer]
    deliver(toy)
    deliver(toy, name="again.csv", theirs="7.0")
    assert (states(toy), len(mailbox.received)) == ([state], copies)
    ask(toy, "resend")
    assert (states(toy), len(mailbox.received)) == (["sent"], copies + 1)


@pytest.mark.parametrize(
    ("answer", "state", "copies"), [("250 OK", "sent", 1), (HANG_UP, "uncertain", 1), ("554 No", "sent", 1)]
)
def test_a_warehouse_that_has_forgotten_a_message_does_not_send_it_again(toy, mailbox, answer, state, copies):
    deliver(toy, theirs=5)
    warehouse, mailbox.answers = toy.workspace.warehouse.path, [answer]
    earlier = warehouse.read_bytes()
    deliver(toy)
    warehouse.write_bytes(earlier)
    warehouse.with_suffix(".duckdb.progress").unlink()  # leaves the journal as the only guard
    deliver(toy)
    assert (states(toy), len(mailbox.received)) == ([state], copies)


def test_a_message_that_a_dead_sender_left_is_uncertain(toy, mailbox):
    deliver(toy, send=False)
    toy.execute("UPDATE messages SET state = 'sending'")
    toy.settle()
    assert (states(toy), mailbox.received) == (["uncertain"], [])


@pytest.mark.parametrize(("what", "state"), [("approve", "written"), ("withdraw", "withdrawn")])
def test_a_held_message_waits_for_its_verdict_which_survives_a_re_run(toy, what, state):
    toy.configure("[mail]\nhold = true")
    deliver(toy)
    assert (states(toy), written(toy)) == (["held"], [])
    ask(toy, what)
    deliver(toy, "7.0", name="again.csv")
    assert states(toy) == [state]


def test_a_message_is_withdrawn_when_its_case_closes_or_is_accepted(toy):
    deliver(toy, send=False)
    deliver(toy, 5, send=False)
    deliver(toy, 9, send=False)
    toy.decide(toy.cases()[0]["id"])
    toy.settle()
    assert (states(toy), written(toy)) == (["withdrawn", "withdrawn"], [])


@pytest.mark.parametrize(
    "account", ["x\r\nBcc: eve@example.com", "=?utf-8?q?x=0D=0ABcc=3A_eve=40example=2Ecom?=", "x\n.\nQUIT"]
)
def test_a_name_stays_text_in_headers_and_bodies(toy, mailbox, account):
    deliver(toy, account=account)
    (email,) = mailbox.received
    assert (mailbox.recipients, email["Bcc"]) == (["bank@example.com"], None)
    assert email.get_content().strip().endswith("differs.")


@pytest.mark.parametrize(
    "recipient", ["", "a@example.com, b@example.com", "a@example.com\nBcc: b@example.com"]
)
def test_only_one_plain_address_is_written_to(toy, recipient):
    with toy.workspace.warehouse.transaction() as db:
        outbox.queue_notice(db, "once", Draft(recipient, "Hello", "Text."), MailSettings())
    toy.settle()
    assert (states(toy), written(toy)) == (["failed"], [])


@pytest.mark.parametrize(
    ("folder", "header", "subtype", "body"),
    [
        ("replies", "In-Reply-To", "plain", "Déjà payé.\n\nMerci."),
        ("toy", "References", "html", "<style>p {}</style><p>D&eacute;jà\n payé.</p><div>Merci.</div>"),
    ],
)
def test_a_reply_attaches_to_its_case_once(toy, folder, header, subtype, body):
    deliver(toy)
    reply = EmailMessage()
    reply["From"] = "bank@example.com"
    reply[header] = compose(toy.sql("FROM messages")[0], MailSettings())["Message-ID"]
    reply.set_content(body, subtype=subtype)
    for name in ("reply.eml", "reply again.EML"):
        toy.drop(f"{folder}/{name}", reply.as_bytes())
    toy.settle()
    (case,) = toy.cases()
    assert toy.sql("SELECT case_id, author, text FROM comments") == [
        {"case_id": case["id"], "author": "bank@example.com", "text": "Déjà payé.\n\nMerci."}
    ]
