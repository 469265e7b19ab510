-- The dividends that each loose tax, fee, refund or reversal can belong to: any earlier one of its security and account.

-- A dividend that the books lack stands under its own key or, without one, under its security and date.
INSERT INTO placed
SELECT delivery_id, "row", coalesce(stated_key, stand_in_key), state
FROM loose_rows ANTI JOIN placed USING (delivery_id, "row") WHERE is_dividend AND state = 'counted';

INSERT INTO fits
WITH paid AS (
    SELECT coalesce(placed.event_key, own.event_key) AS event_key, leg_of(account) AS leg, security_id, stated_key, day, net
    FROM {rows} AS own LEFT JOIN placed USING (delivery_id, "row")
    WHERE side = 'custody' AND type IN ('dividend', 'in_lieu') AND coalesce(placed.state, own.state) = 'counted'
      AND security_id IN (SELECT security_id FROM loose_rows WHERE NOT is_dividend)
),
dividends AS (
    SELECT *, true AS is_paid FROM paid WHERE event_key IS NOT NULL
    UNION ALL BY NAME
    SELECT event_key, leg, security_id, day, -tax AS charged, false AS is_paid FROM booked
),
candidates AS (
    SELECT delivery_id, "row", event_key, loose.stated_key = dividends.stated_key AS has_its_key,
           weekdays_apart(loose.day, dividends.day) AS apart,
           -- A refund comes when it comes, so its date says nothing.
           loose.net < 0 AS is_charge,
           loose.net = if(loose.type = 'reversal', -dividends.net, charged) AS has_its_amount
    FROM loose_rows AS loose JOIN dividends USING (security_id)
    WHERE NOT is_dividend AND accounts_fit(loose.leg, dividends.leg)
      -- Tax may be posted just before its dividend. A fee far from any is the security's, and no dividend's.
      AND coalesce(apart <= getvariable('match_days') OR (is_paid AND dividends.day < loose.day AND loose.type IS DISTINCT FROM 'fee'), true)
      AND (dividends.day > loose.day AND NOT is_charge AND apart > 2) IS NOT TRUE
)
SELECT delivery_id, "row", event_key,
       8 * (bool_or(has_its_key) IS TRUE)::INTEGER + 4 * (bool_or(is_charge AND apart <= 2) IS TRUE)::INTEGER
       + 2 * (bool_or(has_its_amount) IS TRUE)::INTEGER + (bool_or(is_charge AND apart = 0) IS TRUE)::INTEGER
FROM candidates GROUP BY ALL;
