"""The master folder: items, ship-tos, expected lines and customers' addresses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product
from pathlib import Path

from recon_dagster.casebook.outbox import is_address
from recon_dagster.core.currencies import can_mean, mark_in
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, plain
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.grids import cell_text, is_blank
from recon_dagster.intake.settings import ReadingSettings
from recon_dagster.intake.tables import Field, Header, Record, Sheet, cell_at, header_key, read_table
from recon_dagster.orders.master import IdKind, ItemRow, Master, Terms, code_key, unit_code
from recon_dagster.orders.models import ShipTo, parse_amount

_SKU_HEADINGS = ("vendor item", "vendor part", "item", "item number", "item code", "part number")
_CUSTOMER = Field("customer", synonyms=("sender", "sender id", "customer id", "customer code"))
_FIELDS = {
    "items": (
        Field("sku", synonyms=_SKU_HEADINGS),
        Field("upc", synonyms=("gtin", "ean", "barcode", "upc code")),
        Field("buyer_item", synonyms=("buyer part", "buyer item number", "customer item")),
        Field("uom", synonyms=("unit", "unit of measure", "units", "u/m")),
        Field("price", "number", ("unit price", "net price", "list price", "sales price")),
        Field("min_qty", "number", ("min quantity", "minimum quantity", "minimum", "min", "moq")),
        Field("max_qty", "number", ("max quantity", "maximum quantity", "maximum", "max")),
        Field("order_multiple", "number", ("multiple", "order increment")),
        Field("currency", synonyms=("ccy", "currency code", "price currency")),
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
# Without one of these columns every line passes its rule, so a heading that may mean it is never passed over.
_RESEMBLANCES = {
    "uom": "uom|measure",
    "price": "price|prix|preis|tarif|wholesale|^(unit)?(cost|rate|amount)$",
    "min_qty": "^min.*(qty|quant|order)",
    "max_qty": "^max.*(qty|quant|order)",
    "order_multiple": "multiple",
    "customer": "customer|sender|partner",
}
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
# Wide enough for every spelling that `_records` finds.
FILE_PATTERNS = tuple(
    re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", name.removesuffix("s")).replace("_", "*") + "*"
    for name in _FIELDS
)


def read_master(folder: Path, settings: ReadingSettings, currency: str) -> Master | None:
    """None if the folder has no items. Their prices are to be in `currency`."""
    items = _sheet(folder, "items", settings)
    if items is None:
        return None
    if not items.records:
        raise InputError("items.csv", "it lists no items", cure="Export it again.")
    _require_currency(items, currency)
    return Master(
        _item_rows(items.records),
        _ship_tos(_records(folder, "ship_tos", settings)),
        _expected(_records(folder, "expected_lines", settings)),
        list(_remarks(items.header)),
    )


def read_addresses(folder: Path, settings: ReadingSettings) -> dict[str, str]:
    addresses: dict[str, str] = {}
    for record in _records(folder, "customers", settings):
        if not (address := record.text("email")):
            continue
        if not is_address(address):
            raise record.error(f"{quoted(address)} is not one e-mail address")
        if addresses.setdefault(_customer(record), address) != address:
            raise record.error("this customer has another address in an earlier row", "Keep one.")
    return addresses


def _records(folder: Path, name: str, settings: ReadingSettings) -> list[Record]:
    sheet = _sheet(folder, name, settings)
    return sheet.records if sheet else []


def _sheet(folder: Path, name: str, settings: ReadingSettings) -> Sheet | None:
    spelling = re.compile(name.replace("_", "[-_ ]?") + "?", re.IGNORECASE)  # Ship-To.csv is ship_tos.csv
    paths = sorted(
        p for p in folder.glob("*") if spelling.fullmatch(p.stem) and p.suffix.lower() in _SUFFIXES
    )
    if len(paths) > 1:
        raise InputError(paths[0].name, f"{paths[1].name} is in the folder too", cure="Keep one.")
    if not paths:
        return None
    file = InputFile.at(paths[0], settings)
    sheet = read_table(file, _FIELDS[name])
    _require_clear_headings(file, sheet.header, _FIELDS[name])
    return sheet


def _require_currency(items: Sheet, currency: str) -> None:
    for record in (record for record in items.records if record.number("price") is not None):
        price = cell_text(cell_at(record.cells, items.header, "price"))
        for mark in ((record.text("currency") or "").upper(), mark_in(price)):
            if not is_blank(mark) and not can_mean(mark, currency):
                cure = "Set currency under [orders] in recon.toml, and give every price in it."
                raise record.error(
                    f"the price is in {quoted(mark)}, and prices are taken as {currency}", cure
                )


def _remarks(header: Header) -> Iterator[str]:
    if absent := [f.name for f in _FIELDS["items"] if f.name in _RESEMBLANCES.keys() - header.positions]:
        yield f"Not compared, because the items have no such column: {', '.join(absent)}."
    if header.unmapped:
        yield f"Columns of the items that are not used: {', '.join(header.unmapped)}."


def _require_clear_headings(file: InputFile, header: Header, fields: Sequence[Field]) -> None:
    absent = [f.name for f in fields if f.name in _RESEMBLANCES and f.name not in header.positions]
    for name, heading in product(absent, header.unmapped):
        if re.search(_RESEMBLANCES[name], header_key(heading)):
            raise file.error(
                f"there is no {name} column, but {quoted(heading)} may be it",
                place=f"row {header.row.number}",
                cure=f"Rename it to {name}. If it is something else, add an empty {name} column.",
            )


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
    return ItemRow(next(iter(ids.values())), ids, unit_code(record.text("uom") or ""), terms)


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
        key = code_key(_code(record, "po_number")), _code(record, "sku")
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
