"""Reads a sheet's position tables. A row that is no heading, remark or sum is a holding, or is unread."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from recon_dagster.core.currencies import can_mean
from recon_dagster.core.errors import quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Grid, GridRow, cell_text, is_blank
from recon_dagster.formats.tables.reading import Header, Record, cell_at, read_records
from recon_dagster.holdings.models import Balance, BalanceKind, Contents, Line, Unread, match_key
from recon_dagster.holdings.readers import looks
from recon_dagster.holdings.readers.sheets import columns, remarks, rows, sections, summaries, unread
from recon_dagster.holdings.readers.sheets.columns import POSITION_FIELDS, words
from recon_dagster.holdings.readers.sheets.sections import Content, Section
from recon_dagster.holdings.readers.sheets.totals import FirmTotals, is_total_label, total_in_words
from recon_dagster.holdings.readers.sheets.trees import without_parents
from recon_dagster.holdings.rules.asset_types import is_class_name, is_ticker

_SUB_ACCOUNTS = frozenset({"cash", "margin", "short", "financing"})
_LONGEST_HEADING = 6  # words
_LOT_DATE = re.compile(r"\d\d?/\d\d?/\d{4}")


def read(file: InputFile, split: Sequence[tuple[Grid, Sequence[Section]]]) -> Contents:
    found = [(grid, parts) for grid, parts in split if any(s.content is Content.POSITIONS for s in parts)]
    if not found:
        is_ledger = any(s.content is Content.TRANSACTIONS for _, parts in split for s in parts)
        raise file.error(
            "it lists transactions, not positions" if is_ledger else "no header row for positions was found",
            cure="Positions need the columns symbol or name, and market value or quantity and price. Map "
            'other headings in reference/holdings/NAME.toml, as market_value = "Worth" under [columns], '
            "where NAME is how the file's name starts.",
        )
    if len(found) > 1:
        raise file.error(
            f"the sheets {' and '.join(quoted(grid.sheet) for grid, _ in found)} each hold positions",
            cure="Keep one, or name it with sheet under [reading] in recon.toml.",
        )
    sections.require_all_known(file, found[0][1])
    return _Reader(file, *found[0]).read()


class _Reader:
    def __init__(self, file: InputFile, grid: Grid, parts: Sequence[Section]) -> None:
        self.grid, self.parts = grid, parts
        self.remarks = [remarks.text_of(row) for row in remarks.loose_rows(parts)]
        self.is_broker = remarks.is_from_us_broker(parts, self.remarks)
        self.file = remarks.in_us_style(file) if self.is_broker else file
        self.tables = [(s.header, s.rows) for s in parts if s.content is Content.POSITIONS and s.header]
        headers = {header.row.number for header, _ in self.tables}
        self.above_header = {above.number for above, row in pairwise(grid.rows) if row.number in headers}
        self.stated = list(summaries.stated_figures(self.file, parts, grid.separator))
        self.accounts = {match_key(total.account): total.account for total in self.stated if total.account}
        titles = (text for text in self.remarks if text.startswith("Positions for"))
        self.is_by_account = any(not remarks.named_account(title) for title in titles)
        self.signs: set[str] = set()
        self.is_marked = False

    def read(self) -> Contents:
        records = self._records()
        around = self._at_the_top(list(records.values()))
        totals, accruals, last = FirmTotals(), [], max(records, default=0)
        typed = [record for _, record in records.values()]
        names_account_once = _is_named_once(typed, "account")
        names_household_once = _is_named_once(typed, "household")
        file_currency = around.currency
        loose: list[GridRow] = []
        for part in self.parts:
            if part.content is Content.POSITIONS and part.header:
                own = None if "currency" in part.header.positions else file_currency
                around = replace(
                    around, currency=columns.heading_currency(part.header, "market_value") or own
                )
            for row in part.rows:
                if row.number not in records:
                    around = self._after(row, part, around)
                    loose += [row] * self._is_unexplained(row, part, around)
                    continue
                header, record = records[row.number]
                line = columns.line_of(record, header, around, is_marked=self.is_marked)
                if "cash" in header.positions:
                    _name_as_cash(line, header)
                is_holding = totals.add(line, _label_of(record), is_last=row.number == last)
                if not is_holding:
                    around = replace(around, asset_type=None, asset_class=None)
                if names_account_once:
                    around = replace(around, account=line.account if is_holding else "")
                if names_household_once:
                    around = replace(around, household=line.household)
                if is_holding and line.accrued:
                    label = f"accrued interest on {line.symbol or line.name or line.identifier}"
                    accrual = Balance(BalanceKind.ACCRUAL, line.account, label, line.accrued)
                    accruals.append(replace(accrual, household=line.household))
        holdings = without_parents(totals.holdings)
        accruals += [balance for balance in self.stated if balance.kind is BalanceKind.ACCRUAL]
        summary = [balance for balance in self.stated if balance.kind is BalanceKind.TOTAL]
        # A summary's total stands whatever filter the table below it was exported with.
        stated = {
            (balance.household, balance.account): balance
            for balance in (*totals.balances(), *summaries.as_far_as_named(summary, holdings))
        }
        if (None, None) in stated and not any(line.account for line in holdings):
            stated = {(None, None): stated[None, None]}
        held = [records[line.row] for line in holdings]
        left = [
            *unread.columns_of_tables(held, holdings),
            *self._unread_lines(loose, holdings),
            *unread.last_days_passed(self.file, held, holdings, remarks.written_date(self.remarks)),
            *unread.dates_apart(held, holdings, around.as_of),
            *(unread.stray_signs(held) if self.signs else ()),
        ]
        if self.grid.sheet:
            values = {header.positions.get("market_value", -1) for header, _ in self.tables}
            left += looks.sheet_name(self.file, self.grid, holdings)
            left += looks.other_currencies(self.file, self.grid, values, holdings)
        return Contents(_in_base_currency(holdings), [*stated.values(), *accruals], unread=left)

    def _is_unexplained(self, row: GridRow, part: Section, below: Line) -> bool:
        """Whether nothing was taken from a row that is no holding. `below` is what holds after it."""
        if not sections.filled(row) or total_in_words(row, self.grid.separator):
            return False
        if not remarks.stands_alone(row) and (self.is_broker or part.content is not Content.REMARKS):
            return False  # a broker's filters and footnotes, or a row of another table
        text = remarks.text_of(row)
        has_sleeves = part.header is not None and "sleeve" in part.header.positions
        headings = (below.account, below.asset_type, None if has_sleeves else below.asset_class)
        is_heading = text in headings and len(text.split()) <= _LONGEST_HEADING
        return not (is_heading or match_key(text) in self.accounts or remarks.states_a_fact(text))

    def _unread_lines(self, rows: Sequence[GridRow], holdings: Sequence[Line]) -> Iterator[Unread]:
        unused = [
            r for r in rows if not summaries.is_accounted_for(self.file, r, self.grid.separator, holdings)
        ]
        return unread.lines(unused, holdings)

    def _at_the_top(self, records: Sequence[tuple[Header, Record]]) -> Line:
        """What the file says of all its rows."""
        dates = [cell_text(cell_at(r.cells, h, "acquired")) for h, r in records if "acquired" in h.positions]
        signed = next(filter(None, map(columns.currency_code, self.signs)), None)
        return Line(
            0,
            next(iter(self.accounts.values())) if len(self.accounts) == 1 else "",
            currency=remarks.stated_currency(self.remarks) or signed,
            as_of=remarks.stated_date(self.file, self.remarks, dates),
        )

    def _records(self) -> dict[int, tuple[Header, Record]]:
        """Tables under equal headers are typed together, so one's dates can settle the order of another's."""
        bodies: dict[tuple[object, ...], tuple[Header, list[GridRow]]] = {}
        for header, body in self.tables:
            skipped = set(rows.label_rows(header, body, self.accounts))
            skipped |= {row.number for row in body if total_in_words(row, self.grid.separator)}
            if body and remarks.stands_alone(body[-1]):
                rows.require_whole_word(self.file, self.grid, header, body[-1])
                skipped |= {body[-1].number} & self.above_header
            held = [row for row in body if row.number not in skipped and not all(map(is_blank, row.cells))]
            bodies.setdefault(tuple(header.row.cells), (header, []))[1].extend(held)
        found: dict[int, tuple[Header, Record]] = {}
        for header, body in bodies.values():
            body = rows.aligned(self.file, self.grid, header, body)
            header = self._with_type_column(_with_symbol_column(header, body), body)
            records = read_records(self.file, header, body, POSITION_FIELDS, self.grid.separator)
            if columns.names_currencies(header, body):
                self.is_marked = True
                self._require_one_sign(header, records)
            found |= {record.row: (header, record) for record in _without_repeating_lots(records)}
        return found

    def _after(self, row: GridRow, part: Section, around: Line) -> Line:
        """What holds for the rows below a title or a section line."""
        if part.content is not Content.REMARKS and not remarks.stands_alone(row):
            return around
        text, below = remarks.text_of(row), replace(around, asset_type=None, asset_class=None)
        if account := self.accounts.get(match_key(text)) or remarks.named_account(text):
            return replace(below, account=account)
        if household := remarks.named_household(text):
            return replace(below, household=household)
        if remarks.is_remark(text) or not remarks.stands_alone(row):
            return around
        heads_table = row.number in self.above_header
        if heads_table and self.is_by_account:
            return replace(below, account=text)  # Schwab's accounts have any name
        if part.content is not Content.POSITIONS and len(self.tables) == 1:
            return below  # a title
        is_inside = not heads_table and rows.heads_rows(part, row)
        is_typed = not (self.is_broker or any(rows.is_statement(header) for header, _ in self.tables))
        if is_class_name(text) and (heads_table or is_inside):
            return replace(below, asset_type=text, asset_class=text if is_typed else None)
        has_column = any("account" in header.positions for header, _ in self.tables)
        if not has_column and (heads_table or (is_inside and is_typed and remarks.is_kind_of_account(text))):
            return replace(below, account=text)
        return replace(below, asset_class=text) if is_inside and is_typed else below

    def _with_type_column(self, header: Header, body: Sequence[GridRow]) -> Header:
        """Type may be the kind of account or, at Fidelity, its cash or margin side."""
        at = dict(header.positions)
        if (column := at.pop("type", None)) is not None:
            kinds = {match_key(cell_text(cell_at(row.cells, header, "type"))) for row in body}
            is_side = (
                self.is_broker
                or kinds <= _SUB_ACCOUNTS
                or any(map(remarks.is_kind_of_account, kinds))
                or ("margin" in kinds and kinds - {""} <= _SUB_ACCOUNTS)
            )
            at["lot" if is_side or "asset_type" in at else "asset_type"] = column
        return Header(header.row, at)

    def _require_one_sign(self, header: Header, records: Sequence[Record]) -> None:
        for record in records:
            if not (mark := columns.written_mark(record, header, "market_value")):
                continue
            stated = columns.heading_currency(header, "market_value") or words(record, "currency")
            if code := columns.currency_code(stated):
                seen = {code} if can_mean(mark, code) else {code, mark}
            else:
                self.signs.add(mark)
                seen = self.signs - {"$"} if "USD" in self.signs else self.signs
            if len(seen) > 1:
                problem = f"the values are in {' and '.join(sorted(seen))}, so they have no valid total"
                raise record.error(problem, "Export it in one currency.")


def _label_of(record: Record) -> str:
    """Its first filled cell, unless the word for a total stands after the figure."""
    if record.cells[0]:
        return cell_text(record.cells[0])
    texts = [cell_text(cell) for cell in record.cells if cell != ""]
    return next(filter(is_total_label, texts), texts[0])


def _name_as_cash(line: Line, header: Header) -> None:
    is_owned = line.account or "account" not in header.positions
    if is_owned and not is_total_label(line.name or line.account):
        line.name, line.asset_type, line.asset_class = line.name or "Cash", "cash", line.asset_class or "Cash"


def _with_symbol_column(header: Header, body: Sequence[GridRow]) -> Header:
    """Beside a description, a column such as Security may hold names or tickers."""
    at = dict(header.positions)
    if "symbol" not in at and "description" in at:
        names = (cell_text(cell_at(row.cells, header, "name")) for row in body)
        if all(is_total_label(name) or (is_ticker(name) and name.isupper()) for name in names if name):
            at["symbol"], at["name"] = at["name"], at.pop("description")
    return Header(header.row, at)


def _is_named_once(records: Sequence[Record], name: str) -> bool:
    """As merged cells do: on its first row only."""
    if len(records) < 2 or not records[0].text(name) or records[1].text(name):
        return False
    named = [text for record in records if (text := record.text(name))]
    return len(named) == len(set(named))


def _without_repeating_lots(records: Sequence[Record]) -> Sequence[Record]:
    def security(record: Record) -> tuple[str | None, ...]:
        return record.text("account"), record.text("symbol")

    # E*Trade lists a position's lots below it, each with its date in place of the symbol.
    records = [*records[:1], *(r for r in records[1:] if not _LOT_DATE.fullmatch(r.text("symbol") or ""))]
    summarised = {security(record) for record in records if match_key(record.text("detail")) == "summary"}
    if not summarised:
        return records
    return [r for r in records if match_key(r.text("detail")) != "lot" or security(r) not in summarised]


def _in_base_currency(lines: Sequence[Line]) -> Sequence[Line]:
    """Rows with a rate to the base currency are all in that one, which is the one whose rate is 1."""
    base = next((line.currency for line in lines if line.fx_rate == 1), None)
    return [
        replace(
            line,
            currency=base,
            basis_currency=None if line.basis_currency == line.currency else line.basis_currency,
        )
        if line.fx_rate and (line.fx_rate != 1 or line.currency == base)
        else line
        for line in lines
    ]
