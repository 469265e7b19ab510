"""The auditor's pack. It is made once, from what the closes froze, and then archived."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from recon_dagster.casebook import audit
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.casebook.periods.closes import Close, find_closes, taking_effect
from recon_dagster.casebook.periods.manifest import RECORD, TRAIL, write_pack
from recon_dagster.casebook.periods.tables import CloseState
from recon_dagster.core.canonical import digest, rebuilt
from recon_dagster.core.groups import grouped
from recon_dagster.desk.reports.spreadsheets import Sheet, write_workbook
from recon_dagster.desk.serving.rendering import TEMPLATES
from recon_dagster.engine.cases.panels import Listing
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.periods import listings
from recon_dagster.engine.periods.models import Record
from recon_dagster.engine.periods.month import checked_period
from recon_dagster.engine.periods.records import PACKED, packs_made, record_of
from recon_dagster.engine.periods.status import chosen_workflows
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster.warehouse.tables import Connection, literal, select, streamed

_TRAIL = """
    COPY (
        SELECT * REPLACE (detail::VARCHAR AS detail), lag(hash, 1, '') OVER (ORDER BY position) AS previous
        FROM audit_log WHERE position BETWEEN $first - 1 AND $last
        QUALIFY position >= $first ORDER BY position
    ) TO $path (FORMAT json)
"""
_CASES = """
    SELECT own.workflow, own.case_id, day, own.subject, kind,
           if(is_open, 'carried forward', own.state) AS state,
           own.cash, own.currency, summary, own.action, reason_code,
           coalesce(carried_because, reason) AS reason,
           coalesce(carried_by, decided_by) AS "by", confirmed_by
    FROM cases AS own LEFT JOIN decisions USING (decision_id)
    ORDER BY own.workflow, NOT is_open, day, own.subject, own.case_id
"""
# A sheet's query, by the frozen table that it needs.
_SHEETS = {
    "statements": "FROM statements",
    "results": "SELECT * EXCLUDE (partition_key) FROM results",
    "cases": _CASES,
    "write_off_lines": "SELECT * EXCLUDE (figures_digest) FROM write_off_lines",
    "deliveries": "FROM deliveries",
}


@dataclass(frozen=True)
class Pack:
    path: Path  # in the archive
    fingerprint: str
    name: str  # for the copy that is handed over


def get_pack(workspace: Workspace, period: str, name: str | None = None, close_id: int | None = None) -> Pack:
    """Of the month's standing closes or, given its number, of one that may since have been reopened."""
    period = checked_period(period)
    with workspace.warehouse.read() as db:
        chosen_workflows(workspace, db, name)
        entries = taking_effect(db, _chosen(db, period, name, close_id))
        key = digest([entry["detail"]["close"] for entry in entries])
        made = packs_made(db, period)
    # As they were when they took effect, so that a later reopening does not show.
    closes = [rebuilt(Close, entry["detail"]["close"]) for entry in entries]
    known = next((row for row in made if row["closes"] == key), None)
    if known is None:
        known = {"closes": key, **_make(workspace, closes, entries[-1]["position"])}
        with workspace.warehouse.transaction() as db:
            audit.record(db, [audit.Entry(PACKED, "", period, known)])
    numbers = "-".join(map(str, sorted({close.close_id for close in closes})))
    file_name = f"{name or 'recon'}-{period}-close-{numbers}.zip"
    return Pack(workspace.archive.path(known["sha256"], file_name), known["fingerprint"], file_name)


def _chosen(db: Connection, period: str, name: str | None, close_id: int | None) -> list[Close]:
    closes = [close for close in find_closes(db, period=period) if not name or close.workflow == name]
    wanted = [c for c in closes if (c.is_current if close_id is None else c.close_id == close_id)]
    if any(close.state == CloseState.AWAITING_SIGNATURE for close in wanted):
        raise ConflictError(f"{period} awaits a second person's signature, so it has no pack yet.")
    if signed := [close for close in wanted if close.signed_at]:
        return signed
    numbers = ", ".join(map(str, sorted({close.close_id for close in closes if close.signed_at})))
    fault = "is not closed, so it has no pack" if close_id is None else f"has no signed close {close_id}"
    raise ConflictError(f"{period} {fault}." + f" Name one of its closes: {numbers}." * bool(numbers))


