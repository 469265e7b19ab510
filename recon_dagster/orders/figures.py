"""Quantities, prices and days as X12 writes them."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache

from recon_dagster.formats.dates import parse_date
from recon_dagster.orders.codes import PER_UNIT, units_priced

_AMOUNT = re.compile(r"\+?(?=\.?[0-9])0*[0-9]{0,12}(?:\.[0-9]{0,10}0*)?")


@lru_cache(maxsize=1 << 16)  # a file repeats few figures many times
def parse_amount(text: str | None) -> Decimal | None:
    """A quantity or price as X12 writes it: not negative, and short enough for the warehouse to hold."""
    text = (text or "").strip()
    return Decimal(text) if len(text) <= 40 and _AMOUNT.fullmatch(text) else None


def parse_day(text: str) -> date | None:
    """CCYYMMDD, or YYMMDD as before version 4010."""
    short = len(text) == 6 and text.isdecimal()
    return parse_date(f"{text[4:]}.{text[2:4]}.{text[:2]}" if short else text, "day-first")


def price_per_unit(price: Decimal | None, basis: str, uom: str | None) -> Decimal | None:
    """None also where the basis cannot be turned into the unit."""
    if price is None or basis in PER_UNIT:
        return price
    units = units_priced(basis, uom)
    return round(price * units[1] / units[0], 10).normalize() + 0 if units else None
