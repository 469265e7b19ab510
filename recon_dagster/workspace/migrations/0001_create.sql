CREATE TABLE deliveries (
    "delivery_id" BIGINT NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "folder" VARCHAR NOT NULL,
    "file_name" VARCHAR NOT NULL,
    "scope" VARCHAR NOT NULL,
    "sha256" VARCHAR,
    "size_bytes" BIGINT NOT NULL,
    "modified_at" TIMESTAMP NOT NULL,
    "received_at" TIMESTAMP NOT NULL,
    "state" VARCHAR NOT NULL,
    "note" VARCHAR NOT NULL,
    "partition_keys" VARCHAR[] NOT NULL,
    PRIMARY KEY ("delivery_id")
);

CREATE TABLE partitions (
    "workflow" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "label" VARCHAR NOT NULL,
    "version" BIGINT NOT NULL,
    "done_version" BIGINT NOT NULL,
    "wake_on" DATE,
    "verdict" VARCHAR,
    "compared" BIGINT NOT NULL,
    "matched" BIGINT NOT NULL,
    "result_digest" VARCHAR,
    "compared_at" TIMESTAMP,
    PRIMARY KEY ("workflow", "partition_key")
);

CREATE TABLE fetches (
    "request_id" VARCHAR NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "request" JSON NOT NULL,
    "position" BIGINT NOT NULL,
    "requested_at" TIMESTAMP NOT NULL,
    "sha256" VARCHAR,
    PRIMARY KEY ("request_id")
);

CREATE TABLE fingerprints (
    "workflow" VARCHAR NOT NULL,
    "fingerprint" VARCHAR NOT NULL,
    PRIMARY KEY ("workflow")
);
