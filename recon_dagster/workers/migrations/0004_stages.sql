CREATE TABLE worker_master_lists (
    "partition_key" VARCHAR NOT NULL,
    "project_id" VARCHAR,
    "period" VARCHAR NOT NULL,
    "statement_delivery_id" BIGINT NOT NULL,
    "pairings" JSON NOT NULL,
    "name_remarks" VARCHAR[] NOT NULL,
    "dropped_workers" VARCHAR[] NOT NULL
);

-- Other partitions need only the project and the month. The pairings come with the next comparison.
INSERT INTO worker_master_lists
SELECT partition_key, project_id, period, statement_delivery_id, '{}', [], dropped_workers
FROM project_reconciliation;

CREATE TABLE worker_invoice_lines (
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

INSERT INTO worker_invoice_lines FROM billing_handover;
