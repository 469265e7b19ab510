"""Reads an e-mail that is written inside a test."""

from decimal import Decimal
from pathlib import Path

from recon_dagster.casebook.answers import Answers
from recon_dagster.trades.models import Email, extraction_result
from recon_dagster.trades.readers.thread.extract import extract
from recon_dagster.trades.rules.review import look_up, review

DEVELOPMENT = Path(__file__).parent / "emails" / "development"
HEAD = "Swap with Acme Water Ltd, OB 27/11/2025.\n"
LEGS = "Coupon leg: Murex 41200011, PV £1,000\nAPD leg: Murex 41200012, PV -£2,000\n"


def read(text, **options):
    return extract(Email("", text), **options)


def reviewed(text, directory=None, booked=None):
    extraction = look_up(read(text), directory, Answers(), has_bookings=bool(booked))
    return review(extraction, booked, directory, Decimal("0.01"))


def values(extraction, key):
    """One for each trade. Checks on the way that whatever is missing has a doubt."""
    items = extraction_result(extraction.trades).items
    doubted = {trade_id for doubt in extraction.doubts if doubt.key == key for trade_id in doubt.trade_ids}
    assert all(getattr(item, key) is not None or item.trade_id in doubted for item in items)
    return [getattr(item, key) for item in items]


def kinds(extraction):
    return [doubt.kind for doubt in extraction.doubts]
