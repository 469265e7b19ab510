"""A table of any size as a UTF-8 file with one row on each line, which is what DuckDB scans."""

import csv
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path

from recon_dagster.formats.files import MEGABYTE, InputFile, decode, encoding_of
from recon_dagster.formats.tables.grids import (
    WORKBOOK_STARTS,
    Cell,
    Grid,
    GridRow,
    cell_text,
    read_grids,
    split_rows,
    text_grid,
)

TOP_LINES = 200


def top_grids(file: InputFile) -> list[Grid]:
    """A workbook's sheets, or a text file's first rows."""
    file.require_size()
    with file.path.open("rb") as stream:
        start = stream.read(MEGABYTE)
    if start.startswith(WORKBOOK_STARTS) or b"\n" not in start:
        return read_grids(file)
    # A character may be cut in two at the end.
    text = start.decode(_encoding(file, start), errors="ignore")
    lines = text.removeprefix("\ufeff").split("\n")
    if len(lines) > TOP_LINES or len(start) == MEGABYTE:
        lines[min(TOP_LINES, len(lines) - 1) :] = [""]
    return [text_grid(file, "\n".join(lines))]


def all_rows(file: InputFile, separator: str) -> Iterator[GridRow]:
    """Every row of a text file, without holding it in memory."""
    with file.path.open("rb") as stream:
        start = stream.read(MEGABYTE)
        # The top of a Windows file is often plain ASCII, which says nothing of the rest.
        telling = (line for line in stream if not line.isascii()) if start.isascii() else ()
        encoding = _encoding(file, start + next(iter(telling), b""))
    try:
        with file.path.open(encoding=encoding.replace("utf_8", "utf_8_sig"), newline="") as text:
            yield from split_rows(file, text, separator)
    except UnicodeDecodeError as error:
        raise file.error("it mixes text encodings", cure="Export it again as UTF-8 text.") from error


def likely_lines(path: Path) -> int:
    """If the rest of the file is like its top."""
    with path.open("rb") as stream:
        start = stream.read(MEGABYTE // 16)
    return start.count(b"\n") * path.stat().st_size // max(len(start), 1)


def write_lines(path: Path, rows: Iterable[GridRow], separator: str, figures: Collection[int]) -> None:
    """Each row goes on the line of its number. `figures` are the positions of the columns of numbers."""

    def written(at: int, cell: Cell) -> str:
        if isinstance(cell, Decimal) and at in figures:
            # A workbook's number has no decimal mark that could be misread.
            sign, digits, exponent = cell.as_tuple()
            return f"{'-' * sign}{''.join(map(str, digits))}E{exponent}"
        return " ".join(cell_text(cell).splitlines())

    with path.open("w", encoding="utf-8", newline="") as text:
        writer, last = csv.writer(text, delimiter=separator, lineterminator="\n"), 0
        for number, cells in rows:
            text.write(f"{separator}\n" * (number - last - 1))
            is_plain = all(type(cell) is str for cell in cells) and "".join(cells).isprintable()  # type: ignore[arg-type]
            writer.writerow(cells if is_plain else [written(at, cell) for at, cell in enumerate(cells)])
            last = number


def pick_lines(path: Path, numbers: Collection[int]) -> tuple[dict[int, bytes], int]:
    """The lines with these numbers, and the number of the last line that holds anything."""
    wanted, picked, passed = sorted(numbers, reverse=True), {}, 0
    with path.open("rb") as stream:
        line_start = b""  # of the line that the last block ended in
        for block in iter(partial(stream.read, MEGABYTE), b""):
            # Three times as fast as `count`, which looks at one byte at a time.
            ends = len(block) - len(block.replace(b"\n", b""))
            lines = (line_start + block).split(b"\n") if wanted and wanted[-1] <= passed + ends else []
            while wanted and wanted[-1] <= passed + ends:
                number = wanted.pop()
                picked[number] = lines[number - passed - 1]
            line_start = block[block.rfind(b"\n") + 1 :] if ends else line_start + block
            passed += ends
        stream.seek(max(stream.tell() - 4096, 0))
        tail = stream.read()
    if line_start and passed + 1 in wanted:
        picked[passed + 1] = line_start
    return picked, passed + 1 - tail.count(b"\n", len(tail.rstrip(b"\r\n")))


def pick_rows(file: InputFile, numbers: Collection[int]) -> Grid | None:
    """Parses only these lines of a CSV. None if lines cannot be cut out of it."""
    with file.path.open("rb") as stream:
        if b"\0" in stream.read(4096):  # a workbook, or UTF-16
            return None
    lines, _ = pick_lines(file.path, numbers)
    if any(line.count(b'"') % 2 or b"\r" in line.rstrip() for line in lines.values()):
        return None
    grid, picked = text_grid(file, decode(b"\n".join(lines.values()), file.name)), list(lines)
    return replace(grid, rows=[GridRow(picked[row.number - 1], row.cells) for row in grid.rows])


def _encoding(file: InputFile, sample: bytes) -> str:
    whole_lines = sample if b"\0" in sample or len(sample) != MEGABYTE else sample[: sample.rfind(b"\n")]
    return encoding_of(whole_lines, file.name)