def _make(workspace: Workspace, closes: Sequence[Close], last_entry: int) -> dict[str, str]:
    records, archive = {close.workflow: record_of(workspace, close) for close in closes}, workspace.archive
    files = {f"{close.workflow}/{RECORD}": archive.path(close.record) for close in closes}
    for name, record in records.items():
        files |= {f"{name}/{path}": archive.path(sha256, path) for path, sha256 in record.files.items()}
    with TemporaryDirectory() as scratch, connect(workspace.settings(WarehouseSettings), Path(scratch)) as db:
        folder = Path(scratch, "pack")
        folder.mkdir()
        first_entry = min(record.audit_from for record in records.values())
        with workspace.warehouse.read() as warehouse:
            warehouse.execute(_TRAIL, {"first": first_entry, "last": last_entry, "path": str(folder / TRAIL)})
        tables = _write_tables(workspace, db, records, folder)
        signed_at = max(close.signed_at or close.closed_at for close in closes)
        _write_workbook(db, closes, records, tables, signed_at, folder / "workbook.xlsx")
        context = {
            "closes": closes,
            "records": records,
            "trail": (first_entry, last_entry),
            "listings": listings,
            "statements": _statements(db) if "statements" in tables else [],
        }
        summary = TEMPLATES.get_template("periods/summary.html").render(context)
        (folder / "summary.html").write_bytes(summary.encode())
        files |= {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        fingerprint = write_pack(files, Path(scratch, "pack.zip"))
        return {"sha256": archive.put_file(Path(scratch, "pack.zip")), "fingerprint": fingerprint}


def _write_tables(
    workspace: Workspace, db: Connection, records: Mapping[str, Record], folder: Path
) -> set[str]:
    """Writes each frozen table as CSV, and leaves a view of it across the workflows. Returns their names."""
    queries: dict[str, list[str]] = {}
    for name, record in records.items():
        for table, sha256 in record.tables.items():
            query = f"FROM read_parquet({literal(str(workspace.archive.path(sha256, table)))})"
            queries.setdefault(table, []).append(
                f"SELECT {literal(name)} AS workflow, COLUMNS(lambda name: name != 'workflow') {query}"
            )
            if table != "decisions":
                _write_csv(db, query, folder / name / "tables" / f"{table}.csv")
    tables = {*_SHEETS, "decisions"} & queries.keys()
    for table in tables:
        db.execute(f"CREATE VIEW {table} AS {' UNION ALL BY NAME '.join(queries[table])}")
    _write_csv(db, "FROM decisions ORDER BY decision_id", folder / "decisions.csv")
    return tables


def _statements(db: Connection) -> list[Listing]:
    """Each account's balances and totals. The workbook has its items."""
    lines = grouped(
        select(db, "FROM statements WHERE kind NOT IN ('band', 'item')"), lambda row: row["account"]
    )
    return [
        Listing(
            f"{account}, at the month's end",
            ("Statement", rows[0]["currency"]),
            [(row["label"] + " (not known)" * (row["amount"] is None), row["amount"]) for row in rows],
        )
        for account, rows in lines.items()
    ]


def _write_csv(db: Connection, query: str, target: Path) -> None:
    """As `core.text.spreadsheet_text` does, but for more rows than Python could write in time."""
    cells = {
        "VARCHAR": r"""if(regexp_matches({0}, '^(\s*[-=+@]|[\t\r])'), '''' || {0}, {0})""",
        "DECIMAL(38,10)": "rtrim(rtrim({0}::VARCHAR, '0'), '.')",
    }
    columns = (
        cells.get(kind, "{0}").format(f'"{name}"') + f' AS "{name}"'
        for name, kind, *_ in db.execute(f"DESCRIBE {query}").fetchall()
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    db.execute(f"COPY (SELECT {', '.join(columns)} FROM ({query})) TO ? (FORMAT csv, HEADER)", [str(target)])


def _write_workbook(
    db: Connection,
    closes: Sequence[Close],
    records: Mapping[str, Record],
    tables: set[str],
    signed_at: datetime,
    target: Path,
) -> None:
    facts: list[tuple[str, object]] = [("Month", closes[0].period)]
    facts += [(record.summary.title, listings.headline(record.summary)) for record in records.values()]
    signatures = listings.closes_listing(closes)
    sheets = {"closes": Sheet("closes", signatures.headings, signatures.rows)}
    for name, record in records.items():
        for listing in listings.figure_listings(record.summary):
            title = listing.title.partition(",")[0]
            earlier = sheets[title].rows if title in sheets else ()
            rows = [*earlier, *((name, *row) for row in listing.rows)]
            sheets[title] = Sheet(title, ("Workflow", *listing.headings), rows)
    long = (_sheet(db, table, query) for table, query in _SHEETS.items() if table in tables)
    write_workbook(facts, [*sheets.values(), *long], target, created=signed_at)


def _sheet(db: Connection, name: str, query: str) -> Sheet:
    headings = [column[0] for column in db.execute(f"DESCRIBE {query}").fetchall()]
    return Sheet(name, headings, streamed(db, query))
