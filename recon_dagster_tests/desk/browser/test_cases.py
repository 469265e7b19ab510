"""Working cases in Chromium."""

import pytest
from playwright.sync_api import expect

from recon_dagster_tests.desk.browser.desks import (
    CUT_OFF,
    RUN_MS,
    desk_page,
    idle_desk_page,
    working_desk_page,
)
from recon_dagster_tests.desk.visitor import PASSWORD, add_account
from recon_dagster_tests.ledgers.files import IBAN, mt940, paid, table
from recon_dagster_tests.support import ROOT, Office, only

pytestmark = pytest.mark.pipeline
DIVIDENDS = "coac_event_key,Account,Currency,PaymentDate,GrossAmount,WithholdingTax,NetAmount\n"
BOOKS = DIVIDENDS + "E1,A,USD,2025-04-14,1000,150,850\nE2,A,CHF,2025-04-14,2000,700,1300\n"
CUSTODY = DIVIDENDS + "E1,A,USD,2025-04-14,1000,300,700\nE2,A,CHF,2025-04-14,3000,1050,1950\n"


def upload(page, workflow, subfolder="", **files):
    page.get_by_role("link", name="Upload", exact=True).first.click()
    page.get_by_label("Workflow").get_by_role("link", name=workflow).click()
    for zone, (name, text) in files.items():
        chosen = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        page.locator(".zone", has_text=zone).locator("input").set_input_files(chosen)
    page.locator("[name=subfolder]").fill(subfolder)
    page.get_by_role("button", name="Upload and compare").click()
    expect(page.locator("h1")).to_contain_text("Compared", timeout=RUN_MS)


def test_a_break_is_accepted_and_a_correction_closes_another(browser, dividends):
    with working_desk_page(browser, dividends) as page:
        upload(page, "Dividends", books=("books.csv", BOOKS), custody=("custody.csv", CUSTODY))
        expect(page.locator("h1")).to_have_text("Compared: 2 open cases")

        page.locator("table.cases").get_by_role("link", name="E1").click()
        expect(page.locator(".sides .marked", has_text="Net")).to_have_text(
            "Net 850.00 700.00 -150.00", use_inner_text=True
        )
        expect(page.locator(".waterfall")).to_contain_text("-150.00")
        page.get_by_role("form", name="Accept").get_by_label("Reason").fill(
            "The treaty rate is being reclaimed."
        )
        page.get_by_role("button", name="Accept").click()
        expect(page.locator("h1")).to_contain_text("Accepted")

        upload(
            page, "Dividends", custody=("corrected.csv", DIVIDENDS + "E2,A,CHF,2025-04-14,2000,700,1300\n")
        )
        page.locator("table.cases tr", has_text="Later row").get_by_role("link").click()
        page.get_by_label("It replaces the earlier row.", exact=True).check()
        page.get_by_role("button", name="Answer").click()
        expect(page.locator("h1")).to_contain_text("Decided")
        page.goto(page.url.partition("/cases/")[0] + "/results/dividends/E2")
        expect(page.locator("table.cases tr", has_text="Amount mismatch")).to_contain_text(
            "Closed", timeout=RUN_MS
        )
    states = {case["subject"].split()[0]: case["state"] for case in dividends.cases(include_settled=True)}
    assert states == {"E1": "accepted", "E2": "closed", "custody": "decided"}
    assert dividends.audit_fault() is None


def test_a_project_goes_from_awaiting_clarification_to_hand_over(browser, tmp_path, boondmanager):
    office = Office(tmp_path / "home", only("workers"))
    statement = (ROOT / "data/samples/inbox/workers/2025-10/portail-citrouille.csv").read_text("utf-8")
    with working_desk_page(browser, office) as page:
        upload(page, "Workers", "2025-10", workers=("statement.csv", statement))
        page.get_by_role("link", name="Portail Citrouille - Lot 2, 2025-10", exact=True).last.click()
        project = page.url
        expect(page.locator("h1")).to_contain_text("Awaiting clarification")
        expect(page.locator(".strip")).to_contain_text("Nothing handed over")

        page.locator("table.cases tr", has_text="Awaiting clarification").get_by_role("link").click()
        expect(page.locator(".action > summary")).to_have_count(4)
        expect(page.locator(".related > a").first).to_be_visible()
        page.get_by_role("form", name="Accept").get_by_label("Reason").fill("The client agrees.")
        page.get_by_role("button", name="Accept").click()
        expect(page.locator("h1")).to_contain_text("Accepted")

        page.goto(project)
        expect(page.locator(".strip")).to_contain_text("Handed over", timeout=RUN_MS)
    assert office.column("SELECT count(*) FROM billing_handover") == [50]
    assert office.cases() == []


def test_the_queue_works_from_the_keyboard(browser, office):
    office.configure('[desk]\ndagster_url = "http://127.0.0.1:3000"')  # so that decisions start no run
    office.drop("dividends/books/books.csv", BOOKS)
    office.drop("dividends/custody/custody.csv", CUSTODY)
    office.settle()

    def press(*keys):
        for key in keys[:-1]:
            page.keyboard.press(key)
        with page.expect_event("load"):
            page.keyboard.press(keys[-1])

    with desk_page(browser, office) as page:
        press("g", "q")
        press("/", *"net", "Enter")
        assert page.url.endswith("/cases?q=net")
        press("j", "j", "i")
        press("j", "Enter")
        press("j")
        expect(page.locator("h1")).to_contain_text("E2")
        expect(page.locator(".strip")).to_contain_text("ada")
        press("u")
        assert page.url.endswith("/cases?q=net")
        press("j", "x", "j", "x", "a", *"Known", "Enter")
        expect(page.get_by_role("status")).to_contain_text("done for 2 cases")
    assert office.column("SELECT reason FROM decisions") == ["Known", "Known"]


