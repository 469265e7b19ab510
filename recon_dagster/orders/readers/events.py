"""Ready-made mismatch events: one JSON object, a list of them, or JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from recon_dagster.core.canonical import digest, to_json
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import one_line
from recon_dagster.orders.models.labels import Origin, ProblemKind
from recon_dagster.orders.models.orders import Event, Mismatch, Order, OrderFile, Problem

EVENT_TYPE = "EDI_850_LINE_MISMATCH"
MAX_NESTING = 32
_CUSTOMER_KEYS = ("customer", "customer_id", "sender")
# Numbers stay as they were written, so that no price passes through a float.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_NEXT_VALUE = re.compile(r"\S")


def read_events(text: str, file_name: str) -> OrderFile:
    orders: dict[str, Order] = {}
    problems: list[Problem] = []
    seen: set[str] = set()
    for row, event in enumerate(_events(text, file_name), 1):
        if _is_too_deep(event, MAX_NESTING):
            raise _too_deep(file_name, f"event {row}")
        if fault := _fault(event):
            problems.append(Problem(ProblemKind.NOT_READ, f"Event {row} {fault}."))
        elif (source := to_json(event, sort_keys=True)) not in seen:  # a queue may deliver one twice
            seen.add(source)
            sender = next(filter(None, map(_text, map(event.get, _CUSTOMER_KEYS))), "")
            po_number = _text(event["order_id"]) or ""
            first = Order(len(orders) + 1, Origin.EVENTS, sender, po_number, "", row, source)
            order = orders.setdefault(first.key, first)
            order.events.append(Event(_mismatch(event, len(order.events) + 1), row, source))
    if not orders:
        problem = f"no event can be used. {problems[0].message[:-1]}" if problems else "there are no events"
        raise InputError(file_name, problem, cure=f"Deliver {EVENT_TYPE} events, each with an order_id.")
    for order in orders.values():
        order.content_digest = digest([event.mismatch for event in order.events])
    return OrderFile(list(orders.values()), problems)


def _events(text: str, file_name: str) -> Iterator[Any]:
    end = 0
    while start := _NEXT_VALUE.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(
                file_name,
                f"this is not valid JSON ({error.msg.removesuffix(' at')})",
                place=f"line {error.lineno}, column {error.colno}",
                cure="Correct it, or export the file again.",
            ) from error
        except RecursionError:
            raise _too_deep(file_name, "") from None
        if isinstance(value, dict) and "event_type" not in value:
            value = value.get("events", value)
        yield from value if isinstance(value, list) else [value]


def _fault(event: object) -> str | None:
    if not isinstance(event, dict):
        return "is not a JSON object"
    if (stated := _text(event.get("event_type"))) != EVENT_TYPE:
        return f"has the event_type {quoted(stated)}" if stated else "has no event_type"
    if not isinstance(event.get("order_id"), str) or not _text(event["order_id"]):
        return "has no order_id"
    return None


def _mismatch(event: dict[str, Any], position: int) -> Mismatch:
    metadata = event["metadata"] if isinstance(event.get("metadata"), dict) else {}
    expected, received = _text(metadata.get("expected_value")), _text(metadata.get("received_value"))
    return Mismatch(
        position=position,
        line=_text(event.get("line_item")),
        stated_type=_text(metadata.get("mismatch_sub_type")),
        expected_value=expected,
        received_value=received,
        reason=f"Received {received or 'no value'}, expected {expected or 'no value'}.",
    )


def _text(value: object) -> str | None:
    if value is None:
        return None
    return one_line(value if isinstance(value, str) else to_json(value)) or None


def _is_too_deep(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_too_deep(member, levels - 1) for member in members)


def _too_deep(file_name: str, place: str) -> InputError:
    problem = f"the JSON is nested more than {MAX_NESTING} levels deep"
    return InputError(file_name, problem, place=place, cure="Deliver the events alone.")
