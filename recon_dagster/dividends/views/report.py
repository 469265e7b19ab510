"""Breaks, observations and mapping plans as JSON, as table rows, and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.casebook.questions import Question
from recon_dagster.core.money import plain, readable
from recon_dagster.core.text import counted, listed, markdown_table, markdown_text, text_table
from recon_dagster.dividends.models import COMPARED_AMOUNTS, COMPARED_DATES, Break, Figure, Observation
from recon_dagster.dividends.readers.validation import Validation
from recon_dagster.dividends.rules.breaks import priorities
from recon_dagster.dividends.rules.comments import figure
from recon_dagster.dividends.views import movements
from recon_dagster.engine.cases.panels import shown
from recon_dagster.warehouse.tables import Row

_LINES_SHOWN = 200


@dataclass(frozen=True)
class Result:
    files: Sequence[tuple[str, Validation]]
    tallies: Sequence[Row]
    faulty_rows: Sequence[Row]
    breaks: Sequence[Break]
    observations: Sequence[Observation]
    movements: Sequence[Row]
    questions: Sequence[Question]

    @property
    def agrees(self) -> bool:
        return not (
            self.breaks or self.faulty_rows or self.questions or any(v.warnings for _, v in self.files)
        )


def value_text(value: Figure) -> str | None:
    return plain(value) if isinstance(value, Decimal) else None if value is None else str(value)


def break_record(found: Break) -> Row:
    return {
        "coac_event_key": found.event_key,
        "break_type": found.break_type,
        "nbim_value": value_text(found.books_value),
        "custody_value": value_text(found.custody_value),
        "currency": found.currency,
        "severity": found.severity,
        "comment": found.comment,
        "accounts": found.accounts,
        "critical": found.is_critical,
        "fields": [
            {"field": d.field, "nbim_value": value_text(d.books), "custody_value": value_text(d.custody)}
            | ({"accounts": found.partial[d]} if d in found.partial else {})
            for d in found.differences
        ],
        "causes": [{"cause": cause.cause, "amount": plain(cause.amount)} for cause in found.causes],
    }


def classified_record(found: Break, priority: int) -> Row:
    return {
        "coac_event_key": found.event_key,
        "break_type": found.break_type,
        "accounts": found.accounts,
        "category": found.category,
        "priority": priority,
        "recommended_action": found.recommended_action,
    }


def observation_record(observation: Observation) -> Row:
    return {
        "coac_event_key": observation.coac_event_key,
        "kind": observation.kind,
        "nbim_value": value_text(observation.nbim_value),
        "custody_value": value_text(observation.custody_value),
        "comment": observation.comment,
        "accounts": observation.accounts,
    }


def document(result: Result) -> Row:
    validations = [validation for _, validation in result.files]
    # Custody first: the plan's job is to express it in the books' terms.
    numbered = sorted(enumerate(validations), key=lambda pair: pair[0] == 0)
    return {
        "validation_results": {
            "critical": any(v.critical for v in validations),
            "faults": [
                {"side": v.side, "file": n, "fault": fault} for n, v in numbered for fault in v.faults
            ],
            "critical_events": sorted({row["event_key"] for row in result.faulty_rows if row["is_critical"]}),
            "faulty_rows": [
                {"side": row["side"], "file": row["delivery_id"], "row": row["row"]}
                | {"coac_event_key": row["event_key"], "fault": row["fault"]}
                for row in result.faulty_rows
            ],
            "mapping_plan": {
                "mapped_columns": [{**entry, "file": n} for n, v in numbered for entry in v.mapped_columns],
                "unmapped_columns": [
                    {"side": v.side, "file": n, "column": column}
                    for n, v in numbered
                    for column in v.unmapped_columns
                ],
            },
            "unusable_columns": [{**entry, "file": n} for n, v in numbered for entry in v.unusable_columns],
            "skipped_rows": sum(v.skipped_rows for v in validations),
            "skipped_cash": [
                {"side": v.side, "file": n, **cash} for n, v in numbered for cash in v.skipped_cash
            ],
        },
        "breaks_found": [break_record(found) for found in result.breaks],
        "classified_breaks": list(map(classified_record, result.breaks, priorities(result.breaks))),
        "observations": [observation_record(observation) for observation in result.observations],
        "deliveries": [
            {"side": v.side, **tally} for v, tally in zip(validations, result.tallies, strict=True)
        ],
        "movements": result.movements,
    }


def text(result: Result) -> str:
    return "\n".join(_lines(result))


def event_markdown(event_key: str, breaks: Sequence[Break], moved: Sequence[Row]) -> str:
    listing = movements.listing(moved)
    found = [
        f"- {markdown_text(_leg_name(event_key, b.accounts))}: {markdown_text(b.comment)}"
        for b in breaks[:_LINES_SHOWN]
    ]
    table = markdown_table(listing.headings, ([shown(cell) for cell in row] for row in listing.rows))
    parts = [f"## Event {markdown_text(event_key)}", "\n".join(found), f"### {listing.title}", table]
    return "\n\n".join(filter(None, parts)) + "\n"


def _lines(result: Result) -> Iterator[str]:
    for (name, validation), tally in zip(result.files, result.tallies, strict=True):
        state = "CRITICAL" if validation.critical else "mapped"
        yield f"{validation.side.capitalize()}: {name}, {counted(validation.rows_read, 'row')}, {state}"
        rows = ", ".join(
            f"{count:,} {kind.replace('_', ' ')}" for kind, count in tally["rows"].items() if count
        )
        cash = ", ".join(f"{readable(net, 2)} {code}" for code, net in tally["net"].items())
        yield from [f"  {rows}" + f"; net {cash}" * bool(cash)] * bool(rows)
        yield from plan_lines(validation)
        yield ""
    if one_sided := _one_sided_fields([validation for _, validation in result.files]):
        yield f"Not compared, because a file lacks it: {', '.join(one_sided)}."
    for row in result.faulty_rows[:_LINES_SHOWN]:
        effect = f"; event {row['event_key']} is critical" if row["is_critical"] else ""
        yield f"{result.files[row['delivery_id']][0]}, row {row['row']}: {row['fault']}{effect}."
    no_breaks = "No breaks." if result.agrees else "No breaks, but faults or questions leave that in doubt."
    yield counted(len(result.breaks), "break") if result.breaks else no_breaks
    ranked = sorted(zip(priorities(result.breaks), result.breaks, strict=True), key=lambda pair: pair[0])
    for priority, found in ranked[:_LINES_SHOWN]:
        kind = f"{found.severity} {found.break_type}, {found.category}, {found.recommended_action}"
        yield f"{priority:>3}. {_leg_name(found.event_key, found.accounts)}: {kind}\n     {found.comment}"
    if result.observations:
        yield f"\n{counted(len(result.observations), 'observation')}"
    for observation in result.observations[:_LINES_SHOWN]:
        yield f"     {_leg_name(observation.coac_event_key, observation.accounts)}: {observation.comment}"
    if result.movements:
        named = [m | {"file": result.files[m["file"]][0]} for m in result.movements[:_LINES_SHOWN]]
        cells = [[m["coac_event_key"], *map(shown, movements.cells(m)[1:])] for m in named]
        yield f"\nMovements\n{text_table(('Event', *movements.HEADINGS[1:]), cells, right=['Net'])}"
    if (
        max(len(result.faulty_rows), len(result.movements), len(ranked), len(result.observations))
        > _LINES_SHOWN
    ):
        yield f"\nEach list stops at {_LINES_SHOWN}. --json has them all."


def _one_sided_fields(validations: Sequence[Validation]) -> list[str]:
    given = [{entry["target"] for entry in validation.mapped_columns} for validation in validations]
    compared = ("account", "isin", "currency", "settlement_currency", *COMPARED_AMOUNTS, *COMPARED_DATES)
    return [name for name in compared if 0 < sum(name in names for names in given) < len(given)]


def plan_lines(validation: Validation) -> Iterator[str]:
    rows = [
        [
            entry["target"],
            entry["mapping_type"],
            entry["transformation_rule"] or figure(entry["source_columns"][0]),
        ]
        for entry in validation.mapped_columns
    ]
    yield from (f"  {line}" for line in text_table(("Field", "Mapping", "From"), rows).splitlines())
    if validation.unmapped_columns:
        yield f"  Not used: {', '.join(validation.unmapped_columns)}"
    if validation.total_rows:
        yield f"  Left out as a total: {counted(validation.total_rows, 'row')}"
    yield from (f"  Warning: {warning}." for warning in validation.warnings)


def _leg_name(event_key: str, accounts: Sequence[str]) -> str:
    return f"Event {event_key}" + (f", account {listed(accounts, 3)}" if accounts else "")
