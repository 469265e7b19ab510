"""Profiles in reference/orders/: one for a file of the master, such as items.toml, or for a customer."""

from collections.abc import Collection, Mapping
from typing import ClassVar, Literal

from recon_dagster.formats.tables.profiles import Profile
from recon_dagster.orders.models.master import code_key

ACTIVE, STOPPED = "active", "stopped"


class OrdersProfile(Profile):
    FIELDS: ClassVar[Collection[str]] = (
        *("sku", "upc", "buyer_item", "uom", "price", "currency", "status", "pack"),
        *("min_qty", "max_qty", "order_multiple", "valid_from", "valid_to", "po_number", "quantity"),
        *("customer", "email", "terms", "code", "name", "street", "city", "postal_code"),
    )
    MEANINGS: ClassVar[Mapping[str, Collection[str]]] = {"status": (ACTIVE, STOPPED)}

    accept: tuple[str, ...] = ()  # for a customer: what its orders may have without a question
    changed_quantity: Literal["difference", "new_quantity"] | None = None  # for a customer: what POC04 is


class Profiles:
    def __init__(self, found: Mapping[str, OrdersProfile]) -> None:
        self._by_name = {code_key(name): profile for name, profile in found.items()}
        self._empty = OrdersProfile()

    def of(self, name: str) -> OrdersProfile:
        return self._by_name.get(code_key(name), self._empty)
