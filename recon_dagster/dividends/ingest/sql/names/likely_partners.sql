-- For each unknown name, the five names in the books that its rows fit best.
CREATE OR REPLACE TEMP MACRO is_isin(code) AS regexp_full_match(code, '[A-Z]{{2}}[A-Z0-9]{{9}}[0-9]');

CREATE OR REPLACE TEMP TABLE named AS
SELECT kind, name, own.source, delivery_id, "row", event_key, leg_of(account) AS leg, security_id, isin, type, currency,
       ex_date, record_date, payment_date, day, gross, net
FROM {rows} AS own JOIN unknown_names ON own.source = unknown_names.source
    AND name = if(kind = 'unknown_account', upper(account), security_id)
WHERE state = 'counted';

-- The legs that a row may be, if its names are custody's own words for theirs.
CREATE OR REPLACE TEMP MACRO partners_of(rows_name) AS TABLE
WITH met AS (
    SELECT own, booked, true AS has_key FROM query_table(rows_name) AS own JOIN booked USING (event_key)
    UNION ALL
    SELECT own, booked, false FROM (FROM query_table(rows_name) ANTI JOIN booked USING (event_key)) AS own JOIN booked
        ON booked.day BETWEEN own.day - 92 AND own.day + 92
    WHERE dates_fit(own, booked)
      AND (amounts_fit(own, booked) OR own.security_id = booked.security_id OR (own.day = booked.day AND own.leg = booked.leg))
)
SELECT own.source, own.kind, own.name, booked.event_key, booked.leg, amounts_fit(own, booked) AS has_amount,
       if(own.kind = 'unknown_account', booked.account, booked.security_id) AS partner
FROM met
WHERE partner IS NOT NULL AND CASE own.kind
    -- An account that some custodian reports under its own name is taken.
    WHEN 'unknown_account' THEN
        booked.leg NOT IN (SELECT upper(account) FROM used_names WHERE side = 'custody' AND account IS NOT NULL)
        AND (has_key OR NOT (is_isin(own.security_id) AND is_isin(booked.security_id) AND own.security_id != booked.security_id))
    -- Two ISINs are two securities. Under our key, only codes are compared.
    ELSE NOT (is_isin(own.security_id) AND is_isin(booked.security_id)) AND if(
        has_key,
        own.isin IS NOT NULL AND booked.isin IS NOT NULL,
        (own.source, booked.security_id) NOT IN (SELECT (source, security_id) FROM used_names WHERE security_id IS NOT NULL)
    )
END;

-- A few rows of each name are enough, and all of them would meet every leg of their events.
CREATE OR REPLACE TEMP TABLE sampled AS
FROM named QUALIFY row_number() OVER (PARTITION BY source, kind, name ORDER BY type != 'dividend', day DESC, net, event_key) <= 20;

CREATE OR REPLACE TEMP TABLE likely_partners AS
SELECT source, kind, name, partner, count(*) FILTER (has_amount) AS equal_amounts,
       row_number() OVER (PARTITION BY source, kind, name ORDER BY equal_amounts DESC, count(*) DESC, partner) AS rank
FROM partners_of('sampled') GROUP BY source, kind, name, partner QUALIFY rank <= 5;

CREATE OR REPLACE TEMP TABLE behind_names AS
SELECT source, kind, name, currency, count(*) AS row_count, coalesce(sum(abs(net)), 0) AS cash,
       min((delivery_id, "row"), 5) AS first_rows
FROM named SEMI JOIN likely_partners USING (source, kind, name) GROUP BY ALL;
