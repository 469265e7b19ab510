"""A trade's month, and its figures as they are signed for."""

from recon_dagster.engine.contract import Dating

# A booking that leaves the export is no change to the e-mail's figures, and has a case of its own.
_TRADES = """
WITH breaks AS (
    SELECT partition_key, trade_id, string_agg('booked ' || booked_value, ', ' ORDER BY kind) AS booked
    FROM trade_breaks GROUP BY ALL
),
doubted AS (
    SELECT DISTINCT partition_key, unnest(trade_ids) AS trade_id FROM trade_doubts
)
SELECT partition_key, trade_id::VARCHAR AS item, min(valuedate) OVER (PARTITION BY partition_key) AS day,
       display_ccy AS currency, pv AS theirs,
       concat_ws(', ', counterparty, 'value ' || valuedate, 'break clause ' || breakclause, booked) AS detail,
       chosen.compared > 0 AS compared, breaks.trade_id IS NULL AND doubted.trade_id IS NULL AS matched
FROM trade_items JOIN chosen_partitions AS chosen USING (partition_key)
LEFT JOIN breaks USING (partition_key, trade_id) LEFT JOIN doubted USING (partition_key, trade_id)
"""

DATING = Dating("the earliest value date in the e-mail", figures=_TRADES)
