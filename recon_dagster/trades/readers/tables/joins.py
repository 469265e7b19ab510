"""PVs in a table of their own, which has the legs' labels but not their Murex ids."""

from collections import Counter
from collections.abc import Sequence

from recon_dagster.trades.models import Key
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import units_in, whole_amount
from recon_dagster.trades.readers.text.layout import Piece, Row
from recon_dagster.trades.readers.text.legs import Leg


def join_pvs(rows: Sequence[Row], title: Piece, all_legs: Sequence[Leg]) -> None:
    """Gives a leg without a PV the one figure whose row and column name the same swap and leg."""
    figures = [
        (_labels(f"{row[0].text} {second.text} {heading.text}"), headings, cell)
        for row in rows[1:]
        for heading, cell in zip(rows[0][1:], row[1:], strict=True)
        for second in [row[0] if whole_amount(row[1]) else row[1]]
        if (headings := _pv_headings(heading, row[0], rows[0][0], title)) and whole_amount(cell)
    ]
    waiting = [leg for leg in all_legs if not leg.amount and Key.PV not in leg.own]
    uses = Counter([*((leg.swap, leg.name) for leg in waiting), *(labels for labels, _, _ in figures)])
    legs = {(leg.swap, leg.name): leg for leg in waiting}
    for labels, headings, cell in figures:
        if any(labels) and uses[labels] == 2 and (leg := legs.get(labels)):
            leg.amount, (currency, leg.zeros) = whole_amount(cell), units_in(headings)
            if currency:
                leg.own[Key.DISPLAY_CCY] = currency


def _labels(text: str) -> tuple[str, str]:
    swap = words.SWAP.search(text)
    return swap[1] if swap else "", words.leg_name(text)


def _pv_headings(column: Piece, row: Piece, corner: Piece, title: Piece) -> list[Piece]:
    """The corner and the title speak only for a column that names nothing but a leg or a swap."""
    headings = [column, row, corner, title] if any(_labels(column.text)) else [column, row]
    if any(words.NOT_PV.search(heading.text) or words.EARLIER.search(heading.text) for heading in headings):
        return []
    return [heading for heading in headings if words.PV.search(heading.text)]
