CREATE TABLE worker_statements (
    "delivery_id" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "project" VARCHAR NOT NULL,
    "period" VARCHAR NOT NULL,
    "remarks" VARCHAR[] NOT NULL,
    "read_by_model" BOOLEAN NOT NULL,
    "doubts" VARCHAR[] NOT NULL
);

CREATE TABLE worker_claims (
    "delivery_id" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "name" VARCHAR NOT NULL,
    "days" DECIMAL(38,10),
    "cost" DECIMAL(38,10),
    "currency" VARCHAR NOT NULL,
    "worker_id" VARCHAR NOT NULL,
    "resource_id" VARCHAR NOT NULL,
    "email" VARCHAR NOT NULL,
    "problem" VARCHAR NOT NULL,
    "source_rows" JSON NOT NULL,
    "source_text" VARCHAR
);

CREATE TABLE worker_reconciliations (
    "partition_key" VARCHAR NOT NULL,
    "project" VARCHAR NOT NULL,
    "period" VARCHAR NOT NULL,
    "name" VARCHAR NOT NULL,
    "status" VARCHAR NOT NULL,
    "client_days" DECIMAL(38,10),
    "boondmanager_days" DECIMAL(38,10),
    "client_cost" DECIMAL(38,10),
    "boondmanager_cost" DECIMAL(38,10),
    "difference" DECIMAL(38,10),
    "confidence" DECIMAL(38,10) NOT NULL,
    "band" VARCHAR NOT NULL,
    "notify" VARCHAR[] NOT NULL,
    "issues" JSON NOT NULL,
    "client_quality" DECIMAL(38,10) NOT NULL,
    "boondmanager_quality" DECIMAL(38,10) NOT NULL,
    "error" VARCHAR NOT NULL,
    "explanation" VARCHAR NOT NULL,
    "worker_key" VARCHAR NOT NULL,
    "resource_id" VARCHAR,
    "claims" BIGINT NOT NULL,
    "prices" JSON NOT NULL
);

CREATE TABLE project_reconciliation (
    "partition_key" VARCHAR NOT NULL,
    "project" VARCHAR NOT NULL,
    "period" VARCHAR NOT NULL,
    "status" VARCHAR NOT NULL,
    "confidence" DECIMAL(38,10) NOT NULL,
    "recommendation" VARCHAR NOT NULL,
    "workers" BIGINT NOT NULL,
    "matched" BIGINT NOT NULL,
    "days_mismatch" BIGINT NOT NULL,
    "cost_mismatch" BIGINT NOT NULL,
    "full_mismatch" BIGINT NOT NULL,
    "unmatched" BIGINT NOT NULL,
    "failed" BIGINT NOT NULL,
    "client_days" DECIMAL(38,10),
    "boondmanager_days" DECIMAL(38,10),
    "client_cost" DECIMAL(38,10),
    "boondmanager_cost" DECIMAL(38,10),
    "difference" DECIMAL(38,10),
    "currency" VARCHAR NOT NULL,
    "client_quality" DECIMAL(38,10) NOT NULL,
    "boondmanager_quality" DECIMAL(38,10) NOT NULL,
    "patterns" JSON NOT NULL,
    "issues" JSON NOT NULL,
    "dropped_workers" VARCHAR[] NOT NULL,
    "problem" VARCHAR NOT NULL,
    "explanation" VARCHAR NOT NULL,
    "project_id" VARCHAR,
    "statement_delivery_id" BIGINT NOT NULL,
    "figures_digest" VARCHAR NOT NULL
);

CREATE TABLE billing_handover (
    "partition_key" VARCHAR NOT NULL,
    "project" VARCHAR NOT NULL,
    "period" VARCHAR NOT NULL,
    "name" VARCHAR NOT NULL,
    "billable_days" DECIMAL(38,10) NOT NULL,
    "billable_cost" DECIMAL(38,10) NOT NULL,
    "currency" VARCHAR NOT NULL,
    "billed_from" VARCHAR NOT NULL,
    "status" VARCHAR NOT NULL,
    "client_days" DECIMAL(38,10),
    "boondmanager_days" DECIMAL(38,10),
    "client_cost" DECIMAL(38,10),
    "boondmanager_cost" DECIMAL(38,10),
    "reason" VARCHAR,
    "decided_by" VARCHAR,
    "confirmed_by" VARCHAR,
    "project_id" VARCHAR,
    "company_id" VARCHAR,
    "contact_id" VARCHAR,
    "resource_id" VARCHAR,
    "delivery_ids" VARCHAR[] NOT NULL,
    "timesheet_ids" VARCHAR[] NOT NULL,
    "timesheet_states" VARCHAR[] NOT NULL
);

CREATE TABLE worker_billing_history (
    "position" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "project_id" VARCHAR,
    "period" VARCHAR NOT NULL,
    "event" VARCHAR NOT NULL,
    "billable_cost" DECIMAL(38,10),
    "figures_digest" VARCHAR NOT NULL,
    "happened_at" TIMESTAMP NOT NULL,
    PRIMARY KEY ("position")
);

CREATE TABLE worker_links (
    "link_id" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "project_id" VARCHAR NOT NULL,
    "key" VARCHAR NOT NULL,
    "value" VARCHAR NOT NULL,
    "label" VARCHAR NOT NULL,
    "decided_by" VARCHAR NOT NULL,
    PRIMARY KEY ("link_id")
);

CREATE TABLE worker_corrections (
    "partition_key" VARCHAR NOT NULL,
    "worker_key" VARCHAR NOT NULL,
    "claims_digest" VARCHAR NOT NULL,
    "days" DECIMAL(38,10) NOT NULL,
    "cost" DECIMAL(38,10) NOT NULL,
    "decision_id" BIGINT NOT NULL,
    PRIMARY KEY ("partition_key", "worker_key")
);
