-- The same ranking as rules.priorities, over the breaks of every event.
UPDATE classified_breaks SET priority = ranked.priority
FROM (
    SELECT break_id, dense_rank() OVER (
        ORDER BY list_position(['major', 'moderate', 'minor'], severity), weight DESC
    ) AS priority
    FROM classified_breaks JOIN breaks_found USING (break_id)
) AS ranked
WHERE classified_breaks.break_id = ranked.break_id AND classified_breaks.priority != ranked.priority;
