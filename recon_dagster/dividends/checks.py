"""The asset checks beyond schema and enums. All guard our own output, so all are blocking."""

from collections.abc import Sequence

from recon_dagster.core.money import plain
from recon_dagster.dividends.compare.pairs import script
from recon_dagster.dividends.compare.stages import define_events
from recon_dagster.dividends.models import NAME
from recon_dagster.dividends.rules.comments import CRITICAL_NOTICE, MAX_COMMENT_LENGTH
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.tables import ALIGNED_CUSTODY, BREAKS_FOUND, CLASSIFIED_BREAKS
from recon_dagster.engine.checks import IN_RUN, sql_check, unique_check
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.tables.grids import PLACEHOLDERS
from recon_dagster.warehouse.tables import Connection, literal
from recon_dagster.workspace.tables import PARTITIONS


def _prepare_accounting(workspace: Workspace, db: Connection, partition_keys: Sequence[str]) -> None:
    """A pending event is left out, because it has other rows than its results came from."""
    partitions = PARTITIONS.rows(db, workflow=NAME, partition_key=list(partition_keys))
    define_events(db, [row["partition_key"] for row in partitions if row["version"] == row["done_version"]])
    settings = workspace.settings(DividendSettings)
    own = "".join(f" WHEN {literal(code)} THEN {plain(limit)}" for code, limit in settings.tolerances.items())
    usual = plain(settings.tolerance)
    tolerance = f"CASE code{own} ELSE {usual} END" if own else usual
    db.execute(f"CREATE OR REPLACE TEMP MACRO tolerance_for(code) AS {tolerance}")


CHECKS = (
    unique_check("no_duplicates", ALIGNED_CUSTODY, "A leg appears once.", "upper(account)", "currency"),
    unique_check(
        "no_duplicates",
        BREAKS_FOUND,
        "No two breaks share an event, a type and both values.",
        *("break_type", "nbim_value", "custody_value", "currency"),
    ),
    unique_check("no_duplicates", CLASSIFIED_BREAKS, "A break is classified once.", "break_id"),
    *(
        sql_check(
            "no_blank_key",
            table,
            "No key is blank or a placeholder.",
            f"SELECT partition_key FROM {table.name} WHERE {IN_RUN} "
            f"AND lower(trim(coac_event_key)) IN ({', '.join(map(literal, sorted(PLACEHOLDERS)))})",
        )
        for table in (ALIGNED_CUSTODY, BREAKS_FOUND)
    ),
    sql_check(
        "critical_rule",
        CLASSIFIED_BREAKS,
        "A critical break is major, ends with the notice, and is never fixed unseen.",
        f"""
        SELECT break_id FROM breaks_found LEFT JOIN classified_breaks USING (partition_key, break_id)
        WHERE {IN_RUN} AND (
            critical != ends_with(comment, {literal(CRITICAL_NOTICE)})
            OR (critical AND severity != 'major')
            OR recommended_action IS DISTINCT FROM if(severity = 'minor', 'auto_fix', 'manual_review')
        )
        """,
    ),
    sql_check(
        "comment_length",
        BREAKS_FOUND,
        f"A comment is one line of at most {MAX_COMMENT_LENGTH} characters.",
        f"SELECT break_id FROM breaks_found WHERE {IN_RUN} "
        f"AND (length(comment) NOT BETWEEN 1 AND {MAX_COMMENT_LENGTH} OR contains(comment, chr(10)))",
    ),
    sql_check(
        "everything_accounted_for",
        BREAKS_FOUND,
        "Every input row is stored or counted as skipped, and every unit of cash agrees or is in a break.",
        script("unaccounted"),
        prepare=_prepare_accounting,
    ),
)
