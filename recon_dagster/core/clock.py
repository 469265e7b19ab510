"""The only reader of the wall clock. Call it as `clock.now()`, so that a test can move time."""

from datetime import UTC, date, datetime


def now() -> datetime:
    """UTC without a zone attached, as the warehouse stores it."""
    return datetime.now(UTC).replace(tzinfo=None)


def today() -> date:
    """The date in this machine's time zone."""
    return now().replace(tzinfo=UTC).astimezone().date()
