SELECT own.* EXCLUDE (critical) REPLACE (coalesce(own.mode, fixed.mode) AS mode),
       position, file_name AS name, sha256, fixed.source AS format_1_source
FROM validation_results AS own JOIN deliveries USING (delivery_id) LEFT JOIN dividend_fixed_modes AS fixed USING (delivery_id)
WHERE state = 'loaded' ORDER BY position
