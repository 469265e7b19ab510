"""Finds each file of the master and its profile, and refuses unclear headings and formula errors."""

import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.appearance import read_appearance
from recon_dagster.formats.tables.columns import read_with_profile
from recon_dagster.formats.tables.profiles import is_listed, read_profiles
from recon_dagster.formats.tables.reading import Field, Sheet, header_key
from recon_dagster.orders.models.codes import HARMLESS_COLUMNS
from recon_dagster.orders.models.profiles import OrdersProfile, Profiles

_SKU_HEADINGS = ("vendor item", "vendor part", "item", "item number", "item code", "part number")
_CUSTOMER = Field("customer", synonyms=("sender", "sender id", "customer id", "customer code"))
_UOM = Field("uom", synonyms=("unit", "unit of measure", "units", "u/m"))
_PRICE_HEADINGS = ("unit price", "net price", "list price", "sales price")
_MIN_QTY = Field("min_qty", "number", ("min quantity", "minimum quantity", "minimum", "min", "moq"))
_CURRENCY = Field("currency", synonyms=("ccy", "currency code", "price currency"))
FIELDS = {
    "items": (
        Field("sku", synonyms=_SKU_HEADINGS),
        Field("upc", synonyms=("gtin", "ean", "barcode", "upc code")),
        Field("buyer_item", synonyms=("buyer part", "buyer item number", "customer item")),
        _UOM,
        Field("price", "number", _PRICE_HEADINGS),
        _MIN_QTY,
        Field("max_qty", "number", ("max quantity", "maximum quantity", "maximum", "max")),
        Field("order_multiple", "number", ("multiple", "order increment")),
        _CURRENCY,
        Field("status", synonyms=("item status",)),
        Field("pack", "number", ("case pack", "pack size")),
    ),
    "prices": (
        _CUSTOMER,
        Field("sku", synonyms=_SKU_HEADINGS, required=True),
        _UOM,
        Field("price", "number", _PRICE_HEADINGS, required=True),
        _MIN_QTY,
        Field("valid_from", "date", ("from", "start", "start date", "effective from", "effective date")),
        Field("valid_to", "date", ("to", "end", "end date", "effective to", "valid until", "expiry date")),
        _CURRENCY,
    ),
    "ship_tos": (
        _CUSTOMER,
        Field("code", synonyms=("ship to code", "ship to", "store", "location code")),
        Field("name", synonyms=("ship to name",)),
        Field("street", synonyms=("street address", "address", "address 1", "address line 1")),
        Field("city", synonyms=("town",)),
        Field("postal_code", synonyms=("postcode", "zip", "zip code")),
    ),
    "expected_lines": (
        Field("po_number", synonyms=("po", "purchase order"), required=True),
        Field("sku", synonyms=_SKU_HEADINGS, required=True),
        Field("quantity", "number", ("qty",), required=True),
    ),
    "customers": (
        _CUSTOMER,
        Field("email", synonyms=("email address", "address")),
        Field("terms", synonyms=("payment terms",)),
        Field("status", synonyms=("customer status",)),
    ),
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
# In any language: #N/A, #NV, #REF!, #NAME?, a column too narrow for its figure, and LibreOffice's Err:502.
_FORMULA_ERROR = re.compile(r"#(?:N[/.]?[A-Z]|[¡¿]?[^\W\d][\w/.]*[!?]|#+)|Err:\d+", re.IGNORECASE)
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
PROFILE_FILES = "orders/*.toml"
# Wide enough for every spelling that `_file` finds.
FILE_PATTERNS = tuple(
    re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", name.removesuffix("s")).replace("_", "*") + "*"
    for name in FIELDS
)


def profiles_in(reference: Path) -> Profiles:
    return Profiles(read_profiles(OrdersProfile, reference.glob(PROFILE_FILES)))


class MasterTables:
    """`sheets` and `unused_columns` are by the file's name without its suffix."""

    def __init__(
        self,
        folder: Path,
        settings: ReadingSettings,
        profiles: Profiles,
        names: Iterable[str] = tuple(FIELDS),
    ) -> None:
        self.sheets: dict[str, Sheet] = {}
        self.unused_columns: dict[str, list[str]] = {}
        self._profiles = profiles
        for name in names:
            if file := _file(folder, name, settings):
                sheet, unused = read_with_profile(file, FIELDS[name], profiles.of(name))
                self.sheets[name] = sheet
                self.unused_columns[name] = [c for c in unused if not is_listed(c, HARMLESS_COLUMNS)]
                self._require_clear_headings(file, name)
                _require_no_formula_error(sheet)
                _require_nothing_struck_out(file, sheet)

    def absent(self, name: str) -> list[str]:
        """The columns that a rule needs and the file lacks."""
        present = {*self.sheets[name].header.positions, *self._profiles.of(name).columns}
        return [field.name for field in FIELDS[name] if field.name in _RESEMBLANCES.keys() - present]

    def _require_clear_headings(self, file: InputFile, name: str) -> None:
        header = self.sheets[name].header
        others = [text for text in header.unmapped if not self._profiles.of(name).ignores_column(text)]
        for field, heading in product(self.absent(name), others):
            if re.search(_RESEMBLANCES[field], header_key(heading)):
                raise file.error(
                    f"there is no {field} column, but {quoted(heading)} may be it",
                    place=f"row {header.row.number}",
                    cure=f"Rename it to {field}. If it is something else, add an empty {field} column.",
                )


def is_master_file(name: str, path: Path) -> bool:
    """`path` is within the folder. Ship-To.csv is ship_tos.csv."""
    is_spelt = re.fullmatch(name.replace("_", "[-_ ]?") + "?", str(path.with_suffix("")), re.IGNORECASE)
    return bool(is_spelt) and path.suffix.lower() in _SUFFIXES


def _file(folder: Path, name: str, settings: ReadingSettings) -> InputFile | None:
    paths = sorted(path for path in folder.glob("*") if is_master_file(name, Path(path.name)))
    if len(paths) > 1:
        raise InputError(paths[0].name, f"{paths[1].name} is in the folder too", cure="Keep one.")
    return InputFile.at(paths[0], settings) if paths else None


def _require_nothing_struck_out(file: InputFile, sheet: Sheet) -> None:
    rows = {record.row for record in sheet.records}
    for row, mark in read_appearance(file, sheet.name).marks(rows, set(sheet.header.positions.values())):
        if mark == "struck out":
            cure = "Delete what no longer holds, or remove the line through it."
            raise file.error("it is struck out, and yet would count", place=f"row {row}", cure=cure)


def _require_no_formula_error(sheet: Sheet) -> None:
    for record in sheet.records:
        for cell in record.cells:
            if isinstance(cell, str) and cell[:1] in "#E" and _FORMULA_ERROR.fullmatch(cell):
                raise record.error(
                    f"{quoted(cell)} is a formula error", "Mend the formula, and save it again."
                )
