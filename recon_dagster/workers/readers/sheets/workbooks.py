"""What an .xlsx workbook shows besides its cells' values: notes, page headers and the look of a row."""

import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from recon_dagster.core.errors import quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.colours import is_red
from recon_dagster.workers.readers.prose import Text, whole

Element = Any

_NOTES_PART = re.compile(r"xl/(?:comments/)?comments?\d*\.xml")
_PAGE_CODE = re.compile(r'&(?:"[^"]*"|K[\dA-F+-]{6}|\d+|[A-Z])|[Pp]age (?=&P)|(?<=&P) (?:of|sur)')
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^\]-]*)|((?:\\.)+)|([$€£¥])')
_INDEXED_REDS = ("2", "10")


@dataclass(frozen=True)
class _Look:
    mark: str = ""  # how it is set apart
    unit: str = ""  # the words and signs that its number format adds


def workbook_texts(file: InputFile, sheet_name: str, rows: Collection[int]) -> Iterator[Text]:
    """`rows` are the workers' rows of that sheet."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as package:
        for name in filter(_NOTES_PART.fullmatch, package.namelist()):
            for note in _part(package, name).iterfind(".//{*}comment"):
                yield from (None, whole("".join(note.itertext())))
        sheet, looks = _sheet(package, sheet_name), _looks(_part(package, "xl/styles.xml"))
    for margin in sheet.iterfind("{*}headerFooter/*"):
        yield from (None, whole(_PAGE_CODE.sub(" ", margin.text or "").strip()))
    units = set()
    for number, row in enumerate(sheet.iterfind("{*}sheetData/{*}row"), 1):
        if (at := int(row.get("r", number))) not in rows:
            continue
        own = [(cell, looks.get(cell.get("s", "0"), _Look())) for cell in row if len(cell)]
        units |= {look.unit for cell, look in own if cell.get("t", "n") == "n"}
        marks = {look.mark for _, look in own} | {"hidden" * (row.get("hidden") in ("1", "true"))}
        yield from (whole(f"Row {at} is {mark}.") for mark in sorted(marks) if mark)
    for unit in sorted(filter(None, units)):
        yield from (None, (f"Figures are shown with {quoted(unit)}.", re.sub(r"^j$", "", unit)))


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
