"""The one reader for position tables, plain or as a broker lays them out.

`sections` finds the tables, `columns` their headings, `remarks` the account and date in the lines around
them, and `totals` the rows that are sums. A row that none of them explains is a holding, or an error.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from recon_dagster.core.errors import quoted
from recon_dagster.holdings.asset_types import class_of
from recon_dagster.holdings.models import AssetType, Balance, BalanceKind, Contents, Line, match_key
from recon_dagster.holdings.readers import columns, remarks, rows, sections
from recon_dagster.holdings.readers.columns import POSITION_FIELDS, cell_at, figure, words
from recon_dagster.holdings.readers.sections import Content, Section
from recon_dagster.holdings.readers.totals import Totals, is_total_label
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.grids import Grid, GridRow, cell_text
from recon_dagster.intake.styles import read_values
from recon_dagster.intake.tables import Header, Record, read_records

_SUB_ACCOUNTS = frozenset({"cash", "margin", "short", "financing"})
_CURRENCY_SIGN = re.compile(r"[$€£¥]|\b[A-Z]{3}\b")


def read(file: InputFile, grids: Sequence[Grid]) -> Contents:
    chosen = [grid for grid in grids if grid.sheet == file.settings.sheet] or grids
    split = [(grid, sections.split(grid)) for grid in chosen]
    found = [(grid, parts) for grid, parts in split if any(s.content is Content.POSITIONS for s in parts)]
    if not found:
        is_ledger = any(s.content is Content.TRANSACTIONS for _, parts in split for s in parts)
        raise file.error(
            "it lists transactions, not positions" if is_ledger else "no header row for positions was found",
            cure="Positions need the columns symbol or name, and market_value or quantity and price.",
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
        self.above_header = {
            above.number
            for above, row in zip(grid.rows, grid.rows[1:], strict=False)
            if any(row is header.row for header, _ in self.tables)
        }
        self.stated = list(self._stated_totals())
        self.accounts = {match_key(total.account): total.account for total in self.stated if total.account}

    def read(self) -> Contents:
        records = self._records()
        dates = [
            cell_text(cell_at(r.cells, h, "acquired"))
            for h, r in records.values()
            if "acquired" in h.positions
        ]
        only_account = next(iter(self.accounts.values())) if len(self.accounts) == 1 else ""
        around = Line(0, only_account, as_of=remarks.stated_date(self.file, self.remarks, dates))
        totals, accruals, last = Totals(), [], max(records, default=0)
        for part in self.parts:
            if part.content is Content.POSITIONS and part.header:
                around = replace(around, currency=columns.heading_currency(part.header))
            for row in part.rows:
                if row.number not in records:
                    around = self._after(row, part, around)
                    continue
                header, record = records[row.number]
                line, held = columns.line_of(record, header, around), len(totals.holdings)
                first_cell = next(cell for cell in record.cells if cell != "")
                totals.add(line, cell_text(first_cell), is_last=row.number == last)
                if len(totals.holdings) > held and (accrued := figure(record, header, "accrued")):
                    label = f"accrued interest on {line.symbol or line.name or line.identifier}"
                    accruals.append(Balance(BalanceKind.ACCRUAL, line.account, label, accrued))
        self._require_one_household(list(records.values()))
        # A summary's total stands whatever filter the table below it was exported with.
        stated = {balance.account: balance for balance in (*totals.balances(), *self.stated)}
        return Contents(_in_base_currency(totals.holdings), [*stated.values(), *accruals])

    def _records(self) -> dict[int, tuple[Header, Record]]:
        """Tables under equal headers are typed together, so one's dates can settle the order of another's."""
        bodies: dict[tuple[object, ...], tuple[Header, list[GridRow]]] = {}
        for header, body in self.tables:
            held = [row for row in body if not self._is_label(row, header, is_last=row is body[-1])]
            bodies.setdefault(tuple(header.row.cells), (header, []))[1].extend(held)
        found: dict[int, tuple[Header, Record]] = {}
        for header, body in bodies.values():
            body = rows.aligned(self.file, self.grid, header, body)
            header = self._with_type_column(header, body)
            records = read_records(self.file, header, body, POSITION_FIELDS, self.grid.separator)
            self._require_one_sign(header, records)
            found |= {record.row: (header, record) for record in _without_repeating_lots(records)}
        return found

    def _is_label(self, row: GridRow, header: Header, *, is_last: bool) -> bool:
        """Whether a row with one cell is a heading or a remark. If not, it is a holding with no figures."""
        if not remarks.stands_alone(row):
            return not sections.filled(row)
        text = remarks.text_of(row)
        if (
            not text
            or row.number in self.above_header
            or (remarks.is_remark(text) and not sections.is_figure(text))
        ):
            return True
        if (
            row is self.grid.rows[-1]
            and self.grid.ends_mid_line
            and len(row.cells) < len(header.row.cells)
            and " " not in text
        ):
            raise rows.cut_short(self.file, row)
        if row.cells[0] == "":
            return False
        is_holding = any(header.positions.get(name) == 0 for name in ("symbol", "name", "identifier"))
        heads_a_class = not is_last and len(text.split()) < 4 and class_of(text) is not AssetType.UNKNOWN
        is_prose = " " in text and len(row.cells) == 1
        is_account = match_key(text) in self.accounts or (
            not is_last and remarks.named_account(text) is not None
        )
        is_statement = "beginningvalue" in columns.heading_keys(header.row)  # whose classes have any name
        return not is_holding or heads_a_class or is_prose or is_account or is_statement

    def _after(self, row: GridRow, part: Section, around: Line) -> Line:
        """What holds for the rows below a title or a section line."""
        if part.content is not Content.REMARKS and not remarks.stands_alone(row):
            return around
        text = remarks.text_of(row)
        if account := self.accounts.get(match_key(text)) or remarks.named_account(text):
            return replace(around, account=account, asset_type=None)
        if remarks.is_remark(text) or not remarks.stands_alone(row):
            return around
        is_title = part is self.parts[0] and len(self.tables) == 1
        if class_of(text) is not AssetType.UNKNOWN and not is_title:
            return replace(around, asset_type=text)
        names_account = row.number in self.above_header and (
            not is_title or self.remarks[0].startswith("Positions for")
        )
        has_column = any("account" in header.positions for header, _ in self.tables)
        return replace(
            around, account=text if names_account and not has_column else around.account, asset_type=None
        )

    def _stated_totals(self) -> Iterator[Balance]:
        for part in self.parts:
            if part.content is Content.SUMMARY and part.header:
                body = [
                    row
                    for row in part.rows
                    if any(map(sections.is_figure, row.cells)) and not remarks.stands_alone(row)
                ]
                for record in read_records(
                    self.file, part.header, body, sections.SUMMARY_FIELDS, self.grid.separator
                ):
                    if (total := record.number("total")) is not None:
                        name = words(record, "account") or "total"
                        is_whole = is_total_label(name) or match_key(name) == "all accounts"
                        yield Balance(BalanceKind.TOTAL, None if is_whole else name, "total", total)
            for row in part.rows if part.content is Content.REMARKS else ():
                cells = sections.filled(row)
                if len(cells) == 2 and is_total_label(cell_text(cells[0])):
                    values = read_values(
                        {"total": ("number", cells[1:])}, self.file.settings, self.grid.separator
                    )
                    record = Record(
                        self.file.name, row.number, {"total": values["total"][cells[1]]}, row.cells
                    )
                    if (total := record.number("total")) is not None:
                        yield Balance(BalanceKind.TOTAL, None, "total", total)

    def _with_type_column(self, header: Header, body: Sequence[GridRow]) -> Header:
        """At Fidelity, Type is the cash or margin side of the account, and says nothing of the asset."""
        at = dict(header.positions)
        if (column := at.pop("type", None)) is not None:
            kinds = {match_key(cell_text(cell_at(row.cells, header, "type"))) for row in body}
            is_side = (
                self.is_broker
                or kinds <= _SUB_ACCOUNTS
                or ("margin" in kinds and kinds - {""} <= _SUB_ACCOUNTS)
            )
            at["lot" if is_side or "asset_type" in at else "asset_type"] = column
        return Header(header.row, at)

    def _require_one_sign(self, header: Header, records: Sequence[Record]) -> None:
        if "currency" in header.positions:
            return
        seen: set[str] = set()
        for record in records:
            seen.update(_CURRENCY_SIGN.findall(cell_text(cell_at(record.cells, header, "market_value"))))
            if len(seen - {"$"} if "USD" in seen else seen) > 1:
                problem = f"the values are in {' and '.join(sorted(seen))}, so they have no valid total"
                raise record.error(problem, "Export it in one currency.")

    def _require_one_household(self, records: Sequence[tuple[Header, Record]]) -> None:
        named = [(match_key(name), record) for _, record in records if (name := words(record, "household"))]
        for name, record in named:
            if name != named[0][0]:
                raise record.error("the file holds more than one household", "Give each a file of its own.")


def _without_repeating_lots(records: Sequence[Record]) -> Sequence[Record]:
    def security(record: Record) -> tuple[str | None, ...]:
        return record.text("account"), record.text("symbol")

    summarised = {security(record) for record in records if match_key(record.text("detail")) == "summary"}
    if not summarised:
        return records
    return [r for r in records if match_key(r.text("detail")) != "lot" or security(r) not in summarised]


def _in_base_currency(lines: Sequence[Line]) -> Sequence[Line]:
    """Rows with a rate to the base currency are all in that one, which is the one whose rate is 1."""
    base = next((line.currency for line in lines if line.fx_rate == 1), None)
    return [replace(line, currency=base) if line.fx_rate else line for line in lines]
