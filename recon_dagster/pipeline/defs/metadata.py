"""What assets say about themselves in Dagster's UI."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from recon_dagster.casebook.cases import open_case_figures
from recon_dagster.core.text import markdown_table, one_line
from recon_dagster.pipeline.panels import shown
from recon_dagster.warehouse.tables import JSON, Connection, Table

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


def table_metadata(db: Connection, table: Table, column: str, values: Sequence[object]) -> dict[str, Any]:
    """The table's size, and a preview of the rows that this run wrote."""
    names = [c.name for c in table.columns if c.type != JSON and c.name != column]
    written = f"FROM {table.name} WHERE {column} IN (SELECT unnest($1))"
    listed = ", ".join(f'"{name}"' for name in names)
    rows = db.execute(f"SELECT {listed} {written} LIMIT {_PREVIEW_ROWS}", [list(values)]).fetchall()
    preview = markdown_table(names, ([one_line(shown(value), 200) for value in row] for row in rows))
    ((total, count),) = db.execute(
        f"SELECT (SELECT count(*) FROM {table.name}), count(*) {written}", [list(values)]
    ).fetchall()
    return {
        "dagster/row_count": total,
        "rows_in_run": count,
        "preview": dg.MetadataValue.md(preview if rows else "No rows."),
    }


def open_cases_event(db: Connection) -> dg.AssetMaterialization:
    """Logged by every run that can change a case, so that the plots stay current."""
    return dg.AssetMaterialization(OPEN_CASES, metadata=open_case_figures(db))
