from datetime import date

import pytest
from pydantic import TypeAdapter, ValidationError

from recon_dagster.core.calendars import (
    ChosenCalendars,
    add_business_days,
    business_days_between,
    calendar_for,
)

day = date.fromisoformat
setting = TypeAdapter(ChosenCalendars).validate_python


@pytest.mark.parametrize(
    ("country", "currency", "one", "other", "expected"),
    [
        ("US", "USD", "2026-10-09", "2026-10-13", 1),  # Columbus Day closes the Fed alone
        ("US", None, "2026-11-10", "2026-11-12", 1),
        ("US", "USD", "2026-04-02", "2026-04-06", 2),  # Good Friday closes the exchange alone
        ("DE", "EUR", "2026-12-23", "2026-12-28", 2),
        ("DE", None, "2026-12-23", "2026-12-28", 2),
        ("LU", None, "2026-04-02", "2026-04-07", 1),
        ("JE", None, "2026-04-02", "2026-04-07", 1),
        ("KY", None, "2026-04-02", "2026-04-07", 1),
        ("KY", "USD", "2026-04-02", "2026-04-07", 3),
        ("KY", "CNH", "2026-06-30", "2026-07-02", 1),
        ("US", "GBX", "2026-08-28", "2026-09-01", 1),
        ("XS", None, "2026-04-02", "2026-04-07", 3),
        ("GB", "XAU", "2026-04-02", "2026-04-07", 1),
        ("SE", "SEK", "2023-04-06", "2023-04-11", 1),  # before the library's calendar of Stockholm starts
    ],
)
def test_business_days_are_those_on_which_the_cash_moves(country, currency, one, other, expected):
    calendar = calendar_for(f"{country}0000000000", currency, {})
    assert business_days_between(day(one), day(other), calendar) == expected
    assert business_days_between(day(other), day(one), calendar) == expected


@pytest.mark.parametrize(
    ("currency", "thursday", "following"),
    [
        ("EGP", "2026-02-05", "2026-02-08"),
        ("KWD", "2026-02-05", "2026-02-08"),
        ("ILS", "2025-12-04", "2025-12-07"),
        ("ILS", "2026-01-08", "2026-01-09"),
        ("AED", "2021-02-04", "2021-02-07"),
        ("AED", "2026-02-05", "2026-02-06"),
    ],
)
def test_the_weekend_is_the_countrys_at_the_time(currency, thursday, following):
    assert add_business_days(day(thursday), 1, calendar_for(None, currency, {})) == day(following)


def test_a_countrys_own_calendar_is_its_exchanges():
    assert business_days_between(day("2026-04-02"), day("2026-04-06"), "US") == 1


@pytest.mark.parametrize("extreme", [date.min, date(9999, 12, 30), date.max])
@pytest.mark.parametrize("calendar", ["XFED", "IL", "JP", "weekdays"])
def test_a_placeholder_date_is_no_error(extreme, calendar):
    assert 0 <= (add_business_days(extreme, 1, calendar) - extreme).days <= 3


def test_the_setting_goes_by_currency_and_then_by_country():
    chosen = setting({"usd": "xnys", "KY": "HK", "GBX": "Weekdays"})
    assert calendar_for("KY0000000000", "USD", chosen) == "XNYS"
    assert calendar_for("KY0000000000", "EUR", chosen) == "HK"
    assert calendar_for(None, "GBP", chosen) == "weekdays"
    assert calendar_for("FR0000000000", "EUR", chosen) == "XECB"


@pytest.mark.parametrize(
    ("chosen", "fault"),
    [({"USD": "Fedwire"}, "'Fedwire' is not a calendar"), ({"UK": "XLON"}, "'UK' is neither")],
)
def test_an_unknown_name_is_an_error_that_names_it(chosen, fault):
    with pytest.raises(ValidationError, match=fault):
        setting(chosen)
