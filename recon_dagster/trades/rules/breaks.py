"""The e-mail's trades against the booked ones."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal

from recon_dagster.core.money import plain
from recon_dagster.trades.models import LIVE, Booked, Booking, Break, BreakKind, Key, Plain, Trade
from recon_dagster.trades.rules.lookup import FORMER_NAME, Directory, choice_key, normalised
from recon_dagster.trades.rules.terms import term_breaks

KEYS = {
    BreakKind.COUNTERPARTY: Key.COUNTERPARTY,
    BreakKind.CURRENCY: Key.DISPLAY_CCY,
    BreakKind.PV: Key.PV,
    BreakKind.VALUEDATE: Key.VALUEDATE,
    BreakKind.BREAKCLAUSE: Key.BREAKCLAUSE,
}


def _booking_of(trade: Trade, bookings: Mapping[int, Sequence[Booking]]) -> Booking | None:
    """The row for the e-mail's value date, or else the latest."""

    def fit(booking: Booking) -> tuple[bool, str, bool]:
        day = booking.values[Key.VALUEDATE]
        return day == trade[Key.VALUEDATE], str(day or ""), booking.status == LIVE

    return max(bookings.get(trade.trade_id, ()), key=fit, default=None)


def _latest(bookings: Sequence[Booking]) -> str:
    return max((str(booking.values[Key.VALUEDATE] or "") for booking in bookings), default="")


def find_breaks(
    trade: Trade, booked: Booked, directory: Directory | None, tolerance: Decimal
) -> Iterator[Break]:
    """A value that was not read is a doubt already, and is not compared."""
    if (booking := _booking_of(trade, booked.by_id)) is None:
        yield Break(trade, booking, BreakKind.UNKNOWN_TRADE, is_cancelled=trade.trade_id in booked.cancelled)
        return
    # A cancelled row of the same day or an earlier one may have been rebooked. A later one has not.
    if (day := _latest(booked.cancelled.get(trade.trade_id, ()))) > _latest(booked.by_id[trade.trade_id]):
        yield Break(trade, booking, BreakKind.UNKNOWN_TRADE, booked_value=day, is_cancelled=True)
    if len(rows := [other for other in booked.by_id[trade.trade_id] if booking.repeats(other)]) > 1:
        yield Break(trade, booking, BreakKind.BOOKED_TWICE, "1", str(len(rows)))
    currency = trade[Key.DISPLAY_CCY]
    for kind, key in KEYS.items():
        stated, own = trade[key], booking.values[key]
        if stated is None or stated == own:
            continue
        if key is Key.COUNTERPARTY and own and _is_same_party(trade, str(own), directory):
            continue
        difference = stated - own if isinstance(stated, Decimal) and isinstance(own, Decimal) else None
        if difference is None or abs(difference) > tolerance:
            has_cash = difference is not None and currency and currency == booking.values[Key.DISPLAY_CCY]
            cash = (difference, str(currency)) if has_cash else (None, None)
            yield Break(trade, booking, kind, _stored(stated), _stored(own), *cash)
    yield from term_breaks(trade, booking)


def other_names(trades: Sequence[Trade], booked: Booked | None) -> set[str]:
    """The booked counterparties that are named otherwise than in the e-mail, and so need looking up."""
    return {
        str(name)
        for trade in trades
        for booking in (booked.by_id.get(trade.trade_id, ()) if booked else ())
        if (name := booking.values[Key.COUNTERPARTY])
        if choice_key(str(name)) != choice_key(str(trade[Key.COUNTERPARTY]))
    }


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
