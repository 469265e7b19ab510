"""From an empty workspace to a result in Chromium. No test here writes a file."""

import pytest
from playwright.sync_api import expect

from recon_dagster_tests.desk.browser.desks import CUT_OFF, RUN_MS, desk_page, idle_desk_page
from recon_dagster_tests.desk.sources.forms import BOOKS, FOREIGN
from recon_dagster_tests.support import ROOT, Office, only

pytestmark = pytest.mark.pipeline
ITEMS = """\
Nimike;Yksikkö;Hinta
MUG-BLUE;EA;4,25
TEAPOT-1L;EA;18,50
"""
ORDER = (
    (ROOT / "data/samples/inbox/orders/1-example-mart.edi").read_text("utf-8").partition("ST*850")[0]
    + "ST*850*0001~BEG*00*SA*EM-1**20250303~PO1*1*12*EA*4.25**VN*MUG-BLUE~CTT*1~SE*5*0001~"
    + "ST*850*0002~BEG*00*SA*EM-2**20250303~PO1*1*8*EA*9.25**VN*TEAPOT-1L~CTT*1~SE*5*0002~"
    + "GE*2*311~IEA*1*000000311~"
)


def attach(page, zone, name, text):
    chosen = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.locator(".zone", has_text=zone).locator("input").set_input_files(chosen)


def choose(page, choices):
    for label, value in choices.items():
        page.get_by_label(label, exact=True).select_option(value)


def test_an_unknown_layout_goes_from_upload_to_a_right_result(browser, office):
    with desk_page(browser, office) as page:
        page.set_default_timeout(RUN_MS)
        page.goto("/uploads?workflow=dividends")
        attach(page, "books", "books.csv", BOOKS)
        attach(page, "custody", "april.csv", FOREIGN)
        page.locator("[name=subfolder]").fill("North")
        page.get_by_role("button", name="Upload and compare").click()
        expect(page.locator("h1")).to_have_text("Mapping: custody/North", timeout=RUN_MS)

        choose(page, {"Column Kiosk": "account", "Column Laji": "type", "Column Tiski": "~harmless"})
        expect(page.get_by_label("Type KAUPPA")).to_have_value("", timeout=RUN_MS)
        choose(page, {"Type TUOTTO": "dividend", "Type KAUPPA": "ignore"})
        preview = page.get_by_label("Preview")
        expect(preview.locator("tr", has_text="Set aside")).to_contain_text("-50,000.00", timeout=RUN_MS)
        expect(preview.locator(".holds")).to_contain_text("Gross − tax = net")
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate(CUT_OFF) == []

        page.get_by_role("button", name="Review and save").first.click()
        expect(page.get_by_label("Cases that open")).to_contain_text("150.00 USD", timeout=RUN_MS)
        assert page.evaluate(CUT_OFF) == []
        page.get_by_role("button", name="Save and run").click()
        expect(page.locator("h1")).to_have_text("Saved and compared", timeout=RUN_MS)
    assert [(case["kind"], case["cash"]) for case in office.cases()] == [("amount_mismatch", 150)]
    assert office.column("SELECT verdict FROM partitions WHERE label = 'E2'") == ["agrees"]
    assert office.audit_fault() is None


def test_an_order_is_answered_once_its_master_data_is_uploaded_and_mapped(browser, tmp_path):
    office = Office(tmp_path / "home", only("orders"))
    with idle_desk_page(browser, office) as page:
        page.set_default_timeout(RUN_MS)
        page.goto("/uploads?workflow=orders")
        attach(page, "orders", "orders.edi", ORDER)
        with page.expect_navigation():
            page.get_by_role("button", name="Upload and compare").click()
        office.settle()
        (case,) = office.cases()
        page.goto(f"/cases/{case['id']}")
        page.get_by_role("link", name="Upload the items").click()
        attach(page, "Items", "export.csv", ITEMS)
        page.get_by_role("button", name="Check it").click()

        choose(page, {"Column Nimike": "sku", "Column Yksikkö": "uom", "Column Hinta": "price"})
        page.get_by_role("button", name="Review and save").first.click()
        expect(page.get_by_label("Cases that close")).to_contain_text("No master", timeout=RUN_MS)
        with page.expect_navigation():
            page.get_by_role("button", name="Save and run").click()
        office.settle()
    assert office.column("SELECT po_number FROM order_acknowledgements WHERE releases") == ["EM-1"]
    assert [(case["kind"], case["cash"]) for case in office.cases()] == [("PRICE_MISMATCH", 74)]
