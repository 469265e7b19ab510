import shutil
import tomllib

import pytest

from recon_dagster_tests.desk.sources.forms import (
    BOOKS,
    FOREIGN,
    choose,
    chosen,
    effect,
    mapping_of,
    preview,
    reference_files,
    review,
    save,
    token_of,
)
from recon_dagster_tests.desk.visitor import Visitor, add_account
from recon_dagster_tests.support import Office, only, recon_json

COLUMNS = {"Column Kiosk": "account", "Column Laji": "type", "Column Tiski": "~harmless"}
TYPES = {"Type TUOTTO": "dividend", "Type KAUPPA": "ignore"}
SECOND_PERSON = '[casebook]\nsecond_person = { above = 10000, currency = "USD", rates = { CHF = 1 } }'


@pytest.fixture(scope="module")
def refused_home(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("refused"), only("dividends"))
    office.drop("dividends/books/books.csv", BOOKS)
    office.drop("dividends/custody/north/april.csv", FOREIGN)
    office.drop("dividends/custody/south/north-april.csv", FOREIGN)
    office.settle()
    return office.home


@pytest.fixture
def refused(dividends, refused_home):
    """Two custodians have each sent a file in the same unknown layout."""
    shutil.copytree(refused_home, dividends.home, dirs_exist_ok=True)
    return dividends


def mapped(desk, office):
    return choose(desk, mapping_of(desk, office, "april.csv"), COLUMNS)


def states(office):
    return {row["file_name"]: row["state"] for row in office.sql("FROM deliveries")}


def test_a_refused_file_is_mapped_and_read_and_no_other_senders_is(refused):
    desk = Visitor(refused)
    assert desk.open("/sources").texts("//a[.='Map its columns']/../div/strong") == [
        "april.csv",
        "north-april.csv",
    ]
    page = mapping_of(desk, refused, "april.csv")
    proposed = ["", "isin", "", "currency", "payment_date", "gross", "tax", "net", ""]
    assert list(chosen(page).values()) == proposed

    page = choose(desk, page, COLUMNS)
    assert [chosen(page)[label] for label in TYPES] == ["", ""]
    assert "Counted 0 rows Set aside 0 rows Unknown 3 rows" in preview(page)
    page = choose(desk, page, TYPES)
    assert "Counted 2 rows 1,300.00 CHF 700.00 USD Set aside 1 row -50,000.00 USD Unknown 0" in preview(page)
    assert "Gross − tax = net on every" in preview(page)
    assert "question" not in preview(page)

    cases = refused.cases()
    change = review(desk, page)
    assert "Reads april.csv" in effect(change)
    assert (reference_files(refused), refused.cases(), desk.runner.wakes) == ({}, cases, 0)
    assert "Saved" in save(desk, change).texts("//h1")[0]
    assert desk.runner.wakes == 1
    refused.settle()

    assert states(refused) == {"books.csv": "loaded", "april.csv": "loaded", "north-april.csv": "refused"}
    rows = 'SELECT state FROM dividend_rows WHERE delivery_id = 2 ORDER BY "row"'
    assert refused.column(rows) == ["counted", "counted", "set_aside"]
    before, after = ({case["id"] for case in own} for own in (cases, refused.cases()))
    assert f"Opens {len(after - before)} case" in effect(change)
    assert f"Closes {len(before - after)} case" in effect(change)
    assert {(case["kind"], case["cash"]) for case in refused.cases()} >= {("amount_mismatch", 150)}
    assert refused.column("SELECT count(*) FROM audit_log WHERE event = 'reference_changed'") == [1]
    assert refused.audit_fault() is None

    (source,) = (own for own in desk.get("/api/sources").json() if own["last_file"] == "april.csv")
    assert ([source["profile"]], source["unused_columns"]) == (list(reference_files(refused)), ["Tiski"])
    assert "Unused columns Tiski" in desk.open("/sources").text
    for name, text in (("books.csv", BOOKS), ("may.csv", FOREIGN)):
        (refused.home / name).write_text(text, "utf-8")
    checked = recon_json(
        refused.home, "check", "dividends", refused.home / "books.csv", refused.home / "may.csv"
    )
    assert checked["deliveries"][1]["rows"] == {"counted": 2, "set_aside": 1, "unknown": 0}


