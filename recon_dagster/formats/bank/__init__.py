"""Bank statements in MT940, camt, BAI2 and OFX, told apart by content and read into one model.

A reader lists the tags, codes and statuses that it knows. It hands any other on, to be asked about.
"""

import re
from collections.abc import Callable

from recon_dagster.formats.bank import bai2, camt, mt940, ofx
from recon_dagster.formats.bank.models import Statement
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import WORKBOOK_STARTS

_START_BYTES = 16_384
# The first sign that fits counts. camt takes any XML, so another XML format goes before it.
_READERS = (
    (re.compile(rb"(?i)\A\W*(?:OFXHEADER|OFX>)|\A\W*[<?][\s\S]*<OFX>"), ofx.read),
    (re.compile(rb"\A\W*<[\w?!]"), camt.read),
    (re.compile(rb"\A\W*01,.*(?:\s+88,.*)*(?:\s|/)\s*02,"), bai2.read),
    (re.compile(rb"(?:\A\W*|[\r\n]\s*|\{4:):(?:20|25|60F|61):"), mt940.read),
)


def statement_reader(file: InputFile) -> Callable[[InputFile], list[Statement]] | None:
    """None for a file in none of these formats, which may be a table."""
    file.require_size()
    with file.path.open("rb") as stream:
        start = stream.read(_START_BYTES)
    if start.startswith(WORKBOOK_STARTS):
        return None
    start = start.replace(b"\0", b"")  # UTF-16
    return next((read for sign, read in _READERS if sign.search(start)), None)
