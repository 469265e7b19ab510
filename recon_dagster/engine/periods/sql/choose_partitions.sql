-- What a workflow's `Dating` queries read, and the table that their rows go into.
CREATE OR REPLACE TEMP TABLE chosen_partitions AS
FROM partitions
WHERE workflow = $workflow AND ($keys::VARCHAR[] IS NULL OR partition_key IN (SELECT unnest($keys::VARCHAR[])));

CREATE OR REPLACE TEMP TABLE dated_figures (
    partition_key VARCHAR,
    item VARCHAR DEFAULT '',
    day DATE,
    currency VARCHAR,
    ours DECIMAL(38,10),
    theirs DECIMAL(38,10),
    detail VARCHAR DEFAULT '',
    compared BIGINT,
    matched BIGINT,
    is_waiting BOOLEAN DEFAULT false,
    can_clear BOOLEAN DEFAULT true,
    sources BIGINT[],
    is_dated BOOLEAN DEFAULT true,
    kept_at TIMESTAMP
);

-- An amount as text, without trailing zeros.
CREATE OR REPLACE TEMP MACRO plain(amount) AS rtrim(rtrim(amount::DECIMAL(38,10)::VARCHAR, '0'), '.');
