"""What a file holds besides its movements: unused columns, lines of text and totals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import PARTS, Question
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, readable
from recon_dagster.dividends.models import COMPARED_AMOUNTS
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.intake.bulk import Loaded
from recon_dagster.intake.formulas import Name
from recon_dagster.intake.grids import cell_text
from recon_dagster.intake.tables import Record
from recon_dagster.intake.titles import is_plain_title
from recon_dagster.pipeline.asking import unused_columns_question
from recon_dagster.warehouse.tables import Connection, scalar

STATED_TOTAL = "stated_total"
_ROUNDING = Decimal("0.02")


def unused_columns(db: Connection, rows: str, layout: Layout, used: set[str], source: str) -> Question | None:
    """`rows` are those that are not set aside. A column that is blank on all of them raises nothing."""
    columns, shown = [], set()
    for at in (at for at in layout.unlisted if layout.headings[at] not in used):
        cell = layout.unlisted_cell(at)
        if cell.startswith("text"):
            texts = db.execute(
                f'SELECT {cell}, min("row") FROM {rows} WHERE {cell} IS NOT NULL GROUP BY ALL ORDER BY 2'
            )
            row = next(
                (
                    row
                    for text, row in texts.fetchall()
                    if not is_plain_title(text, layout.profile.is_no_plain_payment)
                ),
                None,
            )
        else:
            row = scalar(db, f'SELECT min("row") FROM {rows} WHERE {cell}')
        if row:
            columns.append(layout.columns.name_of(at))
            shown.add(row)
    question = unused_columns_question(source, columns, Answers())
    return question and replace(question, rows=[Source(0, row) for row in sorted(shown)])


def unread_lines(loaded: Loaded, layout: Layout, source: str) -> Question | None:
    """Text above, between or below the rows that is more than a title."""
    lines = {
        row.number: " ".join(cell_text(cell) for cell in row.cells if cell != "") for row in loaded.notes
    }
    unread = {
        number: re.sub(r"\d[\d.,:/-]*", "*", line)
        for number, line in lines.items()
        if not is_plain_title(line, layout.profile.is_no_plain_payment)
        and not layout.profile.ignores_line(line)
    }
    if not unread:
        return None
    return Question(
        source,
        "unread_text",
        "",
        f"Beside its rows, a file says {PARTS}. Is that harmless?",
        {"harmless": "It changes nothing about the rows. If it does, have the file corrected."},
        profile_line=f"ignore_lines = [{PARTS}]",
        parts=list(dict.fromkeys(unread.values())),
        rows=[Source(0, number, lines[number]) for number in unread],
    )


def wrong_totals(
    db: Connection, loaded: Loaded, layout: Layout, source: str, name: str, sha256: str
) -> Iterator[Question]:
    """A total must add up the rows since the top or since an earlier total, in all or in one currency."""
    fields = [f for f in ("net", *COMPARED_AMOUNTS) if isinstance(layout.formulas.get(f), Name)]
    wrong: dict[int, tuple[str, Decimal, Decimal]] = {}
    for field in dict.fromkeys(fields) if loaded.totals else ():
        ((cell, at),) = layout.cells(field).items()
        currency = next(iter(layout.cells("currency"))) if "currency" in layout.formulas else "''"
        for total, sums in zip(loaded.totals, _possible_sums(db, loaded, cell, currency), strict=True):
            stated = total.values[cell]
            if isinstance(stated, Decimal) and all(abs(abs(stated) - abs(own)) > _ROUNDING for own in sums):
                wrong.setdefault(total.row, (layout.headings[at], stated, sums[0]))
    for row, (heading, stated, summed) in list(wrong.items())[:1]:
        yield Question(
            source,
            STATED_TOTAL,
            sha256[:12],
            f"{name} gives a total {heading} of {readable(stated, 2)} on row {row}, but its rows add up to "
            f"{readable(summed, 2)}. Are rows missing? If so, withdraw it and have it sent again.",
            {"rows_are_whole": "The rows are all there, and the total is of something else."},
            rows=[Source(0, number) for number in wrong],
            cash={_currency_of(db, loaded, layout): abs(stated - summed)},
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
    return (
        scalar(
            db, f"SELECT CASE WHEN min({cell}) = max({cell}) THEN upper(min({cell})) END FROM {loaded.view}"
        )
        or ""
    )
