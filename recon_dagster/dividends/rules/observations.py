"""What differs between two legs without moving cash."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.money import ZERO
from recon_dagster.dividends.models import Difference, Leg, Observation, Pair
from recon_dagster.dividends.rules.comments import contrast, value_text
from recon_dagster.dividends.settings import DividendSettings


def observe(event: Sequence[Pair], settings: DividendSettings) -> list[Observation]:
    observations: dict[Difference, Observation] = {}
    for pair in event:
        books, custody = pair.books, pair.custody
        if not (books and custody):
            continue
        for found in _differences(books, custody, settings.tolerance_for(books.currency)):
            if found not in observations:
                ours, theirs = value_text(found.books), value_text(found.custody)
                comment = _comment(found, custody)
                observations[found] = Observation(pair.event_key, found.field, ours, theirs, comment, [])
            observations[found].accounts += [pair.account] if pair.account else []
    return list(observations.values())


def _differences(books: Leg, custody: Leg, tolerance: Decimal) -> Iterator[Difference]:
    def agree(ours: Decimal | None, theirs: Decimal | None) -> bool:
        return ours == theirs or (ours is not None and theirs is not None and abs(ours - theirs) < tolerance)

    def differ(ours: object, theirs: object) -> bool:
        return ours != theirs and ours is not None and theirs is not None

    if books.currency != custody.currency:
        return
    if agree(books.gross, custody.gross) and (books.gross is not None or agree(books.net, custody.net)):
        # Sub-legs often repeat the whole position on each row, so their sum says nothing.
        if " " not in books.sources and " " not in custody.sources:
            if differ(books.nominal, custody.nominal):
                yield Difference("nominal", books.nominal, custody.nominal)
            elif differ(books.quantity, custody.quantity):
                yield Difference("quantity", books.quantity, custody.quantity)
        if differ(books.dividend_rate, custody.dividend_rate):
            yield Difference("dividend_rate", books.dividend_rate, custody.dividend_rate)
        ours, theirs = books.tax_rate, custody.tax_rate
        # 0.15 and 15 are one rate.
        is_other_rate = ours and theirs and ours not in (theirs, theirs * 100, theirs / 100)
        if is_other_rate and agree(books.tax, custody.tax):
            yield Difference("tax_rate", ours, theirs)
    if custody.reclaimable_tax and custody.reclaimable_tax > (books.reclaimable_tax or ZERO):
        yield Difference("reclaimable_tax", books.reclaimable_tax or ZERO, custody.reclaimable_tax)


def _comment(difference: Difference, custody: Leg) -> str:
    if difference.field == "reclaimable_tax":
        return f"{contrast(difference, custody.currency)}: a claim may be due."
    return f"{contrast(difference)}: it moves no cash."
