from urllib.parse import quote

from fastapi import APIRouter, Response

from recon_dagster.core.errors import quoted
from recon_dagster.desk.pages.downloads import download
from recon_dagster.desk.reports.contents import Format, report_name, report_parts, write_report
from recon_dagster.desk.serving.rendering import words
from recon_dagster.desk.serving.visit import PageNumber, Visiting
from recon_dagster.desk.work.decimals import Amounts
from recon_dagster.desk.work.queue import Filters, find_cases
from recon_dagster.desk.work.results import (
    NotFoundError,
    find_partitions,
    get_partition,
    get_workflow,
    has_bench,
)
from recon_dagster.engine.cases.panels import Listing
from recon_dagster.warehouse.tables import JSON, Connection, Table, select

router = APIRouter()
_PAGE_SIZE = 50
_ROWS_SHOWN = 200


@router.get("/results/{name}")
def results(visit: Visiting, name: str, q: str = "", page: PageNumber = 1) -> Response:
    workflow = get_workflow(visit.workspace, name)
    with visit.workspace.warehouse.read() as db:
        found = find_partitions(db, name, text=q.strip(), limit=_PAGE_SIZE, skip=(page - 1) * _PAGE_SIZE)
    tables = [part.name for part in report_parts(workflow, None)]
    shown = {"workflow": workflow, "partitions": found, "tables": tables}
    return visit.page("results/results.html", 200, q=q, page=page, size=_PAGE_SIZE, **shown)


@router.get("/results/{name}/{key}")
def result(visit: Visiting, name: str, key: str) -> Response:
    workflow = get_workflow(visit.workspace, name)
    with visit.workspace.warehouse.read() as db:
        partition = get_partition(db, workflow, key)
        key = partition["partition_key"]
        cases = find_cases(db, Filters(workflow=name, partition=key, state="all"))
        deliveries = select(
            db,
            "FROM deliveries WHERE workflow = ? AND list_contains(partition_keys, ?) "
            "ORDER BY delivery_id DESC LIMIT ?",
            [name, key, _PAGE_SIZE],
        )
        listings = [(table, *_listing(db, table, key)) for table in workflow.results]
        documents = workflow.documents(db, key, None) if workflow.documents else []
        is_at_bench = has_bench(db, workflow, key)
    written = visit.workspace.reports / name / f"{key}.md"
    return visit.page(
        "results/result.html",
        report=written.read_text("utf-8") if written.exists() else "",
        workflow=workflow,
        partition=partition,
        cases=cases,
        deliveries=deliveries,
        listings=listings,
        documents=documents,
        has_bench=is_at_bench,
        tables=[part.name for part in report_parts(workflow, key)],
    )


@router.get("/results/{name}/{key}/documents/{file_name}")
def document(visit: Visiting, name: str, key: str, file_name: str, download: bool = False) -> Response:
    workflow = get_workflow(visit.workspace, name)
    with visit.workspace.warehouse.read() as db:
        partition = get_partition(db, workflow, key)
        written = workflow.documents(db, partition["partition_key"], None) if workflow.documents else []
    found = next((each for each in written if each.file_name == file_name), None)
    if found is None:
        raise NotFoundError(f"No file {quoted(file_name)} was written for {partition['label']}.")
    if download:
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(found.file_name)}"}
        return Response(found.content.encode(), headers=headers, media_type="application/octet-stream")
    return visit.page("results/document.html", workflow=workflow, partition=partition, document=found)


@router.get("/reports/{name}.{kind}")
def report(visit: Visiting, name: str, kind: Format, partition: str = "", table: str = "") -> Response:
    workflow = get_workflow(visit.workspace, name)
    return download(
        report_name(name, partition, table, kind),
        lambda to: write_report(visit.workspace, workflow, partition, table, kind, to),
    )


def _listing(db: Connection, table: Table, key: str) -> tuple[Listing, int]:
    """The table's first rows, less its nested and empty columns, and how many rows there are."""
    rows = select(
        db,
        f"SELECT * EXCLUDE (partition_key), count(*) OVER () AS _total FROM {table.name} "
        f"WHERE partition_key = ? ORDER BY {table.order} LIMIT ?",
        [key, _ROWS_SHOWN],
    )
    flat = (column.name for column in table.columns if column.type != JSON)
    names = [name for name in flat if any(row.get(name) not in (None, "", [], {}) for row in rows)]
    labels = {column.name for column in table.columns if column.allowed}
    cells = [[words(row[name]) if name in labels else row[name] for name in names] for row in rows]
    amounts = Amounts(names)
    listing = Listing(table.name, names, [amounts.of(row) for row in cells])
    return listing, rows[0]["_total"] if rows else 0
