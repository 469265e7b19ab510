"""Escaping users' text for terminals, Markdown, TOML and spreadsheets, and wording lists and tables."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import filterfalse

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """Without the control characters that could steer a terminal. Line breaks and tabs stay."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    is_one_already = text.isprintable() and "  " not in text
    line = text.strip() if is_one_already else printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def folded(text: str) -> str:
    """Lower case without accents."""
    if text.isascii():
        return text.lower()
    return "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text.casefold())))


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves PV and ISIN as they are."""
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], limit: int = 8) -> str:
    """Each once, as `a, b and c`, or past the limit as `a, b and 5 more`."""
    distinct = list(dict.fromkeys(map(str, names)))
    if len(distinct) > limit:
        distinct[limit:] = [f"{len(distinct) - limit:,} more"]
    return " and ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))


def toml_text(text: str) -> str:
    return json.dumps(printable(text), ensure_ascii=False)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda mark: "\\" + mark[0], one_line(text))


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *([markdown_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Sequence[str] = ()) -> str:
    """Aligned columns for a terminal. `right` names the headings of columns that hold figures."""
    lines = [list(headings), *([one_line(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])
    pads = [str.rjust if heading in right else str.ljust for heading in headings]
    return "\n".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True)).rstrip()
        for line in lines
    )


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text
