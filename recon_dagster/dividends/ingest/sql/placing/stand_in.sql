-- Loose rows that belong to no dividend. Cash among them is an event that the books lack.
INSERT INTO placed
SELECT delivery_id, "row", CASE WHEN state = 'counted' THEN coalesce(stated_key, stand_in_key) END, state
FROM loose_rows ANTI JOIN placed USING (delivery_id, "row");
