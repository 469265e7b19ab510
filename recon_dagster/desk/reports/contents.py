"""What a report holds: a summary, the findings, and each of a workflow's result and source tables."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from recon_dagster.core import clock
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import in_currency, with_places
from recon_dagster.desk.reports.spreadsheets import Sheet, write_csv, write_workbook
from recon_dagster.desk.work.overview import Standing, standings
from recon_dagster.desk.work.queue import Filters, base_currency, matching_cases
from recon_dagster.desk.work.results import NotFoundError, get_partition
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.warehouse.tables import Connection, Row, Table, streamed

Format = Literal["xlsx", "csv"]
FINDINGS = "findings"
_CHOSEN = "partition_key = coalesce($key, partition_key)"
_LABEL_COLUMN = "event_key"  # delivered dividend rows name their partition by its label
_FINDINGS = f"""
    SELECT case_id, label AS about, subject, kind, severity, cases.state, summary, cash, currency, owner,
           opened_at, due_on, closed_at, action, value, reason, decided_by, confirmed_by, decided_at,
           reason_code, source, cause
    FROM cases LEFT JOIN partitions USING (workflow, partition_key)
               LEFT JOIN decisions USING (case_id, decision_id)
    WHERE workflow = $workflow AND {_CHOSEN} ORDER BY closed_at IS NOT NULL, due_on, subject, case_id
"""
_VERDICTS = f"""
    SELECT partition_key, label, verdict, compared, matched, compared_at, version > done_version AS pending
    FROM partitions WHERE workflow = $workflow AND {_CHOSEN} ORDER BY label
"""


@dataclass(frozen=True)
class Part:
    name: str
    query: str
    values: Mapping[str, object]


def report_parts(workflow: Workflow, key: str | None) -> list[Part]:
    both = {"workflow": workflow.name, "key": key}
    return [
        Part(FINDINGS, _FINDINGS, both),
        Part("verdicts", _VERDICTS, both),
        *(
            Part(
                table.name,
                f"FROM {table.name} WHERE {_CHOSEN} ORDER BY partition_key, {table.order}",
                {"key": key},
            )
            for table in (*workflow.results, *(workflow.bench.tables if workflow.bench else ()))
        ),
        *(Part(table.name, _source_query(table), both) for table in workflow.intake.tables),
    ]


def _source_query(table: Table) -> str:
    """Rows of deliveries that count. One partition's report gets only the rows that are surely its own."""
    if "partition_key" in table.names:
        own = "partition_key = $key"
    elif _LABEL_COLUMN in table.names:
        label = "SELECT label FROM partitions WHERE workflow = $workflow AND partition_key = $key"
        own = f"{_LABEL_COLUMN} = ({label})"
    else:
        own = "has_one_partition"
    return f"""
        WITH files AS (
            SELECT delivery_id, file_name AS delivered_file, len(partition_keys) = 1 AS has_one_partition
            FROM deliveries WHERE workflow = $workflow AND state = 'loaded'
                              AND ($key::VARCHAR IS NULL OR list_contains(partition_keys, $key))
        )
        SELECT delivered_file, source.* FROM {table.name} AS source JOIN files USING (delivery_id)
        WHERE $key IS NULL OR {own} ORDER BY delivery_id, source.rowid
    """


def report_name(workflow: str, partition: str | None, table: str | None, kind: Format) -> str:
    """A partition may be named by its label, which is any text."""
    named = "-".join(filter(None, (workflow, partition, table)))
    return "-".join([*re.findall(r"\w+", named[:120]), f"{clock.today()}.{kind}"])


def write_report(
    workspace: Workspace, workflow: Workflow, partition: str | None, table: str | None, kind: Format, to: Path
) -> None:
    """A CSV holds one table, by default the findings. A workbook holds all of them, unless one is named."""
    with _staging(workspace) as stage:
        with workspace.warehouse.read() as db:
            about = get_partition(db, workflow, partition) if partition else None
            key = about["partition_key"] if about else None
            parts = _named(report_parts(workflow, key), table or (FINDINGS if kind == "csv" else None))
            sheets = [stage(db, part) for part in parts]
            standing = standings(workspace, db, key)[workflow.name]
        if kind == "csv":
            write_csv(sheets[0], to)
        else:
            write_workbook(_summary(standing, about), sheets, to)


def write_cases(workspace: Workspace, filters: Filters, to: Path) -> None:
    with _staging(workspace) as stage:
        with workspace.warehouse.read() as db:
            sheet = stage(db, Part("cases", *matching_cases(filters, base_currency(workspace))))
        write_csv(sheet, to)


def _named(parts: Sequence[Part], name: str | None) -> list[Part]:
    if chosen := [part for part in parts if name in (None, part.name)]:
        return chosen
    raise NotFoundError(f"There is no table {quoted(name)}. They are {', '.join(p.name for p in parts)}.")


def _summary(standing: Standing, partition: Row | None) -> list[tuple[str, object]]:
    noun = standing.workflow.partition_noun.capitalize()
    scope: list[tuple[str, object]] = (
        [(noun, partition["label"]), ("Verdict", partition["verdict"])]
        if partition
        else [(f"{noun} count", standing.partitions)]
    )
    return [
        ("Workflow", standing.workflow.title),
        *scope,
        ("Exported (UTC)", clock.now()),
        *([("Waiting to be compared again", standing.pending)] if standing.pending else []),
        ("Compared", standing.compared),
        ("Agree", standing.matched),
        ("Match rate (%)", standing.match_rate and with_places(standing.match_rate, 1)),
        ("Open cases", standing.open),
        *((f"  {severity}", standing.by_severity[severity]) for severity in ("major", "moderate", "minor")),
        ("Overdue", standing.overdue),
        *(
            (f"Cash at stake, {code or 'no currency'}", in_currency(cash, code))
            for code, cash in standing.cash.items()
        ),
    ]


@contextmanager
def _staging(workspace: Workspace) -> Iterator[Callable[[Connection, Part], Sheet]]:
    """Rows wait here as Parquet: writing a workbook takes far too long to hold the warehouse's lock for."""

    def stage(db: Connection, part: Part) -> Sheet:
        path = str(Path(folder, f"{part.name}.parquet"))
        db.execute(f"COPY ({part.query}) TO $path (FORMAT parquet)", {**part.values, "path": path})
        described = reader.execute("DESCRIBE FROM read_parquet(?)", [path]).fetchall()
        return Sheet(part.name, [c[0] for c in described], streamed(reader, "FROM read_parquet(?)", [path]))

    with TemporaryDirectory() as folder, workspace.scratch_database() as reader:
        yield stage
