-- Stored deliveries keep the order that they had. A new one takes its id as its position, so it follows them all.
CREATE TEMP TABLE ordered_deliveries AS
SELECT *, row_number() OVER (ORDER BY modified_at, file_name, delivery_id) AS position FROM deliveries;
DROP TABLE deliveries;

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
    "position" BIGINT NOT NULL,
    PRIMARY KEY ("delivery_id")
);

INSERT INTO deliveries BY NAME FROM ordered_deliveries ORDER BY delivery_id;
DROP TABLE ordered_deliveries;
