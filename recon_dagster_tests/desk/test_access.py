import json

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.desk.app import create_app
from recon_dagster.workspace.accounts import Accounts
from recon_dagster.workspace.desk_settings import DeskSettings
from recon_dagster_tests.desk.visitor import PASSWORD, Visitor, add_account, bearer
from recon_dagster_tests.support import recon

# Addresses that are set aside for documentation. No test opens a socket on them.
OFFICE_NETWORK, PROXY = "192.0.2.7", "192.0.2.1"
BY_PROXY = f'[desk]\nproxy_header = "X-User"\nproxy_addresses = ["{PROXY}"]'


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("other.example", 400),
        ("127.0.0.1.example", 400),
        ("[", 400),
    ],
)
def test_only_its_own_names_are_answered(desk, host, status):
    assert desk.get("/", headers={"Host": host}).status_code == status


def test_without_accounts_it_serves_the_local_user_alone(books, desk):
    assert Visitor(books, peer=OFFICE_NETWORK).get("/").status_code == 403
    assert desk.get("/api/cases", headers={"X-Forwarded-For": OFFICE_NETWORK}).status_code == 403


def test_it_does_not_start_on_another_address_without_sign_in(toy):
    with pytest.raises(ReconError, match="will not listen on 192.0.2.7 without sign-in"):  # noqa: RUF043
        create_app(toy.home, toy.workflows, DeskSettings(host=OFFICE_NETWORK))
    with pytest.raises(ReconError, match="needs proxy_addresses"):
        create_app(toy.home, toy.workflows, DeskSettings(proxy_header="X-User"))
    add_account(toy, "ada", password=None)
    assert create_app(toy.home, toy.workflows, DeskSettings(host=OFFICE_NETWORK))


def test_every_form_needs_the_token_of_its_own_session(books, desk, ids):
    _, others = Visitor(books, desk.app).open(f"/cases/{ids['fees']}").form("//form[input[@value='accept']]")
    forms = [
        "/cases",
        f"/cases/{ids['fees']}",
        "/outbox",
        "/uploads",
        "/uploads/x",
        "/deliveries/1/withdrawal",
    ]
    for address in (*forms, "/sign-in", "/sign-out"):
        for token in ("", others["form_token"]):
            assert desk.post(address, data=others | {"reason": "x", "form_token": token}).status_code == 403
    assert len(books.cases()) == 3


def test_another_site_cannot_post_to_the_api(desk, ids):
    decision = {"action": "accept", "reason": "x"}
    address = f"/api/cases/{ids['fees']}/decisions"
    assert desk.post(address, json=decision, headers={"Origin": "http://127.0.0.1:3000"}).status_code == 403
    assert desk.post(address, json=decision, headers={"Origin": "http://127.0.0.1:8000"}).status_code == 200


def test_with_accounts_nothing_shows_before_sign_in_or_after_sign_out(books, desk):
    add_account(books, "Ada")
    for address in ("/", "/cases", "/cases.csv", "/reports/toy.xlsx", "/deliveries/1", "/docs"):
        assert desk.get(address).url.path == "/sign-in"
    assert desk.get("/api/cases").status_code == 401
    assert desk.sign_in("ada", "not the password").status == desk.sign_in("nobody").status == 401
    before = desk.cookies["recon_session"]
    assert desk.sign_in("ada", then="/cases?q=rent").subjects == ["rent"]
    session = desk.cookies["recon_session"]
    assert session != before
    desk.submit("/sign-out")
    assert desk.get("/api/cases", headers={"Cookie": f"recon_session={session}"}).status_code == 401


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "https://other.example"])
def test_signing_in_leads_to_no_other_site(desk, target):
    assert desk.get("/sign-in", params={"then": target}, follow_redirects=False).headers["location"] == "/"


def test_a_session_ends_with_time_or_a_new_password(books, desk, travel):
    add_account(books, "ada")
    travel("2026-03-02 08:00")
    desk.sign_in("ada")
    travel("2026-03-02 20:01")
    assert desk.get("/").url.path == "/sign-in"
    assert desk.sign_in("ada").response.url.path == "/"
    Accounts(books.workspace).update("ada", None, "another long password", "admin")
    assert desk.get("/").url.path == "/sign-in"


def test_five_wrong_passwords_bring_a_pause(books, desk, travel):
    add_account(books, "ada")
    travel("2026-03-02 08:00")
    assert [desk.sign_in("ada", "wrong").status for _ in range(5)] == [401] * 5
    assert desk.sign_in("ADA").status == 429
    travel("2026-03-02 08:06")
    assert desk.sign_in("ada").status == 200


