-- The month's cases, and their history as movements. It reads `dated_figures`, `case_days`, and in
-- `earlier_cases` those that earlier closes froze.

CREATE OR REPLACE TEMP VIEW month_figures AS FROM stated_figures SEMI JOIN month_days ON day BETWEEN first AND last;

-- Those that hold later months alone. One about a whole file, or a result without a date, may bear on any month.
CREATE OR REPLACE TEMP TABLE later_questions AS
SELECT case_id FROM raised_questions
LEFT JOIN (SELECT partition_key AS place, min(day) AS day FROM stated_figures GROUP BY ALL HAVING bool_and(is_dated))
USING (place)
WHERE workflow = $workflow AND (NOT place ^@ '~' OR place ^@ '~delivery')
GROUP BY case_id HAVING bool_and(coalesce(day > $last, false));

-- A question, or a case about a file, has no business date. It belongs to whichever month is closed next.
-- `counts_after` is the audit entry after which a case's history is this month's.
CREATE OR REPLACE TEMP TABLE cases_in_reach AS
WITH own AS (
    SELECT case_id, partition_key, identity, kind, opened_at FROM cases WHERE workflow = $workflow
),
days AS (
    SELECT DISTINCT partition_key, day, kept_at FROM dated_figures
),
of_partition AS (
    SELECT case_id, min(day) AS day FROM own JOIN days USING (partition_key)
    WHERE kept_at IS NULL OR kept_at >= opened_at GROUP BY ALL
),
frozen AS (
    SELECT case_id, min(day) AS day FROM earlier_cases GROUP BY ALL
),
dated AS (
    SELECT case_id, CASE
        WHEN kind = $changed THEN last_day((identity || '-01')::DATE) + 1
        WHEN NOT partition_key ^@ '~'
        THEN least(frozen.day, coalesce(case_days.day, of_partition.day, opened_at::DATE))
    END AS day
    FROM own LEFT JOIN frozen USING (case_id) LEFT JOIN case_days USING (partition_key, identity)
             LEFT JOIN of_partition USING (case_id)
)
SELECT case_id, day, CASE
    WHEN day IS NULL OR day <= $previous_last THEN $previous_position
    WHEN day < $first THEN $position  -- of a month that is not closed, which will show its history itself
    ELSE 0
END AS counts_after
FROM dated ANTI JOIN later_questions USING (case_id) WHERE day IS NULL OR day <= $last;

CREATE OR REPLACE TEMP TABLE opening_cases AS
SELECT case_id, cash, currency FROM earlier_cases WHERE is_previous AND is_open AND day IS NOT NULL
UNION ALL
SELECT case_id, cash, currency FROM cases_in_reach JOIN cases USING (case_id)
WHERE closed_at IS NULL AND day < $first AND (day > $previous_last) IS NOT FALSE;

CREATE OR REPLACE TEMP TABLE remainders AS
SELECT rest.case_id, whole.case_id AS whole_id, if(rest.state = 'closed', 0, rest.cash) AS left_open
FROM unnest($remainders::VARCHAR[][]) AS identities(pair)
JOIN cases AS rest ON rest.workflow = $workflow AND rest.identity = pair[1]
JOIN cases AS whole
ON whole.workflow = $workflow AND whole.partition_key = rest.partition_key AND whole.identity = pair[2];

-- Each case after each audit entry that opened, changed or settled it. `ending` is null while it is open.
CREATE OR REPLACE TEMP TABLE case_states AS
WITH entries AS (
    SELECT case_id, counts_after, position, event, detail ->> ['cash', 'currency', 'awaits'] AS stated,
           json_exists(detail, '$.currency') AS names_currency,
           count(*) FILTER (event = 'decided') OVER (PARTITION BY case_id ORDER BY position) AS nth
    FROM audit_log JOIN cases_in_reach ON subject = case_id
    WHERE workflow = $workflow AND (event ^@ 'case_' OR event IN ('decided', 'confirmed', 'decision_revoked'))
),
numbered AS (
    SELECT case_id, action, state, confirmed_by, row_number() OVER (PARTITION BY case_id ORDER BY decision_id) AS nth
    FROM decisions SEMI JOIN cases_in_reach USING (case_id)
),
steps AS (
    SELECT case_id, counts_after, position, event, CASE
               WHEN event = 'case_closed' THEN 'cured'
               WHEN event NOT IN ('decided', 'confirmed') THEN NULL
               WHEN action = 'accept' THEN 'accepted'
               WHEN action = 'write_off' THEN 'written_off'
               ELSE 'decided'
           END AS ending,
           -- Entries of earlier releases name no currency.
           if(event IN ('case_opened', 'case_changed', 'case_reopened'),
              {cash: stated[1]::DECIMAL(38,10), currency: if(names_currency, stated[2], cases.currency)}, NULL) AS stake
    FROM entries LEFT JOIN numbered USING (case_id, nth) JOIN cases USING (case_id)
    -- A decision settles its case when it is made or else confirmed, unless its action leaves the case open.
    WHERE event NOT IN ('decided', 'confirmed') OR (
        numbered.state NOT IN ('done', 'proposed')
        AND (event = 'confirmed' OR NOT coalesce(stated[3]::BOOLEAN, confirmed_by IS NOT NULL))
    )
)
SELECT case_id, position, event, ending, position > counts_after AS is_new,
       last_value(stake IGNORE NULLS) OVER (PARTITION BY case_id ORDER BY position) AS stake
