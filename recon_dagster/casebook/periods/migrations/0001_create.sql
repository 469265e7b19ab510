CREATE TABLE period_closes (
    "close_id" BIGINT NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "period" VARCHAR NOT NULL,
    "state" VARCHAR NOT NULL,
    "record" VARCHAR NOT NULL,
    "audit_position" BIGINT NOT NULL,
    "reason" VARCHAR NOT NULL,
    "closed_by" VARCHAR NOT NULL,
    "closed_at" TIMESTAMP NOT NULL,
    "signed_by" VARCHAR,
    "signed_at" TIMESTAMP,
    "reopened_by" VARCHAR,
    "reopened_at" TIMESTAMP,
    "reopening_reason" VARCHAR,
    PRIMARY KEY ("close_id", "workflow")
);

CREATE TABLE period_snapshots (
    "workflow" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "item" VARCHAR NOT NULL,
    "day" DATE NOT NULL,
    "currency" VARCHAR,
    "ours" DECIMAL(38,10),
    "theirs" DECIMAL(38,10),
    "detail" VARCHAR NOT NULL,
    "compared" BIGINT NOT NULL,
    "matched" BIGINT NOT NULL,
    "sources" BIGINT[],
    "kept_at" TIMESTAMP NOT NULL
);

CREATE TABLE period_cleared (
    "close_id" BIGINT NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "item" VARCHAR NOT NULL,
    "currency" VARCHAR,
    "ours" DECIMAL(38,10),
    "theirs" DECIMAL(38,10),
    "detail" VARCHAR NOT NULL
);

CREATE TABLE period_reviews (
    "workflow" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "version" BIGINT NOT NULL
);
