-- The books' events that each loose dividend of these files fits. Of several, its amount tells which, then its dates.
INSERT INTO fits
WITH own AS (
    FROM loose_rows WHERE is_dividend AND delivery_id IN (SELECT unnest($files))
),
-- Three joins, because one that allows for a missing account would meet every account of an event.
met AS (
    SELECT loose, booked FROM own AS loose JOIN booked ON {fits} AND loose.leg = booked.leg
    UNION ALL
    SELECT loose, booked FROM (FROM own WHERE leg = '') AS loose JOIN (FROM booked WHERE leg != '') AS booked ON {fits}
    UNION ALL
    SELECT loose, booked FROM (FROM own WHERE leg != '') AS loose JOIN (FROM booked WHERE leg = '') AS booked ON {fits}
)
SELECT loose.delivery_id, loose."row", booked.event_key,
       4 * (bool_or(amounts_fit(loose, booked)) OR any_value(loose.net) IN (sum(booked.net), sum(booked.gross)) IS TRUE)::INTEGER
       + 2 * (bool_or(loose.ex_date = booked.ex_date) IS TRUE)::INTEGER
       + (bool_or(loose.payment_date = booked.payment_date) IS TRUE)::INTEGER
FROM met GROUP BY 1, 2, 3;
