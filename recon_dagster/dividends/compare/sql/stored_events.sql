-- The stored rows of the events in the table `events`, under the names that `settle` leaves.
CREATE OR REPLACE TEMP TABLE delivered AS
SELECT delivery_id, position, side, critical, received_at::DATE AS came_on, mapped_columns ->> '$[*].target' AS fields,
       coalesce(nullif(regexp_extract(source, '(?s)(.*) \(', 1), ''), side) AS folder
FROM validation_results JOIN deliveries USING (delivery_id) WHERE state = 'loaded';

CREATE OR REPLACE TEMP TABLE holds AS FROM dividend_holds SEMI JOIN events USING (event_key);

CREATE OR REPLACE TEMP VIEW settled_rows AS
SELECT side, dividend_rows.* FROM dividend_rows JOIN delivered USING (delivery_id) SEMI JOIN events USING (event_key);
