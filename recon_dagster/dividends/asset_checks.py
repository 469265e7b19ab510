"""The asset checks beyond schema and enums. All guard our own output, so all are blocking."""

from recon_dagster.dividends.compare import prepare_accounting
from recon_dagster.dividends.ledger.scripts import script
from recon_dagster.dividends.models import CRITICAL_NOTICE, MAX_COMMENT_LENGTH
from recon_dagster.dividends.tables import ALIGNED_CUSTODY, BREAKS_FOUND, CLASSIFIED_BREAKS
from recon_dagster.engine.checks import IN_RUN, sql_check, unique_check
from recon_dagster.formats.tables.grids import PLACEHOLDERS
from recon_dagster.warehouse.tables import literal

CHECKS = (
    unique_check(
        "no_duplicates",
        ALIGNED_CUSTODY,
        "A leg appears once.",
        "coac_event_key",
        "upper(account)",
        "currency",
    ),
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
        prepare=prepare_accounting,
    ),
)
