"""What a person must look at: values that were not read, and whatever the reading leaves unexplained."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO, readable
from recon_dagster.core.text import listed
from recon_dagster.intake.mail.parts import PICTURE
from recon_dagster.intake.settings import DecimalMark
from recon_dagster.trades.models import Doubt, DoubtKind, Email, Key, Trade, written
from recon_dagster.trades.rules import words
from recon_dagster.trades.rules.amounts import find_amounts
from recon_dagster.trades.rules.changes import change_doubts, unread
from recon_dagster.trades.rules.layout import Piece
from recon_dagster.trades.rules.legs import Figure, Leg
from recon_dagster.trades.rules.mentions import SCALE
from recon_dagster.trades.rules.scope import settle
from recon_dagster.trades.rules.thread import Reading

_PRICING = re.compile(rf"{words.MUREX.pattern}|{words.VALUE_DATE.pattern}|\b(?:n?pvs?|mtms?|legs?)\b", re.I)


def value_doubts(trades: Sequence[Trade]) -> list[Doubt]:
    """A date that is missing for every leg is one doubt. Where legs may differ, each has its own."""
    groups: dict[tuple[Key, object], list[Trade]] = {}
    for trade in trades:
        for key, value in trade.values.items():
            if value.value is None:
                shared = key is not Key.PV and len(value.options) < 2
                groups.setdefault((key, value if shared else trade.trade_id), []).append(trade)
    doubts = []
    for (key, _), own in groups.items():
        value, ids = own[0].values[key], tuple(trade.trade_id for trade in own)
        summary = f"The {key.label} of {listed(ids)} was not read: {value.problem}."
        options = tuple((written(option), written(option)) for option in value.options)
        doubts.append(
            Doubt(DoubtKind.UNREADABLE_VALUE, summary, ids, key, value.span, options, f"{key} {ids[0]}")
        )
    return doubts


def leftover_doubts(
    email: Email, thread: Sequence[Reading], trades: Sequence[Trade], mark: DecimalMark | None
) -> list[Doubt]:
    doubts = [
        Doubt(DoubtKind.UNREAD_TEXT, f"The attachment {quoted(name)} was not read.", about=name)
        for name in email.attachments
        if trades or words.PV.search(email.text) or words.TRADES.search(email.text) or not email.text
    ]
    for reading in thread:
        doubts += _totals(reading, trades, mark)
        doubts += _strays(email.text, reading, trades, mark)
        doubts += change_doubts(email.text, reading, trades) if trades else ()
    if not trades and not doubts:
        doubts += _missed_trades(email.text)
    return list({(doubt.kind, doubt.about): doubt for doubt in doubts}.values())


def other_mail_doubts(email: Email, thread: Sequence[Reading]) -> list[Doubt]:
    """Without a word about dealing, only a company, a long number and money together suggest a trade."""
    spans = [leg.span for reading in thread for leg in reading.found.legs]
    spans += [n.span for reading in thread for n in reading.found.stray_numbers if len(n.text) > 5]
    is_named = any(Key.COUNTERPARTY in reading.claims for reading in thread)
    if spans and is_named and any(amount.currency for amount in find_amounts(Piece(email.text, 0))):
        return [unread("This may be a Murex id", email.text[slice(*spans[0])], spans[0])]
    return leftover_doubts(email, [], [], None)


def _missed_trades(text: str) -> Iterator[Doubt]:
    murex = words.MUREX.search(text)
    if PICTURE in text and (text.strip() == PICTURE or _PRICING.search(text)):
        yield unread(
            "The trades may be in a picture, which is not read",
            "",
            (at := text.index(PICTURE), at + len(PICTURE)),
        )
    amounts = find_amounts(Piece(text, 0))
    if murex and words.PV.search(text) and any(a.looks_like_money and len(a.digits) > 2 for a in amounts):
        yield unread("It speaks of Murex and has amounts, but no trade was read", "", murex.span())


def _size(reading: Reading, item: Leg | Figure, mark: DecimalMark | None) -> tuple[Decimal, Decimal] | None:
    """An amount as this message gives it, and by how much it may have been rounded."""
    if not item.amount or (isinstance(item, Leg) and Key.PV in item.own):
        return None
    scale = item.zeros or settle(reading.claims.get(SCALE, ()), item.trade_id if isinstance(item, Leg) else 0)
    value = item.amount.value(mark, scale.value if scale and isinstance(scale.value, int) else 0).value
    return (value, item.amount.rounding(value)) if isinstance(value, Decimal) else None


def _sums(
    reading: Reading, figure: Figure, mark: DecimalMark | None
) -> Iterator[dict[int, tuple[Decimal, Decimal]]]:
    """The sets of legs that a total could cover, the likeliest first."""
    legs = [leg for own in reading.legs.values() for leg in own if leg.amount]
    at = figure.amount.span[0]
    last = max(
        (total.amount.span[0] for total in reading.found.totals if total.amount.span[0] < at), default=-1
    )
    table = [leg for leg in legs if figure.table in (None, leg.table)]
    above = [leg for leg in table if leg.span[0] < at]
    named = reading.scope.named_in(figure.within) or frozenset()
    currency = figure.amount.currency
    choices = (
        [leg for leg in above if leg.span[0] > last],
        [leg for leg in legs if leg.trade_id in named],
        [leg for leg in above if (leg.swap, leg.table) == (above[-1].swap, above[-1].table)],
        [
            leg
            for leg in table
            if currency and leg.amount and (c := leg.amount.currency) and c.value == currency.value
        ],
        *([leg for leg in table if leg.name == name] for name in {leg.name for leg in table}),
        table,
        legs,
    )
    for choice in filter(None, choices):
        yield {leg.trade_id: size for leg in choice if (size := _size(reading, leg, mark))}


def _adds_up(total: tuple[Decimal, Decimal], parts: Sequence[tuple[Decimal, Decimal]]) -> bool:
    return abs(total[0] - sum(part[0] for part in parts)) <= total[1] + sum(part[1] for part in parts)


def _totals(reading: Reading, trades: Sequence[Trade], mark: DecimalMark | None) -> Iterator[Doubt]:
    now = [(pv, ZERO) for trade in trades if isinstance(pv := trade[Key.PV], Decimal)]
    if len(now) < len(trades):
        return  # the missing PV has a doubt of its own
    for figure in reading.found.totals:
        total, choices = _size(reading, figure, mark), list(_sums(reading, figure, mark))
        if (
            not total
            or not choices
            or any(_adds_up(total, p) for p in (now, *(list(c.values()) for c in choices)))
        ):
            continue
        added = sum((size for size, _ in choices[0].values()), ZERO)
        direction = "more" if added > total[0] else "less"
        summary = (
            f"The total is {readable(total[0])}, but the legs {listed(list(choices[0]))} add up to "
            f"{readable(added)}, which is {readable(abs(added - total[0]))} {direction}."
        )
        yield Doubt(
            DoubtKind.TOTAL_MISMATCH, summary, tuple(choices[0]), Key.PV, figure.amount.span, about=summary
        )


def _strays(
    text: str, reading: Reading, trades: Sequence[Trade], mark: DecimalMark | None
) -> Iterator[Doubt]:
    now = [(pv, ZERO) for trade in trades if isinstance(pv := trade[Key.PV], Decimal)]
    for figure in reading.found.stray_pvs:
        size = _size(reading, figure, mark)
        repeats = [] if figure.table else [[part] for part in now]
        sums = [now, *repeats, *(list(choice.values()) for choice in _sums(reading, figure, mark))]
        if not (size and now and any(_adds_up(size, parts) for parts in sums)):
            yield unread("A PV has no Murex id", figure.within.text, figure.amount.span)
    lengths = {len(str(trade.trade_id)) for trade in trades}
    for number in reading.found.stray_numbers:
        if len(number.text) in lengths or (not trades and len(number.text) > 5 and words.PV.search(text)):
            yield unread("This may be a Murex id", number.text, number.span)
