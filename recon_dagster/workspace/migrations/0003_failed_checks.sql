CREATE TABLE failed_checks (
    "workflow" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "table_name" VARCHAR NOT NULL,
    "check_name" VARCHAR NOT NULL,
    "fault" VARCHAR NOT NULL
);