def test_a_wrong_mapping_shows_in_the_preview_and_a_mistake_keeps_the_draft(refused):
    desk = Visitor(refused)
    page = choose(desk, mapped(desk, refused), {**TYPES, "Column Ennen": "net", "Column Jälkeen": "fee"})
    assert "cannot be tested" in preview(page)
    page = choose(desk, page, {"Column Jälkeen": "gross", "Column Pidätys": "fee", "Column Raha": ""})
    page = choose(desk, page, {"Currency of every row": "dollars"})
    assert "'DOLLARS' is not a currency" in page.text
    assert chosen(page)["Column Jälkeen"] == "gross"
    page = review(desk, page, {"Column Jälkeen": "", "Column Ennen": ""})
    assert "cannot be saved while a file would be refused" in page.text
    assert "not valid TOML" in choose(desk, page, text="[columns").text
    assert "layout must be the headings" in choose(desk, page, text='files = "*"', save="true").text
    assert reference_files(refused) == {}


def test_setting_much_cash_aside_needs_a_second_person_and_viewers_change_nothing(refused):
    refused.configure(SECOND_PERSON)
    for name, role in (("ada", "analyst"), ("bo", "analyst"), ("vi", "viewer")):
        add_account(refused, name, role)
    ada, bo, vi = (Visitor(refused) for _ in range(3))
    for desk, name in ((ada, "ada"), (bo, "bo"), (vi, "vi")):
        desk.sign_in(name)
    page = mapped(ada, refused)
    change = review(ada, page, TYPES)
    assert "Sets aside, without sign 50,000.00 USD" in effect(change)
    assert "needs a reason" in save(ada, change).text
    assert "Awaiting a second person" in save(ada, change, reason="Purchases.").text
    assert "a different person must confirm" in save(ada, change).text

    seen = mapping_of(vi, refused, "april.csv")
    assert seen.tree.xpath("//fieldset[@disabled]")
    addresses = [
        change.response.url.path,
        page.response.url.path,
        "/sources/reference/items",
        "/sources/answers/X",
    ]
    refusals = [vi.post(address, data=token_of(seen)).text for address in addresses]
    assert all("Viewers can read but not change" in text for text in refusals)
    assert reference_files(refused) == {}

    (case,) = (case for case in refused.cases() if case["kind"] == "reference_change")
    assert bo.decide(case["id"], "confirm").status == 200
    assert len(reference_files(refused)) == 1
    assert bo.submit(change.response.url.path).status == 409
    assert refused.audit_fault() is None


def test_a_shared_profile_is_copied_and_a_change_shows_what_it_closes(refused):
    shared = """# Ours.
headings = ["Kiosk", "Tiski"]
ignore_columns = ["Tiski"]
values.type = { dividend = ["TUOTTO"], ignore = ["KAUPPA"] }
[columns]
account = "Kiosk"
isin = "Paperi"
type = "Laji"
currency = "Raha"
payment_date = "Päivä"
net = "Ennen"
"""
    (refused.home / "reference/dividends").mkdir()
    (refused.home / "reference/dividends/shared.toml").write_text(shared, "utf-8")
    refused.settle()
    read_with = "SELECT source, profile FROM validation_results WHERE side = 'custody' ORDER BY source"
    before, desk = refused.sql(read_with), Visitor(refused)

    page = mapping_of(desk, refused, "april.csv")
    choices = {"Column Ennen": "gross", "Column Pidätys": "tax", "Column Jälkeen": "net"}
    change = review(desk, page, choices)
    assert "Unused columns" in change.texts("//section[@aria-label='Cases that close']")[0]
    save(desk, change)
    assert "since you opened it" in review(desk, page, choices).text
    refused.settle()

    north, south = refused.sql(read_with)
    assert (north["source"], south) == (before[0]["source"], before[1])
    files = reference_files(refused)
    assert files["dividends/shared.toml"].decode() == shared
    assert files[f"dividends/{north['profile']}.toml"].startswith(b"# Ours.")


