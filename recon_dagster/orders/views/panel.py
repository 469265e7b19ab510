"""A case on the desk: the mismatch, the order's lines with their verdicts, then the route."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields

from recon_dagster.casebook.models import Case
from recon_dagster.core.money import readable, with_places
from recon_dagster.engine.cases.panels import Block, Facts, Listing, Note, Pair, Shown, SideBySide
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.labels import Standing, SubType
from recon_dagster.orders.models.orders import Line, Order
from recon_dagster.orders.readers.stored import load_order
from recon_dagster.orders.rules.routing.models import RecipeResult
from recon_dagster.orders.tables import MISMATCHES, RECIPE_LOG, STATUSES
from recon_dagster.warehouse.tables import Connection, Row

_MOST_ROWS = 200
_COMPARED: dict[str, str] = {
    SubType.SKU: "Item",
    SubType.QUANTITY: "Quantity",
    SubType.UNIT: "Unit",
    SubType.SHIP_TO: "Ship-to",
    SubType.PRICE: "Unit price",
}
_ROUTE = ("sub_type", "intent", "shadow_verdict", *(field.name for field in fields(RecipeResult)))


def panel(_: Workspace, db: Connection, case: Case) -> Sequence[Block]:
    blocks = list(_fault(case))
    order = load_order(db, case.partition_key, case.detail.get("order_position", 0))
    if order is None:
        return blocks
    if "earlier" in case.detail and (earlier := load_order(db, *case.detail["earlier"])):
        blocks.append(_versions(earlier, order))
    own = {"partition_key": order.source, "order_position": order.position}
    statuses = STATUSES.rows(db, **own)
    blocks.append(_facts(order, statuses))
    if order.lines:
        is_current = any(Standing(row["standing"]).is_compared for row in statuses)
        no_verdict = "No mismatch" if is_current else "Not compared"
        blocks.append(_lines(order, RECIPE_LOG.rows(db, **own), case.detail.get("line_position"), no_verdict))
    elif events := MISMATCHES.rows(db, **own):
        rows = [
            [row["line"], row["sub_type"], row["expected_value"], row["received_value"]] for row in events
        ]
        blocks.append(Listing("Events", ("Line", "Sub-type", "Expected", "Received"), rows[:_MOST_ROWS]))
    segments = [
        [line.label if line else "", clause.text]
        for line, clauses in order.clauses_by_line()
        for clause in clauses
        if clause.segment != order.segment
    ]
    if segments:
        blocks.append(Listing("Its other segments", ("Line", "Segment"), segments[:_MOST_ROWS]))
    if "classification" in case.detail:
        blocks.append(Facts("Route", [(n.replace("_", " ").capitalize(), case.detail[n]) for n in _ROUTE]))
    return blocks


def _fault(case: Case) -> Iterator[Block]:
    if problems := case.figures.get("problems"):
        yield Listing("Problems", ("Problem",), [[message] for message in problems[:_MOST_ROWS]])
    if "classification" not in (detail := case.detail):
        return
    expected, received = detail["expected_value"], detail["received_value"]
    figures = parse_amount(expected), parse_amount(received)
    if detail["sub_type"] in (SubType.QUANTITY, SubType.PRICE) and None not in figures:
        places = 2 if detail["sub_type"] == SubType.PRICE else 0
        expected, received = (with_places(figure, places) for figure in figures if figure is not None)
    pair = Pair(_COMPARED.get(detail["sub_type"], "Value"), expected, received, True)
    yield SideBySide("Mismatch", "Master", "Order", [pair])
    if detail["shadow_verdict"] == "RED":
        text = (
            "Any decision leaves this line rejected. To fill it, add the item to items.csv before you "
            "decide, or ask the buyer for a replacement order."
        )
        yield Note("Hard reject", text)


def _facts(order: Order, statuses: Sequence[Row]) -> Facts:
    facts: list[tuple[str, Shown]] = [
        ("PO number", order.po_number),
        ("Release", order.release),
        ("Sender", order.sender),
        ("Ordered on", order.day or order.ordered_on),
        ("Ship to", "; ".join(f"{place.name} {place.code}".strip() for place in order.ship_tos)),
        *(("Status", f"{row['status'].capitalize()}. {row['reason']}") for row in statuses),
    ]
    return Facts("Order", [fact for fact in facts if fact[1]])


def _lines(order: Order, log: Sequence[Row], own_position: int | None, no_verdict: str) -> Listing:
    """Of a long order, the case's own line and those with a verdict come before any other is shown."""
    verdicts = defaultdict(list)
    for row in log:
        verdicts[row["position"]].append(f"{row['shadow_verdict']} {row['sub_type']}")
    if own_position:
        verdicts.setdefault(own_position, ["This case"])
    ranked = sorted(
        order.lines, key=lambda line: (line.position != own_position, line.position not in verdicts)
    )
    shown = sorted(ranked[:_MOST_ROWS], key=lambda line: line.position)
    rows: list[list[Shown]] = [
        [
            line.label,
            f"{line.item} ({line.description})" if line.description else line.item,
            line.quantity,
            line.uom,
            None if line.unit_price is None else with_places(line.unit_price, 2),
            ", ".join(verdicts.get(line.position, ())) or no_verdict,
        ]
        for line in shown
    ]
    title = "Lines" if len(shown) == len(order.lines) else f"{len(shown)} of {len(order.lines):,} lines"
    marked = frozenset(at for at, line in enumerate(shown) if line.position in verdicts)
    return Listing(title, ("Line", "Item", "Quantity", "Unit", "Price", "Verdict"), rows, marked)


def _versions(earlier: Order, repeat: Order) -> SideBySide:
    left, right = _described(earlier), _described(repeat)
    pairs = [
        Pair(label, left.get(label), right.get(label), left.get(label) != right.get(label))
        for label in left | right
    ]
    if len(pairs) > _MOST_ROWS:
        pairs = [pair for pair in pairs if pair.differs][:_MOST_ROWS]
    return SideBySide("The two versions", "Earlier", "This one", pairs)


def _described(order: Order) -> dict[str, str]:
    described = {
        "Purpose": order.purpose,
        "Release": order.release,
        "Ordered on": order.ordered_on,
        "Ship to": ", ".join(place.code or place.name for place in order.ship_tos),
    }
    for line in order.lines:
        label = f"Line {line.label}"
        described[f"{label} ({line.position})" if label in described else label] = _terms(line)
    return described


def _terms(line: Line) -> str:
    quantity = "" if line.quantity is None else readable(line.quantity)
    price = "" if line.unit_price is None else f"at {readable(line.unit_price, 2)}"
    places = [place.code or place.name for place in line.ship_tos]
    places += [f"{split.store} ({readable(split.quantity)})" for split in line.splits if split.quantity]
    destination = f"to {', '.join(places)}" if places else ""
    return " ".join(filter(None, (quantity, line.uom, line.item, price, destination)))