def test_a_month_of_a_bank_account_goes_from_two_files_to_a_signed_statement(browser, tmp_path):
    office = Office(tmp_path / "home", only("ledgers"))
    rent, fee = paid(3, "-800", "RENT-0301", "Alder Estates"), paid(31, "-7.5", "", "Charges")
    parts = [paid(10, "0.1", "", "Till one"), paid(11, "0.2", "", "Till two")]
    ours = [rent, *parts, paid(20, "500", "INV-1001", "Birch Shop"), paid(28, "-120", "CHQ-7731", "Cedar")]
    theirs = [rent, paid(27, "0.3", "", "Deposit"), paid(27, "482", "INV-1001", "Birch Shop"), fee]
    with working_desk_page(browser, office) as page:
        upload(page, "Ledgers", "bank", books=("books.csv", table(ours)), bank=("march.sta", mt940(theirs)))
        page.get_by_role("link", name=f"bank: {IBAN} EUR", exact=True).last.click()
        page.get_by_role("link", name="Open items").click()
        suggestion = page.locator(".group", has_text="Birch Shop")
        suggestion.get_by_label("Reason").fill("The payer's bank kept its charges.")
        suggestion.get_by_role("button", name="Accept").click()

        page.get_by_role("checkbox", name="Deposit").check()
        page.get_by_label("Search ours").fill("till")
        page.keyboard.press("Enter")
        expect(page.locator(".item")).to_have_count(4)
        for name, difference in (("Till one", "0.20"), ("Tick all of ours", "0.00")):
            page.get_by_role("checkbox", name=name).check()
            expect(page.locator("[data-sum=difference]")).to_have_text(difference)
        page.get_by_role("button", name="Match", exact=True).click()

        page.get_by_role("link", name="Statement", exact=True).click()
        expect(page.get_by_role("button", name="Sign as")).to_have_count(0)
        page.get_by_label("Balance per books").fill("580.30")
        page.get_by_role("button", name="Enter balance per books").click()
        page.get_by_role("button", name="Sign as ada").click(timeout=RUN_MS)
        expect(page.locator(".paper")).to_contain_text("Signed by ada")
        totals = page.locator(".paper tbody td:last-child:not(:empty)").all_inner_texts()
        assert totals == ["674.80", "-120.00", "7.50", "18.00", "580.30", "580.30", "0.00"]
    assert office.audit_fault() is None


def test_a_tick_stays_with_its_case_after_the_back_button(browser, books):
    with idle_desk_page(browser, books) as page:
        page.goto("/cases?sort=cash")
        for subject in ("rent", "Société"):
            page.get_by_label(f"Select {subject}").check()
        expect(page.locator(".bulk")).to_contain_text("rent (1,000.00 EUR), Société (1.00 EUR)")
        page.get_by_role("link", name="rent").click()
        page.get_by_role("form", name="Accept").get_by_label("Reason").fill("Known.")
        page.get_by_role("button", name="Accept").click()
        expect(page.locator("h1")).to_contain_text("Accepted")
        page.evaluate("history.go(-2)")
        expect(page.locator("[data-row]")).to_have_count(2)
        expect(page.locator("[data-row]:has(:checked) .subject")).to_have_text(["Société"])


def test_a_typed_reason_is_kept_across_a_sign_in(browser, books, ids):
    def sign_in():
        page.get_by_label("Name").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()

    add_account(books, "ada")
    with idle_desk_page(browser, books) as page:
        page.goto(f"/cases/{ids['fees']}")
        sign_in()
        page.locator("summary", has_text="Book").click()
        page.wait_for_load_state()  # until the script that keeps the draft has run
        form = page.get_by_role("form", name="Book")
        form.get_by_label("Cost centre").fill("CC-7")
        form.get_by_label("Reason").fill("Too small\nto chase.")
        page.context.clear_cookies()
        form.get_by_role("button", name="Book").click()
        sign_in()
        expect(page.locator("#draft")).to_be_visible()
        form.get_by_role("button", name="Book").click()
        expect(page.locator("h1")).to_contain_text("Decided")
        expect(page.locator("#draft")).to_be_hidden()
    assert books.sql("SELECT value, reason FROM decisions") == [
        {"value": "CC-7", "reason": "Too small\nto chase."}
    ]


def test_pages_fit_a_phone_and_a_case_is_decided_there(browser, demo):
    (case_id,) = demo.column("SELECT case_id FROM cases WHERE subject = 'DIV-1003' AND cash > 0")
    pages = (
        "/",
        "/cases?sort=cash",
        "/outbox",
        "/results/workers",
        "/results/holdings/birch",
        "/periods/2025-05",
    )
    with idle_desk_page(browser, demo, viewport={"width": 360, "height": 740}) as page:
        for address in (*pages, "/uploads?workflow=holdings", f"/cases/{case_id}"):
            page.goto(address)
            assert page.evaluate(CUT_OFF) == [], address
            if address.startswith("/uploads"):
                expect(page.locator("[name=subfolder]:invalid")).to_have_count(1)
                page.get_by_label("The files name their households").check()
                expect(page.locator("[name=subfolder]:invalid")).to_have_count(0)
        page.get_by_role("link", name="Decide").click()
        page.get_by_role("form", name="Accept").get_by_label("Reason").fill("Known.")
        page.get_by_role("button", name="Accept").click()
        expect(page.locator("h1")).to_contain_text("Accepted")
