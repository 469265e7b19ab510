"""The fields of a table of cash entries, and the lists in vocabulary.toml."""

import re
import tomllib
from functools import cache
from itertools import product
from pathlib import Path

from recon_dagster.core.currencies import SIGNS, is_currency, mark_in
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.reading import Field
from recon_dagster.formats.tables.styles import Kind
from recon_dagster.ledgers.settings.definition import NAME_FIELDS, REFERENCE_FIELDS, TEXT_FIELDS

_CURRENCY_IN_HEADING = re.compile(
    r"(?i)(?<=[\s(\[_])(?:in |en )?(?:([€£$¥]|[a-z]{3}|kr|zł|kč)\.?|(eur)o[sa]?)[)\]]?\s*$"
)
_DESCRIPTIVE = ("date", "value_date", "reference", "id", "counterparty", "text", "harmless")


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def phrases(section: str) -> dict[str, tuple[str, ...]]:
    """Each list of the section, with its alternatives written out."""
    return {
        name: tuple(
            " ".join(filter(None, words))
            for phrase in text.split(",")
            for words in product(*(word.split("|") for word in phrase.split()))
        )
        for name, text in _lists()[section].items()
    }


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(_lists()["words"][name].split())


@cache
def _keys(name: str) -> frozenset[str]:
    return frozenset(map(heading_key, (name, *phrases("headings")[name])))


def is_heading(heading: str, *lists: str) -> bool:
    return any(_figure_key(heading) in _keys(name) for name in lists)


def is_harmless(heading: str) -> bool:
    return is_heading(heading, *_DESCRIPTIVE)


def currency_in_heading(heading: str) -> str:
    """As in `Amount (EUR)`. A bare $ stays a sign, since it is not always the US dollar."""
    written = (found[1] or found[2]) if (found := _CURRENCY_IN_HEADING.search(heading)) else ""
    written = SIGNS.get(written, written)  # GBp is pence
    mark = mark_in(written.upper()) or mark_in(written.lower()) or mark_in(written.title())
    return SIGNS.get(mark, mark) if len(mark) < 3 or is_currency(mark) else ""


def _figure_key(heading: str) -> str:
    return heading_key(_CURRENCY_IN_HEADING.sub("", heading) if currency_in_heading(heading) else heading)


@cache
def fields() -> tuple[Field, ...]:
    """A column serves the first field that asks for it."""

    def field(name: str, kind: Kind, *lists: str) -> Field:
        synonyms = tuple(heading for own in lists or [name] for heading in phrases("headings")[own])
        return Field(name, kind, synonyms, key_of=_figure_key if kind == "number" else heading_key)

    return (
        *(field(name, "date") for name in ("date", "value_date")),
        field("debit", "number", "debit", "money_out"),
        *(field(name, "number") for name in ("credit", "amount", "balance")),
        *(
            field(name, "text")
            for name in ("direction", "type", "status", "currency", "account", "batch", "id", "iban")
        ),
        *(field(name, "text", "counterparty") for name in NAME_FIELDS),
        *(field(name, "text", "reference") for name in REFERENCE_FIELDS),
        *(field(name, "text", "text", "counterparty") for name in TEXT_FIELDS),
    )
