"""Writes a month into the archive, so that nothing which comes later can alter it."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from recon_dagster.casebook import audit
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core.canonical import slug, to_json
from recon_dagster.engine.configuration import Configuration
from recon_dagster.engine.periods.models import Record, Summary
from recon_dagster.engine.periods.month import Month

# A later result has replaced that of a partition whose figures were kept.
_OWN_PARTITIONS = "SEMI JOIN (FROM month_figures WHERE kept_at IS NULL) USING (partition_key)"
_TABLES = {
    "results": "FROM month_results ORDER BY label, partition_key",
    "figures": """
        SELECT partition_key, label, item, day, currency, ours, theirs, detail,
               own.compared, own.matched, can_clear
        FROM month_figures AS own JOIN chosen_partitions USING (partition_key)
        ORDER BY label, partition_key, item
    """,
    "cases": """
        SELECT * EXCLUDE (revision, counts_after) FROM month_cases ORDER BY NOT is_open, day, subject, case_id
    """,
    "movements": "FROM month_movements ORDER BY audit_position NULLS FIRST, case_id, cases",
    "decisions": """
        SELECT decisions.*, rules.name AS standing_rule, subject, own.cash, own.currency
        FROM decisions JOIN month_cases AS own USING (case_id)
        LEFT JOIN standing_rules AS rules USING (rule_id)
        ORDER BY decisions.decision_id
    """,
    "comments": "FROM comments SEMI JOIN month_cases USING (case_id) ORDER BY ALL",
    "attachments": "FROM attachments SEMI JOIN month_cases USING (case_id) ORDER BY attachment_id",
    # A reversal may come from a case of its own, which names the line.
    "write_off_lines": """
        FROM write_off_lines WHERE case_id IN (SELECT case_id FROM month_cases)
            OR '~write-off ' || reverses IN (SELECT partition_key FROM month_cases)
        ORDER BY line_id
    """,
    "standing_rules": "FROM standing_rules WHERE workflow = $workflow ORDER BY rule_id",
    "deliveries": "FROM month_deliveries ORDER BY delivery_id",
    "answers": "FROM answers WHERE workflow = $workflow ORDER BY answer_id",
}
_ALWAYS = ("results", "figures", "cases", "decisions")  # the others are left out when they have no rows
_STATEMENT_LINES = """
    CREATE OR REPLACE TEMP TABLE month_statements (
        account VARCHAR, currency VARCHAR, kind VARCHAR, label VARCHAR, amount DECIMAL(38,10), day DATE,
        age_days BIGINT, note VARCHAR
    )
"""
_FETCHED = (
    f"SELECT partition_key, kind, position, sha256 FROM fetches {_OWN_PARTITIONS} WHERE workflow = $workflow"
)


def freeze(month: Month, summary: Summary) -> str:
    """Returns the hash of the record."""
    archive, tables = month.workspace.archive, {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        for name, query in _queries(month):
            values = month.values_for(query) | {"path": str(path)}
            ((rows,),) = month.db.execute(f"COPY ({query}) TO $path (FORMAT parquet)", values).fetchall()
            if rows or name in _ALWAYS:
                tables[name] = archive.put_file(path)
    position, head = audit.head(month.db)
    record = Record(
        period=month.period,
        summary=summary,
        audit_from=month.first_audit_entry(),
        audit_position=position,
        audit_head=head,
        digest=month.digest(),
        tables=tables,
        files=dict(sorted([*_sources(month), *_settings(month)])),
    )
    return archive.put(record.model_dump_json(indent=1).encode())


def _queries(month: Month) -> Iterator[tuple[str, str]]:
    workflow = month.workflow
    yield from _TABLES.items()
    own = {table.name: f"FROM {table.name} {_OWN_PARTITIONS}" for table in workflow.results}
    yield from (
        (name, f"FROM ({query}) ORDER BY ALL") for name, query in (workflow.dating.tables or own).items()
    )
    if bench := workflow.bench:
        month.db.execute(_STATEMENT_LINES)
        accounts = month.select(
            "SELECT DISTINCT partition_key FROM stated_figures WHERE day <= $last ORDER BY 1"
        )
        for key in (row["partition_key"] for row in accounts if bench.serves(month.db, row["partition_key"])):
            statement = bench.statement(month.workspace, month.db, key, month.last)
            rows = [[statement.account, statement.currency, *vars(line).values()] for line in statement.lines]
            with month.db.appender("month_statements") as appender:
                appender.append_rows(rows)
        yield "statements", "FROM month_statements"


def _sources(month: Month) -> Iterator[tuple[str, str]]:
    for row in month.select("FROM month_deliveries WHERE sha256 IS NOT NULL"):
        month.workspace.archive.path(row["sha256"], row["file_name"])  # a close must not rest on a lost file
        yield f"sources/{row['delivery_id']}-{_safe(row['file_name'])}", row["sha256"]
    for row in month.select(_TABLES["attachments"]):
        month.workspace.archive.path(row["sha256"], row["file_name"])
        yield f"attachments/{row['case_id']}/{row['attachment_id']}-{_safe(row['file_name'])}", row["sha256"]
    for row in month.select(_FETCHED):
        yield f"sources/{slug(row['kind'])}/{row['position']}-{row['partition_key']}.json", row["sha256"]


def _settings(month: Month) -> Iterator[tuple[str, str]]:
    workspace = month.workspace
    configuration = Configuration(workspace, month.workflow)
    in_force = {
        "recon": version("recon-dagster"),
        **configuration.description,
        "casebook": workspace.settings(CasebookSettings).model_dump(mode="json"),
    }
    yield "settings/in-force.json", workspace.archive.put(to_json(in_force, indent=1).encode())
    for path in filter(Path.is_file, (workspace.settings_file, *configuration.files)):
        name = "/".join(map(_safe, path.relative_to(workspace.home).parts))
        yield f"settings/{name}", workspace.archive.put_file(path)


def _safe(name: str) -> str:
    """A file name that every system can unpack, and that `sha256sum` prints as it is."""
    path = PurePosixPath(name)
    return slug(path.stem) + path.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", path.suffix) else slug(name)
