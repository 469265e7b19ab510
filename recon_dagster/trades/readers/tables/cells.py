"""Finds the tables among a message's lines, however their columns are marked."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from recon_dagster.formats.mail.html import FROM_ABOVE, FROM_LEFT
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.layout import Piece, Row

_RULE = re.compile(r"[\s|+:=_─┼├┤-]*$")
_SPACED_CELL = re.compile(r"\S+(?: \S+)*")
_CSV_CELL = {mark: re.compile(rf'(?:^|{mark}) *(?:"([^"]*)"|([^{mark}]*))') for mark in ",;"}
_HEADING = re.compile(r"(?i)leg|swap|trade|type|description|maturity|product|direction|structure")


def find_tables(lines: Sequence[Piece]) -> Iterator[list[Row]]:
    """The rows of a table have one width. A merged cell is the same piece in every place that it covers."""
    filled = [line for line in lines if not _RULE.match(line.text)]
    separators = accumulate((line.text for line in filled), _separator, initial="")
    split = [
        (mark, line, _split(line, mark)) for line, mark in zip(filled, list(separators)[1:], strict=True)
    ]
    for separator, run in groupby(split, lambda item: item[0] if len(item[2]) > 1 else ""):
        if separator:
            margins, rows = zip(*((line.start, row) for _, line, row in run), strict=True)
            even = _aligned(list(rows), margins) if separator == " " else _padded(list(rows), separator)
            for _, table in groupby(even, len):
                yield _merged(list(table))
    yield from _stacked([line.part(0) for line in filled])


def _separator(current: str, text: str) -> str:
    for mark in "|\t":
        if mark in text:
            return mark
    for mark in ";,":
        if mark == current and mark in text and re.search(r"\d", text):
            return mark
        if mark in text and "  " not in text and _is_header([cell.strip() for cell in text.split(mark)]):
            return mark
    return " "


def _is_header(cells: Sequence[str]) -> bool:
    short = all(len(cell) < 25 and not re.search(r"\d{4}", cell) for cell in cells)
    return short and any(map(_names_id, cells)) and any(map(words.PV.search, cells))


def _names_id(text: str) -> bool:
    return bool(words.MUREX.search(text) or words.OTHER_ID.search(text)) and not re.search(r"\d{3}", text)


def _split(line: Piece, separator: str) -> Row:
    if separator == " ":
        # Accountants push the currency sign to the left edge of its column.
        text = re.sub(r"(?<=\s[£$€]) +(?=[-(\d])", lambda gap: "_" * len(gap[0]), line.text)
        return [line.part(*match.span()) for match in _SPACED_CELL.finditer(text)]
    if separator in _CSV_CELL:
        return [line.part(*m.span(m.lastindex or 0)) for m in _CSV_CELL[separator].finditer(line.text)]
    edges = [-1, *(at for at, mark in enumerate(line.text) if mark == separator), len(line.text)]
    row = [line.part(left + 1, right) for left, right in pairwise(edges)]
    return row[1:-1] if separator == "|" and not row[0].text and not row[-1].text else row


def _padded(rows: list[Row], separator: str) -> list[Row]:
    """People also press Tab twice to line a column up, and leave out empty cells at the end of a row."""
    if separator != "\t" or len({len(row) for row in rows}) == 1:
        return rows
    filled = [[cell for cell in row if cell.text] for row in rows]
    if len({len(row) for row in filled if not words.TOTAL.match(row[0].text)}) == 1:
        return filled
    width = max(map(len, rows))
    return [row + [Piece("", row[-1].end)] * (width - len(row)) for row in rows]


def _aligned(rows: list[Row], margins: Sequence[int]) -> list[Row]:
    """Where spaces part the columns, an empty cell shows only in the position of the others."""
    places = [
        [(c.start - margin, c.end - margin) for c in row] for row, margin in zip(rows, margins, strict=True)
    ]
    columns = max(reversed(places), key=len)
    aligned = []
    for row, own in zip(rows, places, strict=True):
        overlaps = [[min(end, right) - max(start, left) for left, right in columns] for start, end in own]
        cells = {overlap.index(max(overlap)): cell for overlap, cell in zip(overlaps, row, strict=True)}
        fits = len(cells) == len(row) < len(columns)
        aligned.append(
            [cells.get(at, Piece("", row[0].start)) for at in range(len(columns))] if fits else row
        )
    return aligned


def _merged(rows: list[Row]) -> list[Row]:
    for top, row in enumerate(rows):
        for left, cell in enumerate(row):
            if cell.text == FROM_LEFT and left:
                row[left] = row[left - 1]
            elif cell.text in (FROM_ABOVE, '"', "〃") and top:
                row[left] = rows[top - 1][left]
    return rows


def _stacked(lines: list[Piece]) -> Iterator[list[Row]]:
    """The plain text that Outlook makes of a table has each cell on a line of its own."""
    known = (_HEADING, words.PV, words.NOT_PV, words.CURRENCY, words.COUNTERPARTY, words.VALUE_DATE)
    for at, line in enumerate(lines):
        if len(line.text) > 20 or not _names_id(line.text):
            continue
        width = next((n for n, p in enumerate(lines[at : at + 15]) if re.fullmatch(r"\d{5,}", p.text)), 0)
        first = at
        while first > max(at - width + 1, 0) and any(
            pattern.match(text := lines[first - 1].text) and len(text) < 20 and not words.SWAP.match(text)
            for pattern in known
        ):
            first -= 1
        rows = [lines[first : first + width]]
        if width < 2 or not _is_header([cell.text for cell in rows[0]]):
            continue
        while len(row := lines[(top := first + width * len(rows)) : top + width]) == width:
            if not row[at - first].text.isdigit():
                break
            rows.append(row)
        yield rows
