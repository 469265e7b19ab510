"""Business days of a country's market, or Monday to Friday where no calendar is known."""

from datetime import date, timedelta
from functools import cache

# An ISIN starts with its issuer's country. This is each country's main exchange.
_MARKETS = {
    "AE": "XDFM", "AR": "XBUE", "AT": "XWBO", "AU": "XASX", "BE": "XBRU", "BR": "BVMF", "CA": "XTSE",
    "CH": "XSWX", "CN": "XSHG", "CO": "XBOG", "CZ": "XPRA", "DE": "XETR", "DK": "XCSE", "EE": "XTAL",
    "ES": "XMAD", "FI": "XHEL", "FR": "XPAR", "GB": "XLON", "GR": "XATH", "HK": "XHKG", "HR": "XZAG",
    "HU": "XBUD", "ID": "XIDX", "IE": "XDUB", "IN": "XNSE", "IS": "XICE", "IT": "XMIL", "JP": "XJPX",
    "KR": "XKRX", "MX": "XMEX", "MY": "XKLS", "NL": "XAMS", "NO": "XOSL", "NZ": "XNZE", "OM": "XMUS",
    "PH": "XPHS", "PK": "XKAR", "PL": "XWAR", "PT": "XLIS", "QA": "DSMD", "SA": "XSAU", "SE": "XSTO",
    "SG": "XSES", "SI": "XLJU", "TH": "XBKK", "TR": "XIST", "TW": "XTAI", "US": "XNYS", "VN": "XSTC",
    "ZA": "XJSE",
}  # fmt: skip


@cache
def _closed_days(country: str, year: int) -> tuple[frozenset[int], frozenset[date]]:
    if country not in _MARKETS:
        return frozenset({5, 6}), frozenset()
    import holidays

    market = holidays.financial_holidays(_MARKETS[country], years=year)
    return frozenset(market.weekend), frozenset(market)


def is_business_day(day: date, country: str = "") -> bool:
    weekend, closed = _closed_days(country, day.year)
    return day.weekday() not in weekend and day not in closed


@cache
def business_days_between(one: date, other: date, country: str = "") -> int:
    """The business days after the earlier date, up to and including the later."""
    start, end = sorted((one, other))
    days = (end - start).days
    # Beyond a year the figure only has to be large, and a mistyped century must not load 100 calendars.
    calendar = country if days <= 366 else ""
    return sum(is_business_day(start + timedelta(offset), calendar) for offset in range(1, days + 1))


def add_business_days(day: date, count: int, country: str = "") -> date:
    while count > 0 and day < date.max:
        day += timedelta(1)
        count -= is_business_day(day, country)
    return day
