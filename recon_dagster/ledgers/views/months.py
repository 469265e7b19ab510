"""An account's entries by month, and a keyed reconciliation's month, as they are signed for."""

from recon_dagster.engine.contract import Dating
from recon_dagster.ledgers.tables.queries import LOADED

_ITEMS = (
    "(FROM ledgers_items SEMI JOIN chosen_partitions USING (partition_key) WHERE kind != 'before_opening')"
)
_BEHIND = "(SELECT partition_key FROM cases WHERE kind = 'side_behind' AND state != 'closed')"
# An item that clears later is matched by an entry of a later month, so these totals stay as they are.
_ACCOUNTS = f"""
WITH items AS (
    -- One that was open at the start counts in the account's first month.
    SELECT *, last_day(greatest(day, min(day) FILTER (kind = 'entry') OVER (PARTITION BY partition_key)))
              AS month,
           json_array(item_id, day, amount, refs, counterparty, text)::VARCHAR AS wording
    FROM {_ITEMS}
),
matches AS (
    SELECT partition_key, match_id, sum(if(side = 'theirs', amount, -amount)) AS difference,
           last_day(max(cleared_on)) AS cleared_in
    FROM items WHERE match_id IS NOT NULL GROUP BY ALL
),
-- Entries in an unequal match agree only if the month's differences have been made up for.
agreeing AS (
    SELECT partition_key, match_id, cleared_in FROM matches
    QUALIFY difference = 0 OR sum(difference) OVER (PARTITION BY partition_key, cleared_in) = 0
),
reach AS (
    SELECT partition_key, min(greatest(covers_until, entered, DATE '0001-01-01')) AS covered
    FROM ledgers_sides
    LEFT JOIN (SELECT partition_key, side, max(day) AS entered FROM ledgers_entered_balances GROUP BY ALL)
    USING (partition_key, side)
    WHERE partition_key NOT IN {_BEHIND} GROUP BY ALL
)
SELECT partition_key, month AS day, nullif(currency, '') AS currency, false AS can_clear,
       coalesce(sum(amount) FILTER (side = 'ours'), 0) AS ours,
       coalesce(sum(amount) FILTER (side = 'theirs'), 0) AS theirs,
       format('entries: {{}} of ours, {{}} of theirs, digest {{}}', count_if(side = 'ours'),
              count_if(side = 'theirs'), md5(bit_xor(md5_number(wording))::VARCHAR)[:8]) AS detail,
       count(*) AS compared, count(*) FILTER (cleared_in <= month) AS matched,
       bool_or(match_id IS NULL AND items.day > covered) AS is_waiting,
       list_sort(list(DISTINCT delivery_id)) AS sources
FROM items JOIN ledgers_accounts USING (partition_key) LEFT JOIN reach USING (partition_key)
LEFT JOIN agreeing USING (partition_key, match_id)
GROUP BY 1, 2, 3
"""
_KEYED = f"""
WITH files AS (
    SELECT partition_key, delivery_id, coalesce(last_day, received_at::DATE) AS day
    FROM {LOADED} JOIN deliveries USING (delivery_id) JOIN ledgers_accounts USING (reconciliation)
    SEMI JOIN chosen_partitions USING (partition_key) WHERE is_keyed
),
latest AS (
    SELECT partition_key, day, list_sort(list(delivery_id)) AS sources FROM files GROUP BY partition_key, day
    QUALIFY day = max(day) OVER (PARTITION BY partition_key)
),
differing AS (
    SELECT partition_key, count(*) AS count, min(as_of) AS as_of,
           bit_xor(md5_number(concat_ws(' ', key, field, if(field IS NULL, '', [ours, theirs]::VARCHAR))))
               AS digest
    FROM ledgers_differences GROUP BY ALL
)
SELECT partition_key, coalesce(as_of, day) AS day, compared, matched, sources,
       verdict = 'waiting' AND partition_key NOT IN {_BEHIND} AS is_waiting,
       concat_ws(', ', compared || ' rows', coalesce(count, 0) || ' differences',
                 'digest ' || md5(digest::VARCHAR)[:8]) AS detail
FROM latest JOIN chosen_partitions USING (partition_key) LEFT JOIN differing USING (partition_key)
"""
# As on the statement, a balance that was entered for the day says that nothing more was booked.
_REACH = """
SELECT partition_key, max(reach) FILTER (side = 'ours') AS ours,
       max(reach) FILTER (side = 'theirs') AS theirs,
       NOT bool_and(coalesce(covers_until >= $last OR day = $last, false)) AS is_short
FROM ledgers_sides
LEFT JOIN (FROM ledgers_entered_balances WHERE day = $last) USING (partition_key, side) GROUP BY ALL
"""

DATING = Dating(
    "an entry's booking date; for tables that are compared by key, the date that they are as of",
    figures=_ACCOUNTS,
    snapshots=_KEYED,
    reach=_REACH,
    case_days=f"SELECT partition_key, 'item:' || item_id AS identity, day FROM {_ITEMS}",
    tables={
        "ledgers_items": f"FROM {_ITEMS} WHERE day BETWEEN $first AND $last",
        "ledgers_open_items": f"FROM {_ITEMS} WHERE day <= $last AND coalesce(cleared_on > $last, true)",
        "ledgers_hand_matches": f"""
            FROM ledgers_hand_matches
            SEMI JOIN (FROM {_ITEMS} WHERE cleared_on BETWEEN $first AND $last)
            USING (partition_key, match_id)
        """,
        "ledgers_differences": "FROM ledgers_differences WHERE as_of BETWEEN $first AND $last",
        "ledgers_signatures": "FROM ledgers_signatures WHERE day BETWEEN $first AND $last",
    },
)
