"""The e-mail's trades against the booked ones."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal

from recon_dagster.core.money import plain
from recon_dagster.trades.models import Booking, Break, BreakKind, Key, Plain, Trade
from recon_dagster.trades.rules.lookup import Directory, normalised
from recon_dagster.trades.rules.names import FORMER_NAME

KEYS = {
    BreakKind.COUNTERPARTY: Key.COUNTERPARTY,
    BreakKind.CURRENCY: Key.DISPLAY_CCY,
    BreakKind.PV: Key.PV,
    BreakKind.VALUEDATE: Key.VALUEDATE,
    BreakKind.BREAKCLAUSE: Key.BREAKCLAUSE,
}


def booking_of(trade: Trade, bookings: Mapping[int, Sequence[Booking]]) -> Booking | None:
    """The row for the e-mail's value date, or else the latest."""

    def fit(booking: Booking) -> tuple[bool, str]:
        day = booking.values[Key.VALUEDATE]
        return day == trade[Key.VALUEDATE], str(day or "")

    return max(bookings.get(trade.trade_id, ()), key=fit, default=None)


def find_breaks(
    trade: Trade, booking: Booking | None, directory: Directory | None, tolerance: Decimal
) -> Iterator[Break]:
    """A value that was not read is a doubt already, and is not compared."""
    if booking is None:
        yield Break(trade.trade_id, BreakKind.UNKNOWN_TRADE)
        return
    currency = trade[Key.DISPLAY_CCY]
    for kind, key in KEYS.items():
        ours, booked = trade[key], booking.values[key]
        if ours is None or ours == booked:
            continue
        if key is Key.COUNTERPARTY and booked and _is_same_party(trade, str(booked), directory):
            continue
        found = Break(trade.trade_id, kind, _stored(ours), _stored(booked))
        if isinstance(ours, Decimal) and isinstance(booked, Decimal):
            if abs(ours - booked) <= tolerance:
                continue
            if currency and currency == booking.values[Key.DISPLAY_CCY]:
                found = Break(trade.trade_id, kind, plain(ours), plain(booked), ours - booked, str(currency))
        yield found


def _is_same_party(trade: Trade, booked: str, directory: Directory | None) -> bool:
    name = str(trade[Key.COUNTERPARTY])
    entity = directory.match(booked) if directory else None
    if trade.legal_entity and (entity or booked == trade.legal_entity):
        return trade.legal_entity in (entity, booked)
    return normalised(booked) in map(normalised, (name, *FORMER_NAME.findall(name)))


def _stored(value: Plain | None) -> str | None:
    if isinstance(value, Decimal):
        return plain(value)
    return value.isoformat() if isinstance(value, date) else None if value is None else str(value)
