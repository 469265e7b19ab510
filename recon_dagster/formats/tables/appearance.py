"""What an .xlsx workbook shows besides its cells' values: notes, text boxes, page headers and rows' looks."""

import re
import zipfile
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from recon_dagster.core.currencies import SHARED_SIGNS, SIGNS, is_currency, mark_in
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.colours import is_red

Element = Any

_NOTES_PART = re.compile(r"xl/(?:comments/)?comments?\d*\.xml")
_DRAWING_PART = re.compile(r"xl/drawings/[^/]+\.xml")
_PAGE_CODE = re.compile(r'&(?:"[^"]*"|K[\dA-F+-]{6}|\d+|[A-Z])|[Pp]age (?=&P)|(?<=&P) (?:of|sur)')
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^\]-]*)|((?:\\.)+)|([$€£¥])')
_INDEXED_REDS = ("2", "10")


@dataclass(frozen=True)
class _Look:
    mark: str = ""  # how it is set apart
    unit: str = ""  # the words and signs that its number format adds


_PLAIN = _Look()


@dataclass(frozen=True)
class Appearance:
    """Of one sheet. Parsing it is slow, so it is read once and then asked about any rows and columns."""

    notes: Sequence[str] = ()  # of cells, then the lines of text boxes, then the page's headers and footers
    _hidden_rows: Collection[int] = ()
    _cells: Sequence[tuple[int, int, _Look]] = ()  # by row and column, those that have a mark or a unit

    def marks(self, rows: Container[int], columns: Container[int] | None = None) -> list[tuple[int, str]]:
        """Each a row, and "hidden", "struck out" or "in red". A hidden row is so in every column."""
        found = {(row, look.mark) for row, look in self._looks(rows, columns) if look.mark}
        return sorted(found.union((row, "hidden") for row in self._hidden_rows if row in rows))

    def units(self, rows: Container[int], columns: Container[int] | None = None) -> list[str]:
        """The words and signs that number formats add."""
        return sorted({look.unit for _, look in self._looks(rows, columns)} - {""})

    def currencies(self, rows: Container[int], columns: Container[int]) -> list[str]:
        """Those among the units, each as its code or as a sign that several share."""
        marks = {SIGNS.get(mark, mark) for mark in map(mark_in, self.units(rows, columns))}
        return sorted(mark for mark in marks if mark in SHARED_SIGNS or is_currency(mark))

    def _looks(self, rows: Container[int], columns: Container[int] | None) -> Iterator[tuple[int, _Look]]:
        for row, column, look in self._cells:
            if row in rows and (columns is None or column in columns):
                yield row, look


def read_appearance(file: InputFile, sheet_name: str) -> Appearance:
    """Any other kind of file has none."""
    if not zipfile.is_zipfile(file.path):
        return Appearance()
    with zipfile.ZipFile(file.path) as package:
        parts = (_part(package, name) for name in filter(_NOTES_PART.fullmatch, package.namelist()))
        notes = ["".join(note.itertext()) for part in parts for note in part.iterfind(".//{*}comment")]
        drawings = (_part(package, name) for name in filter(_DRAWING_PART.fullmatch, package.namelist()))
        notes += [line for drawing in drawings for line in _drawn_lines(drawing) if line]
        sheet, looks = _sheet(package, sheet_name), _looks(_part(package, "xl/styles.xml"))
    notes += [
        _PAGE_CODE.sub(" ", margin.text or "").strip() for margin in sheet.iterfind("{*}headerFooter/*")
    ]
    hidden, cells = [], []
    for number, row in enumerate(sheet.iterfind("{*}sheetData/{*}row"), 1):
        at = int(row.get("r", number))
        if row.get("hidden") in ("1", "true"):
            hidden.append(at)
        for place, cell in enumerate(row):
            look = looks.get(cell.get("s", "0"), _PLAIN)
            if cell.get("t", "n") != "n":  # a number format adds nothing to text
                look = _Look(look.mark)
            if len(cell) and (look.mark or look.unit):
                cells.append((at, _column(cell, place), look))
    return Appearance(notes, hidden, cells)


def _drawn_lines(drawing: Element) -> Iterator[str]:
    """Of text boxes and shapes. A fallback is what older programs show in place of a slicer or a chart."""
    for paragraph in drawing.iterfind(".//{*}txBody/{*}p"):
        if next(paragraph.iterancestors("{*}Fallback"), None) is None:
            runs = paragraph.iter("{*}t", "{*}br")
            yield "".join(" " if run.tag.endswith("}br") else run.text or "" for run in runs).strip()


def _column(cell: Element, place: int) -> int:
    """From 0. Empty cells are left out of a row, so its address counts where it has one."""
    letters = cell.get("r", "").rstrip("0123456789")
    return (
        sum((ord(letter) - 64) * 26**at for at, letter in enumerate(letters[::-1])) - 1 if letters else place
    )


def _part(package: zipfile.ZipFile, name: str) -> Element:
    """Empty where the workbook lacks it."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(package.read(name) or b"<a/>", parser) if name in package.namelist() else None
    return etree.Element("none") if root is None else root


def _sheet(package: zipfile.ZipFile, name: str) -> Element:
    sheets = _part(package, "xl/workbook.xml").iterfind(".//{*}sheet")
    ids = [id_ for s in sheets if s.get("name") == name for key, id_ in s.items() if key.endswith("}id")]
    links = _part(package, "xl/_rels/workbook.xml.rels")
    target = next((link.get("Target", "") for link in links if link.get("Id") in ids), "")
    return _part(package, target[1:] if target.startswith("/") else f"xl/{target}")


def _looks(styles: Element) -> dict[str, _Look]:
    """By the number of a cell's style."""

    def numbered(path: str) -> dict[str, Element]:
        return {str(at): element for at, element in enumerate(styles.iterfind(path))}

    fonts, fills = numbered("{*}fonts/{*}font"), numbered("{*}fills/{*}fill")
    formats = {own.get("numFmtId"): own.get("formatCode", "") for own in styles.iterfind("{*}numFmts/*")}
    looks = {}
    for number, style in numbered("{*}cellXfs/{*}xf").items():
        parts = (fonts.get(style.get("fontId")), fills.get(style.get("fillId")))
        own = [element for part in parts if part is not None for element in part.iter()]
        is_struck = any(e.tag.endswith("}strike") and e.get("val") not in ("0", "false") for e in own)
        in_red = any(is_red(e.get("rgb", "")[-6:]) or e.get("indexed") in _INDEXED_REDS for e in own)
        literals = _LITERAL.findall(formats.get(style.get("numFmtId"), "").split(";")[0])
        unit = " ".join("".join(literal).replace("\\", "") for literal in literals).strip(" \xa0-/.,:()")
        looks[number] = _Look("struck out" if is_struck else "in red" if in_red else "", unit)
    return looks
