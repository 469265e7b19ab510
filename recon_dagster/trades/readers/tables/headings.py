"""What each column of a table holds, and which columns belong to one leg."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from recon_dagster.trades.models import Key
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY
from recon_dagster.trades.readers.text.layout import Piece, Row
from recon_dagster.trades.readers.text.values import DATE

CONTEXT = (Key.VALUEDATE, Key.COUNTERPARTY, Key.DISPLAY_CCY, Key.BREAKCLAUSE)
_OTHER_DATE = re.compile(r"(?i)\b(?:trade|start|end|effective|maturity|settlement|payment) ?date|maturity")
_NOT_OURS = re.compile(
    r"(?i)\b(?:client|cpty|counterparty|external|their|your|uti|isin|lei|book|package|request|enquiry|quote"
    r"|case|portfolio|account)\b"
)
_WHAT_IF = re.compile(r"(?i)\b(?:post|proposed|pro[ -]?forma|stressed|shocked)\b")
_VAGUE_ID = re.compile(rf"{words.REFERENCE.pattern}|nb|no|number|identifier", re.I)
_LEG_ONLY = re.compile(rf"(?:{words.SWAP.pattern}\W*)?(?i:(?:{words.LEG.pattern})(?: leg)?|leg ?\w?|swap|#)")


@dataclass(frozen=True)
class Column:
    at: int
    cells: tuple[Piece, ...]  # its headings, top down
    key: Key | None
    rank: int  # among columns of one key, only the lowest counts

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def qualifier(self) -> tuple[str, list[str]]:
        return words.leg_name(self.text), re.findall(r"(?i)\b(?:swap|trade|leg) ?(\w)\b", self.text)


@dataclass(frozen=True)
class Group:
    """The columns of one leg. A table with a swap to a row has two groups."""

    id: Column
    pvs: Sequence[Column]
    context: Sequence[Column]
    positions: range


def read_headings(rows: Sequence[Row]) -> list[Column]:
    """From the rows above the figures. A title across the whole table says nothing about one column."""
    rows = [row for row in rows if len({cell for cell in row if cell.text}) > 1 and not _is_statement(row)]
    columns = []
    for at, stacked in enumerate(zip(*rows[-3:], strict=True)):
        cells = tuple(cell for cell in dict.fromkeys(stacked) if cell.text and len(cell.text) < 60)
        key, rank = next((role for cell in reversed(cells) if (role := _role(cell.text))), (None, 0))
        text = " ".join(cell.text for cell in cells)
        if key is None and not rank and cells and _LEG_ONLY.fullmatch(cells[-1].text):
            key, rank = Key.TRADE_ID, 3
        elif key is Key.PV and words.NOT_PV.search(text):
            key = None
        elif key is Key.PV:
            rank += 4 * bool(words.EARLIER.search(text) or _WHAT_IF.search(text))
            rank += 8 * bool(words.TOTAL.search(text))
        columns.append(Column(at, cells, key, rank))
    return columns


def _is_statement(row: Row) -> bool:
    """Such as `OB | 27/11/2025`, pasted with the table below it."""
    label, value, *others = (cell.text for cell in dict.fromkeys(row) if cell.text)
    return not others and (_role(label) or (None,))[0] in CONTEXT and not _role(value)


def _role(text: str) -> tuple[Key | None, int] | None:
    if DATE.search(text) and not words.PV.search(text):
        return None  # `OB 27/11/2025` states a date, and heads no column of them
    if words.NOT_PV.search(text) or _OTHER_DATE.search(text):
        return None, 1
    if words.BREAK.search(text) and not re.search(r"(?i)cost|fee", text):
        return Key.BREAKCLAUSE, int("date" in text.lower())
    if words.CURRENCY.search(text) and not re.search(r"[(\[]", text) and not CURRENCY.search(text):
        return Key.DISPLAY_CCY, 0 if words.PV.search(text) or "display" in text.lower() else 1
    if words.VALUE_DATE.fullmatch(text.rstrip(":. ")) or re.search(r"(?i)val\w*[ _.]*date", text):
        return Key.VALUEDATE, 0
    if pv := words.PV.search(text):
        return Key.PV, int(pv[0].lower().startswith("valu"))
    if words.MUREX.search(text):
        return Key.TRADE_ID, 0
    if words.OTHER_ID.search(text) or _VAGUE_ID.fullmatch(text.rstrip(":. #")):
        rank = 1 if words.OTHER_ID.search(text) else 2
        return (None, 1) if _NOT_OURS.search(text) else (Key.TRADE_ID, rank)
    if words.VALUE_DATE.search(text) or words.AS_OF.search(text):
        return Key.VALUEDATE, 1
    if words.COUNTERPARTY.search(text) and not re.search(r"(?i)pays|rec|ref|contact|side", text):
        return Key.COUNTERPARTY, 0
    return (Key.PV, 2) if re.match(r"(?i)(?:amount|price|mid|mark)\b", text) else None


def best(columns: Sequence[Column], key: Key) -> list[Column]:
    own = [column for column in columns if column.key is key]
    lowest = min((column.rank for column in own), default=0)
    return [column for column in own if column.rank == lowest]


def groups_of(columns: Sequence[Column]) -> list[Group]:
    ids, pvs = _distinct(best(columns, Key.TRADE_ID)), _distinct(best(columns, Key.PV))
    if not ids or (ids[0].rank > 1 and not pvs):
        return []
    # Either each leg's columns start with its id, or they all start as far before it as the first one's.
    lead = ids[0].at - pvs[0].at if len(ids) > 1 and pvs and pvs[0].at < ids[0].at else 0
    starts = [0, *(column.at - lead for column in ids[1:]), len(columns)]
    groups = []
    for column, start, end in zip(ids, starts, starts[1:], strict=False):
        positions = range(start, end)
        context = [c for key in CONTEXT for c in _own(best(columns, key), column, positions, shared=True)]
        groups.append(Group(column, _own(pvs, column, positions, shared=len(ids) == 1), context, positions))
    return groups


def _distinct(columns: Sequence[Column]) -> list[Column]:
    """A heading merged over two columns, as over a currency sign and its figure, is one."""
    return list({column.cells: column for column in columns}.values())


def _own(columns: Sequence[Column], id_column: Column, positions: range, *, shared: bool) -> list[Column]:
    named = [
        column for column in columns if any(column.qualifier) and column.qualifier == id_column.qualifier
    ]
    if len(named) == 1:
        return named
    if shared and len(columns) == 1:
        return list(columns)
    return [column for column in named or columns if column.at in positions]
