"""Which of a file's columns can be used, and which of its rows cannot be trusted."""

from recon_dagster.core.currencies import can_mean
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import counted
from recon_dagster.dividends.models import COMPARED_AMOUNTS, COMPARED_DATES, DeliveredFile, Side
from recon_dagster.dividends.readers.fields import LABELS
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.dividends.readers.mapping import Plan
from recon_dagster.dividends.readers.meanings import Meanings
from recon_dagster.dividends.readers.signs import IS_ADJUSTMENT
from recon_dagster.dividends.rules.rates import rough_rate
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.bulk import Loaded
from recon_dagster.warehouse.tables import DECIMAL, Connection, literal, scalar, select

IMBALANCE = "gross less taxes and fees is not net"
_COMPARED = (*COMPARED_AMOUNTS, *COMPARED_DATES, "local_tax", "fee", "settlement_currency")


def usable_fields(
    db: Connection, file: InputFile, loaded: Loaded, rows: str, layout: Layout, result: DeliveredFile
) -> list[str]:
    """By the rows that are not set aside: nothing is read from the others."""
    cells = {cell for name in layout.formulas for cell in layout.cells(name)}
    counts = [f"count({cell}) AS {cell}" for cell in sorted(cells)]
    counts += [f"count(*) FILTER (list_contains(unreadable, '{c}')) AS bad_{c}" for c in loaded.unreadable]
    (filled,) = select(db, f"SELECT count(*) AS kept, {', '.join(counts)} FROM {rows}")
    usable = []
    for name in layout.formulas:
        headings = {cell: layout.columns.name_of(at) for cell, at in layout.cells(name).items()}
        garbled = False
        for cell in (cell for cell in headings if filled.get(f"bad_{cell}")):
            faults = loaded.faults(db, cell, rows)
            for row, value in faults:
                # A column that is only used to explain is not worth refusing the file for.
                if value.ambiguous and (name in _COMPARED or name in layout.event_fields):
                    raise file.error(value.problem, place=f"row {row}, {headings[cell]}", cure=value.cure)
            if filled[f"bad_{cell}"] > filled[cell]:
                garbled, (row, value) = True, faults[0]
                reason = f"row {row}: {value.problem}" + f". {value.cure.rstrip('.')}" * value.ambiguous
                result.unusable_columns.append(
                    {"side": result.side, "column": headings[cell], "field": name, "reason": reason}
                )
        is_empty = bool(filled["kept"] and headings) and not any(filled[cell] for cell in headings)
        # With no net to say otherwise, an empty tax column means that no tax was withheld.
        if not garbled and (not is_empty or (name == "tax" and "net" not in layout.formulas)):
            usable.append(name)
    return usable


def row_faults(
    db: Connection,
    loaded: Loaded,
    meanings: Meanings,
    layout: Layout,
    plan: Plan,
    usable: list[str],
    result: DeliveredFile,
) -> tuple[str, str]:
    """SQL for a row's fault, and for whether that is critical. A fault of most rows is the delivery's."""
    naming = {"coac_event_key", "isin", "security"} & set(plan.terms)
    required = [*(layout.event_fields or ([] if naming else ["coac_event_key"])), "currency", "net"]
    result.faults += [f"no usable column gives {LABELS[name]}" for name in required if name not in plan.terms]
    blank = {"currency": plan.sql("currency"), "net": plan.cash}
    tests = {
        f"{name} is blank or cannot be read": f"{blank[name]} IS NULL" for name in blank if name in plan.terms
    }
    tests[IMBALANCE] = f"({plan.imbalance or 'false'} AND NOT {IS_ADJUSTMENT})"
    tests |= _contradictions(db, loaded, meanings, layout, plan, result.side)
    # A row that is not cash need not state any.
    is_cash = "type != 'ignore' AND status IN ('paid', 'reversal')"
    is_named = f"coalesce({plan.sql('coac_event_key')}, {plan.stand_in_key}) IS NOT NULL"
    counts = ", ".join(f"count(*) FILTER ({test})" for test in tests.values())
    ((count, *failing),) = db.execute(
        f"SELECT count(*), {counts} FROM {meanings.view} WHERE {is_cash} AND {is_named}"
    ).fetchall()
    critical = {}
    for (fault, test), failures in zip(tests.items(), failing, strict=True):
        if failures > count / 2:
            result.faults.append(f"{fault} on {failures:,} of {counted(count, 'row')}")
        elif failures:
            critical[fault] = test
    lesser = {
        f"{layout.columns.name_of(at)} cannot be read": f"list_contains(unreadable, '{cell}')"
        for name in usable
        for cell, at in layout.cells(name).items()
        if name in _COMPARED and cell in loaded.unreadable
    }
    if result.side == Side.CUSTODY and "payment_date" in usable:
        lesser["the payment date is blank, though other rows have one"] = (
            f"{plan.sql('payment_date')} IS NULL"
        )
    if result.side == Side.CUSTODY and "net_settlement" in plan.terms:
        settled, settled_in = plan.sql("net_settlement"), plan.sql("settlement_currency")
        lesser["the cash was converted, and the settled sum or its currency is blank"] = (
            f"if({settled_in} IS NULL, {settled} != {plan.cash}, "
            f"{settled} IS NULL AND {settled_in} != {plan.sql('currency')})"
        )
    cases = " ".join(f"WHEN {test} THEN {literal(fault)}" for fault, test in (critical | lesser).items())
    any_critical = " OR ".join(critical.values()) or "false"
    is_critical = "true" if result.critical else f"({is_cash} AND ({any_critical})) IS TRUE"
    return f"CASE WHEN {is_cash} THEN CASE {cases} END END" if cases else "NULL::VARCHAR", is_critical


def _contradictions(
    db: Connection, loaded: Loaded, meanings: Meanings, layout: Layout, plan: Plan, side: Side
) -> dict[str, str]:
    """Rows whose own words deny their figures: each fault in words, with SQL that is true of its rows."""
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
    amounts = [cell for name in COMPARED_AMOUNTS if name in layout.formulas for cell in layout.cells(name)]
    percentages = f'SELECT "row" FROM {loaded.percentages} WHERE name IN {amounts}'
    if amounts and scalar(db, f"SELECT EXISTS ({percentages})"):
        tests["a percentage stands in place of a sum of money"] = f'"row" IN ({percentages})'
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