def test_a_mapping_may_not_move_a_file_to_another_source(dividends):
    two_tables = "Cash\nISIN,Currency,Net\nUS0378331005,USD,5.25\n"
    two_tables += "More\nSymbol,Currency,Net,Date\nX,USD,1.50,2025-04-14\n"
    (dividends.home / "reference/dividends").mkdir()
    (dividends.home / "reference/dividends/two.toml").write_text('section = "Cash"')
    dividends.drop("dividends/custody/two.csv", two_tables)
    dividends.settle()
    desk, text = Visitor(dividends), 'section = "More"\nlayout = ["Symbol", "Currency", "Net", "Date"]'
    page = choose(desk, mapping_of(desk, dividends, "two.csv"), text=text, save="true")
    assert "become another source's file" in page.text


def test_headings_and_values_stay_text(dividends):
    headings = ["'EUR'", "#1", 'a]"\n[b', "Gross - Tax", "*", "<b>"]
    rows = [["USD", "US0378331005", kind, "7.25", "1", "2"] for kind in ("*", 'D"]\\', "other")]
    quoted = (",".join('"' + cell.replace('"', '""') + '"' for cell in row) for row in (headings, *rows))
    dividends.drop('dividends/custody/x.. "y"/odd.csv', "\n".join(quoted) + "\n")
    dividends.settle()
    desk = Visitor(dividends)
    page = mapping_of(desk, dividends, "odd.csv")
    page = choose(
        desk, page, dict(zip(chosen(page), ("currency", "isin", "type", "net", "~harmless", ""), strict=True))
    )
    page = choose(desk, page, {"Type \\*": "ignore", 'Type D"]\\': "dividend"})
    assert "Counted 1 row 7.25 USD Set aside 1 row 7.25 USD Unknown 1 row" in preview(page)
    assert "Nothing is read from '<b>'." in preview(page)
    save(desk, review(desk, page))
    ((path, content),) = reference_files(dividends).items()
    assert path.startswith("dividends/custody-x-y-")
    assert tomllib.loads(content.decode())["layout"] == headings


@pytest.mark.parametrize(
    ("path", "content", "columns", "values", "counted", "stored"),
    [
        (
            "holdings/maple/salkku.csv",
            "Tunnus;Kpl;Arvo;Tila\nAAPL;10;1500,50;OMA\nMSFT;5;2000,25;MYYTY\n",
            ("symbol", "quantity", "market_value", "status"),
            {"Status OMA": "held", "Status MYYTY": "ignore"},
            "Counted 1 row 1,500.50",
            "SELECT count(*) = 2 FROM holdings_positions",
        ),
        (
            "workers/2025-10/tunnit.csv",
            "Hanke;Kuka;Pv;Yhteensä;Tila\nApollo;Ada Example;10;5000,50;JOO\nApollo;Bo Sample;2;900,25;EI\n",
            ("project", "worker", "days", "cost", "status"),
            {"Status JOO": "approved", "Status EI": "ignore"},
            "Counted 1 row 5,000.50",
            "SELECT sum(cost) = 5000.50 FROM worker_claims",
        ),
    ],
    ids=["holdings", "workers"],
)
def test_the_same_page_serves_other_workflows(
    tmp_path, boondmanager, path, content, columns, values, counted, stored
):
    office = Office(tmp_path / "home", only(path.partition("/")[0]))
    office.drop(path, content)
    office.settle()
    desk = Visitor(office)
    page = mapping_of(desk, office, path.rpartition("/")[2])
    page = choose(desk, choose(desk, page, dict(zip(chosen(page), columns, strict=True))), values)
    assert counted in preview(page)
    change = review(desk, page)
    assert ("an outside system must be asked" in change.text) == path.startswith("workers")
    assert office.sql("FROM fetches") == []
    save(desk, change)
    office.settle()
    assert office.column(stored) == [True]


def test_one_person_cannot_stop_a_field_from_being_read(dividends):
    dividends.configure(SECOND_PERSON)
    dividends.drop("dividends/books/books.csv", BOOKS)
    dividends.drop("dividends/custody/custody.csv", BOOKS.replace("US0378331005", "US5949181045"))
    dividends.settle()
    desk = Visitor(dividends)
    change = review(desk, mapping_of(desk, dividends, "custody.csv"), {"Column PaymentDate": "~harmless"})
    assert "Checks less from now on payment date" in effect(change)
    assert "Ask a second person" in change.text
