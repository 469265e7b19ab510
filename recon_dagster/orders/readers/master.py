"""The master folder: items, ship-tos, expected lines and customers' addresses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from recon_dagster.casebook.outbox import is_address
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, plain
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.settings import ReadingSettings
from recon_dagster.intake.tables import Field, Record, read_table
from recon_dagster.orders.master import IdKind, ItemRow, Master, Terms, code_key
from recon_dagster.orders.models import ShipTo, parse_amount

_SKU_HEADINGS = ("vendor item", "vendor part", "item", "item number", "item code", "part number")
_CUSTOMER = Field("customer", synonyms=("sender", "sender id", "customer id"))
_FIELDS = {
    "items": (
        Field("sku", synonyms=_SKU_HEADINGS),
        Field("upc", synonyms=("gtin", "ean", "barcode", "upc code")),
        Field("buyer_item", synonyms=("buyer part", "buyer item number", "customer item")),
        Field("uom", synonyms=("unit", "unit of measure")),
        Field("price", "number", ("unit price",)),
        Field("min_qty", "number", ("min quantity", "minimum quantity", "minimum", "min", "moq")),
        Field("max_qty", "number", ("max quantity", "maximum quantity", "maximum", "max")),
        Field("order_multiple", "number", ("multiple",)),
    ),
    "ship_tos": (
        _CUSTOMER,
        Field("code", synonyms=("ship to code", "ship to", "store", "location code")),
        Field("name", synonyms=("ship to name",)),
    ),
    "expected_lines": (
        Field("po_number", synonyms=("po", "purchase order"), required=True),
        Field("sku", synonyms=_SKU_HEADINGS, required=True),
        Field("quantity", "number", ("qty",), required=True),
    ),
    "customers": (_CUSTOMER, Field("email", synonyms=("email address", "address"), required=True)),
}
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# In any letter case, as `_records` finds them.
FILE_PATTERNS = tuple(re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", name) + ".*" for name in _FIELDS)
_UNIT_CODES = {"EACH": "EA", "CASE": "CA", "BOX": "BX", "PIECE": "PC", "PACK": "PK", "DOZEN": "DZ"}


def read_master(folder: Path, settings: ReadingSettings) -> Master | None:
    """None if the folder has no items."""
    items = _records(folder, "items", settings)
    if items is None:
        return None
    if not items:
        raise InputError("items.csv", "it lists no items", cure="Export it again.")
    return Master(
        _item_rows(items),
        _ship_tos(_records(folder, "ship_tos", settings) or ()),
        _expected(_records(folder, "expected_lines", settings) or ()),
    )


def read_addresses(folder: Path, settings: ReadingSettings) -> dict[str, str]:
    addresses: dict[str, str] = {}
    for record in _records(folder, "customers", settings) or ():
        if not (address := record.text("email")):
            continue
        if not is_address(address):
            raise record.error(f"{quoted(address)} is not one e-mail address")
        if addresses.setdefault(_customer(record), address) != address:
            raise record.error("this customer has another address in an earlier row", "Keep one.")
    return addresses


def _records(folder: Path, name: str, settings: ReadingSettings) -> list[Record] | None:
    names = {name + suffix for suffix in _SUFFIXES}
    paths = sorted(path for path in folder.glob("*") if path.name.lower() in names)
    if len(paths) > 1:
        raise InputError(paths[0].name, f"{paths[1].name} is in the folder too", cure="Keep one.")
    return read_table(InputFile.at(paths[0], settings), _FIELDS[name]).records if paths else None


def _item_rows(records: Sequence[Record]) -> list[ItemRow]:
    rows = [_item_row(record) for record in records]
    first: dict[tuple[str, str | None], tuple[int, Terms]] = {}
    for record, row in zip(records, rows, strict=True):
        earlier, terms = first.setdefault((row.sku.upper(), row.uom), (record.row, row.terms))
        if terms != row.terms:
            problem = f"{quoted(row.sku)} has another price or other limits for this unit in row {earlier}"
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
    )
    if terms.max_qty and (terms.min_qty or ZERO) > terms.max_qty:
        raise record.error("min_qty is above max_qty")
    unit = (record.text("uom") or "").upper()
    return ItemRow(next(iter(ids.values())), ids, _UNIT_CODES.get(unit, unit) or None, terms)


def _ship_tos(records: Sequence[Record]) -> dict[str, list[ShipTo]]:
    places = defaultdict(list)
    for record in records:
        place = ShipTo(_code(record, "code"), record.text("name") or "")
        if not (place.code or place.name):
            raise record.error("the row has no code or name", "Give it one, or remove the row.")
        places[_customer(record)].append(place)
    return places


def _expected(records: Sequence[Record]) -> dict[tuple[str, str], Decimal]:
    totals: dict[tuple[str, str], Decimal] = {}
    for record in records:
        key = code_key(_code(record, "po_number")), _code(record, "sku").upper()
        if not all(key):
            raise record.error("the row needs both a po_number and a sku")
        if (quantity := _amount(record, "quantity")) is not None:
            totals[key] = totals.get(key, ZERO) + quantity
    return totals


def _customer(record: Record) -> str:
    return code_key(_code(record, "customer"))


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
