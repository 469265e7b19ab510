-- The books' legs. They are summed only if some custody row lacks our key or our names, and then once.
CREATE TEMP TABLE IF NOT EXISTS booked AS
SELECT event_key, leg_of(account) AS leg, min(account) AS account, min(security_id) AS security_id, min(isin) AS isin,
       min(currency) AS currency, min(ex_date) AS ex_date, min(record_date) AS record_date,
       min(payment_date) AS payment_date, min(day) AS day, sum(gross) AS gross, sum(tax) AS tax, sum(net) AS net
FROM {rows} WHERE side = 'books' AND state = 'counted'
GROUP BY event_key, leg;
