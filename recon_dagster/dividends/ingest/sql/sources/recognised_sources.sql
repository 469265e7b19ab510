-- The sources that have dividend rows, and whether one of those is on an event that the other side has too.
-- Reads `mentioned`, which unknown_names.sql leaves.
WITH events AS MATERIALIZED (
    SELECT DISTINCT side, source, event_key FROM mentioned
)
SELECT own.source, bool_or(other.side IS NOT NULL) AS meets_other_side
FROM events AS own LEFT JOIN (SELECT DISTINCT side, event_key FROM events) AS other
    ON own.event_key = other.event_key AND own.side != other.side
GROUP BY ALL
