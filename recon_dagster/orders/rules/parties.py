"""Who orders, and where the goods are to go."""

import re
from collections.abc import Iterable, Iterator, Sequence

from recon_dagster.core.errors import quoted
from recon_dagster.core.text import folded
from recon_dagster.formats.x12.records import Envelope
from recon_dagster.orders.models.doubts import Doubt, Noticed, StatusOf
from recon_dagster.orders.models.labels import ProblemKind, SubType
from recon_dagster.orders.models.master import Master, ShipToList, code_key, customer_in
from recon_dagster.orders.models.orders import Line, Mismatch, Order, Problem, ShipTo

_SHIP_TOS_NAMED = 5


class Receivers:
    """The ids that the supplier goes by: those stated, or else the one in each customer's first envelope."""

    def __init__(self, stated: Iterable[str], envelopes: Sequence[Envelope]) -> None:
        self._stated = set(map(code_key, stated))
        self._first = {_channel(envelope): envelope.receiver for envelope in reversed(envelopes)}

    def check(self, order: Order) -> Iterator[Doubt]:
        if not (envelope := order.envelope):
            return
        usual = self._first.get(_channel(envelope), envelope.receiver)
        if code_key(envelope.receiver) not in (self._stated or {code_key(usual)}):
            described = f"the receiver {quoted(envelope.receiver)}, which may be another supplier"
            yield Doubt("unknown_receiver", f"ISA08={code_key(envelope.receiver)}", described)


def _channel(envelope: Envelope) -> tuple[str, bool]:
    """Tests often go to an id of their own."""
    return code_key(envelope.sender), envelope.usage.upper() in ("T", "I")


def check_parties(order: Order, master: Master) -> Iterator[Noticed]:
    if not master.may_be_customer(order.sender):
        yield Doubt("unknown_sender", "sender", "a sender that the master does not list")
    if status := customer_in(master.customers, order.sender).status:
        yield StatusOf("customers", order.sender, status)
    if len(set(order.ship_tos)) > 1 and not all(line.splits or line.ship_tos for line in order.lines):
        yield Problem(
            ProblemKind.BAD_VALUE, "The order has several ship-tos, and does not say what goes where."
        )
    if not master.lists_ship_tos:
        return
    allowed = master.ship_tos(order.sender)
    if not _says_where(order) and not master.has_one_ship_to(order.sender):
        yield Doubt("no_ship_to", "no ship-to", "goods with no ship-to, and the master has no single one")
    yield from _ship_tos(None, order.ship_tos, allowed)
    for line in order.lines:
        if line.ship_tos or line.splits:
            stores = [ShipTo(split.store, "") for split in line.splits]
            yield from _ship_tos(line, [*line.ship_tos, *stores], allowed)


def _says_where(order: Order) -> bool:
    nowhere = {ShipTo("", "")}
    in_lines = (line.splits or set(line.ship_tos) - nowhere for line in order.lines)
    return bool(set(order.ship_tos) - nowhere) or all(in_lines)


def _ship_tos(line: Line | None, places: Sequence[ShipTo], allowed: ShipToList) -> Iterator[Noticed]:
    """A ship-to in the header is one fault of the order, however many lines go there."""
    unknown, moved, expected = [], [], []
    for place in places:
        if not allowed.can_look_up(place):
            if place != ShipTo("", ""):
                described = "a ship-to that cannot be looked up among this customer's in the master"
                yield Doubt("unlisted_ship_to", "any ship-to", described, line=line)
        elif not (rows := allowed.listed_as(place)):
            unknown.append(place.code or place.name)
        elif (named := allowed.named(place)) and not set(named) & set(rows):
            moved.append(f"{place.code} named {place.name}")
            expected.append(f"{rows[0].code} named {rows[0].name}")
        elif not any(_is_at(place, row) for row in rows):
            moved.append(_with_address(place))
            expected.append(_with_address(rows[0]))
    if unknown:
        expected += [place.code or place.name for place in allowed.places[:_SHIP_TOS_NAMED]]
        expected += ["…"] * (len(allowed.places) > _SHIP_TOS_NAMED)
    if received := ", ".join(dict.fromkeys(unknown + moved)):
        position, label = (line.position, line.label) if line else (0, None)
        reason = f"This customer has no ship-to {received}."
        yield Mismatch(position, label, SubType.SHIP_TO, ", ".join(expected), received, reason)


def _is_at(place: ShipTo, listed: ShipTo) -> bool:
    """Each part counts where both sides give it. The order may add words, such as a dock."""
    ordered = _words(f"{place.street} {place.city} {place.postal_code}")
    expected = _words(f"{place.street and listed.street} {place.city and listed.city}")
    codes = {_postal_key(own.postal_code) for own in (place, listed)} - {""}
    return len(codes) < 2 and all(any(_is_same_word(word, own) for own in ordered) for word in expected)


def _postal_key(code: str) -> str:
    """Without the last four of a ZIP+4, or the leading zeros that a spreadsheet drops."""
    key = "".join(_words(code))
    return (key[:5] if len(key) == 9 and key.isdecimal() else key).lstrip("0")


def _is_same_word(one: str, other: str) -> bool:
    """Rd is Road and N is North: an abbreviation has the first letter, and others in their order."""
    short, long = sorted((one, other), key=len)
    is_abbreviation = short.isalpha() and len(short) < 5 and re.match(".*?".join(short), long[:20])
    return short == long or bool(is_abbreviation)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(text))


def _with_address(place: ShipTo) -> str:
    address = " ".join(filter(None, (place.street, place.city, place.postal_code)))
    return f"{place.code or place.name} at {address}"
