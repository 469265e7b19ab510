"""Reads a books or custody file into a view in the books' terms, and says how far it can be trusted."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.money import readable
from recon_dagster.core.text import counted
from recon_dagster.dividends.contradictions import contradictions
from recon_dagster.dividends.fields import COMPARED_AMOUNTS, COMPARED_DATES, KINDS, REQUIRED
from recon_dagster.dividends.layout import Layout, header_fields, lay_out
from recon_dagster.dividends.mapping import MappingType, Plan, make_plan
from recon_dagster.dividends.models import Side
from recon_dagster.dividends.profiles import Origin
from recon_dagster.dividends.settings import Mode
from recon_dagster.dividends.tables import LEG_FIELDS
from recon_dagster.intake.bulk import BulkTable, Loaded
from recon_dagster.intake.files import InputFile
from recon_dagster.warehouse.tables import Connection, Row, literal, scalar, select

_COMPARED = (*COMPARED_AMOUNTS, *COMPARED_DATES, "local_tax", "fee", "settlement_currency")


@dataclass
class Validation:
    """A row of `validation_results`."""

    side: Side
    source: str
    mode: Mode
    headings: list[str]
    faults: list[str]  # of whole columns; any one makes the delivery critical
    event_fields: list[str]
    mapped_columns: list[Row] = field(default_factory=list)
    unmapped_columns: list[str] = field(default_factory=list)
    unusable_columns: list[Row] = field(default_factory=list)
    rows_read: int = 0
    total_rows: int = 0
    skipped_rows: int = 0
    skipped_cash: list[Row] = field(default_factory=list)
    net_checksum: Decimal = Decimal(0)
    first_day: date | None = None
    last_day: date | None = None

    @property
    def critical(self) -> bool:
        return bool(self.faults)

    @property
    def warnings(self) -> list[str]:
        """What a person should hear of, whether or not anything breaks."""
        unusable = [f"{quoted(c['column'])} is not compared: {c['reason']}" for c in self.unusable_columns]
        cash = ", ".join(f"{readable(c['net'])} {c['currency'] or ''}".strip() for c in self.skipped_cash)
        skipped = f"{counted(self.skipped_rows, 'row')} without an event key left out" + (
            f", with net {cash}" * bool(cash)
        )
        return [*self.faults, *unusable, *([skipped] if self.skipped_rows else [])]


def read_delivery(db: Connection, view: str, file: InputFile, origin: Origin) -> Validation:
    """Creates `view` with every row of the file, including those without a key."""
    profile = origin.profile
    styles = profile.model_dump(include={"decimal_mark", "date_order", "sheet"}, exclude_none=True)
    file = replace(file, settings=file.settings.model_copy(update=styles))
    table = BulkTable(file, header_fields(profile))
    layout = lay_out(file, table.header, profile)
    if not layout.formulas:
        raise file.error("none of its columns is known", cure="Write a profile for it.")
    loaded = table.load(db, f"{view}_cells", layout.wanted)
    result = Validation(
        origin.side, origin.source, origin.mode, layout.headings, layout.faults, layout.event_fields
    )
    result.total_rows = len(loaded.totals)
    usable = _usable_fields(db, file, loaded, layout, result)
    plan = make_plan(db, loaded, layout, usable)
    fault, is_critical = _row_faults(db, loaded, layout, plan, usable, result)
    db.execute(
        f"""
        CREATE VIEW {view} AS
        SELECT "row", {_event_key(plan, layout.event_fields)}::VARCHAR AS event_key,
               {plan.sql("account")}::VARCHAR AS account,
               {", ".join(f"{_typed(plan, name)} AS {name}" for name in LEG_FIELDS)},
               {fault} AS fault, {is_critical} AS is_critical
        FROM {loaded.view}
        """
    )
    _count(db, view, result)
    _describe(layout, plan, result)
    return result


def has_sub_legs(db: Connection, view: str) -> bool:
    legs = "count(*) > count(DISTINCT hash(event_key, upper(account)))"
    return bool(scalar(db, f"SELECT {legs} FROM {view} WHERE event_key IS NOT NULL"))


def mark_aggregated(result: Validation) -> None:
    for entry in result.mapped_columns:
        if entry["target"] in COMPARED_AMOUNTS:
            entry["transformation_rule"] = (
                f"sum({entry['transformation_rule'] or entry['source_columns'][0]})"
            )
            entry["mapping_type"] = MappingType.AGGREGATED


def _usable_fields(
    db: Connection, file: InputFile, loaded: Loaded, layout: Layout, result: Validation
) -> list[str]:
    counts = ", ".join(f"count(c{position}) AS c{position}" for position in layout.wanted)
    (filled,) = select(db, f"SELECT count(*) AS rows_read, {counts} FROM {loaded.view}")
    result.rows_read = filled["rows_read"]
    usable = []
    for name in layout.formulas:
        cells = {f"c{position}": layout.headings[position] for position in layout.positions(name)}
        garbled = [cell for cell in cells if len(loaded.unreadable[cell]) > filled[cell]]
        for cell, heading in cells.items():
            for row, value in loaded.unreadable[cell]:
                # A column that is only used to explain is not worth refusing the file for.
                if value.ambiguous and (name in _COMPARED or name in layout.event_fields):
                    raise file.error(value.problem, place=f"row {row}, {heading}", cure=value.cure)
        for cell in garbled:
            row, value = loaded.unreadable[cell][0]
            reason = f"row {row}: {value.problem}" + f". {value.cure.rstrip('.')}" * value.ambiguous
            result.unusable_columns.append(
                {"side": result.side, "column": cells[cell], "field": name, "reason": reason}
            )
        is_empty = bool(result.rows_read and cells) and not any(filled[cell] for cell in cells)
        # With no net to say otherwise, an empty tax column means that no tax was withheld.
        if not garbled and (not is_empty or (name == "tax" and "net" not in layout.formulas)):
            usable.append(name)
    return usable


def _row_faults(
    db: Connection, loaded: Loaded, layout: Layout, plan: Plan, usable: list[str], result: Validation
) -> tuple[str, str]:
    """SQL for a row's fault, and for whether that is critical. A fault of most rows is the delivery's."""
    required = [*(layout.event_fields or REQUIRED[:1]), *REQUIRED[1:]]
    result.faults += [f"no usable column gives {name}" for name in required if name not in plan.terms]
    tests = {
        f"{name} is blank or cannot be read": f"{plan.sql(name)} IS NULL"
        for name in REQUIRED[1:]
        if name in plan.terms
    }
    tests["gross less taxes and fees is not net"] = plan.imbalance or "false"
    tests |= contradictions(db, loaded, layout, plan, result.side)
    keyed = f"FROM {loaded.view} WHERE {_event_key(plan, layout.event_fields)} IS NOT NULL"
    counts = ", ".join(f"count(*) FILTER ({test})" for test in tests.values())
    ((rows, *failing),) = db.execute(f"SELECT count(*), {counts} {keyed}").fetchall()
    critical = {}
    for (fault, test), count in zip(tests.items(), failing, strict=True):
        if count > rows / 2:
            result.faults.append(f"{fault} on {count:,} of {counted(rows, 'row')}")
        elif count:
            critical[fault] = test
    lesser = {
        f"{layout.headings[at]} cannot be read": f"list_contains(unreadable, 'c{at}')"
        for name in usable
        for at in layout.positions(name)
        if name in _COMPARED and loaded.unreadable[f"c{at}"]
    }
    cases = " ".join(f"WHEN {test} THEN {literal(fault)}" for fault, test in (critical | lesser).items())
    is_critical = "true" if result.critical else f"({' OR '.join(critical.values()) or 'false'}) IS TRUE"
    return f"CASE {cases} END" if cases else "NULL::VARCHAR", is_critical


def _event_key(plan: Plan, event_fields: list[str]) -> str:
    """Without our key, what identifies the event stands in until it is found in the books."""
    if not event_fields:
        return plan.sql("coac_event_key")
    return "(" + " || ' ' || ".join(f"upper({plan.sql(name)}::VARCHAR)" for name in event_fields) + ")"


def _typed(plan: Plan, name: str) -> str:
    if name in plan.terms and plan.terms[name].headings:
        return plan.sql(name)
    return (
        f"{plan.sql(name)}::{ {'text': 'VARCHAR', 'date': 'DATE', 'number': 'DECIMAL(18,6)'}[KINDS[name]] }"
    )


def _count(db: Connection, view: str, result: Validation) -> None:
    day = "coalesce(payment_date, ex_date)"
    ((result.skipped_rows, result.net_checksum, result.first_day, result.last_day),) = db.execute(
        f"SELECT count(*) - count(event_key), coalesce(sum(net), 0), min({day}), max({day}) FROM {view}"
    ).fetchall()
    if result.skipped_rows:
        result.skipped_cash = select(
            db,
            f"SELECT currency, sum(net) AS net FROM {view} WHERE event_key IS NULL AND net IS NOT NULL "
            "GROUP BY currency ORDER BY currency",
        )


def _describe(layout: Layout, plan: Plan, result: Validation) -> None:
    terms = [(name, term) for name in KINDS if (term := plan.terms.get(name)) and term.rule != "0"]
    result.mapped_columns = [
        {
            "side": result.side,
            "target": name,
            "source_columns": list(term.headings),
            "mapping_type": MappingType.DIRECT if term.is_direct else MappingType.DERIVED,
            "transformation_rule": None if term.is_direct else term.rule,
        }
        for name, term in terms
    ]
    used = {heading for _, term in terms for heading in term.headings} | {
        c["column"] for c in result.unusable_columns
    }
    result.unmapped_columns = [heading for heading in layout.headings if heading and heading not in used]
