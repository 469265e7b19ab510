"""What a file seems to be, from a glance at its top. It is for advice, and decides nothing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import listed
from recon_dagster.formats.bank import statement_reader
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Grid, cell_text
from recon_dagster.formats.tables.lines import top_grids
from recon_dagster.formats.tables.reading import HEADER_SEARCH_ROWS, Field, find_header


class Form(StrEnum):
    TABLE = "a table"
    X12 = "an X12 interchange"
    EMAIL = "an e-mail"
    STATEMENT = "a bank statement"
    PDF = "a PDF document"
    PICTURE = "a picture"
    WORD = "a Word document"
    JSON = "JSON"
    MARKUP = "XML or a web page"
    UNKNOWN = ""


_START_BYTES = 16_384
_SIGNS = (
    (rb"\A%PDF", Form.PDF),
    (rb"\A(?:\x89PNG|\xff\xd8\xff|GIF8)", Form.PICTURE),
    (rb"(?s)\APK\x03\x04.*word/", Form.WORD),
    (rb"\A\W*ISA\W", Form.X12),
    (rb"(?i)\A\W*(?:from|received|return-path|mime-version|subject): ", Form.EMAIL),
    (rb"\A(?:\xef\xbb\xbf)?\s*[\[{]\s*[\[\]{}\"]", Form.JSON),
)
_MARKUP = rb"\A\W*<[\w?!]"
_STATEMENT_MARKUP = rb"camt\.05|<OFX>"


@dataclass(frozen=True)
class Glance:
    form: Form
    grids: Sequence[Grid] = ()
    headings: Sequence[str] = ()
    has_only_headings: bool = False

    @property
    def wording(self) -> str:
        named = listed(map(quoted, self.headings), 6)
        return f"{self.form} with the columns {named}" if named else self.form


@dataclass(frozen=True)
class Look:
    """A kind of file that a workflow takes. A table must have a column from each group in `needs`."""

    noun: str
    form: Form = Form.TABLE
    fields: Callable[[], Sequence[Field]] = tuple
    needs: tuple[tuple[str, ...], ...] = ()

    def fits(self, seen: Glance) -> bool:
        if seen.form is not self.form or not self.needs:
            return seen.form is self.form
        headers = filter(None, (find_header(grid.rows, self.fields()) for grid in seen.grids))
        return any(all(header.positions.keys() & group for group in self.needs) for header in headers)


def glance_at(file: InputFile) -> Glance:
    with file.path.open("rb") as stream:
        start = stream.read(_START_BYTES)
    if file.suffix in (".eml", ".msg"):
        return Glance(Form.EMAIL)
    if form := next((form for sign, form in _SIGNS if re.search(sign, start)), None):
        return Glance(form)
    if re.search(_MARKUP, start) and not re.search(_STATEMENT_MARKUP, start):
        return Glance(Form.MARKUP)
    try:
        return Glance(Form.STATEMENT) if statement_reader(file) else _table(top_grids(file))
    except InputError:
        return Glance(Form.UNKNOWN)


def _table(grids: Sequence[Grid]) -> Glance:
    """Its headings are the first of its fullest rows."""
    rows = [[text for text in map(cell_text, row.cells) if text] for grid in grids for row in grid.rows]
    headings = max(rows[:HEADER_SEARCH_ROWS], key=len, default=[])
    if len(headings) < 2:
        return Glance(Form.UNKNOWN)
    is_last = not any(rows[rows.index(headings) + 1 :])
    are_words = all(any(map(str.isalpha, heading)) for heading in headings)
    return Glance(Form.TABLE, grids, headings, is_last and are_words)
