"""The master folder: items, prices, ship-tos, expected lines and customers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.mail.outbox import is_address
from recon_dagster.core.currencies import can_mean, mark_in
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, plain
from recon_dagster.formats.tables.grids import cell_text, is_blank
from recon_dagster.formats.tables.reading import Record, Sheet, cell_at
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.master import (
    EVERY_CUSTOMER,
    Customer,
    IdKind,
    Item,
    ItemRow,
    Master,
    PriceRow,
    Terms,
    Unread,
    code_key,
    unit_code,
)
from recon_dagster.orders.models.orders import ShipTo
from recon_dagster.orders.readers.sheets import MasterTables


def read_master(tables: MasterTables, currency: str) -> Master | None:
    """None if the folder has no items. Their prices are to be in `currency`."""
    if "items" not in tables.sheets:
        return None
    if not _records(tables, "items"):
        raise InputError("items.csv", "it lists no items", cure="Export it again.")
    for name in {"items", "prices"} & tables.sheets.keys():
        _require_currency(tables.sheets[name], currency)
    master = Master(
        _item_rows(_records(tables, "items")),
        _ship_tos(_records(tables, "ship_tos")) if "ship_tos" in tables.sheets else None,
        _expected(_records(tables, "expected_lines")),
        read_customers(tables),
        Unread(list(_remarks(tables)), tables.unused_columns),
    )
    _add_prices(master, _records(tables, "prices"))
    return master


def check_tables(tables: MasterTables, currency: str) -> Sequence[str]:
    """Raises at a fault, also in files that have come before the items. Returns what goes uncompared."""
    if master := read_master(tables, currency):
        return master.unread.remarks
    read_customers(tables)
    _ship_tos(_records(tables, "ship_tos"))
    _expected(_records(tables, "expected_lines"))
    if "prices" in tables.sheets:
        _require_currency(tables.sheets["prices"], currency)
    for record in _records(tables, "prices"):
        _price_row(record)
    return ["No order is compared until the items are uploaded too."]


def read_customers(tables: MasterTables) -> dict[str, Customer]:
    customers: dict[str, Customer] = {}
    for record in _records(tables, "customers"):
        customer = Customer(*(_words(record, name) for name in ("email", "terms", "status")))
        if customer.email and not is_address(customer.email):
            raise record.error(f"{quoted(customer.email)} is not one e-mail address")
        if customers.setdefault(_customer(record), customer) != customer:
            problem = "this customer has another address, other terms or another status in an earlier row"
            raise record.error(problem, "Keep one.")
    return customers


def _records(tables: MasterTables, name: str) -> list[Record]:
    if not (sheet := tables.sheets.get(name)):
        return []
    # An item may be called Total Care.
    named_total = (record for record in sheet.totals if name != "expected_lines" and record.text("sku"))
    return [*sheet.records, *named_total]


def _require_currency(sheet: Sheet, currency: str) -> None:
    for record in (record for record in sheet.records if record.number("price") is not None):
        price = cell_text(cell_at(record.cells, sheet.header, "price"))
        for mark in filter(None, ((record.text("currency") or "").upper(), mark_in(price))):
            if not is_blank(mark) and not can_mean(mark, currency):
                cure = "Set currency under [orders] in recon.toml, and give every price in it."
                raise record.error(
                    f"the price is in {quoted(mark)}, and prices are taken as {currency}", cure
                )


def _remarks(tables: MasterTables) -> Iterator[str]:
    if absent := [
        name for name in tables.absent("items") if name != "price" or "prices" not in tables.sheets
    ]:
        yield f"Not compared, because the items have no such column: {', '.join(absent)}."
    if "ship_tos" not in tables.sheets:
        yield "Ship-tos are not compared, because there is no ship_tos.csv."
    if unused := tables.sheets["items"].header.unmapped:
        yield f"Columns of the items that are not used: {', '.join(unused)}."


def _item_rows(records: Sequence[Record]) -> list[ItemRow]:
    rows = [_item_row(record) for record in records]
    first: dict[tuple[str, str | None], tuple[int, Terms]] = {}
    for record, row in zip(records, rows, strict=True):
        earlier, terms = first.setdefault((row.sku.upper(), row.terms.uom), (record.row, row.terms))
        if terms != row.terms:
            problem = f"{quoted(row.sku)} has another price, status or limit for this unit in row {earlier}"
            raise record.error(problem, "Keep one row for each item and unit.")
    return rows


def _item_row(record: Record) -> ItemRow:
    ids = {kind: value for kind in IdKind if (value := _code(record, kind))}
    if not ids:
        raise record.error("the row has no sku, upc or buyer_item", "Give it one, or remove the row.")
    terms = Terms(
        price=_amount(record, "price"),
        min_qty=_amount(record, "min_qty"),
        # Stock systems export 0 for "no limit".
        max_qty=_amount(record, "max_qty") or None,
        order_multiple=_amount(record, "order_multiple") or None,
        pack=_amount(record, "pack") or None,
        uom=unit_code(record.text("uom") or ""),
        status=_words(record, "status"),
    )
    if terms.max_qty and (terms.min_qty or ZERO) > terms.max_qty:
        raise record.error("min_qty is above max_qty")
    return ItemRow(next(iter(ids.values())), ids, terms)


def _add_prices(master: Master, records: Sequence[Record]) -> None:
    first: dict[tuple[Item, str, str | None, object], tuple[int, Decimal]] = {}
    for record in records:
        sku, row = _code(record, "sku"), _price_row(record)
        items = [item for item in master.find(sku, IdKind) if not row.uom or item.terms_for(row.uom)]
        if not items:
            master.unread.prices.setdefault(row.customer, []).append(f"{sku} {row.uom or ''}".strip())
        for item in items[:1]:
            if row.uom is None and len(item.terms) > 1:
                raise record.error(f"{quoted(sku)} is sold in several units", "Give the row a uom.")
            earlier, price = first.setdefault(
                (item, row.customer, row.uom, row.rank), (record.row, row.price)
            )
            if price != row.price:
                raise record.error(f"row {earlier} gives {quoted(sku)} another price", "Keep one.")
            master.add_price(item, row)


def _price_row(record: Record) -> PriceRow:
    price = _amount(record, "price")
    if price is None or not record.text("sku"):
        raise record.error("the row needs both a sku and a price")
    start, end = record.date("valid_from") or date.min, record.date("valid_to") or date.max
    if start > end:
        raise record.error("valid_from is after valid_to")
    uom, min_qty = unit_code(record.text("uom") or ""), _amount(record, "min_qty") or ZERO
    return PriceRow(_customer(record), uom, min_qty, start, end, price)


def _ship_tos(records: Sequence[Record]) -> dict[str, list[ShipTo]]:
    places = defaultdict(list)
    for record in records:
        address = (_words(record, name) for name in ("street", "city", "postal_code"))
        place = ShipTo(_code(record, "code"), record.text("name") or "", *address)
        if not (place.code or place.name):
            raise record.error("the row has no code or name", "Give it one, or remove the row.")
        places[_customer(record)].append(place)
    return places


def _expected(records: Sequence[Record]) -> dict[tuple[str, str], Decimal]:
    totals: dict[tuple[str, str], Decimal] = {}
    for record in records:
        key = code_key(_code(record, "po_number")), _code(record, "sku")
        if not all(key):
            raise record.error("the row needs both a PO number and a SKU")
        if (quantity := _amount(record, "quantity")) is not None:
            totals[key] = totals.get(key, ZERO) + quantity
    return totals


def _customer(record: Record) -> str:
    name = code_key(_code(record, "customer"))
    return EVERY_CUSTOMER if name in ("*", "ALL") or is_blank(name) else name


def _words(record: Record, name: str) -> str:
    text = record.text(name)
    return "" if text is None or is_blank(text) else text


def _code(record: Record, name: str) -> str:
    code = record.text(name) or ""
    if re.fullmatch(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+", code):
        problem = f"a spreadsheet has rounded the {name} to {quoted(code)}"
        raise record.error(problem, "Format the column as text, and export it again from its source.")
    return code


def _amount(record: Record, name: str) -> Decimal | None:
    amount = record.number(name)
    if amount is not None and parse_amount(plain(amount)) is None:
        raise record.error(f"{name} is {plain(amount)}, which is negative or has too many digits")
    return amount
