-- An unknown name hides its own legs, and those of its likeliest partners that it may turn out to pay.
INSERT INTO holds
WITH own_legs AS (
    SELECT DISTINCT question, source, kind, name, event_key, leg, day FROM named JOIN open_names USING (source, kind, name)
),
partners AS (
    FROM likely_partners QUALIFY equal_amounts = max(equal_amounts) OVER (PARTITION BY source, kind, name)
),
spans AS (
    SELECT question, kind, upper(partner) AS partner, min(day) AS first_day, max(day) AS last_day
    FROM own_legs JOIN partners USING (source, kind, name) GROUP BY ALL
),
books_names AS (
    SELECT 'unknown_account' AS kind, leg AS partner, event_key, leg, day FROM booked
    UNION ALL
    SELECT 'unknown_security', security_id, event_key, leg, day FROM booked
)
SELECT question, event_key, leg, true FROM own_legs WHERE event_key IS NOT NULL
UNION
SELECT question, event_key, leg, true FROM spans JOIN books_names USING (kind, partner)
WHERE (question, event_key) IN (SELECT (question, event_key) FROM own_legs)
   OR (
       (question, true) NOT IN (SELECT (question, event_key IN (SELECT event_key FROM booked)) FROM own_legs)
       AND coalesce(day BETWEEN first_day - 2 * getvariable('match_days') AND last_day + 2 * getvariable('match_days'), true)
   );
