-- Custody's rows that do not name one of our events.
CREATE OR REPLACE TEMP TABLE loose_rows AS
SELECT delivery_id, "row", own.source, own.stated_key, stand_in_key, leg_of(account) AS leg, security_id, type, state,
       doubt, reference, currency, ex_date, record_date, payment_date, day, gross, net,
       type IN ('dividend', 'in_lieu') IS TRUE AS is_dividend
FROM {rows} AS own
SEMI JOIN loose_keys ON loose_keys.source = own.source AND loose_keys.stated_key IS NOT DISTINCT FROM own.stated_key
WHERE coalesce(stand_in_key, security_id) IS NOT NULL AND type IS DISTINCT FROM 'ignore' AND NOT is_barred;
