"""What a file holds besides its movements: unused columns, lines of text and totals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import PARTS, Question
from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, readable
from recon_dagster.core.text import counted
from recon_dagster.dividends.models import COMPARED_AMOUNTS, DeliveredFile
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.dividends.readers.mapping import Plan
from recon_dagster.engine.cases.table_questions import unused_columns_question
from recon_dagster.formats.tables.bulk import Loaded
from recon_dagster.formats.tables.formulas import Name
from recon_dagster.formats.tables.grids import Grid
from recon_dagster.formats.tables.reading import Record
from recon_dagster.formats.tables.titles import account_in, is_plain_title, line_of
from recon_dagster.warehouse.tables import Connection, scalar

_PAGE = re.compile(r"(?i)\b(?:page|seite)\s*(\d{1,4})\s*(?:of|von|sur|/)\s*(\d{1,4})\b")
_ROW_COUNT = re.compile(
    r"(?i)\W*(?:(?:(?:record|row)\s*count|(?:number of |total )?(?:records|rows))\W*(\d{1,9})"
    r"|(\d{1,9}) (?:records|rows))\W*"
)
_ROUNDING = Decimal("0.02")


def unused_columns(
    db: Connection, rows: str, layout: Layout, plan: Plan, used: set[str], source: str
) -> Question | None:
    """`rows` are those that are not set aside. A column that is blank on all of them raises nothing."""
    tests = {at: f"{layout.unlisted_kind(at)}_{at}" for at in layout.unlisted}
    tests |= {
        at: f"({cell} != 0 OR list_contains(unreadable, '{cell}'))"
        for at, cell in tests.items()
        if cell.startswith("number")
    }
    # These are known by their headings, but the arithmetic may have found no place for them.
    for field, nothing_new in (("fee", "0"), ("net_settlement", plan.sql("net"))):
        if field in layout.formulas and field not in layout.profile.columns:
            tests |= {at: f"{cell} != {nothing_new}" for cell, at in layout.cells(field).items()}
    first_rows = {
        layout.columns.name_of(at): _first_unread_row(db, rows, test, layout)
        for at, test in sorted(tests.items())
        if layout.headings[at] not in used
    }
    question = unused_columns_question(source, (name for name, row in first_rows.items() if row), Answers())
    return question and replace(
        question, rows=[Source(0, row) for row in sorted(set(filter(None, first_rows.values())))]
    )


def _first_unread_row(db: Connection, rows: str, test: str, layout: Layout) -> int | None:
    """`test` is SQL for whether a cell holds anything, or the name of a column of free text."""
    if not test.startswith("text"):
        first: int | None = scalar(db, f'SELECT min("row") FROM {rows} WHERE {test}')
        return first
    texts = db.execute(
        f'SELECT {test}, min("row") FROM {rows} WHERE {test} IS NOT NULL GROUP BY ALL ORDER BY 2'
    )
    return next((row for text, row in texts.fetchall() if not _is_harmless(text, layout)), None)


def _is_harmless(text: str, layout: Layout) -> bool:
    return layout.profile.ignores_line(text) or is_plain_title(text, layout.profile.is_no_plain_payment)


def unread_lines(
    loaded: Loaded, layout: Layout, other_sheets: Sequence[Grid], marks: Sequence[str], source: str
) -> Question | None:
    """About text beside the rows or on other sheets that is more than a title, and a workbook's `marks`."""
    lines = {row.number: line for row in loaded.notes if not _ROW_COUNT.fullmatch(line := line_of(row))}
    # Without a column for them, a line that names another account may be the heading of that account's rows.
    own_accounts = (None, layout.columns.constants.get("account"))
    named = {} if "account" in layout.formulas else {line: account_in(line) for line in lines.values()}
    foreign = {line for line, account in named.items() if account not in own_accounts}
    # One answer covers a line whatever its figures, but not whatever its account.
    unread = {
        number: line if line in foreign else re.sub(r"\d[\d.,:/-]*", "*", line)
        for number, line in lines.items()
        if not layout.profile.ignores_line(line) and (line in foreign or not _is_harmless(line, layout))
    }
    sheets = [
        name
        for grid in other_sheets
        if not layout.profile.ignores_line(name := f"sheet {grid.sheet}")
        and not all(_is_harmless(line_of(row), layout) for row in grid.rows)
    ]
    sheets += [mark for mark in marks if not layout.profile.ignores_line(mark)]
    if not unread and not sheets:
        return None
    return Question(
        source,
        "unread_text",
        "",
        f"Beside its rows, a file holds {PARTS}. Is that harmless?",
        {"harmless": "It changes nothing about the rows. If it does, have the file corrected."},
        profile_line=f"ignore_lines = [{PARTS}]",
        parts=[*dict.fromkeys(unread.values()), *sheets],
        rows=[Source(0, number, lines[number]) for number in unread],
    )


