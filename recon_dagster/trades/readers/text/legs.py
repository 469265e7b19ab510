"""What the table rules and the prose rules find in one message."""

from dataclasses import dataclass, field

from recon_dagster.trades.models import Key, Span, Value
from recon_dagster.trades.readers.text.amounts import Amount
from recon_dagster.trades.readers.text.layout import Piece, Row


@dataclass
class Leg:
    """One place where a Murex id is named, with what is said right there."""

    trade_id: int
    span: Span
    extent: list[Span]  # its row, column or lines
    amount: Amount | None = None
    zeros: Value | None = None  # the scale in its heading
    own: dict[Key, Value] = field(default_factory=dict)
    name: str = ""  # such as `coupon`
    swap: str = ""  # the 2 of `Swap 2`
    table: Span | None = None
    amends: bool = False
    has_currency_column: bool = False  # and no currency in the PV's own cell or heading


@dataclass(frozen=True)
class Figure:
    """An amount that belongs to no Murex id, with the sentence or row that it is in."""

    amount: Amount
    within: Piece
    zeros: Value | None = None
    table: Span | None = None


@dataclass(frozen=True)
class Cell:
    headings: tuple[Piece, ...]  # top down
    piece: Piece


@dataclass
class Found:
    legs: list[Leg] = field(default_factory=list)
    totals: list[Figure] = field(default_factory=list)
    stray_pvs: list[Figure] = field(default_factory=list)
    stated: list[tuple[Key, Value]] = field(default_factory=list)  # by a table that has no legs
    other_tables: list[tuple[list[Row], Piece]] = field(default_factory=list)  # each with the line above
    used: list[Span] = field(default_factory=list)  # cells that the other rules need not look at
    cells: list[Cell] = field(default_factory=list)  # of the rows that were read, which hold no further legs
