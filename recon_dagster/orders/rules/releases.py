"""Whether the releases of a blanket order stay within it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.money import ZERO, readable
from recon_dagster.orders.models.labels import ProblemKind, Purpose
from recon_dagster.orders.models.master import Item
from recon_dagster.orders.models.orders import Line, Order, Problem
from recon_dagster.orders.rules.identify import Catalogue

_Goods = tuple[Item, str | None]  # an item in one unit


def check_release(
    release: Order,
    blanket: Order | None,
    earlier: Sequence[Order],
    catalogue: Catalogue,
    *,
    by_master: bool = True,
) -> Iterator[Problem]:
    """Its limits are a firm blanket's quantities, and those agreed in the master for the PO number."""
    if blanket and (blanket.cancels or blanket.asks_for is Purpose.HOLD):
        yield Problem(ProblemKind.NOT_FIRM, "Its blanket order has been cancelled or put on hold.")
        return
    called = _totals([*earlier, release], catalogue)
    firm = _totals([blanket], catalogue) if blanket and blanket.is_firm_blanket else None
    agreed = catalogue.master.expected_quantities(release.po_number) if by_master else {}
    for line, goods in _goods(release, catalogue):
        item, uom = goods
        if item in agreed and any(other is item and unit != uom for other, unit in called):
            message = f"The releases order {item.sku} in several units, so they have no total to compare."
            yield Problem(ProblemKind.NOT_COMPARED, message, line.position)
        limits = {"the blanket order has": firm and firm[goods], "the master agrees": agreed.get(item)}
        for source, limit in limits.items():
            if isinstance(limit, Decimal) and called[goods] > limit:
                total = " ".join(filter(None, (readable(called[goods]), uom)))
                message = f"The releases come to {total} of {item.sku}, but {source} {readable(limit)}."
                yield Problem(ProblemKind.NOT_AGREED, message, line.position)


def _totals(orders: Iterable[Order], catalogue: Catalogue) -> dict[_Goods, Decimal]:
    totals: dict[_Goods, Decimal] = defaultdict(Decimal)
    for order in orders:
        for line, goods in _goods(order, catalogue):
            totals[goods] += line.quantity or ZERO
    return totals


def _goods(order: Order, catalogue: Catalogue) -> Iterator[tuple[Line, _Goods]]:
    for line in order.lines:
        if isinstance(item := catalogue.identify(line), Item):
            terms = item.terms_for(line.uom)
            yield line, (item, terms.uom if terms and terms.uom else line.uom)
