"""What the readers hand to the rules, and what the rules find."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.formats.bank.models import Entry, Statement

NAME = "ledgers"


class Side(StrEnum):
    OURS = "ours"
    THEIRS = "theirs"


@dataclass(frozen=True)
class Origin:
    """Where a file comes from. `recon check` numbers its files in place of deliveries."""

    side: Side
    reconciliation: str = ""  # the definition's name, if there is one
    delivery_id: int = 0
    answers: Answers = field(default_factory=Answers)

    @property
    def source(self) -> str:
        """The name under which answers about its files are remembered."""
        return f"{self.reconciliation}/{self.side}" if self.reconciliation else self.side.value


@dataclass(frozen=True)
class Reading:
    """One file of cash entries."""

    name: str
    origin: Origin
    statements: Sequence[Statement]
    questions: Sequence[Question] = ()


@dataclass(frozen=True, slots=True)
class Item:
    """An entry and where it came from. `delivery_id` and `position` name it for good."""

    number: int  # among all the records of its side, from 1
    delivery_id: int
    position: int  # among the records of its file, from 1
    entry: Entry  # with the sign that its file gives it

    @property
    def id(self) -> str:
        return f"{self.delivery_id}:{self.position}"


@dataclass(frozen=True, eq=False)
class Sent:
    """A statement in the file that brought it."""

    file: Reading
    statement: Statement
    items: Sequence[Item]  # one for each of its entries, booked or not

    @property
    def label(self) -> str:
        number = f" {self.statement.sequence or f'on line {self.statement.row}'}"
        return (
            f"statement{number} in {self.file.name}" if self.statement.format != "table" else self.file.name
        )


class FaultKind(StrEnum):
    WRONG_SUM = "wrong_sum"  # opening + entries is not the closing balance
    WRONG_TOTAL = "wrong_total"  # a stated total, count or running balance is not borne out
    GAP = "gap"  # a statement does not follow the one before
    OPENINGS_DIFFER = "openings_differ"
    NOTHING_COMPARED = "nothing_compared"


@dataclass(frozen=True)
class Fault:
    """Something wrong with the records as a whole. Its account does not agree."""

    kind: FaultKind
    text: str
    side: Side | None = None
    amount: Decimal | None = None  # what is stated less what it should be
    delivery_id: int | None = None
    row: int | None = None


def statements_sent(readings: Iterable[Reading]) -> list[Sent]:
    """One side's statements in order of arrival, with their records numbered as they stand in the files."""
    sent, before = [], 0
    for file in readings:
        # A table's accounts may be interleaved.
        places = sorted(
            (entry.row, at, own)
            for at, s in enumerate(file.statements)
            for own, entry in enumerate(s.entries)
        )
        items: list[list[Item]] = [[] for _ in file.statements]
        for position, (_, at, own) in enumerate(places, 1):
            entry = file.statements[at].entries[own]
            if entry.day is None and (closing := file.statements[at].closing):
                entry = replace(entry, booked_on=closing.day)
            items[at].append(Item(before + position, file.origin.delivery_id, position, entry))
        sent += [Sent(file, statement, own) for statement, own in zip(file.statements, items, strict=True)]
        before += len(places)
    return sent
