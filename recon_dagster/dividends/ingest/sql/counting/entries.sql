-- One side's rows, with what tells whether two are one movement. `all_entries` includes those that a mode has replaced.
CREATE OR REPLACE TEMP MACRO entries_of(rows_name) AS TABLE
SELECT delivery_id, "row", position, source, event_key, leg_of(account) AS leg, type, status, stated_status, day, gross, net,
       currency, state, is_resend IS TRUE AS is_resend, {content} AS content,
       CASE WHEN NOT regexp_full_match(reference, '[0\W]*') THEN upper(reference) END AS reference
FROM query_table(rows_name)
WHERE side = '{side}' AND event_key IS NOT NULL AND state IN ('counted', 'unpaid', 'unknown') AND NOT is_barred;

CREATE OR REPLACE TEMP VIEW entries AS FROM entries_of('{standing}');
CREATE OR REPLACE TEMP VIEW all_entries AS FROM entries_of('{rows}');

CREATE OR REPLACE TEMP TABLE replayed_legs AS SELECT DISTINCT event_key, leg FROM entries WHERE state = 'unpaid' OR is_resend;
CREATE OR REPLACE TEMP TABLE moved_rows (delivery_id BIGINT, "row" BIGINT, moved_by BIGINT);
CREATE OR REPLACE TEMP TABLE overlapping (delivery_id BIGINT);
CREATE OR REPLACE TEMP TABLE silent_files (event_key VARCHAR, leg VARCHAR, delivery_id BIGINT);
CREATE OR REPLACE TEMP TABLE recounted_{side} (delivery_id BIGINT, "row" BIGINT, state VARCHAR);
