"""The blocks from which a workflow builds its view of a case. All text in them is plain text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from recon_dagster.core.money import readable

Shown = str | int | Decimal | date | None


@dataclass(frozen=True)
class Facts:
    title: str
    facts: Sequence[tuple[str, Shown]]


@dataclass(frozen=True)
class Pair:
    label: str
    left: Shown
    right: Shown
    differs: bool


@dataclass(frozen=True)
class SideBySide:
    title: str
    left: str
    right: str
    pairs: Sequence[Pair]


@dataclass(frozen=True)
class Listing:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Shown]]
    marked: frozenset[int] = frozenset()  # indexes of the rows that need attention


@dataclass(frozen=True)
class Waterfall:
    """The steps add up from `start` to `end`."""

    title: str
    currency: str
    start: tuple[str, Decimal]
    steps: Sequence[tuple[str, Decimal]]
    end: tuple[str, Decimal]


@dataclass(frozen=True)
class Highlighted:
    title: str
    text: str
    spans: Sequence[tuple[int, int, str]]  # start, end, label


@dataclass(frozen=True)
class Note:
    title: str
    text: str
    by_model: bool = False


Block = Facts | SideBySide | Listing | Waterfall | Highlighted | Note


@dataclass(frozen=True)
class Document:
    """A file that a workflow has written for someone else, such as an 855."""

    file_name: str
    title: str
    recipient: str
    written_at: datetime
    content: str
    in_words: Callable[[], Sequence[Block]]


def shown(value: object) -> str:
    """A value as people read it."""
    if isinstance(value, Decimal):
        return readable(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value))
    return "" if value is None else str(value)
