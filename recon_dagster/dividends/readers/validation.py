"""Fills in a file's row of `validation_results`: how it was mapped, and what it holds."""

from recon_dagster.core.errors import quoted
from recon_dagster.core.money import cash_text
from recon_dagster.core.text import counted
from recon_dagster.dividends.models import COMPARED_AMOUNTS, DeliveredFile
from recon_dagster.dividends.readers.fields import KINDS
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.dividends.readers.mapping import Plan
from recon_dagster.warehouse.tables import Connection, scalar, select


def warnings_of(file: DeliveredFile) -> list[str]:
    """What a person should hear of, whether or not anything breaks."""
    unusable = [f"{quoted(c['column'])} is not compared: {c['reason']}" for c in file.unusable_columns]
    cash = ", ".join(cash_text(c["net"], c["currency"]) for c in file.skipped_cash)
    skipped = f"{counted(file.skipped_rows, 'row')} without an event key or a security left out"
    return [*file.faults, *unusable, *[skipped + f", with net {cash}" * bool(cash)] * bool(file.skipped_rows)]


def has_sub_legs(db: Connection, view: str) -> bool:
    legs = "count(*) > count(DISTINCT hash(coalesce(stated_key, stand_in_key), upper(stated_account)))"
    return bool(scalar(db, f"SELECT {legs} FROM {view} WHERE type != 'ignore'"))


def mark_aggregated(result: DeliveredFile) -> None:
    """For a file with several rows on one leg."""
    for entry in result.mapped_columns:
        if entry["target"] in COMPARED_AMOUNTS:
            rule = entry["transformation_rule"] or entry["source_columns"][0]
            entry.update(mapping_type="aggregated", transformation_rule=f"sum({rule})")


def count_rows(db: Connection, view: str, result: DeliveredFile) -> None:
    day = "coalesce(payment_date, ex_date)"
    is_skipped = "coalesce(stated_key, stand_in_key) IS NULL AND type IS DISTINCT FROM 'ignore'"
    figures = f"count(*), count(*) FILTER ({is_skipped}), coalesce(sum(net), 0), min({day}), max({day})"
    (found,) = db.execute(f"SELECT {figures} FROM {view}").fetchall()
    result.rows_read, result.skipped_rows, result.net_checksum, result.first_day, result.last_day = found
    if result.skipped_rows:
        rows = f"FROM {view} WHERE {is_skipped} AND net IS NOT NULL"
        result.skipped_cash = select(db, f"SELECT currency, sum(net) AS net {rows} GROUP BY ALL ORDER BY 1")


def describe_plan(layout: Layout, plan: Plan, result: DeliveredFile) -> set[str]:
    """Returns the headings that the plan accounts for."""
    terms = [(name, term) for name in KINDS if (term := plan.terms.get(name)) and term.rule != "0"]
    result.mapped_columns = [
        {
            "side": result.side,
            "target": name,
            "source_columns": list(term.headings),
            "mapping_type": "direct" if term.is_direct else "derived",
            "transformation_rule": None if term.is_direct else term.rule,
        }
        for name, term in terms
    ]
    used = {heading for _, term in terms for heading in term.headings}
    used |= {entry["column"] for entry in result.unusable_columns}
    result.unmapped_columns = [heading for heading in layout.headings if heading and heading not in used]
    return used
