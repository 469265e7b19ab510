"""Typed values from the named fields of XML, OFX and JSON."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import get_args

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import one_line
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.settings import DateOrder
from recon_dagster.formats.tables.grids import is_blank

_EXCERPT_LENGTH = 600


@dataclass(frozen=True)
class Entry:
    file: InputFile
    place: str
    fields: Mapping[str, object]

    def text(self, *names: str) -> str | None:
        """The first of these fields that holds something."""
        texts = (str(self.fields[name]).strip() for name in names if self.fields.get(name) is not None)
        return next(filter(None, texts), None)

    def number(self, name: str) -> Decimal | None:
        text = self.text(name)
        if text is None or is_blank(text):
            return None
        # These formats have no thousands marks, and OFX allows a decimal comma.
        value = parse_number(text, "." if "." in text else ",")
        if value is None:
            raise self.error(f"{name} is {quoted(text)}, which is not a number")
        return value

    def date(self, *names: str) -> date | None:
        text = self.text(*names)
        if text is None or is_blank(text) or text.startswith("00000000"):
            return None
        day = re.match(r"\d{8}|\d{4}-\d\d-\d\d|[^;, ]*", text)
        orders = [self.file.settings.date_order] if self.file.settings.date_order else get_args(DateOrder)
        readings = {parse_date(day[0] if day else text, order) for order in orders} - {None}
        if len(readings) != 1:
            problem = "could be two dates" if readings else "is not a date"
            raise self.error(f"{quoted(text)} {problem}", "Export it with the year first.")
        return readings.pop()

    @property
    def excerpt(self) -> str:
        stated = (f"{name}={value}" for name, value in self.fields.items() if value not in (None, ""))
        return one_line(" ".join(stated), _EXCERPT_LENGTH)

    def error(self, problem: str, cure: str = "Download it again.") -> InputError:
        return self.file.error(problem, place=self.place, cure=cure)
