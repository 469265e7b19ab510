"""A table of cash entries as statements, one for each account and currency in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.questions import Question, merged
from recon_dagster.core.currencies import SIGNS, can_mean
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import counted
from recon_dagster.engine.cases.table_questions import unused_columns_question
from recon_dagster.formats.bank.models import (
    Balance,
    Entry,
    Statement,
    Status,
    iban_in,
    joined,
    references_among,
)
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import heading_key, styled
from recon_dagster.formats.tables.grids import GridRow, cell_text, is_blank, read_grids
from recon_dagster.formats.tables.reading import Record, Sheet
from recon_dagster.formats.tables.titles import workbook_marks
from recon_dagster.ledgers.models import Origin, Reading, Side
from recon_dagster.ledgers.readers import amounts, asking, lines, vocabulary
from recon_dagster.ledgers.readers.amounts import written
from recon_dagster.ledgers.readers.balances import Step, Steps, balances_of, wrong_totals
from recon_dagster.ledgers.readers.layout import read_sheet
from recon_dagster.ledgers.readers.meanings import Meanings, is_plain_type
from recon_dagster.ledgers.readers.stated import Stated, labelled_rows
from recon_dagster.ledgers.readers.units import Units
from recon_dagster.ledgers.settings.definition import NAME_FIELDS, REFERENCE_FIELDS, TEXT_FIELDS, CashProfile


@dataclass
class _Part:
    """The rows of one account and currency."""

    entries: list[Entry] = field(default_factory=list)
    steps: Steps = field(default_factory=Steps)
    currency: str = ""  # as its balances name it


def read_cash_table(file: InputFile, profile: CashProfile, origin: Origin) -> Reading:
    grids = read_grids(file)
    sheet, unused = read_sheet(file, profile, grids)
    table = _Table(styled(file, profile), sheet, profile, origin)
    statements = table.statements()
    if "account" not in profile.columns and _may_be_categories(sheet, statements):
        # One running balance through all the rows shows that they are of one account.
        whole = _Table(styled(file, profile), sheet, profile, origin, by_account=False)
        as_one = whole.statements()
        if all(own.balances_add_up and not own.faults for own in as_one):
            table, statements = whole, as_one
    # Where the balances add up, every row counts as it was read, whatever its type or its breakdown.
    is_proved = all(statement.balances_add_up for statement in statements)
    unknown = _unknown_columns(sheet, unused, is_proved)
    currencies = frozenset(statement.currency for statement in statements)
    marks = [*workbook_marks(file), *lines.unread_sheets(styled(file, profile), grids, sheet.name)]
    marks += [
        f"amounts formatted as {mark}"
        for mark in table.units.formatted
        if not any(mark == currency or can_mean(mark, currency) for currency in currencies)
    ]
    questions = (
        asking.under_side(origin, unused_columns_question(origin.source, unknown, origin.answers)),
        asking.lines_question(origin, table.stated.more_than_titles(currencies), profile.ignore_lines),
        asking.marks_question(origin, marks),
        None if is_proved else asking.types_question(origin, table.meanings.unknown_types),
        *table.questions,
    )
    return Reading(file.name, origin, statements, merged(filter(None, questions)))


def _may_be_categories(sheet: Sheet, statements: Sequence[Statement]) -> bool:
    """A register's Account column often names the other side of each entry, such as Rent or 4100."""
    names = {statement.account for statement in statements}
    has_bank_number = any(sum(map(str.isdigit, name)) > 6 for name in names)
    return len(names) > 2 and "balance" in sheet.header.positions and not has_bank_number


def _sort_code(sheet: Sheet, rows: Sequence[Record]) -> str:
    """One that every row has is the account's own. Two banks may use one account number."""
    columns = [at for at, name in enumerate(sheet.header.headings) if heading_key(name) == "sortcode"]
    cells = {cell_text(cell) for at in columns for row in rows for cell in row.cells[at : at + 1]} - {""}
    digits = re.sub(r"\D", "", cells.pop()) if len(cells) == 1 else ""
    return digits if len(digits) == 6 else ""