def wrong_totals(db: Connection, loaded: Loaded, layout: Layout, file: DeliveredFile) -> Iterator[Question]:
    """A total must add up the rows since the top or since an earlier total, in all or in one currency."""
    fields = [f for f in ("net", *COMPARED_AMOUNTS) if isinstance(layout.formulas.get(f), Name)]
    wrong: dict[int, tuple[str, Decimal, Decimal]] = {}
    for field in dict.fromkeys(fields) if loaded.totals else ():
        ((cell, at),) = layout.cells(field).items()
        currency = next(iter(layout.cells("currency"))) if "currency" in layout.formulas else "''"
        for total, possible in zip(loaded.totals, _possible_sums(db, loaded, cell, currency), strict=True):
            stated, code = total.values[cell], total.values.get(currency)
            has_rows = f"SELECT bool_or(upper({currency}) = upper(?)) FROM {loaded.view}"
            is_foreign = isinstance(code, str) and is_currency(code) and not scalar(db, has_rows, [code])
            sums = [ZERO] if is_foreign else possible
            if isinstance(stated, Decimal) and all(abs(stated - own) > _ROUNDING for own in sums):
                wrong.setdefault(total.row, (layout.headings[at], stated, sums[0]))
    for row, (heading, stated, summed) in list(wrong.items())[:1]:
        claim = f"gives a total {heading} of {readable(stated, 2)} on row {row}, "
        claim += f"but its rows add up to {readable(summed, 2)}"
        cash = {_currency_of(db, loaded, layout): abs(stated - summed)}
        yield replace(_incomplete(file, claim, list(wrong)), cash=cash)


def wrong_counts(loaded: Loaded, file: DeliveredFile) -> Iterator[Question]:
    """A file that counts its rows or pages must have them all."""
    lines = {row.number: line_of(row) for row in loaded.notes}
    pages = {
        int(page[1]): (number, int(page[2])) for number, line in lines.items() if (page := _PAGE.search(line))
    }
    for number, last in sorted(pages.values())[-1:]:
        if last not in pages:
            yield _incomplete(file, f"has no page {last} of {last}", [number])
    for number, line in lines.items():
        if (count := _ROW_COUNT.fullmatch(line)) and int(count[1] or count[2]) != file.rows_read:
            yield _incomplete(
                file, f"says {quoted(line)}, but has {counted(file.rows_read, 'row')}", [number]
            )


def _incomplete(file: DeliveredFile, claim: str, rows: Sequence[int]) -> Question:
    return Question(
        file.source,
        "stated_total",
        file.sha256()[:12],
        f"{file.name} {claim}. Are rows missing? If so, withdraw it and have it sent again.",
        {"rows_are_whole": "The rows are all there, and that figure is of something else."},
        rows=[Source(0, number) for number in rows],
    )


def _possible_sums(db: Connection, loaded: Loaded, cell: str, currency: str) -> Iterator[Sequence[Decimal]]:
    """For each total, starting with the sum of all rows above it."""
    totals: Sequence[Record] = loaded.totals
    parts = db.execute(
        f"""
        SELECT coalesce(part, 0), {currency}, sum({cell}) FROM {loaded.view}
        ASOF LEFT JOIN (SELECT unnest(?::BIGINT[]) AS total_row, unnest(?::BIGINT[]) AS part)
            ON "row" > total_row
        WHERE {cell} IS NOT NULL GROUP BY ALL
        """,
        [[total.row for total in totals], list(range(1, len(totals) + 1))],
    ).fetchall()
    running = []
    for own in (parts, *grouped(parts, lambda part: part[1]).values()):
        by_part = grouped(own, lambda part: part[0])
        sums = (sum((amount for _, _, amount in by_part[part]), ZERO) for part in range(len(totals) + 1))
        running.append(list(accumulate(sums, initial=ZERO)))
    for at in range(1, len(totals) + 1):
        # A total stands under its rows, or above them all.
        above = [sums[at] - start for sums in running for start in sums[:at] if sums[at] != start]
        yield above or [sums[-1] for sums in running]


def _currency_of(db: Connection, loaded: Loaded, layout: Layout) -> str:
    if "currency" not in layout.formulas:
        return layout.columns.constants.get("currency", "")
    (cell,) = layout.cells("currency")
    only = f"CASE WHEN min({cell}) = max({cell}) THEN upper(min({cell})) END"
    return scalar(db, f"SELECT {only} FROM {loaded.view}") or ""
