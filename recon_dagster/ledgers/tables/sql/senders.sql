-- The first statement of each sender, standing for all of them. Sorting into accounts needs no more.
WITH totals AS (
    SELECT reconciliation, sender, min((delivery_id, number)) AS first, sum(abs(entry_sum)) AS cash,
           sum(hash(digest))::VARCHAR AS digests, list(DISTINCT questions) AS asked
    FROM {loaded} GROUP BY reconciliation, sender
)
SELECT own.*, cash, digests, to_json(list_sort(asked)) AS asked
FROM ledgers_statements AS own JOIN totals ON first = (own.delivery_id, own.number)
ORDER BY own.delivery_id, own.number
