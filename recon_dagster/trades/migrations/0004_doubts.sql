CREATE TABLE trade_doubts (
    "partition_key" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "summary" VARCHAR NOT NULL,
    "trade_ids" BIGINT[] NOT NULL
);

INSERT INTO trade_doubts
SELECT partition_key, kind, summary, (detail -> 'trade_ids')::BIGINT[] FROM cases
WHERE workflow = 'trades' AND state IN ('open', 'awaiting_confirmation') AND json_exists(detail, 'span');
