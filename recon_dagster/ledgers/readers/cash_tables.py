"""A table of cash entries as statements, one for each account and currency in it."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.questions import Question, merged
from recon_dagster.core.currencies import SHARED_SIGNS, SIGNS, can_mean, is_currency, mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import counted, folded
from recon_dagster.engine.cases.table_questions import unused_columns_question
from recon_dagster.formats.bank.models import Balance, Entry, Statement, Status, joined, references_among
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import heading_key, read_with_profile, styled
from recon_dagster.formats.tables.grids import GridRow, cell_text, read_grids
from recon_dagster.formats.tables.reading import Record, Sheet, cell_at
from recon_dagster.formats.tables.styles import read_values
from recon_dagster.formats.tables.titles import account_in, line_of
from recon_dagster.ledgers.models import Origin, Reading, Side
from recon_dagster.ledgers.readers import amounts, asking
from recon_dagster.ledgers.readers.amounts import written
from recon_dagster.ledgers.readers.balances import Step, Steps, balances_of, wrong_totals
from recon_dagster.ledgers.readers.meanings import Meanings
from recon_dagster.ledgers.readers.vocabulary import (
    BOOKKEEPERS_DEBITS,
    CLOSING_LABEL,
    FIELDS,
    HARMLESS_HEADINGS,
    OPENING_LABEL,
    currency_in_heading,
)
from recon_dagster.ledgers.settings.definition import REFERENCE_FIELDS, TEXT_FIELDS, CashProfile

# Every label of a balance holds one of these, which spares most rows the full patterns.
_MAY_BE_BALANCE = re.compile(r"(?i)bal|sald|solde|stand|forward|[bc]/[fd]")
_LAST_FIGURE = re.compile(r"(.*?)[\s:]+((?:[A-Z]{3} )?[-+(]?[€£$]?\d[\d.,']*\)?(?: ?(?:[A-Z]{3}|€))?)")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3}\b(?<![A-Z]{3}))?")


@dataclass
class _Part:
    """The rows of one account and currency."""

    entries: list[Entry] = field(default_factory=list)
    steps: Steps = field(default_factory=Steps)


def read_sheet(file: InputFile, profile: CashProfile) -> tuple[Sheet, list[str]]:
    """The table, and its unused columns that are not known to be harmless."""
    grids = read_grids(styled(file, profile))
    sheet, unused = read_with_profile(file, FIELDS, profile, grids)
    if signed := amounts.with_marks_as_signs(grids, sheet):
        sheet, unused = read_with_profile(file, FIELDS, profile, signed)
    found = {*sheet.header.positions, *(name for name, rule in profile.columns.items() if rule)}
    if found.isdisjoint(("date", "value_date")):
        missing, cure = "the date", "Name a column Date"
    elif "amount" not in found and not found.issuperset(("debit", "credit")):
        missing, cure = "the amount", "Name a column Amount, or two Debit and Credit"
    else:
        return sheet, [heading for heading in unused if heading_key(heading) not in HARMLESS_HEADINGS]
    cure += ", or map it in a definition. To compare two tables by key, give --key."
    raise file.error(f"there is no column for {missing}", place=f"row {sheet.header.row.number}", cure=cure)


def read_cash_table(file: InputFile, profile: CashProfile, origin: Origin) -> Reading:
    sheet, unused = read_sheet(file, profile)
    if {"debit", "credit"} & {*sheet.header.positions} in ({"debit"}, {"credit"}) and not profile.columns:
        # Beside an amount, a lone column such as Payment or Receipt is something else.
        lone = "debit" if "debit" in sheet.header.positions else "credit"
        return read_cash_table(file, profile.model_copy(update={"columns": {lone: ""}}), origin)
    table = _Table(styled(file, profile), sheet, profile, origin)
    statements = table.statements()
    # Where the balances add up, every row counts as it was read, whatever its type.
    is_proved = all(statement.balances_add_up for statement in statements)
    questions = (
        asking.under_side(origin, unused_columns_question(origin.source, unused, origin.answers)),
        asking.lines_question(origin, table.lines, sheet.header.row, profile.ignore_lines),
        None if is_proved else asking.types_question(origin, table.meanings.unknown_types),
        *table.questions,
    )
    return Reading(file.name, origin, statements, merged(filter(None, questions)))


class _Table:
    def __init__(self, file: InputFile, sheet: Sheet, profile: CashProfile, origin: Origin) -> None:
        self._file, self._sheet, self._origin = file, sheet, origin
        self._parts: dict[tuple[str, str], _Part] = defaultdict(_Part)
        self._booked: list[tuple[Record, Decimal]] = []
        self._others: list[Record] = []
        self.lines: list[GridRow] = []
        self.questions: list[Question] = []
        self._labels = {r.row: label for r in sheet.records if (label := _balance_label(r))}
        rows = [r for r in sheet.records if r.row not in self._labels and amounts.has_figure(r)]
        self.meanings = Meanings(rows, profile, origin)
        self._has_two_columns = any("debit" in r.values or "credit" in r.values for r in rows[:1])
        self._amount: Callable[[Record], Decimal | None] = lambda record: record.number("amount")
        if self._has_two_columns:
            self._amount = amounts.from_two_columns(rows)
        elif self.meanings.direction_field:
            self._amount = amounts.with_direction(rows, self.meanings.sign)
        headings = sheet.header.columns
        self._figure_columns = [headings[name] for name in ("amount", "debit", "credit") if name in headings]
        self._heading_currency = next(filter(None, map(currency_in_heading, self._figure_columns)), "")
        self._titled_account = ""
        self._only_account, self._only_currency = (_only(rows, name) for name in ("account", "currency"))

    def statements(self) -> list[Statement]:
        stated: list[tuple[str, Step, str, str]] = []  # balances: label, figure, account and currency
        for note in self._sheet.notes:
            stated += self._read_line(note)
        for record in self._sheet.records:
            if label := self._labels.get(record.row):
                stated.append((label, self._balance_step(record), *self._key(record)))
                self._others += [record] * (label == "opening")
            elif amounts.has_figure(record) or isinstance(record.values.get("date"), date):
                self._read_entry(record)
            else:
                stated += self._read_line(GridRow(record.row, [*record.cells]))
        for label, step, account, currency in stated:
            steps = self._part_of_balance(step.row, account, currency).steps
            (steps.openings if label == "opening" else steps.closings).append(step)
        totals = sorted(self._sheet.totals, key=lambda total: total.row)
        faults = list(wrong_totals(totals, self._booked, self._others))
        parts = self._parts or {(self._titled_account, self._heading_currency): _Part()}
        return [self._statement(*key, part, faults) for key, part in parts.items()]

    def _read_entry(self, record: Record) -> None:
        status, amount, balance = self.meanings.status(record), self._amount(record), record.number("balance")
        booked_on, value_on = record.date("date"), record.date("value_date")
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
                references_among(map(record.text, REFERENCE_FIELDS)),
                written(record, "id"),
                written(record, "counterparty"),
                joined(map(record.text, TEXT_FIELDS)),
                written(record, "batch"),
                status=status,
            )
        )
        if status is Status.BOOKED:
            part.steps.rows.append(Step(record.row, amount, balance))
            self._booked.append((record, amount))
        else:
            self._others.append(record)

    def _ask(self, name: str, value: str, record: Record, amount: Decimal, currency: str) -> None:
        self.questions.append(
            asking.meaning_question(self._origin, name, value, record.row, amount, currency)
        )

    def _key(self, record: Record) -> tuple[str, str]:
        """The row's account and currency. Its column, its figure and the heading must name one currency."""
        stated = written(record, "currency") or self._only_currency
        currency = SIGNS.get(stated, stated.upper()) or self._heading_currency
        if currency and not is_currency(currency) and currency not in SHARED_SIGNS:
            raise record.error(f"{quoted(stated)} is not a currency", "Write its ISO code, such as EUR.")
        cells = (cell_at(record.cells, self._sheet.header, name) for name in ("amount", "debit", "credit"))
        for mark in (self._heading_currency, *(mark_in(cell) for cell in cells if isinstance(cell, str))):
            if mark and (not currency or can_mean(currency, mark)):
                currency = SIGNS.get(mark, mark)
            elif mark != currency and not can_mean(mark, currency):
                raise record.error(f"its currency is {currency}, and its amount is in {mark}")
        return written(record, "account") or self._only_account or self._titled_account, currency

    def _read_line(self, row: GridRow) -> list[tuple[str, Step, str, str]]:
        """A line of text may state a balance, or name the account of the rows below it."""
        line = line_of(row)
        if (found := _LAST_FIGURE.fullmatch(line)) and (label := _label_of(found[1])):
            last = next(cell for cell in reversed(row.cells) if cell != "")
            figure = last if isinstance(last, Decimal) else found[2]
            cells = [
                cell_at(record.cells, self._sheet.header, name)
                for record in self._sheet.records[:200]
                for name in amounts.FIGURES
            ]
            values = read_values(
                {"line": ("number", [figure]), "rows": ("number", cells)}, self._file.settings
            )
            if isinstance(balance := values["line"][figure], Decimal):
                return [
                    (label, Step(row.number, ZERO, balance), self._only_account or self._titled_account, "")
                ]
        iban = _IBAN.search(line)
        self._titled_account = (iban[0] if iban else account_in(line)) or self._titled_account
        self.lines.append(GridRow(row.number, [_IBAN.sub("", line)]))
        return []

    def _balance_step(self, record: Record) -> Step:
        if (balance := record.number("balance")) is not None:
            return Step(record.row, ZERO, balance)
        is_directed = self.meanings.direction_field and self.meanings.sign(record) is not None
        has_own_sign = bool(is_directed) or not self.meanings.direction_field
        return Step(record.row, ZERO, self._amount(record), has_own_sign)

    def _part_of_balance(self, row: int, account: str, currency: str) -> _Part:
        """A balance row often leaves the account and the currency blank."""
        fitting = [key for key in self._parts if account in ("", key[0]) and currency in ("", key[1])]
        if len(fitting) > 1:
            problem = "the balance could be of several accounts or currencies"
            raise self._file.error(problem, place=f"row {row}", cure="Name them on its row.")
        return self._parts[fitting[0] if fitting else (account, currency)]

    def _statement(self, account: str, currency: str, part: _Part, faults: Sequence[str]) -> Statement:
        debit = heading_key(self._sheet.header.columns.get("debit", ""))
        is_bookkeepers = any(debit.startswith(heading_key(word)) for word in BOOKKEEPERS_DEBITS)
        walk = balances_of(part.steps, -1 if is_bookkeepers and self._origin.side is Side.OURS else 1)
        days = [entry.day for entry in part.entries if entry.day and entry.status is Status.BOOKED]
        more = f", and {counted(len(walk.faults) - 1, 'more balance')} after it" * (len(walk.faults) > 1)
        return Statement(
            "table",
            part.entries[0].row if part.entries else self._sheet.header.row.number,
            account,
            currency,
            part.entries,
            None if walk.opening is None else Balance(walk.opening, min(days, default=None)),
            None if walk.closing is None else Balance(walk.closing, max(days, default=None)),
            faults=(*faults, *(fault + more for fault in walk.faults[:1])),
        )


def _only(records: Sequence[Record], name: str) -> str:
    """A column's value where it has just one. Rows that leave it blank then have it too."""
    values = {written(record, name) for record in records} - {""}
    return values.pop() if len(values) == 1 else ""


def _balance_label(record: Record) -> str:
    texts = [cell for cell in record.cells if isinstance(cell, str)]
    if not _MAY_BE_BALANCE.search(" ".join(texts)) or not amounts.has_figure(record):
        return ""
    return next(filter(None, map(_label_of, texts)), "")


def _label_of(text: str) -> str:
    key = " ".join(folded(cell_text(text)).split())
    return "opening" if OPENING_LABEL.fullmatch(key) else "closing" if CLOSING_LABEL.fullmatch(key) else ""
