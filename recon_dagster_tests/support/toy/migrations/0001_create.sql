CREATE TABLE toy_entries (
    "delivery_id" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "row" BIGINT NOT NULL,
    "account" VARCHAR NOT NULL,
    "ours" DECIMAL(38,10) NOT NULL,
    "theirs" DECIMAL(38,10) NOT NULL
);

CREATE TABLE toy_gaps (
    "partition_key" VARCHAR NOT NULL,
    "gap" DECIMAL(38,10) NOT NULL,
    "title" VARCHAR NOT NULL,
    "agreed" DECIMAL(38,10)
);

CREATE TABLE toy_cleared (
    "partition_key" VARCHAR NOT NULL,
    "ours" DECIMAL(38,10) NOT NULL
);
