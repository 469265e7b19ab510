ALTER TABLE worker_statements ADD COLUMN "source" VARCHAR;
ALTER TABLE worker_statements ADD COLUMN "unknowns" JSON;
ALTER TABLE worker_claims ADD COLUMN "weeks" JSON;
ALTER TABLE worker_claims ADD COLUMN "unapproved" VARCHAR[];

CREATE TABLE worker_settled_months (
    "partition_key" VARCHAR NOT NULL,
    "delivery_id" BIGINT NOT NULL,
    "doubts" VARCHAR[] NOT NULL
);

INSERT INTO worker_settled_months
SELECT s.partition_key, s.delivery_id, s.doubts
FROM project_reconciliation AS p
JOIN worker_statements AS s ON (s.partition_key, s.delivery_id) = (p.partition_key, p.statement_delivery_id)
WHERE p.status IN ('passed', 'accepted', 'cancelled');

CREATE TABLE worker_acceptances_at_zero (
    "decision_id" BIGINT NOT NULL
);

INSERT INTO worker_acceptances_at_zero
SELECT decision_id FROM cases JOIN decisions USING (decision_id)
WHERE workflow = 'workers' AND "action" = 'accept' AND starts_with("identity", 'client:');
