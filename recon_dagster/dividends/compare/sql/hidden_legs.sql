-- A leg whose figures depend on an answer is not compared. Without accounts, that is its whole event.
INSERT INTO hidden_legs
WITH hidden AS (
    SELECT DISTINCT event_key, leg FROM holds WHERE is_hidden
),
legs AS (
    SELECT DISTINCT event_key, coalesce(upper(account), '') AS leg FROM settled_rows SEMI JOIN hidden USING (event_key)
),
without_accounts AS (
    SELECT event_key FROM hidden WHERE leg = '' UNION SELECT event_key FROM legs WHERE leg = ''
)
FROM hidden WHERE leg != '' UNION FROM legs SEMI JOIN without_accounts USING (event_key);
