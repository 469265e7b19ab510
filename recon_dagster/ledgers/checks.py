"""The asset checks. The blocking ones guard recon's own bookkeeping, and the others judge the data."""

from recon_dagster.engine.checks import IN_RUN, sql_check, unique_check
from recon_dagster.ledgers import tables
from recon_dagster.ledgers.tables.queries import IS_OPEN

CHECKS = (
    unique_check("open_once", tables.OPEN_ITEMS, "No item is open twice.", "item_id"),
    sql_check(
        "every_item_in_one_place",
        tables.OPEN_ITEMS,
        "Each item is stored once, and is either listed as open or in a match.",
        f"""
        -- People's matches change the stored items at once, and the list with the run that follows.
        WITH settled AS (
            SELECT partition_key FROM partitions
            WHERE workflow = 'ledgers' AND {IN_RUN} AND version = done_version
        )
        SELECT partition_key, item_id, 'is stored or listed wrongly' FROM (
            SELECT partition_key, item_id, 1 AS stored, ({IS_OPEN})::INTEGER AS unlisted FROM ledgers_items
            UNION ALL SELECT partition_key, item_id, 0, -1 FROM ledgers_open_items
        ) SEMI JOIN settled USING (partition_key)
        GROUP BY partition_key, item_id HAVING sum(stored) != 1 OR sum(unlisted) != 0
        """,
    ),
    sql_check(
        "cash_is_conserved",
        tables.OPEN_ITEMS,
        "The stored items of a side without faults lead from its opening to its closing balance.",
        f"""
        SELECT partition_key, side, closing - opening - coalesce(moved, 0) FROM ledgers_sides LEFT JOIN (
            SELECT partition_key, side, sum(amount) AS moved FROM ledgers_items
            WHERE kind != 'brought_forward' AND {IN_RUN} GROUP BY ALL
        ) USING (partition_key, side)
        WHERE {IN_RUN} AND json_array_length(faults) = 0 AND closing - opening != coalesce(moved, 0)
        """,
        blocking=False,
    ),
    sql_check(
        "statements_follow",
        tables.OPEN_ITEMS,
        "Each statement adds up, and starts where the last one ended.",
        f"SELECT partition_key, unnest(faults ->> '$[*].text') FROM ledgers_sides WHERE {IN_RUN}",
        blocking=False,
    ),
    sql_check(
        "nothing_unexplained",
        tables.RECONCILIATION,
        "The open items explain all that lies between the two balances.",
        f"""
        SELECT partition_key, as_of, amount FROM ledgers_reconciliation WHERE {IN_RUN} AND kind = 'total'
        QUALIFY line = max(line) OVER (PARTITION BY partition_key) AND amount != 0
        """,
        blocking=False,
    ),
    sql_check(
        "tables_agree",
        tables.DIFFERENCES,
        "No row differs beyond its tolerance, or is on one side only.",
        f"""
        SELECT partition_key, count(*) FROM ledgers_differences WHERE {IN_RUN} AND NOT is_tolerated GROUP BY 1
        """,
        blocking=False,
    ),
)
