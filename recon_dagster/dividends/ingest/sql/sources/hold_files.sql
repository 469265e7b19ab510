CREATE OR REPLACE TEMP MACRO is_standing(state) AS state NOT IN ('replaced', 'withdrawn', 'set_aside');

-- The rows behind each question in `raised`: those that name it as their doubt, or else all of its file's.
CREATE OR REPLACE TEMP VIEW rows_behind AS
SELECT question, is_about_rows, own.* FROM settled_rows AS own JOIN raised USING (delivery_id)
WHERE is_standing(state) AND (NOT is_about_rows OR (doubt = question AND state = 'unknown'));

CREATE OR REPLACE TEMP TABLE behind AS
SELECT question, delivery_id, currency, count(*) AS row_count, coalesce(sum(abs(net)), 0) AS cash, min("row", 5) AS first_rows
FROM rows_behind GROUP BY ALL;

INSERT INTO holds
SELECT DISTINCT question, event_key, if(is_about_rows, leg_of(account), ''), is_about_rows
FROM rows_behind WHERE event_key IS NOT NULL;

-- Nothing rests on a file whose rows have all been replaced.
CREATE OR REPLACE TEMP TABLE superseded AS
SELECT delivery_id FROM settled_rows SEMI JOIN raised USING (delivery_id)
GROUP BY ALL HAVING bool_or(state = 'replaced') AND NOT bool_or(is_standing(state));
