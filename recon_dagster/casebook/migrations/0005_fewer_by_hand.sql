-- DuckDB cannot add a column that is NOT NULL, so the table is made again.
ALTER TABLE cases RENAME TO earlier_cases;

CREATE TABLE cases (
    "case_id" VARCHAR NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "identity" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "subject" VARCHAR NOT NULL,
    "severity" VARCHAR NOT NULL,
    "state" VARCHAR NOT NULL,
    "summary" VARCHAR NOT NULL,
    "cash" DECIMAL(38,10),
    "currency" VARCHAR,
    "owner" VARCHAR,
    "opened_at" TIMESTAMP NOT NULL,
    "due_on" DATE NOT NULL,
    "closed_at" TIMESTAMP,
    "revision" BIGINT NOT NULL,
    "decision_id" BIGINT,
    "figures_digest" VARCHAR NOT NULL,
    "figures" JSON NOT NULL,
    "detail" JSON NOT NULL,
    "sources" JSON NOT NULL,
    "actions" JSON NOT NULL,
    "source" VARCHAR NOT NULL,
    "cause" VARCHAR NOT NULL,
    "difference" DECIMAL(38,10),
    "put_off_until" DATE,
    PRIMARY KEY ("case_id")
);

INSERT INTO cases SELECT *, '', kind, NULL, NULL FROM earlier_cases;
DROP TABLE earlier_cases;

-- The next run gives these cases their sources, causes and differences.
UPDATE partitions SET version = version + 1
WHERE (workflow, partition_key) IN (SELECT (workflow, partition_key) FROM cases WHERE state != 'closed');

ALTER TABLE decisions ADD COLUMN "reason_code" VARCHAR;
ALTER TABLE decisions ADD COLUMN "rule_id" BIGINT;
ALTER TABLE decisions ADD COLUMN "cash_at_stake" DECIMAL(38,10);

CREATE TABLE standing_rules (
    "rule_id" BIGINT NOT NULL,
    "name" VARCHAR NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "source" VARCHAR NOT NULL,
    "cause" VARCHAR NOT NULL,
    "currency" VARCHAR NOT NULL,
    "up_to" DECIMAL(38,10) NOT NULL,
    "monthly_cap" DECIMAL(38,10) NOT NULL,
    "until" DATE NOT NULL,
    "reason" VARCHAR NOT NULL,
    "reason_code" VARCHAR,
    "case_id" VARCHAR NOT NULL,
    "state" VARCHAR NOT NULL,
    "made_by" VARCHAR NOT NULL,
    "made_at" TIMESTAMP NOT NULL,
    "confirmed_by" VARCHAR,
    "ended_by" VARCHAR,
    PRIMARY KEY ("rule_id")
);

CREATE TABLE write_off_lines (
    "line_id" VARCHAR NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "case_id" VARCHAR NOT NULL,
    "decision_id" BIGINT,
    "figures_digest" VARCHAR NOT NULL,
    "day" DATE NOT NULL,
    "debit_account" VARCHAR NOT NULL,
    "credit_account" VARCHAR NOT NULL,
    "amount" DECIMAL(38,10) NOT NULL,
    "currency" VARCHAR NOT NULL,
    "text" VARCHAR NOT NULL,
    "reason_code" VARCHAR,
    "made_by" VARCHAR NOT NULL,
    "confirmed_by" VARCHAR,
    "reverses" VARCHAR,
    "state" VARCHAR NOT NULL,
    "batch" BIGINT,
    "exported_at" TIMESTAMP,
    PRIMARY KEY ("line_id")
);

CREATE TABLE attachments (
    "attachment_id" BIGINT NOT NULL,
    "case_id" VARCHAR NOT NULL,
    "decision_id" BIGINT,
    "file_name" VARCHAR NOT NULL,
    "sha256" VARCHAR NOT NULL,
    "size_bytes" BIGINT NOT NULL,
    "attached_by" VARCHAR NOT NULL,
    "attached_at" TIMESTAMP NOT NULL,
    PRIMARY KEY ("attachment_id")
);
