-- Loose rows that belong to no dividend. Cash among them is an event that the books lack, unless it is a fee.
INSERT INTO placed
SELECT delivery_id, "row",
       CASE WHEN state = 'counted' AND type != 'fee' THEN coalesce(stated_key, stand_in_key) END,
       if(state = 'counted' AND type = 'fee', 'set_aside', state)
FROM loose_rows ANTI JOIN placed USING (delivery_id, "row");
