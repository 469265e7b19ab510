"""Writes the X12 855 that answers one order."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal

from recon_dagster.core.money import plain
from recon_dagster.formats.x12.writing import Segment, write_day, write_interchange
from recon_dagster.orders.models.codes import units_priced
from recon_dagster.orders.models.orders import Line, Order
from recon_dagster.orders.rules.disposition import LineAnswer, LineCode

_ANY_UNIT = "UN"
_MOST_ITEM_IDS = 10


def write_855(
    order: Order, answers: Sequence[LineAnswer], control_number: int, written_at: datetime, *, replaces: bool
) -> str:
    """`replaces` says that the buyer already has an 855 for this PO number."""
    assert order.envelope is not None
    purpose, day = "05" if replaces else "00", order.ordered_on or write_day(order.envelope, written_at)
    body = [
        ["BAK", purpose, _summary_code(answers), order.po_number, day, order.release],
        *([["CUR", "SE", order.currency]] if order.currency else []),
        *(segment for pair in zip(order.lines, answers, strict=True) for segment in _line(*pair)),
        ["CTT", str(len(order.lines))],
    ]
    return write_interchange(order.envelope, "PR", "855", body, control_number, written_at)


def _summary_code(answers: Sequence[LineAnswer]) -> str:
    """BAK02: accepted, rejected or changed, each with detail."""
    codes = {answer.code for answer in answers}
    return "AD" if codes == {LineCode.ACCEPTED} else "RD" if codes == {LineCode.REJECTED} else "AC"


def _line(line: Line, answer: LineAnswer) -> Iterator[Segment]:
    """PO1 repeats what was ordered. CTP and ACK say what will be supplied."""
    ids = [part for item_id in line.item_ids[:_MOST_ITEM_IDS] if item_id.qualifier for part in item_id]
    ordered = [_number(line.quantity), line.uom or "", _number(line.price), line.price_basis]
    yield ["PO1", line.number, *ordered, *ids]
    # X12 allows no quantity without a unit.
    amount = [] if answer.quantity is None else [plain(answer.quantity), answer.uom or _ANY_UNIT]
    if answer.new_price is not None:
        price, basis = _on_buyers_basis(line, answer.uom, answer.new_price)
        yield ["CTP", "", "NET", plain(price), *(amount or ["", ""]), "", "", "", basis]
    yield ["ACK", answer.code, *amount]


def _on_buyers_basis(line: Line, uom: str | None, unit_price: Decimal) -> tuple[Decimal, str]:
    """A CTP without a basis takes its PO1's. Where that does not fit, UM says per unit of measure."""
    if uom == line.uom and (units := units_priced(line.price_basis, uom)):
        return round(unit_price * units[0] / units[1], 10), line.price_basis
    return unit_price, "UM" if line.price_basis else ""


def _number(value: Decimal | None) -> str:
    return "" if value is None else plain(value)
