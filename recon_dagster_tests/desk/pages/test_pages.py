from dataclasses import replace
from decimal import Decimal

import pytest

from recon_dagster.desk.serving.rendering import markdown, segments, waterfall_bars
from recon_dagster.desk.work.overview import match_rate
from recon_dagster.engine.cases import panels
from recon_dagster_tests.desk.visitor import HEADER, Page, Visitor

MARKUP = '<img src="x" onerror="alert(1)">'


def test_an_empty_workspace_says_what_to_do(toy):
    desk = Visitor(toy)
    page = desk.open("/")
    assert "Choose what to reconcile, and upload its files" in page.text
    assert "/uploads?workflow=toy" in page.tree.xpath("//main//a/@href")
    assert page.texts("//main//button") == ["Run now"]
    assert "The queue is clear" in desk.open("/cases").text
    assert "No message needs a person" in desk.open("/outbox").text
    assert "Upload files" in desk.open("/results/toy").text


def test_the_overview_keeps_currencies_apart_and_shows_age_trend_and_refusals(toy, travel):
    travel("2026-03-02 12:00")
    toy.drop("toy/a.csv", HEADER + "cash,1,1\nfees,5,7.5\nrent,100,1100\n")
    toy.settle()
    travel("2026-03-07 13:00")
    toy.drop("toy/empty.csv", "")
    toy.settle()
    toy.execute("UPDATE cases SET currency = 'JPY' WHERE subject = 'rent'")
    page = Visitor(toy).open("/")
    assert page.texts("//td[@class='rate']") == ["33.3% 1 of 3 agree"]
    assert page.texts("//a[@class='line']") == ["2.50 EUR", "1,000 JPY"]
    assert "Open cases 3 Major 3 Overdue 2" in page.text
    assert "0–1: 1. 2–3: 0. 4–7: 2." in page.tree.xpath("//svg[contains(@class, 'ageing')]/@aria-label")[0]
    trend = page.texts("//svg[contains(@class, 'trend')]//title")
    assert trend[-7:-5] == ["2026-03-01: 0 open cases", "2026-03-02: 2 open cases"]
    assert trend[-1] == "2026-03-07: 3 open cases"
    assert "empty.csv: the file is empty" in page.text


def test_the_overview_says_what_its_figures_lack_and_offers_a_run(desk, books, ids):
    assert "Not in these figures" not in desk.open("/").text
    books.drop("toy/late.csv", HEADER)
    books.decide(ids["fees"])
    assert "Not in these figures yet: 1 file in the inbox and 1 result to compare." in desk.submit("/").text
    assert desk.runner.wakes == 1


def test_a_match_rate_is_never_rounded_up_to_all():
    assert match_rate(999_999, 1_000_000) == Decimal("99.9")


@pytest.mark.parametrize(
    ("query", "subjects"),
    [
        ("sort=cash", ["rent", "fees", "Société"]),
        ("sort=cash&reverse=true", ["Société", "fees", "rent"]),
        ("sort=cash&size=2&page=2", ["Société"]),
        ("sort=cash&size=2&page=9", ["Société"]),
        ("q=SOCIETE+differs&severity=&workflow=", ["Société"]),
        ("q=%25", []),
        ("q=')+OR+true+--", []),
        ("owner=grace", ["rent"]),
        ("owner=-&sort=cash", ["fees", "Société"]),
        ("partition=fees&currency=EUR&kind=gap&severity=major", ["fees"]),
        ("severity=minor", []),
        ("overdue=true", []),
        ("state=accepted", []),
    ],
)
def test_filters_live_in_the_address(desk, books, ids, query, subjects):
    books.decide(ids["rent"], "assign", value="grace")
    page = desk.open(f"/cases?{query}")
    assert (page.status, page.subjects) == (200, subjects)


def test_links_keep_the_filters(desk):
    page = desk.open("/cases?q=differs&size=1")
    (following,) = page.tree.xpath("//a[@rel='next']/@href")
    assert following == "/cases?q=differs&size=1&page=2"
    assert page.tree.xpath("//th/a[.='At stake']/@href") == ["/cases?q=differs&sort=cash&size=1"]


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/cases/NOPE", 404),
        ("/results/x", 404),
        ("/results/toy/x", 404),
        ("/x", 404),
        ("/cases?sort=1", 422),
        ("/cases?workflow=leger", 404),
        (f"/deliveries/{10**40}", 422),
    ],
)
def test_a_wrong_address_gets_a_page(desk, address, status):
    page = desk.open(address)
    assert page.status == status
    assert "Go to the overview" in page.text


def test_a_bulk_decision_takes_all_the_cases_or_none(desk, books, ids):
    selected = desk.open("/cases").tree.xpath("//input[@name='selected']/@value")
    books.drop("toy/b.csv", HEADER + "rent,100,9100\n")
    books.settle()
    refused = desk.submit("/cases", action="accept", selected=selected, reason="Known fees.")
    assert refused.status == 409
    assert f"Nothing was changed. Case {ids['rent']} has changed" in refused.text
    assert len(books.cases()) == 3
    kept = refused.tree.xpath("//input[@name='selected'][@checked]/@value")
    done = desk.submit("/cases", action="accept", selected=kept, reason="Known fees.")
    assert "done for 2 cases" in done.text
    assert done.subjects == ["rent"]
    assert desk.runner.wakes == 1


