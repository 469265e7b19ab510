"""What assets say about themselves in Dagster's UI."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import dagster as dg

from recon_dagster.casebook.cases import open_case_figures
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import markdown_table, one_line
from recon_dagster.engine.cases.panels import shown
from recon_dagster.engine.contract import Outcome, Stage, Workflow, Workspace
from recon_dagster.warehouse.tables import JSON, Connection, Table, scalar
from recon_dagster.workspace.desk_settings import DeskSettings

OPEN_CASES = "open_cases"
_PREVIEW_ROWS = 10


def table_spec(table: Table, group: str, **options: Any) -> dg.AssetSpec:
    columns = [
        dg.TableColumn(
            column.name,
            column.type,
            column.description + (f" One of: {', '.join(column.allowed)}." if column.allowed else ""),
            dg.TableColumnConstraints(nullable=column.nullable),
        )
        for column in table.columns
    ]
    metadata = {"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": table.name}
    return dg.AssetSpec(
        table.name,
        description=table.description,
        group_name=group,
        kinds={"duckdb"},
        metadata=metadata,
        **options,
    )


def code_reference(function: Callable[..., object]) -> dict[str, Any]:
    """Links an asset to the function that makes it."""
    code = function.__code__
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        place = dg.LocalFileCodeReference(file_path=code.co_filename, line_number=code.co_firstlineno)
        return {"dagster/code_references": dg.CodeReferencesMetadataValue(code_references=[place])}


def desk_url(workspace: Workspace) -> str:
    try:
        settings = workspace.settings(DeskSettings)
    except ReconError:
        settings = DeskSettings()  # the definitions must load, so that runs can say what is wrong
    return os.environ.get("RECON_DESK_URL") or settings.link


def intake_metadata(db: Connection, table: Table, delivery_ids: Sequence[int]) -> dict[str, Any]:
    """The table's size, and a preview of the rows that this run wrote."""
    samples = _samples(db, table, "delivery_id", delivery_ids).values()
    return {
        "dagster/row_count": scalar(db, f"SELECT count(*) FROM {table.name}"),
        "rows_in_run": sum(count for count, _ in samples),
        "preview": _preview(table, "delivery_id", [row for _, rows in samples for row in rows]),
    }


def partition_metadata(
    workspace: Workspace, db: Connection, workflow: Workflow, stage: Stage, outcomes: Mapping[str, Outcome]
) -> dict[str, dict[str, Any]]:
    """For each partition: its own figures, rows and report, and links to its pages on the desk."""
    desk, table = desk_url(workspace), stage.table
    samples = _samples(db, table, "partition_key", list(outcomes))
    total = scalar(db, f"SELECT count(*) FROM {table.name}")
    metadata = {}
    for key, outcome in outcomes.items():
        count, rows = samples.get(key, (0, []))
        cases = urlencode({"workflow": workflow.name, "partition": key})
        metadata[key] = {
            "dagster/row_count": total,
            "dagster/partition_row_count": count,
            "verdict": str(outcome.verdict),
            "compared": outcome.compared,
            "matched": outcome.matched,
            "result": dg.MetadataValue.url(f"{desk}/results/{workflow.name}/{quote(key)}"),
            "cases": dg.MetadataValue.url(f"{desk}/cases?{cases}"),
            **({"withheld": outcome.withheld} if outcome.withheld else {}),
            **({"preview": _preview(table, "partition_key", rows)} if rows else {}),
            **({"report": dg.MetadataValue.md(outcome.report)} if outcome.report else {}),
        }
    return metadata


def _samples(
    db: Connection, table: Table, column: str, values: Sequence[object]
) -> dict[Any, tuple[int, list[Sequence[object]]]]:
    """For each of these values of the column, how many rows have it and some of them."""
    names = ", ".join(f'"{name}"' for name in _previewed(table, column))
    query = (
        f"SELECT {column}, count(*), min(row({names}), {_PREVIEW_ROWS}) FROM {table.name} "
        f"WHERE {column} IN (SELECT unnest(?)) GROUP BY {column} ORDER BY {column}"
    )
    found = db.execute(query, [list(values)]).fetchall() if values else []
    return {value: (count, rows) for value, count, rows in found}


def _previewed(table: Table, column: str) -> list[str]:
    return [c.name for c in table.columns if c.type != JSON and c.name != column]


def _preview(table: Table, column: str, rows: Sequence[Sequence[object]]) -> dg.MarkdownMetadataValue:
    cells = ([one_line(shown(value), 200) for value in row] for row in rows[:_PREVIEW_ROWS])
    return dg.MetadataValue.md(markdown_table(_previewed(table, column), cells) if rows else "No rows.")


def open_cases_event(db: Connection) -> dg.AssetMaterialization:
    """Logged by every run that can change a case, so that the plots stay current."""
    return dg.AssetMaterialization(OPEN_CASES, metadata=open_case_figures(db))
