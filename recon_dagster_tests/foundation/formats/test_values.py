from datetime import date
from decimal import Decimal

import pytest

from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.styles import Unreadable, read_values


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("1,234,567.80", ".", "1234567.8"),
        ("1.234.567,80", ",", "1234567.8"),
        ("1\u202f234,5 €", ",", "1234.5"),
        ("CHF 1'234.50", ".", "1234.5"),
        ("12,34,567", ".", "1234567"),
        ("($1,234.50)", ".", "-1234.5"),
        ("$(5)", ".", "-5"),
        ("−5", ".", "-5"),
        ("5,25-", ",", "-5.25"),
        ("15%", ".", "15"),
        (".5", ".", "0.5"),
        ("1.5E+3", ".", "1500"),
    ],
)
def test_numbers(text, mark, value):
    assert parse_number(text, mark) == Decimal(value)


@pytest.mark.parametrize(
    "text", ["1,23", "1.2.3", "(5", "--5", "5 CR", "NaN", "1e99", "12 34", "5 apples", "٣"]
)
def test_what_is_not_wholly_a_number_is_none(text):
    assert parse_number(text, ".") is None


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-03",
        "2025-04-03T23:30:00+02:00",
        "20250403",
        "03.04.2025",
        "3/4/25",
        "03-APR-25",
        "Thursday, April 3rd, 2025",
        "3 avril 2025",
        "45750",
    ],
)
def test_dates(text):
    assert parse_date(text, "day-first") == date(2025, 4, 3)


@pytest.mark.parametrize("text", ["31.02.2025", "04/13/2025", "April 2025", "3 ju 2025", "1500"])
def test_what_is_not_wholly_a_date_is_none(text):
    assert parse_date(text, "day-first") is None


@pytest.mark.parametrize(
    ("bare", "shows_mark"),
    [
        (["7", "-1.50", "", "n/a"], True),
        (["7", "0.1234"], True),
        (["7", "-12"], False),
        (["7", "1.500"], False),
    ],
)
def test_a_column_of_bare_digits_shows_the_others_its_mark_only_if_it_is_sure_of_it(bare, shows_mark):
    values = read_values({"bare": ("number", bare), "other": ("number", ["1,250"])}, ReadingSettings())
    assert set(values["bare"]) == set(bare)
    assert values["bare"]["7"] == 7
    other = values["other"]["1,250"]
    assert other == 1250 if shows_mark else isinstance(other, Unreadable)
