CREATE TABLE case_words (
    "case_id" VARCHAR NOT NULL,
    "words" VARCHAR NOT NULL
);

INSERT INTO case_words
WITH held AS (
    SELECT case_id, string_agg(DISTINCT ltrim(leaf.atom ->> '$', '-'), ' ') AS texts
    FROM cases, json_tree(json_array(figures, detail, sources)) AS leaf
    WHERE leaf.type = 'VARCHAR' GROUP BY case_id
)
SELECT case_id, ' ' || strip_accents(lower(concat_ws(
    ' ', case_id, subject, summary, kind, partition_key, currency, owner,
    rtrim(rtrim(cash::VARCHAR, '0'), '.'), texts
))) || ' '
FROM cases LEFT JOIN held USING (case_id);
