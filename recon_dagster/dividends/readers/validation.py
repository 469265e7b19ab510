"""What is recorded of each file: how it was mapped, what it holds, and what is wrong with it."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import readable
from recon_dagster.core.text import counted
from recon_dagster.dividends.models import COMPARED_AMOUNTS, Side
from recon_dagster.dividends.readers.fields import KINDS
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.dividends.readers.mapping import MappingType, Plan
from recon_dagster.dividends.settings import Mode
from recon_dagster.warehouse.tables import Connection, Row, select


@dataclass
class Validation:
    """A row of `validation_results`."""

    side: Side
    folder: str
    layout: str
    profile: str
    mode: Mode | None
    headings: list[str]
    faults: list[str]  # of whole columns; any one makes the delivery critical
    event_fields: list[str]
    is_other_sides_layout: bool
    questions: list[Question] = field(default_factory=list)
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
    def source(self) -> str:
        return f"{self.folder} ({self.layout})"

    @property
    def critical(self) -> bool:
        return bool(self.faults)

    @property
    def warnings(self) -> list[str]:
        """What a person should hear of, whether or not anything breaks."""
        unusable = [f"{quoted(c['column'])} is not compared: {c['reason']}" for c in self.unusable_columns]
        cash = ", ".join(f"{readable(c['net'])} {c['currency'] or ''}".strip() for c in self.skipped_cash)
        skipped = f"{counted(self.skipped_rows, 'row')} without an event key or a security left out" + (
            f", with net {cash}" * bool(cash)
        )
        return [*self.faults, *unusable, *([skipped] if self.skipped_rows else [])]


def mark_aggregated(result: Validation) -> None:
    for entry in result.mapped_columns:
        if entry["target"] in COMPARED_AMOUNTS:
            entry["transformation_rule"] = (
                f"sum({entry['transformation_rule'] or entry['source_columns'][0]})"
            )
            entry["mapping_type"] = MappingType.AGGREGATED


def count_rows(db: Connection, view: str, result: Validation) -> None:
    day = "coalesce(payment_date, ex_date)"
    is_skipped = "coalesce(stated_key, stand_in_key) IS NULL AND type IS DISTINCT FROM 'ignore'"
    ((result.rows_read, result.skipped_rows, result.net_checksum, result.first_day, result.last_day),) = (
        db.execute(
            f"SELECT count(*), count(*) FILTER ({is_skipped}), coalesce(sum(net), 0), min({day}), "
            f"max({day}) FROM {view}"
        ).fetchall()
    )
    if result.skipped_rows:
        result.skipped_cash = select(
            db,
            f"SELECT currency, sum(net) AS net FROM {view} WHERE {is_skipped} AND net IS NOT NULL "
            "GROUP BY currency ORDER BY currency",
        )


def describe_plan(layout: Layout, plan: Plan, result: Validation) -> set[str]:
    """Returns the headings that the plan accounts for."""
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
    return used
