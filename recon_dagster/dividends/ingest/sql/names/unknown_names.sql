-- The accounts and securities of custody's that the books lack.
CREATE OR REPLACE TEMP TABLE mentioned AS
SELECT side, source, state, event_key, account, security_id
FROM {rows} WHERE type IS DISTINCT FROM 'ignore'
GROUP BY GROUPING SETS ((side, source, state, account), (side, source, state, event_key, security_id));

CREATE OR REPLACE TEMP VIEW used_names AS FROM mentioned WHERE state = 'counted';

CREATE OR REPLACE TEMP TABLE unknown_names AS
SELECT DISTINCT source, 'unknown_account' AS kind, upper(account) AS name FROM used_names
WHERE side = 'custody' AND name NOT IN (SELECT upper(account) FROM used_names WHERE side = 'books' AND account IS NOT NULL)
  AND account IS NOT NULL
UNION
SELECT source, 'unknown_security', security_id FROM used_names
WHERE side = 'custody' AND security_id IS NOT NULL
  AND security_id NOT IN (SELECT security_id FROM used_names WHERE side = 'books' AND security_id IS NOT NULL);