def test_viewers_read_but_change_nothing(books, desk, ids):
    add_account(books, "vic", "viewer")
    desk.sign_in("vic")
    case = f"/cases/{ids['fees']}"
    assert "Viewers can read cases but not decide" in desk.open(case).text
    refusals = [
        desk.submit(case, action="accept", reason="x", revision=1),
        desk.submit("/cases", action="accept", reason="x", selected=f"{ids['fees']}:1"),
        desk.submit("/outbox", action="withdraw", selected="x"),
        desk.submit("/uploads", files={"toy": ("b.csv", b"x")}),
        desk.submit("/deliveries/1/withdrawal", reason="x"),
    ]
    assert all(page.status == 403 and "Viewers" in page.text for page in refusals)
    token = bearer(books, "dashboard", "viewer")
    assert desk.get("/api/cases", headers=token).json()["total"] == 3
    assert desk.post(f"/api{case}/decisions", json={"action": "accept"}, headers=token).status_code == 403


def test_the_second_person_is_a_second_account(books, desk, ids):
    books.configure('[casebook]\nsecond_person = { above = 100, currency = "EUR" }')
    other = Visitor(books, desk.app)
    for visitor, name in ((desk, "Ada"), (other, "Grace")):
        add_account(books, name)
        visitor.sign_in(name.lower())
    assert "awaiting confirmation" in desk.decide(ids["rent"], "accept", reason="Agreed by phone.").text
    assert "a different person must confirm" in desk.decide(ids["rent"], "confirm").text
    assert "The case is accepted" in other.decide(ids["rent"], "confirm").text
    assert books.sql("SELECT decided_by, confirmed_by FROM decisions") == [
        {"decided_by": "Ada", "confirmed_by": "Grace"}
    ]


def test_a_proxy_s_header_counts_from_the_proxy_alone(books, ids):
    books.configure(BY_PROXY)
    add_account(books, "ada", password=None)
    proxied, direct = Visitor(books, peer=PROXY), Visitor(books, peer=OFFICE_NETWORK)
    address, decision = f"/api/cases/{ids['fees']}/decisions", {"action": "accept", "reason": "x"}
    assert direct.post(address, json=decision, headers={"X-User": "ada"}).status_code == 401
    assert proxied.post(address, json=decision).status_code == 401
    assert (
        proxied.post(address, json=decision, headers=[("X-User", "ada"), ("X-User", "vic")]).status_code
        == 401
    )
    assert proxied.post(address, json=decision, headers={"X-User": "vic"}).status_code == 403
    assert proxied.post(address, json=decision, headers={"X-User": "ada"}).status_code == 200
    assert books.column("SELECT decided_by FROM decisions") == ["ada"]


def test_a_revoked_token_stops_working(books, desk):
    token = bearer(books, "robot")
    assert desk.get("/api/cases", headers=token).status_code == 200
    Accounts(books.workspace).revoke_token("robot", "test", "admin")
    assert desk.get("/api/cases", headers=token).status_code == 401


def test_accounts_keep_no_secret_and_no_name_twice(toy):
    add_account(toy, "Zoë")
    token = Accounts(toy.workspace).issue_token("zoe", "nightly", "admin")
    stored = toy.home / "accounts.json"
    kept = stored.read_text() + str(toy.sql("FROM audit_log"))
    assert PASSWORD not in kept
    assert token not in kept
    assert stored.stat().st_mode & 0o077 == 0
    for name, password, fault in [
        ("ZOE", None, "already"),
        ("recon", None, "cannot"),
        ("bo", "short", "least"),
    ]:
        with pytest.raises(ReconError, match=fault):
            add_account(toy, name, password=password)
    assert toy.column("SELECT event FROM audit_log") == ["account_added", "token_issued"]


@pytest.mark.pipeline
def test_accounts_are_kept_from_the_command_line(office):
    assert recon(office.home, "user", "add", "robot", "--no-password", "--role", "viewer").returncode == 0
    token = recon(office.home, "token", "add", "robot").stdout.strip()
    assert Accounts(office.workspace).with_token(token).role == "viewer"
    assert recon(office.home, "user").stdout.splitlines()[-1].split() == ["robot", "viewer", "no", "default"]


def test_a_scrypt_hash_from_an_earlier_release_signs_in_and_a_new_password_gets_argon2(books, desk):
    stored = (
        "5f3a9c0e7b1d42688aa0c4e19d7f2b36:7e098f7e8b1cde8ef2ead410c1b0f5faf5f8e71a473d30b45aa144b33de6c769"
        "2b28cedc8ba6b23aada33e0d6236bd4d7ea9af2b17776a20f8b49da19eb1588b"
    )
    (books.home / "accounts.json").write_text(
        json.dumps([{"name": "ada", "role": "analyst", "password": stored}])
    )
    assert desk.sign_in("ada", "Grüsse from before").status == 401
    assert desk.sign_in("ada", "Grüße from before").status == 200
    Accounts(books.workspace).update("ada", None, PASSWORD, "ada")
    assert Accounts(books.workspace).named("ada").password.startswith("$argon2id$")
    assert desk.sign_in("ada", "Grüße from before").status == 401
    assert desk.sign_in("ada").status == 200
