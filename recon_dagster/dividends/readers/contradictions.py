"""Rows whose own words deny their figures. Which of the two is right is for a person to say."""

from recon_dagster.core.currencies import can_mean
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.models import COMPARED_AMOUNTS, Side
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.dividends.readers.mapping import Plan
from recon_dagster.dividends.readers.meanings import Meanings
from recon_dagster.dividends.rules.rates import rough_rate
from recon_dagster.formats.tables.bulk import Loaded
from recon_dagster.warehouse.tables import DECIMAL, Connection, literal, scalar


def contradictions(
    db: Connection, loaded: Loaded, meanings: Meanings, layout: Layout, plan: Plan, side: Side
) -> dict[str, str]:
    """Each fault in words, with SQL that is true of the rows that have it."""
    tests = {}
    if "direction" in plan.terms:
        is_payment = f"type IN ('dividend', 'in_lieu') AND status != 'reversal' AND {plan.sql('net')} > 0"
        # Custody credits a dividend. The books may show either side of the entry.
        most_common = f"SELECT mode(direction ORDER BY direction) FROM {meanings.view} WHERE {is_payment}"
        opposite = "debit" if side == Side.CUSTODY or scalar(db, most_common) == "credit" else "credit"
        tests[f"a positive net is marked as a {opposite}"] = f"(direction = '{opposite}' AND {is_payment})"
    if {"net_settlement", "currency"} <= set(plan.terms):
        gap = f"abs({plan.sql('net_settlement')}::{DECIMAL} - {plan.sql('net')})"
        is_unconverted = f"{plan.sql('settlement_currency')} = {plan.sql('currency')}"
        tests["another sum was settled than net, in the same currency"] = (
            f"({is_unconverted} AND {gap} > 0.02)"
        )
        if conversions := _implausible_conversions(plan):
            tests["the settled sum cannot be the same money as net"] = f"({' OR '.join(conversions)})"
    if marked := _marked_with_another_currency(db, loaded, meanings.view, layout, plan):
        tests["an amount is written in another currency than its row"] = f"({' OR '.join(marked)})"
    return tests


def _implausible_conversions(plan: Plan) -> list[str]:
    """By more than a factor of three at a rough rate, unless the row states a rate that fits."""
    currency, settled_in, stated = map(plan.sql, ("currency", "settlement_currency", "fx_rate"))
    implied = f"({plan.sql('net_settlement')}::DOUBLE / nullif({plan.sql('net')}, 0))"
    fits = (
        f"({implied} / {stated} BETWEEN 0.95 AND 1.05 OR {implied} * {stated} BETWEEN 0.95 AND 1.05) IS TRUE"
    )
    return [
        f"({currency} = '{start}' AND {settled_in} = '{end}' AND abs({plan.sql('net_settlement')}) > 1 "
        f"AND {implied} NOT BETWEEN {rate / 3:f} AND {rate * 3:f} AND NOT {fits})"
        for start, end in plan.conversions
        if (rate := rough_rate(start, end))
    ]


def _marked_with_another_currency(
    db: Connection, loaded: Loaded, view: str, layout: Layout, plan: Plan
) -> list[str]:
    """A bare $, or one mark beside every currency, is only the cells' format."""
    tests = []
    is_marked = scalar(db, f"SELECT count(*) FROM {loaded.marks} WHERE currency != '$'")
    for name in (name for name in COMPARED_AMOUNTS if is_marked and name in layout.formulas):
        currency = plan.sql("settlement_currency" if name == "net_settlement" else "currency")
        marks = f'SELECT "row", currency AS mark FROM {loaded.marks} WHERE name IN {list(layout.cells(name))}'
        pairs = db.execute(
            f'SELECT DISTINCT mark, {currency} FROM {view} JOIN ({marks}) USING ("row") '
            f"WHERE mark != '$' AND {currency} IS NOT NULL ORDER BY ALL"
        ).fetchall()
        is_format = len(grouped(pairs, lambda pair: pair[0])) == 1 and len(pairs) > 1
        tests += [
            f"({currency} = {literal(code)} "
            f'AND "row" IN (SELECT "row" FROM ({marks}) WHERE mark = {literal(mark)}))'
            for mark, code in pairs
            if not is_format and not can_mean(mark, code)
        ]
    return tests