def test_a_case_shows_its_source_row_and_takes_comments_owners_and_decisions(desk, books, ids, monkeypatch):
    monkeypatch.setenv("RECON_USER", "ada")
    case_id = ids["fees"]
    page = desk.open(f"/cases/{case_id}")
    assert page.texts("//section[@class='card source']//tr") == ["Row account ours theirs", "3 fees 5 7.5"]
    assert "Gap on fees" in page.text
    assert "Asked the bank." in desk.decide(case_id, "comment", reason="Asked the bank.").text
    assert "Assigned to grace." in desk.decide(case_id, "assign", value="grace").text
    refused = desk.decide(case_id, "book", reason="Too small to chase.")
    assert refused.status == 400
    assert refused.texts("//details[@open]//textarea") == ["Too small to chase."]
    assert "The case is decided" in desk.decide(case_id, "book", reason="Small.", value="CC-7").text
    assert books.sql("SELECT action, value, decided_by FROM decisions") == [
        {"action": "book", "value": "CC-7", "decided_by": "ada"}
    ]
    assert "The case is open" in desk.decide(case_id, "reopen", reason="Wrong centre.").text


def test_the_slower_of_two_people_is_told(desk, books, ids):
    address, fields = desk.open(f"/cases/{ids['fees']}").form("//form[input[@value='accept']]")
    books.decide(ids["fees"], by="grace")
    page = Page(desk.post(address, data=fields | {"reason": "Mine."}))
    assert page.status == 409
    assert "grace has already decided" in page.text


def test_text_from_files_stays_text_on_every_page(toy):
    blocks = [
        panels.Facts(MARKUP, [(MARKUP, MARKUP)]),
        panels.SideBySide(MARKUP, MARKUP, MARKUP, [panels.Pair(MARKUP, MARKUP, None, True)]),
        panels.Listing(MARKUP, [MARKUP], [[MARKUP]], frozenset({0})),
        panels.Waterfall(MARKUP, MARKUP, (MARKUP, Decimal(1)), [(MARKUP, Decimal(0))], (MARKUP, Decimal(1))),
        panels.Highlighted(MARKUP, MARKUP, [(0, 4, MARKUP)]),
        panels.Note(MARKUP, MARKUP, by_model=True),
    ]
    toy.workflows = {"toy": replace(toy.workflows["toy"], panel=lambda *_: blocks)}
    toy.configure("[mail]\nhold = true")
    toy.drop(f"toy/{MARKUP}.csv", HEADER + f"{MARKUP},1,2\n")
    toy.settle()
    ((case_id, key),) = (row.values() for row in toy.sql("SELECT case_id, partition_key FROM cases"))
    toy.decide(case_id, "comment", MARKUP, by=MARKUP)
    desk = Visitor(toy)
    pages = (f"/cases/{case_id}", f"/cases?q={MARKUP}", "/outbox", "/uploads", f"/results/toy/{key}")
    for page in map(desk.open, pages):
        assert MARKUP in page.text
        assert not page.tree.xpath("//*[@onerror]")
        assert "default-src 'none'" in page.response.headers["content-security-policy"]
    assert "Written by a language model" in desk.open(pages[0]).text
    original = desk.get("/deliveries/1")
    assert original.headers["content-type"] == "application/octet-stream"
    assert original.headers["content-disposition"].startswith("attachment")


def test_a_report_keeps_its_tables_but_no_html_link_or_image():
    html = markdown(f"# Maple\n\n| a |\n|--:|\n| {MARKUP} ![i](/x.png) [l](/y) |")
    assert '<td class="figure">&lt;img' in html
    assert "<img" not in html
    assert "<a" not in html
    assert "Maple" not in html


def test_overlapping_highlights_lose_no_text():
    block = panels.Highlighted("", "PV £1.2m net", [(3, 8, "pv"), (3, 4, "currency")])
    assert list(segments(block)) == [("PV ", ""), ("£", "pv, currency"), ("1.2m", "pv"), (" net", "")]


def test_a_waterfall_step_starts_where_the_last_one_ended():
    steps = [("up", Decimal(40)), ("down", Decimal(-10))]
    bars = waterfall_bars(
        panels.Waterfall("", "EUR", ("ours", Decimal(100)), steps, ("theirs", Decimal(130)))
    )
    assert [(bar.left, bar.width) for bar in bars] == [(0, 0), (0, 100), (75, 25), (75, 0)]
    assert [bar.end for bar in bars] == [0, 100, 75, 75]


def test_held_messages_are_previewed_approved_and_withdrawn(toy):
    toy.configure("[mail]\nhold = true")
    toy.drop("toy/a.csv", HEADER + "fees,5,7\nrent,1,2\n")
    toy.settle()
    desk = Visitor(toy)
    page = desk.open("/outbox")
    assert sorted(page.texts("//pre")) == ["fees differs.", "rent differs."]
    first, second = page.tree.xpath("//input[@type='checkbox']/@value")
    assert "Approved 1 message" in desk.submit("/outbox", action="approve", selected=first).text
    toy.execute("UPDATE messages SET body = 'Rewritten.' WHERE state = 'held'")
    assert "has changed since" in desk.submit("/outbox", action="approve", selected=second).text
    (second,) = desk.open("/outbox").tree.xpath("//input[@type='checkbox']/@value")
    desk.submit("/outbox", action="withdraw", selected=second)
    toy.settle()
    assert toy.column("SELECT state FROM messages ORDER BY 1") == ["withdrawn", "written"]


def test_a_partition_without_a_case_has_a_page(desk):
    assert desk.open("/results/toy").subjects[-1] == "cash"
    assert desk.open("/results/toy?q=AGREES").subjects == ["cash"]
    assert "Toy cleared Handed over" in desk.open("/results/toy/cash").text
    assert "Nothing handed over" in desk.open("/results/toy/fees").text