def _unknown_columns(sheet: Sheet, unused: Mapping[str, int], is_proved: bool) -> Iterator[str]:
    for name, at in unused.items():
        heading = "".join(sheet.header.headings[at : at + 1])
        cells = (cell for record in sheet.records for cell in record.cells[at : at + 1] if not is_blank(cell))
        if vocabulary.is_heading(heading, "breakdown"):
            is_known = is_proved or all(re.fullmatch(r"\W*0[0.,]*\W*", cell_text(cell)) for cell in cells)
        elif vocabulary.is_heading(heading, "type"):
            is_known = is_proved or all(map(is_plain_type, set(map(cell_text, cells))))
        else:
            # Some reports keep their first column for the titles of their sections.
            is_known = vocabulary.is_harmless(heading) or not any(
                not is_blank(cell) and amounts.is_dated_figure(record)
                for record in sheet.records
                for cell in record.cells[at : at + 1]
            )
        yield from [name] * (not is_known)


class _Table:
    def __init__(
        self, file: InputFile, sheet: Sheet, profile: CashProfile, origin: Origin, *, by_account: bool = True
    ) -> None:
        self._file, self._sheet, self._origin, self._by_account = file, sheet, origin, by_account
        self._parts: dict[tuple[str, str], _Part] = defaultdict(_Part)
        self._booked: list[Record] = []
        self._others: list[Record] = []
        self.questions: list[Question] = []
        self.stated = Stated(file, sheet, origin.answers.to(origin.source, asking.UNDATED_BALANCE, ""))
        self._ignored_lines = profile.ignore_lines
        self._labels = labelled_rows(sheet)
        rows = [r for r in sheet.records if r.row not in self._labels and amounts.has_figure(r)]
        self.meanings = Meanings(rows, sheet.header, profile, origin)
        self._amount = amounts.reader_of(rows, self.meanings.sign if self.meanings.direction_field else None)
        self.units = Units(file, sheet, rows)
        self._only_account = amounts.only_value(rows, "account")
        self._sort_code = _sort_code(sheet, rows)
        self._references, self._texts = (
            [name for name in names if rows and name in rows[0].values]
            for names in (REFERENCE_FIELDS, TEXT_FIELDS)
        )
        has_two_names = NAME_FIELDS[1] in sheet.header.positions
        self._name_counts = Counter(
            written(row, name) for row in rows * has_two_names for name in NAME_FIELDS
        )

    def statements(self) -> list[Statement]:
        sheet, stated, totals = self._sheet, self.stated, [*self._sheet.totals]
        for note in (note for note in sheet.notes if note.number < sheet.header.row.number):
            stated.read_line(note)
        for record in sheet.records:
            if not (label := self._labels.get(record.row)):
                if amounts.has_figure(record) or isinstance(record.values.get("date"), date):
                    self._read_entry(record)
                else:
                    stated.read_line(GridRow(record.row, [*record.cells]))
            elif label.kind == "total":
                totals.append(record)
            else:
                stated.add_balance(label, self._balance_step(record), *self._key(record), record)
                self._others += [record] * (label.kind != "closing")
        for note in (note for note in sheet.notes if note.number > sheet.header.row.number):
            stated.read_line(note)
        for balance in stated.balances:
            part = self._part_of_balance(balance.step.row, balance.account, balance.currency)
            balance.add_to(part.steps, part.entries, stated.period(part.entries))
            part.currency = part.currency or balance.currency
        currencies = {currency for _, currency in self._parts}
        currency = currencies.pop() if len(currencies) == 1 else ""
        booked = [(record, self._amount(record) or ZERO) for record in self._booked if totals]
        faults = [
            *wrong_totals(sorted(totals, key=lambda total: total.row), booked, self._others, currency),
            *stated.wrong_totals(
                [entry for part in self._parts.values() for entry in part.entries], currency
            ),
        ]
        parts = self._parts or {(stated.account, self.units.in_heading or stated.currency): _Part()}
        return [self._statement(*key, part, faults) for key, part in parts.items()]

    def _read_entry(self, record: Record) -> None:
        status, amount, balance = self.meanings.status(record), self._amount(record), record.number("balance")
        booked_on = None if self.meanings.is_pending_by_date(record) else record.date("date")
        value_on = record.date("value_date")
        if status is Status.BOOKED and amount is None and balance is None:
            raise record.error("it has no amount")
        if status is Status.BOOKED and not (booked_on or value_on):
            raise record.error("it has no date")
        (account, currency), amount = self._key(record), amount or ZERO
        directed = self.meanings.direction_field
        if status is Status.UNKNOWN:
            self._ask("status", written(record, "status"), record, amount, currency)
        elif status is Status.BOOKED and directed and amount and self.meanings.sign(record) is None:
            status = Status.UNKNOWN
            self._ask("direction", record.text(directed) or "", record, amount, currency)
        part = self._parts[account, currency]
        part.entries.append(
            Entry(
                record.row,
                amount,
                booked_on,
                value_on,
                references_among(map(record.text, self._references)),
                written(record, "id"),
                self._counterparty(record),
                joined(map(record.text, self._texts)),
                written(record, "batch"),
                status=status,
                iban=iban_in(written(record, "iban")) if "iban" in record.values else "",
            )
        )
        if status is Status.BOOKED:
            part.steps.rows.append(Step(record.row, amount, balance))
            self._booked.append(record)
        else:
            self._others.append(record)

    def _counterparty(self, record: Record) -> str:
        """Of a payer and a payee, the account's owner is the one who is in more rows."""
        if not self._name_counts:
            return written(record, "counterparty")
        names = filter(None, (written(record, name) for name in NAME_FIELDS))
        return min(names, key=self._name_counts.__getitem__, default="")

    def _ask(self, name: str, value: str, record: Record, amount: Decimal, currency: str) -> None:
        self.questions.append(
            asking.meaning_question(self._origin, name, value, record.row, amount, currency)
        )

    def _key(self, record: Record) -> tuple[str, str]:
        """The row's account and currency."""
        account = (written(record, "account") or self._only_account) if self._by_account else ""
        if self._sort_code and len(account) == 8 and account.isdigit():
            account = f"{self._sort_code} {account}"
        return account or self.stated.account, self.units.of(record, self.stated.currency)

    def _balance_step(self, record: Record) -> Step:
        if (balance := record.number("balance")) is not None:
            return Step(record.row, ZERO, balance)
        is_directed = self.meanings.direction_field and self.meanings.sign(record) is not None
        has_own_sign = bool(is_directed) or not self.meanings.direction_field
        return Step(record.row, ZERO, self._amount(record), has_own_sign)

    def _part_of_balance(self, row: int, account: str, currency: str) -> _Part:
        """A balance often leaves the account and the currency blank, or names them in another way."""
        keys = [key for key in self._parts if not key[1] or not currency or can_mean(currency, key[1])]
        fitting = [key for key in keys if account in ("", key[0])]
        if not fitting and row < self._sheet.header.row.number:
            fitting = keys
        if (
            self._parts
            and not keys
            and (row not in self._labels or "currency" not in self._sheet.header.positions)
        ):
            problem = f"the balance is in {currency}, and no entry is"
            raise self._file.error(problem, place=f"row {row}", cure="Correct the row.")
        if len(fitting) > 1:
            problem = "the balance could be of several accounts or currencies"
            raise self._file.error(problem, place=f"row {row}", cure="Name them on its row.")
        return self._parts[fitting[0] if fitting else (account, currency)]

    def _statement(self, account: str, currency: str, part: _Part, faults: Sequence[str]) -> Statement:
        columns = self._sheet.header.columns
        is_bookkeepers = vocabulary.is_heading(columns.get("debit", ""), "debit")
        walk = balances_of(
            part.steps, -1 if is_bookkeepers and self._origin.side is Side.OURS else 1, currency
        )
        if walk.sign < 0 and not (walk.faults or is_bookkeepers or self.meanings.direction_field):
            self.questions += filter(None, [asking.owed_question(self._origin)])
        period = self.stated.period(part.entries) or (None, None)
        days = {day for entry in part.entries if entry.status is Status.BOOKED and (day := entry.day)}
        moved = sum((step.amount for step in part.steps.rows), ZERO)
        doubted = [step for step in part.steps.unplaced if not walk.bears_out(step.balance, moved)]
        undated = self.stated.undated(doubted, part.entries)
        self.questions += asking.undated_questions(self._origin, undated, self._ignored_lines)
        more = f", and {counted(len(walk.faults) - 1, 'more balance')} after it" * (len(walk.faults) > 1)
        return Statement(
            "table",
            part.entries[0].row if part.entries else self._sheet.header.row.number,
            account,
            currency or SIGNS.get(part.currency, part.currency),
            part.entries,
            None if walk.opening is None else Balance(walk.opening, min(days, default=None)),
            None if walk.closing is None else Balance(walk.closing, max(days, default=None)),
            period_start=period[0],
            period_end=max(filter(None, (period[1], part.steps.closes_on)), default=None),
            says_in_or_out=vocabulary.is_heading(columns.get("debit", ""), "money_out"),
            faults=(*faults, *(fault + more for fault in walk.faults[:1])),
        )
