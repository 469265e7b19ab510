CREATE TABLE trade_terms (
    "partition_key" VARCHAR NOT NULL,
    "trade_id" BIGINT NOT NULL,
    "term" VARCHAR NOT NULL,
    "value" VARCHAR NOT NULL,
    "currency" VARCHAR,
    "rounding" DECIMAL(38,10) NOT NULL
);
