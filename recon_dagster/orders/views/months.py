"""An order's month, and its figures as they are signed for."""

from recon_dagster.engine.contract import Dating

# Which version of an order is current is no signed figure: a later month's change is that month's.
_ORDERS = """
WITH orders AS (
    SELECT header.*, basis IS NOT NULL AS is_compared,
           json_array_length(basis, '$.detection.problems') + json_array_length(questions) AS doubts
    FROM order_headers AS header SEMI JOIN chosen_partitions USING (partition_key)
    SEMI JOIN (FROM deliveries WHERE state = 'loaded') USING (delivery_id)
    JOIN order_assessments USING (partition_key, order_position)
    WHERE standing NOT IN ('duplicate', 'test', 'information')
    QUALIFY delivery_id = max(delivery_id) OVER (PARTITION BY partition_key)
),
totals AS (
    SELECT delivery_id, order_position, count(*) AS lines, sum(quantity) AS units
    FROM order_lines SEMI JOIN orders USING (delivery_id) GROUP BY ALL
),
faults AS (
    SELECT partition_key, order_position, count(DISTINCT position) AS faulty,
           min(position) = 0 AS is_whole_order
    FROM order_mismatches GROUP BY ALL
),
sent AS (
    SELECT delivery_id, min(sent_on) AS sent_on FROM order_groups GROUP BY ALL
),
counted AS (
    SELECT *, if(purpose = '00' AND set_type != '860', ordered_on, coalesce(sent_on, ordered_on)) AS dated
    FROM orders LEFT JOIN totals USING (delivery_id, order_position)
    LEFT JOIN faults USING (partition_key, order_position) LEFT JOIN sent USING (delivery_id)
)
SELECT partition_key, format('{} (order {})', po_number, order_position) AS item,
       try_strptime(if(len(dated) = 6, '20', '') || dated, '%Y%m%d')::DATE AS day,
       concat_ws(', ', coalesce(lines, 0) || ' lines', plain(units) || ' units',
                 'digest ' || content_digest[:8]) AS detail,
       if(is_compared, coalesce(lines, faulty, 0), 0) AS compared,
       if(is_compared AND is_whole_order IS NOT true AND doubts = 0,
          greatest(lines - coalesce(faulty, 0), 0), 0) AS matched
FROM counted
"""

DATING = Dating(
    "the order's date; for a change, a replacement or a cancellation, the day on which it was sent",
    figures=_ORDERS,
)
