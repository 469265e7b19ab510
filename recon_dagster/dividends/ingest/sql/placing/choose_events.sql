-- Places each row in `fits` that has one best event, and leaves the others in `ties`.
CREATE OR REPLACE TEMP TABLE best AS
SELECT delivery_id, "row", list(event_key ORDER BY event_key) AS events
FROM (FROM fits QUALIFY score = max(score) OVER (PARTITION BY delivery_id, "row"))
GROUP BY ALL;
DELETE FROM fits;

INSERT INTO placed
SELECT delivery_id, "row", events[1], state FROM best JOIN loose_rows USING (delivery_id, "row") WHERE len(events) = 1;

-- `thing` is the same for a row that is sent again, and names the events, so that an answer lapses with them.
CREATE OR REPLACE TEMP TABLE ties AS
WITH told AS (
    SELECT *, concat_ws(' ', security_id, nullif(leg, ''), day, type, net::DOUBLE, reference) AS about
    FROM best JOIN loose_rows USING (delivery_id, "row") WHERE len(events) > 1
)
SELECT *, format('{} #{} in {}', about, row_number() OVER (PARTITION BY delivery_id, about ORDER BY "row"), array_to_string(events, ', ')) AS thing
FROM told;
