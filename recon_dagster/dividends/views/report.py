"""`recon check dividends` as JSON and as text, and an event's report as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recon_dagster.casebook.questions import Question
from recon_dagster.core.money import cash_text
from recon_dagster.core.text import counted, listed, markdown_table, markdown_text, text_table
from recon_dagster.dividends.findings import break_record
from recon_dagster.dividends.models import (
    COMPARED_AMOUNTS,
    COMPARED_DATES,
    Break,
    DeliveredFile,
    Observation,
)
from recon_dagster.dividends.readers.validation import warnings_of
from recon_dagster.dividends.rules.breaks import priorities
from recon_dagster.dividends.views import movements
from recon_dagster.engine.cases.panels import shown
from recon_dagster.warehouse.tables import Row

_LINES_SHOWN = 200
_COMPARED = ("account", "isin", "currency", "settlement_currency", *COMPARED_AMOUNTS, *COMPARED_DATES)


@dataclass(frozen=True)
class Result:
    files: Sequence[DeliveredFile]
    tallies: Sequence[Row]
    faulty_rows: Sequence[Row]
    breaks: Sequence[Break]
    observations: Sequence[Observation]
    movements: Sequence[Row]
    questions: Sequence[Question]

    @property
    def agrees(self) -> bool:
        return not (self.breaks or self.faulty_rows or self.questions or any(map(warnings_of, self.files)))


def document(result: Result) -> Row:
    classified = [
        {"coac_event_key": found.event_key, "break_type": found.break_type, "accounts": found.accounts}
        | {"category": found.category, "priority": priority, "recommended_action": found.recommended_action}
        for found, priority in zip(result.breaks, priorities(result.breaks), strict=True)
    ]
    return {
        "validation_results": _validation(result.files, result.faulty_rows),
        "breaks_found": [break_record(found) for found in result.breaks],
        "classified_breaks": classified,
        "observations": [vars(observation) for observation in result.observations],
        "deliveries": [{"side": f.side, **own} for f, own in zip(result.files, result.tallies, strict=True)],
        "movements": result.movements,
    }


def _validation(files: Sequence[DeliveredFile], faulty_rows: Sequence[Row]) -> Row:
    # Custody first: the plan's job is to express it in the books' terms.
    places = [({"side": file.side, "file": file.delivery_id}, file) for file in (*files[1:], files[0])]
    return {
        "critical": any(file.critical for file in files),
        "faults": [place | {"fault": fault} for place, file in places for fault in file.faults],
        "critical_events": sorted({row["event_key"] for row in faulty_rows if row["is_critical"]}),
        "faulty_rows": [
            {"side": row["side"], "file": row["delivery_id"], "row": row["row"]}
            | {"coac_event_key": row["event_key"], "fault": row["fault"]}
            for row in faulty_rows
        ],
        "mapping_plan": {
            "mapped_columns": [entry | place for place, file in places for entry in file.mapped_columns],
            "unmapped_columns": [place | {"column": c} for place, f in places for c in f.unmapped_columns],
        },
        "unusable_columns": [entry | place for place, file in places for entry in file.unusable_columns],
        "skipped_rows": sum(file.skipped_rows for file in files),
        "skipped_cash": [place | cash for place, file in places for cash in file.skipped_cash],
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
    for file, tally in zip(result.files, result.tallies, strict=True):
        state = "CRITICAL" if file.critical else "mapped"
        yield f"{file.side.capitalize()}: {file.name}, {counted(file.rows_read, 'row')}, {state}"
        rows = ", ".join(f"{n:,} {kind.replace('_', ' ')}" for kind, n in tally["rows"].items() if n)
        cash = ", ".join(cash_text(net, code) for code, net in tally["net"].items())
        yield from [f"  {rows}" + f"; net {cash}" * bool(cash)] * bool(rows)
        yield from plan_lines(file)
        yield ""
    if one_sided := [name for name in _COMPARED if len({name in file.fields for file in result.files}) > 1]:
        yield f"Not compared, because a file lacks it: {', '.join(one_sided)}."
    for row in result.faulty_rows[:_LINES_SHOWN]:
        effect = f"; event {row['event_key']} is critical" if row["is_critical"] else ""
        yield f"{result.files[row['delivery_id']].name}, row {row['row']}: {row['fault']}{effect}."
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
        named = [m | {"file": result.files[m["file"]].name} for m in result.movements[:_LINES_SHOWN]]
        cells = [[m["coac_event_key"], *map(shown, movements.cells(m)[1:])] for m in named]
        yield f"\nMovements\n{text_table(('Event', *movements.HEADINGS[1:]), cells, right=['Net'])}"
    if max(map(len, (result.faulty_rows, result.movements, ranked, result.observations))) > _LINES_SHOWN:
        yield f"\nEach list stops at {_LINES_SHOWN}. --json has them all."


def plan_lines(file: DeliveredFile) -> Iterator[str]:
    rows = [
        [entry["target"], entry["mapping_type"], entry["transformation_rule"] or entry["source_columns"][0]]
        for entry in file.mapped_columns
    ]
    yield from (f"  {line}" for line in text_table(("Field", "Mapping", "From"), rows).splitlines())
    if file.unmapped_columns:
        yield f"  Not used: {', '.join(file.unmapped_columns)}"
    if file.total_rows:
        yield f"  Left out as a total: {counted(file.total_rows, 'row')}"
    yield from (f"  Warning: {warning}." for warning in warnings_of(file))


def _leg_name(event_key: str, accounts: Sequence[str]) -> str:
    return f"Event {event_key}" + (f", account {listed(accounts, 3)}" if accounts else "")