FROM steps
QUALIFY coalesce(lead(position) OVER (PARTITION BY case_id ORDER BY position) > counts_after, true);

-- A change of amount takes the old one out and puts the new one in, since the currency may change too.
CREATE OR REPLACE TEMP TABLE month_movements AS
WITH states AS (
    SELECT case_id, position, event, ending, stake
    FROM case_states SEMI JOIN (FROM cases_in_reach WHERE day IS NOT NULL) USING (case_id)
    UNION ALL
    SELECT case_id, 0, NULL, NULL, {cash: cash, currency: currency} FROM opening_cases
),
pairs AS (
    SELECT *, lag(if(ending IS NULL, stake, NULL)) OVER (PARTITION BY case_id ORDER BY position) AS before FROM states
),
signed AS (
    SELECT case_id, position, event, 1 AS sign, stake,
           CASE WHEN position = 0 THEN 'opening' WHEN before IS NULL THEN 'raised' ELSE 'changed' END AS movement
    FROM pairs WHERE ending IS NULL AND before IS DISTINCT FROM stake
    UNION ALL
    SELECT case_id, position, event, -1, before, coalesce(ending, 'changed')
    FROM pairs WHERE before IS NOT NULL AND (ending IS NOT NULL OR before IS DISTINCT FROM stake)
),
wholes AS (
    SELECT remainders.case_id, position, ending IN ('decided', 'cured') AS is_settled
    FROM case_states JOIN remainders ON case_states.case_id = whole_id
)
-- A remainder's cash was raised with its whole. So it opens as that much less decided, and if the whole
-- reopens and takes it back, that much less is raised again.
SELECT case_id, nullif(signed.position, 0) AS audit_position, CASE
           WHEN wholes.position IS NULL THEN movement
           WHEN movement = 'raised' AND event != 'decision_revoked' THEN 'decided'
           WHEN movement = 'cured' AND is_settled IS NOT true THEN 'raised'
           ELSE movement
       END AS movement,
       coalesce(stake.currency, '') AS currency, sign AS cases, sign * coalesce(stake.cash, 0) AS cash
FROM signed ASOF LEFT JOIN wholes USING (case_id, position);

-- A case is carried on its figures, so it must be carried again if they change.
CREATE OR REPLACE TEMP TABLE month_cases AS
WITH carried AS (
    SELECT DISTINCT ON (case_id, figures_digest) subject AS case_id, detail ->> 'figures_digest' AS figures_digest,
           detail ->> 'reason' AS carried_because, actor AS carried_by
    FROM (FROM audit_log WHERE event = $carried AND workflow = $workflow)
    WHERE (detail ->> 'period') = $period ORDER BY position DESC
),
moved AS (
    SELECT case_id FROM case_states WHERE is_new UNION SELECT case_id FROM month_movements
)
SELECT case_id, day, partition_key, subject, kind, cases.state, closed_at IS NULL AS is_open, cash, currency, summary,
       opened_at, owner, decision_id, action, standing_rule, revision, cases.figures_digest, counts_after,
       if(is_open, carried_by, NULL) AS carried_by, if(is_open, carried_because, NULL) AS carried_because,
       if(put_off_until > $today, put_off_until, NULL) AS put_off_until
FROM cases_in_reach JOIN cases USING (case_id) LEFT JOIN carried USING (case_id, figures_digest)
LEFT JOIN (
    SELECT decision_id, action, name AS standing_rule FROM decisions LEFT JOIN standing_rules USING (rule_id)
) USING (decision_id)
WHERE closed_at IS NULL OR case_id IN (FROM moved);

CREATE OR REPLACE TEMP VIEW month_results AS
WITH totals AS (
    SELECT partition_key, min(day) AS day, sum(compared)::BIGINT AS compared, sum(matched)::BIGINT AS matched
    FROM month_figures GROUP BY ALL
),
still_open AS (
    SELECT partition_key, count(*) AS open_cases FROM month_cases WHERE is_open GROUP BY ALL
)
SELECT partition_key, label, day, totals.compared, totals.matched, coalesce(open_cases, 0) AS open_cases
FROM totals JOIN chosen_partitions USING (partition_key) LEFT JOIN still_open USING (partition_key);

-- Where the workflow names no deliveries, all those that bear on the partition.
CREATE OR REPLACE TEMP VIEW month_deliveries AS
SELECT delivery_id, folder, file_name, state, received_at, size_bytes, sha256, note FROM deliveries
WHERE delivery_id IN (
    SELECT unnest(sources) FROM month_figures
    UNION
    SELECT delivery_id
    FROM (SELECT delivery_id, unnest(partition_keys) AS partition_key FROM deliveries SEMI JOIN month_days USING (workflow))
    SEMI JOIN (FROM month_figures WHERE sources IS NULL) USING (partition_key)
    UNION
    SELECT (detail ->> 'delivery_id')::BIGINT FROM cases SEMI JOIN (FROM month_cases WHERE day IS NULL) USING (case_id)
);
