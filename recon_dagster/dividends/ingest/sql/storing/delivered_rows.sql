CREATE OR REPLACE TEMP VIEW delivered_rows AS
SELECT own.* EXCLUDE (event_key, account, isin, state), side, source, position
FROM dividend_rows AS own JOIN validation_results USING (delivery_id) JOIN deliveries USING (delivery_id)
WHERE deliveries.state = 'loaded';
