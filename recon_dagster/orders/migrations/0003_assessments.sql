CREATE TABLE order_assessments (
    "partition_key" VARCHAR NOT NULL,
    "order_position" BIGINT NOT NULL,
    "standing" VARCHAR NOT NULL,
    "changed" JSON,
    "repeats" JSON,
    "successor" JSON,
    "filled_by" JSON,
    "basis" JSON,
    "problems" JSON NOT NULL,
    "questions" JSON NOT NULL
);
