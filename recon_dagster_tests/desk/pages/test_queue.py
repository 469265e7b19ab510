from importlib.resources import files

import pytest

from recon_dagster_tests.desk.visitor import HEADER

RATES = '[casebook]\nsecond_person = { above = 1e9, currency = "USD", rates = { JPY = 0.007, EUR = 1.1 } }'


def found(desk, words):
    return [case["subject"] for case in desk.get("/api/cases", params={"q": words}).json()["cases"]]


@pytest.mark.parametrize(
    ("settings", "order", "said"),
    [
        ("", ["CHF", "Société", "EUR", "fees", "JPY", "rent"], "Grouped by currency"),
        (RATES, ["By worth in USD", "rent", "fees", "CHF", "Société"], "Ranked by worth in USD"),
        (
            RATES.replace("0.007", "0.001"),
            ["By worth in USD", "fees", "rent", "CHF", "Société"],
            "≈ 1.00 USD",
        ),
    ],
)
def test_cash_is_ranked_by_worth_where_rates_are_known_and_else_grouped(books, desk, settings, order, said):
    books.configure(settings)
    books.execute("UPDATE cases SET currency = if(subject = 'rent', 'JPY', 'CHF') WHERE subject != 'fees'")
    page = desk.open("/cases?sort=cash")
    assert page.texts("//tr[@class='heading'] | //a[@class='subject']") == order
    assert said in page.text


def test_the_confirmation_names_the_cases_and_their_cash(desk):
    selected = desk.open("/cases?sort=cash").tree.xpath("//input[@name='selected']/@value")[:2]
    page = desk.submit("/cases", action="accept", selected=selected, reason="Known.")
    assert page.texts("//*[@role='status']") == [
        "Accept: done for 2 cases with 1,002.50 EUR at stake. rent: Gap, 1,000.00 EUR fees: Gap, 2.50 EUR"
    ]


def test_a_search_follows_a_cases_figures_and_its_owner(books, desk, ids):
    assert [found(desk, words) for words in ("1.100,00", "110.00", "1e999999")] == [["rent"], [], []]
    books.drop("toy/b.csv", HEADER + "rent,100,-9100\n")
    books.settle(send=False)
    books.decide(ids["fees"], "assign", value="Gráce")
    assert [found(desk, words) for words in ("1,100", "9,100.00", "grace")] == [[], ["rent"], ["fees"]]


def test_cases_from_before_the_search_was_stored_are_found(books, desk):
    migration = files("recon_dagster.casebook") / "migrations" / "0004_case_words.sql"
    books.execute(f"DROP TABLE case_words; {migration.read_text()}")
    assert [found(desk, words) for words in ("1,100.00", "1.000,00", "societe")] == [
        ["rent"],
        ["rent"],
        ["Société"],
    ]
