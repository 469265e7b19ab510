"""Checks each total that a message states against its legs."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.money import ZERO, readable
from recon_dagster.core.text import listed
from recon_dagster.formats.settings import DecimalMark
from recon_dagster.trades.models import Doubt, DoubtKind, Key, Trade
from recon_dagster.trades.readers.prose.mentions import SCALE
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.legs import Figure, Leg
from recon_dagster.trades.readers.thread.messages import Reading
from recon_dagster.trades.readers.thread.scope import settle

Size = tuple[Decimal, Decimal]  # an amount, and by how much it may have been rounded


def _size(reading: Reading, item: Leg | Figure, mark: DecimalMark | None) -> Size | None:
    """As this message gives it."""
    if not item.amount or (isinstance(item, Leg) and Key.PV in item.own):
        return None
    scale = item.zeros or settle(reading.claims.get(SCALE, ()), item.trade_id if isinstance(item, Leg) else 0)
    value = item.amount.value(mark, scale.value if scale and isinstance(scale.value, int) else 0).value
    return (value, item.amount.rounding(value)) if isinstance(value, Decimal) else None


def _sums(reading: Reading, figure: Figure, mark: DecimalMark | None) -> Iterator[dict[int, Size]]:
    """The sets of legs that a total could cover, the likeliest first."""
    legs = [leg for own in reading.legs.values() for leg in own if leg.amount]
    at = figure.amount.span[0]
    last = max(
        (total.amount.span[0] for total in reading.found.totals if total.amount.span[0] < at), default=-1
    )
    table = [leg for leg in legs if figure.table in (None, leg.table)]
    above = [leg for leg in table if leg.span[0] < at]
    named = reading.scope.named_in(figure.within) or frozenset()
    currency = figure.amount.currency and figure.amount.currency.value
    choices = (
        [leg for leg in above if leg.span[0] > last],
        [leg for leg in above if (leg.swap, leg.table) == (above[-1].swap, above[-1].table)],
        [leg for leg in table if leg.amount and (c := leg.amount.currency) and c.value == currency],
        [leg for leg in table if leg.name and leg.name == words.leg_name(figure.within.text)],
        table,
        legs,
    )
    own = [leg for leg in legs if leg.trade_id in named]
    for choice in [own] if own else filter(None, choices):
        yield {leg.trade_id: size for leg in choice if (size := _size(reading, leg, mark))}


def _adds_up(total: Size, parts: Sequence[Size]) -> bool:
    """No leg is taken to be rounded more than its total, or 1m and 2m would make 3.9m."""
    size, rounding = total
    return abs(size - sum(part[0] for part in parts)) <= rounding + sum(min(p[1], rounding) for p in parts)


def total_doubts(reading: Reading, trades: Sequence[Trade], mark: DecimalMark | None) -> Iterator[Doubt]:
    now = [(pv, ZERO) for trade in trades if isinstance(pv := trade[Key.PV], Decimal)]
    if len(now) < len(trades):
        return  # the missing PV has a doubt of its own
    for figure in reading.found.totals:
        total, choices = _size(reading, figure, mark), list(_sums(reading, figure, mark))
        candidates = (now, *(list(choice.values()) for choice in choices))
        if not (total and choices) or any(_adds_up(total, parts) for parts in candidates):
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


def explained_figures(
    reading: Reading, trades: Sequence[Trade], mark: DecimalMark | None
) -> Iterator[Figure]:
    """The totals, which are checked, and each PV without an id that sums those of the legs."""
    now = [(pv, ZERO) for trade in trades if isinstance(pv := trade[Key.PV], Decimal)]
    currencies = {trade[Key.DISPLAY_CCY] for trade in trades}
    for figure in (*reading.found.totals, *reading.found.stray_pvs):
        own = figure.amount.currency
        if own and "$" not in figure.amount.text and not currencies & {own.value, None}:
            continue
        size = _size(reading, figure, mark)
        choices = [list(choice.values()) for choice in _sums(reading, figure, mark)]
        is_checked = choices and figure in reading.found.totals
        if size and (is_checked or any(_adds_up(size, parts) for parts in (now, *choices) if parts)):
            yield figure
