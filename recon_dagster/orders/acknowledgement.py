"""Writes the X12 855 that answers one order, and the 997 that answers one functional group."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal

from recon_dagster.core.money import plain
from recon_dagster.orders.codes import units_priced
from recon_dagster.orders.disposition import LineAnswer, LineCode
from recon_dagster.orders.models import Envelope, Group, Line, Order

Segment = list[str]

_ANY_UNIT = "UN"
_MOST_ITEM_IDS = 10
# Enough for any order, because the reader removes control characters other than its two inner separators.
_SPARE_SEPARATORS = "|^:\x1c\x1d\x1e\x1f\x15\x16"


def write_855(
    order: Order, answers: Sequence[LineAnswer], control_number: int, written_at: datetime, *, replaces: bool
) -> str:
    """`replaces` says that the buyer already has an 855 for this PO number."""
    assert order.envelope is not None
    purpose, day = "05" if replaces else "00", order.ordered_on or _day(order.envelope, written_at)
    body = [
        ["BAK", purpose, _summary_code(answers), order.po_number, day, order.release],
        *([["CUR", "SE", order.currency]] if order.currency else []),
        *(segment for pair in zip(order.lines, answers, strict=True) for segment in _line(*pair)),
        ["CTT", str(len(order.lines))],
    ]
    return _interchange(order.envelope, "PR", "855", body, control_number, written_at)


def write_997(group: Group, control_number: int, written_at: datetime) -> str:
    """It speaks of the envelope alone. A set with a wrong count is taken, with its error noted."""
    body = [["AK1", group.function, group.control_number]]
    for found in group.sets:
        code = "R" if not found.taken else "E" if found.errors else "A"
        body += [["AK2", found.type, found.control_number], ["AK5", code, *found.errors]]
    taken = sum(found.taken for found in group.sets)
    if taken < len(group.sets):
        code = "P" if taken else "R"
    else:
        code = "E" if group.errors or any(found.errors for found in group.sets) else "A"
    body.append(["AK9", code, *map(str, (group.stated_sets, len(group.sets), taken)), *group.errors])
    return _interchange(group.envelope, "FA", "997", body, control_number, written_at)


def _day(envelope: Envelope, written_at: datetime) -> str:
    """Years have had four digits since version 4010."""
    return written_at.strftime("%Y%m%d" if envelope.version >= "004010" else "%y%m%d")


def _interchange(
    envelope: Envelope,
    function: str,
    set_type: str,
    body: Sequence[Segment],
    control_number: int,
    written_at: datetime,
) -> str:
    sender, receiver, day = envelope.group_receiver, envelope.group_sender, _day(envelope, written_at)
    group_control, set_control = str(control_number), f"{control_number:04}"
    segments = [
        ["GS", function, sender, receiver, day, f"{written_at:%H%M}", group_control, "X", envelope.version],
        ["ST", set_type, set_control],
        *body,
        ["SE", str(len(body) + 2), set_control],
        ["GE", "1", group_control],
        ["IEA", "1", f"{control_number:09}"],
    ]
    element, component, terminator, repetition = _separators(envelope, segments)
    header = _interchange_header(envelope, control_number, written_at, component, repetition)
    ending = terminator if terminator == "\n" else f"{terminator}\n"
    return "".join(element.join(segment).rstrip(element) + ending for segment in [header, *segments])


def _summary_code(answers: Sequence[LineAnswer]) -> str:
    """BAK02: accepted, rejected or changed, each with detail."""
    codes = {answer.code for answer in answers}
    return "AD" if codes == {LineCode.ACCEPTED} else "RD" if codes == {LineCode.REJECTED} else "AC"


def _line(line: Line, answer: LineAnswer) -> Iterator[Segment]:
    """PO1 repeats what was ordered. CTP and ACK say what will be supplied."""
    ids = [part for item_id in line.item_ids[:_MOST_ITEM_IDS] if item_id.qualifier for part in item_id]
    yield [
        "PO1",
        line.number,
        _number(line.quantity),
        line.uom or "",
        _number(line.price),
        line.price_basis,
        *ids,
    ]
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


def _interchange_header(
    envelope: Envelope, control_number: int, written_at: datetime, component: str, repetition: str
) -> Segment:
    version = envelope.interchange_version.zfill(5)
    return [
        "ISA",
        *["00", " " * 10] * 2,
        envelope.receiver_qualifier or "ZZ",
        envelope.receiver.ljust(15),
        envelope.sender_qualifier or "ZZ",
        envelope.sender.ljust(15),
        f"{written_at:%y%m%d}",
        f"{written_at:%H%M}",
        repetition if version >= "00402" else "U",
        version,
        f"{control_number:09}",
        "0",
        envelope.usage or "P",
        component,
    ]


def _separators(envelope: Envelope, segments: Sequence[Segment]) -> list[str]:
    """The buyer's own where they are ASCII and occur in no value, since X12 has no way to escape one."""
    taken = {" ", "\r", *envelope.sender, *envelope.receiver, *"".join(map("".join, segments))}
    chosen = []
    for wishes in (
        envelope.element_separator.replace("\n", "") + "*",
        envelope.component_separator + ">",
        envelope.terminator + "~",
        "^",
    ):
        mark = next(
            c for c in wishes + _SPARE_SEPARATORS if c.isascii() and not c.isalnum() and c not in taken
        )
        chosen.append(mark)
        taken.add(mark)
    return chosen


def _number(value: Decimal | None) -> str:
    return "" if value is None else plain(value)
