"""Rows whose own words deny their figures. Which of the two is right is for a person to say."""

from recon_dagster.core.currencies import can_mean, mark_in
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.fields import COMPARED_AMOUNTS
from recon_dagster.dividends.layout import Layout
from recon_dagster.dividends.mapping import Plan
from recon_dagster.dividends.models import Side
from recon_dagster.intake.bulk import Loaded
from recon_dagster.warehouse.tables import Connection, literal, scalar

_CALLED_OFF = r"(?i)^(?:canc|cxl|revers|reject|fail|void|delet|annul|storn)"


def contradictions(db: Connection, loaded: Loaded, layout: Layout, plan: Plan, side: Side) -> dict[str, str]:
    """Each fault in words, with SQL that is true of the rows that have it."""
    tests = {}
    counts_as_paid = f"{plan.sql('net')} > 0"
    if "status" in plan.terms:
        called_off = f"regexp_matches({plan.sql('status')}, {literal(_CALLED_OFF)})"
        tests["the status calls off a positive net"] = f"({called_off} AND {counts_as_paid})"
    if "direction" in plan.terms:
        direction = f"lower({plan.sql('direction')}[1])"
        # Custody credits a dividend. The books may show either side of the entry.
        most_common = f"SELECT mode({direction} ORDER BY {direction}) FROM {loaded.view}"
        opposite = "d" if side == Side.CUSTODY or scalar(db, most_common) == "c" else "c"
        fault = f"a positive net is marked as a {'debit' if opposite == 'd' else 'credit'}"
        tests[fault] = f"({direction} = '{opposite}' AND {counts_as_paid})"
    if rows := _marked_with_another_currency(db, loaded, layout, plan):
        tests["an amount is written in another currency than its row"] = f'"row" IN {sorted(rows)}'
    return tests


def _marked_with_another_currency(db: Connection, loaded: Loaded, layout: Layout, plan: Plan) -> set[int]:
    """A bare $, or one mark beside every currency, is only the cells' format."""
    rows: set[int] = set()
    for name in (name for name in COMPARED_AMOUNTS if name in layout.formulas):
        marked = [
            (record.row, mark)
            for at in layout.positions(name)
            for record in loaded.parsed
            for cell in record.cells[at : at + 1]
            if isinstance(cell, str) and (mark := mark_in(cell)) not in ("", "$")
        ]
        if not marked:
            continue
        currency = plan.sql("settlement_currency" if name == "net_settlement" else "currency")
        stated = f'SELECT "row", {currency} FROM {loaded.view} WHERE {currency} IS NOT NULL'
        own_rows = f'{stated} AND "row" IN (SELECT unnest(?))'
        currencies = dict(db.execute(own_rows, [[row for row, _ in marked]]).fetchall())
        by_mark = grouped((pair for pair in marked if pair[0] in currencies), lambda pair: pair[1])
        for mark, own in by_mark.items():
            is_format = len(by_mark) == 1 and len({currencies[row] for row, _ in own}) > 1
            rows.update(row for row, _ in own if not is_format and not can_mean(mark, currencies[row]))
    return rows
