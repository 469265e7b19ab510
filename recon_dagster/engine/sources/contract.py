"""What a workflow says of its tables and its reference files, so that they can be set up on the desk.

Each function is given a workspace whose reference/ may be a draft, and reads it as a run would.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from recon_dagster.casebook.questions import Question
from recon_dagster.core.money import ZERO
from recon_dagster.engine.cases.panels import Listing
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.formats.tables.profiles import Profile, as_written
from recon_dagster.formats.tables.reading import Field
from recon_dagster.workspace.home import Home

ROWS_SHOWN = 8


class RowState(StrEnum):
    COUNTED = "counted"
    SET_ASIDE = "set_aside"
    UNKNOWN = "unknown"


class Stated(NamedTuple):
    """A type, status or code in a file."""

    field: str
    entry: str  # as a profile would list it
    meaning: str | None


class Tally(NamedTuple):
    """Rows that have all of this in common."""

    state: RowState
    currency: str = ""
    cash: Decimal = ZERO
    size: Decimal = ZERO  # their cash without its signs
    stated: Sequence[Stated] = ()
    rows: int = 1


class Proof(NamedTuple):
    text: str
    holds: bool | None  # None if it cannot be tested


@dataclass(frozen=True)
class Preview:
    """What the workflow's reader makes of one file."""

    tallies: Sequence[Tally]
    questions: Sequence[Question] = ()
    proofs: Sequence[Proof] = ()
    first_rows: Listing | None = None
    also_read: Mapping[str, str] = field(
        default_factory=dict
    )  # by heading: a field that it turns out to feed


@dataclass(frozen=True)
class Setting:
    """A key of a profile that the mapping page offers."""

    key: tuple[str, ...]
    label: str
    options: Mapping[str, str]  # each value with its label
    many: bool = False


@dataclass(frozen=True)
class Placement:
    """Which profile reads a file, and what it may say."""

    path: str  # under reference/; empty if none reads it and a new one needs a name
    profile: Profile  # with all that the reader adds to it
    fields: Sequence[Field]
    meanings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by field, each with its label
    constants: Sequence[str] = ()  # fields that may be given once for all of the source's rows
    settings: Sequence[Setting] = ()
    within: tuple[str, ...] = ()  # its table, where one TOML file has several profiles
    # Set where a profile may read several sources. With `layout`, these keys tie one to this source alone.
    scope: Mapping[str, str] | None = None
    usual_headings: bool = True  # if not, a field that has no rule is only read from its own name


Edits = Mapping[tuple[str, ...], object]  # by key of the TOML file, its new value; None removes the key


@dataclass(frozen=True)
class Mapper:
    place: Callable[[Home, Incoming], Placement | None]  # None for a file that is no table
    preview: Callable[[Home, Incoming], Preview]  # raises ReconError as intake would
    # By field, the heading that a file's cells point to.
    propose: Callable[[Incoming], Mapping[str, str]] | None = None


@dataclass(frozen=True)
class Pairing:
    """For a workflow whose every reconciliation is one TOML file and two folders."""

    folders: Mapping[str, str]  # titles by path, with * for the reconciliation's name
    kinds: Mapping[str, str]  # the ways to compare, each with its label
    path: Callable[[Home, str], str]  # of the TOML file under reference/, given the name
    begin: Callable[[Sequence[Incoming], str], Edits]  # a new one of this kind
    settings: Callable[[Home, Sequence[Incoming]], Sequence[Setting]]
    preview: Callable[[Home, Sequence[Incoming]], tuple[Sequence[Proof], Listing]]
    # Given the workspace before and after a change to this path: the terms that may now let more pass.
    loosened: Callable[[Home, Home, str], Sequence[str]]


@dataclass(frozen=True)
class ReferenceFile:
    """A table that results depend on and nobody delivers, such as a price list."""

    name: str
    title: str
    description: str
    fields: Sequence[Field]
    path: str  # under reference/; a * stands for the uploaded file's suffix
    check: Callable[[Home], Preview]  # reads it as a run does, and raises ReconError at a fault
    # Which profile reads it, if it may have one.
    place: Callable[[Home], Placement] | None = None
    is_named: Callable[[Path], bool] | None = None  # if other paths under reference/ count too
    case_if_missing: str = ""  # the kind of case that opens while there is none

    @property
    def is_needed(self) -> bool:
        return bool(self.case_if_missing)


@dataclass(frozen=True)
class Sources:
    mapper: Mapper | None = None
    pairing: Pairing | None = None
    reference: tuple[ReferenceFile, ...] = ()
    # SQL for the `delivery_id` and `source` of the stored deliveries. Without it, a folder is a source.
    query: str = "SELECT delivery_id, folder AS source FROM deliveries"


def counted_rows(rows: int) -> Preview:
    """For a table without cash or statuses."""
    return Preview([Tally(RowState.COUNTED, rows=rows)])


def row_tally(
    values: Iterable[tuple[str, str, str | None]], cash: Decimal | None, currency: str | None, *aside: str
) -> Tally:
    """One row, given each of its values' field, text and meaning. The meanings in `aside` set it aside."""
    stated = [Stated(name, as_written(text), meaning) for name, text, meaning in values]
    meanings = {own.meaning for own in stated}
    state = RowState.UNKNOWN if None in meanings else RowState.COUNTED
    cash = cash or ZERO
    return Tally(
        RowState.SET_ASIDE if meanings & set(aside) else state, currency or "", cash, abs(cash), stated
    )


def first_rows(records: Sequence[object], names: Sequence[str]) -> Listing:
    """The first records' attributes or items with these names, less those that none of them fills."""
    rows = [
        {name: own.get(name) if isinstance(own, Mapping) else getattr(own, name) for name in names}
        for own in records[:ROWS_SHOWN]
    ]
    filled = [name for name in names if any(row[name] not in (None, "", ()) for row in rows)]
    return Listing("As read", filled, [[row[name] for name in filled] for row in rows])
