"""Amounts and dates as people type them into a form or a command."""

from contextlib import suppress
from datetime import date
from decimal import Decimal

from recon_dagster.core import clock
from recon_dagster.core.currencies import can_mean, mark_in
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.formats.numbers import parse_number


def typed_amount(typed: str, currency: str) -> Decimal:
    """With either decimal mark, as long as only one reading is money."""
    readings = {number for mark in (".", ",") if (number := parse_number(typed.strip(), mark)) is not None}
    mark = mark_in(typed)
    if "%" in typed or (mark and currency and not can_mean(mark, currency)):
        raise ReconError(f"{quoted(typed)} is not an amount in {currency or 'money'}.")
    if len(readings) != 1 or (amount := readings.pop()) != round(amount, 5):
        raise ReconError(f"{quoted(typed)} is not an amount with one reading. Write it as in -1234.50.")
    return amount


def typed_date(typed: str) -> date:
    with suppress(ValueError):
        return date.fromisoformat(typed.strip())
    raise ReconError(f"{quoted(typed)} is not a date. Write it as in {clock.today()}.")
