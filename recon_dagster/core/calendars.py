"""Business days. A calendar is named by a market's code, by a country's code, or is `weekdays`."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from recon_dagster.core.currencies import MINOR_UNITS, is_currency

if TYPE_CHECKING:
    from holidays import HolidayBase

WEEKDAYS = "weekdays"
# A country's calendar is that of its main exchange. Without one here, it is the public holidays.
_EXCHANGES = {
    "AE": "XDFM", "AR": "XBUE", "AT": "XWBO", "AU": "XASX", "BE": "XBRU", "BR": "BVMF", "CA": "XTSE",
    "CH": "XSWX", "CN": "XSHG", "CO": "XBOG", "CZ": "XPRA", "DE": "XETR", "DK": "XCSE", "EE": "XTAL",
    "ES": "XMAD", "FI": "XHEL", "FR": "XPAR", "GB": "XLON", "GR": "XATH", "HK": "XHKG", "HR": "XZAG",
    "HU": "XBUD", "ID": "XIDX", "IE": "XDUB", "IN": "XNSE", "IS": "XICE", "IT": "XMIL", "JP": "XJPX",
    "KR": "XKRX", "MX": "XMEX", "MY": "XKLS", "NL": "XAMS", "NO": "XOSL", "NZ": "XNZE", "OM": "XMUS",
    "PH": "XPHS", "PK": "XKAR", "PL": "XWAR", "PT": "XLIS", "QA": "DSMD", "SA": "XSAU", "SE": "XSTO",
    "SG": "XSES", "SI": "XLJU", "TH": "XBKK", "TR": "XIST", "TW": "XTAI", "US": "XNYS", "VN": "XSTC",
    "ZA": "XJSE",
}  # fmt: skip
_EURO_AREA = (
    "AT", "BE", "BG", "CY", "DE", "EE", "ES", "FI", "FR", "GR", "HR",
    "IE", "IT", "LT", "LU", "LV", "MT", "NL", "PT", "SI", "SK",
)  # fmt: skip
# Dollars and euros move when their central bank is open, whether or not an exchange trades.
_CENTRAL_BANKS = {"US": "XFED", "EU": "XECB"} | dict.fromkeys(_EURO_AREA, "XECB")
_INTERNATIONAL_ISIN_PREFIXES = ("XS", "EU")
# Tel Aviv traded Sunday to Thursday before this day. The holidays library still has only that week.
_ISRAEL_TRADES_ON_FRIDAYS_FROM = date(2026, 1, 5)
# Outside these years a date is a slip of the pen, and must not load a century of calendars.
_NUMBERED_YEARS, _YEAR_ZERO = range(1990, 2070), 2025


@cache
def _countries() -> frozenset[str]:
    from holidays.registry import EntityLoader

    return frozenset(EntityLoader.get_country_codes(include_aliases=False))


@cache
def _markets() -> frozenset[str]:
    from holidays.registry import EntityLoader

    return frozenset(EntityLoader.get_financial_codes())


@cache
def _calendar_named(name: str) -> str:
    if name.lower() == WEEKDAYS:
        return WEEKDAYS
    if name.upper() not in _countries() | _markets():
        raise ValueError(
            f"{name!r} is not a calendar. Write a market's code such as XLON or XFED, "
            f"a country's code such as GB, or {WEEKDAYS}."
        )
    return name.upper()


def _currency_or_country(code: str) -> str:
    key = code.upper()
    if not (is_currency(key) or key in _countries() or key in _INTERNATIONAL_ISIN_PREFIXES):
        raise ValueError(
            f"{code!r} is neither a currency nor a country. Write its ISO code, as in GBP or GB."
        )
    return MINOR_UNITS.get(key, key)


CalendarName = Annotated[str, AfterValidator(_calendar_named)]
ChosenCalendars = dict[Annotated[str, AfterValidator(_currency_or_country)], CalendarName]


def calendar_for(isin: str | None, currency: str | None, chosen: Mapping[str, str]) -> str:
    """The calendar of a payment's business days. `currency` is the settlement currency where there is one."""
    country = (isin or "")[:2].upper()
    currency = MINOR_UNITS.get(currency or "", currency or "")
    if name := chosen.get(currency) or chosen.get(country):
        return _calendar_named(name)
    return _usual_calendar(currency, country)


@cache
def _usual_calendar(currency: str, issuer_country: str) -> str:
    # A currency's code starts with its country's, but the offshore yuan clears in Hong Kong.
    currency_country = "HK" if currency == "CNH" else currency[:2] if is_currency(currency) else ""
    for country in (currency_country, issuer_country):
        if country in _CENTRAL_BANKS or country in _countries():
            return _CENTRAL_BANKS.get(country, country)
    return WEEKDAYS


def _holidays(calendar: str, year: int) -> "HolidayBase":
    import holidays

    if calendar in _EXCHANGES:
        exchange = holidays.financial_holidays(_EXCHANGES[calendar], years=year)
        if year >= exchange.start_year:  # some exchanges' calendars start as late as 2026
            return exchange
    if calendar in _countries():
        return holidays.country_holidays(calendar, years=year)
    if calendar in _markets():
        return holidays.financial_holidays(calendar, years=year)
    return holidays.HolidayBase()


@cache
def _closed_days(calendar: str, year: int) -> frozenset[date]:
    days_off = _holidays(calendar, year)

    def is_weekend(day: date) -> bool:
        if calendar == "IL" and day >= _ISRAEL_TRADES_ON_FRIDAYS_FROM:
            return day.weekday() >= 5
        return days_off.is_weekend(day)

    days = map(date.fromordinal, range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1))
    return frozenset(day for day in days if is_weekend(day) or day in days_off)


def _is_business_day(day: date, calendar: str) -> bool:
    return day.weekday() < 5 if calendar == WEEKDAYS else day not in _closed_days(calendar, day.year)


@cache
def business_days_between(one: date, other: date, calendar: str = WEEKDAYS) -> int:
    """The business days after the earlier date, up to and including the later."""
    start, end = sorted((one, other))
    days = (end - start).days
    # Beyond a year the figure only has to be large, and a mistyped century must not load 100 calendars.
    calendar = calendar if days <= 366 else WEEKDAYS
    return sum(_is_business_day(start + timedelta(offset), calendar) for offset in range(1, days + 1))


@cache
def add_business_days(day: date, count: int, calendar: str = WEEKDAYS) -> date:
    while count > 0 and day < date.max:
        day += timedelta(1)
        count -= _is_business_day(day, calendar)
    return day


def business_day_numbers(calendar: str) -> Callable[[date], int]:
    """Numbers the business days in a row. A day off has the number of the next business day."""

    @cache
    def before_each_day(year: int) -> list[int]:
        days = (
            date(year, 1, 1) + timedelta(offset) for offset in range(date(year, 12, 31).timetuple().tm_yday)
        )
        return list(accumulate((_is_business_day(day, calendar) for day in days), initial=0))

    @cache
    def before_year(year: int) -> int:
        years = range(*sorted((year, _YEAR_ZERO)))
        days = sum(before_each_day(own)[-1] if own in _NUMBERED_YEARS else 366 for own in years)
        return days if year > _YEAR_ZERO else -days

    return lambda day: before_year(day.year) + before_each_day(day.year)[day.timetuple().tm_yday - 1]
