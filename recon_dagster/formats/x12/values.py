"""Numbers and days as X12 writes them."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache

from recon_dagster.formats.dates import parse_date

_AMOUNT = re.compile(r"\+?(?=\.?[0-9])0*[0-9]{0,12}(?:\.[0-9]{0,10}0*)?")


@lru_cache(maxsize=1 << 16)  # a file repeats few figures many times
def parse_amount(text: str | None) -> Decimal | None:
    """A quantity or price: not negative, and short enough for the warehouse to hold."""
    text = (text or "").strip()
    return Decimal(text) if len(text) <= 40 and _AMOUNT.fullmatch(text) else None


def parse_day(text: str) -> date | None:
    """CCYYMMDD, or YYMMDD as before version 4010."""
    short = len(text) == 6 and text.isdecimal()
    return parse_date(f"{text[4:]}.{text[2:4]}.{text[:2]}" if short else text, "day-first")
