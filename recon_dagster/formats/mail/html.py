"""HTML as text. A table becomes `| a | b |` lines, in which an arrow stands for a merged cell."""

import re
from collections.abc import Iterator
from typing import Any

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.colours import mark_red
from recon_dagster.formats.mail.parts import PICTURE

FROM_LEFT, FROM_ABOVE = "←", "↑"
_MOST_COLUMNS = 200
_MOST_CELLS = 200_000
_BLOCKS = frozenset(
    ("p", "div", "li", "ul", "ol", "dl", "dt", "tr", "td", "th", "table", "caption", "pre", "hr", "section")
) | {f"h{level}" for level in range(1, 7)}
# Struck-out text is how people amend a figure, so it is left out like hidden text.
_UNSEEN = frozenset(("head", "style", "script", "title", "template", "s", "strike", "del"))
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
_FOOTNOTE_MARK = re.compile(r"[\d\W]{0,4}|\W?[a-e]\W?|st|nd|rd|th|er|e")
_LARGEST_LOGO = {"width": 200, "height": 100}  # pixels
_SPACE = re.compile(r"[ \t\r\n]+")
_EDGE = "\x00"  # of a block: a line ends here, but several in a row make no empty line
_EDGES = re.compile(r"\n? *\x00[ \x00]*")

Element = Any  # the stubs of lxml do not cover its HTML elements


def html_text(file: InputFile, html: str) -> str:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True)
    root = etree.fromstring(html.replace(_EDGE, "").encode(errors="replace"), parser)
    log: Any = parser.error_log
    if any("depth" in entry.message.lower() for entry in log):
        raise file.error("its HTML is nested too deeply", cure="Forward the part that matters.")
    for tag in ("table", "html"):
        if len(re.findall(rf"<{tag}\b", html, re.I)) > len(re.findall(rf"</{tag}\b", html, re.I)):
            raise file.error(f"it ends inside <{tag}>, so a part is missing", cure="Save or copy it again.")
    if root is None:
        return ""
    mark_red(root)
    return _lines(_render(file, root))


def _lines(rendered: str) -> str:
    return re.sub(r"\n(?:[ \xa0]*\n){2,}", "\n\n", _EDGES.sub("\n", rendered)).strip("\n")


def _is_seen(element: Element) -> bool:
    return element.tag not in _UNSEEN and not _UNSEEN_STYLE.search(element.get("style", ""))


def _render(file: InputFile, element: Element, verbatim: bool = False) -> str:
    tag = element.tag
    if not _is_seen(element):
        return ""
    if tag == "br":
        return "\n"
    if tag == "sup" and _FOOTNOTE_MARK.fullmatch("".join(element.itertext()).strip()):
        return " "  # it would become one more digit
    if tag == "img":
        return "" if _is_logo(element) else f" {PICTURE} "
    if tag == "table" and (rows := _data_rows(element)):
        captions = "".join(_render(file, caption) for caption in element.findall("caption"))
        return f"{captions}{_EDGE}{_EDGE.join(_table_lines(file, rows))}{_EDGE}"
    verbatim = verbatim or tag == "pre" or "white-space:pre" in element.get("style", "").replace(" ", "")
    parts = [_spaced(element.text, verbatim)]
    for child in element:
        parts += [_render(file, child, verbatim), _spaced(child.tail, verbatim)]
    inner = "".join(parts)
    if tag == "blockquote":
        return _EDGE + "\n".join(f"> {line}" for line in _lines(inner).split("\n")) + _EDGE
    if tag == "p" and not element.get("class", "").lower().startswith(("mso", "x_mso")):
        return f"{_EDGE}{inner}{_EDGE}\xa0{_EDGE}"  # only Outlook's paragraphs have no gap between them
    return f"{_EDGE}{'• ' * (tag == 'li')}{inner}{_EDGE}" if tag in _BLOCKS else inner


def _is_logo(image: Element) -> bool:
    """Too small, by the size that it is given, to show a table."""
    style = image.get("style", "")
    sizes = dict(re.findall(r"(?<![\w-])(width|height) *: *(\d+)px", style))
    given = [(image.get(name) or sizes.get(name, ""), most) for name, most in _LARGEST_LOGO.items()]
    return all(pixels.isdecimal() and int(pixels[:9]) <= most for pixels, most in given)


def _spaced(text: str | None, verbatim: bool) -> str:
    return (text or "").replace(" ", "\xa0") if verbatim else _SPACE.sub(" ", text or "")


def _data_rows(table: Element) -> list[list[Element]]:
    """Nothing for a table that only lays out the page: one of a single column, or one around another."""
    if table.xpath(".//table//tr[count(td|th) > 1]"):
        return []
    rows = [row.xpath("td|th") for row in table.xpath("tr|*/tr") if _is_seen(row)]
    return rows if any(len(row) > 1 for row in rows) else []


def _table_lines(file: InputFile, rows: list[list[Element]]) -> Iterator[str]:
    grid: list[dict[int, str]] = [{} for _ in rows]
    cells = 0
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            across, down = _span(cell, "colspan"), min(_span(cell, "rowspan"), len(rows) - top)
            cells += across * down
            if cells > _MOST_CELLS or left + across > _MOST_COLUMNS:
                limits = f"{_MOST_COLUMNS} columns or {_MOST_CELLS:,} cells"
                raise file.error(f"a table has more than {limits}", cure="Send smaller tables.")
            for line in range(top, top + down):
                grid[line] |= dict.fromkeys(
                    range(left, left + across), FROM_ABOVE if line > top else FROM_LEFT
                )
            grid[top][left] = " ".join(_render(file, cell).replace(_EDGE, " ").replace("|", "¦").split())
    width = max(max(line, default=0) for line in grid) + 1
    for texts in grid:
        if any(texts.values()):
            yield f"| {' | '.join(texts.get(column, '') for column in range(width))} |"


def _span(cell: Element, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", cell.get(name, ""))
    return max(int(digits[1]), 1) if digits else 1
