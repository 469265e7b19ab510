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
    PRIMARY KEY ("case_id")
);

CREATE TABLE decisions (
    "decision_id" BIGINT NOT NULL,
    "case_id" VARCHAR NOT NULL,
    "action" VARCHAR NOT NULL,
    "value" VARCHAR NOT NULL,
    "reason" VARCHAR NOT NULL,
    "decided_by" VARCHAR NOT NULL,
    "decided_at" TIMESTAMP NOT NULL,
    "confirmed_by" VARCHAR,
    "figures_digest" VARCHAR NOT NULL,
    "state" VARCHAR NOT NULL,
    PRIMARY KEY ("decision_id")
);

CREATE TABLE comments (
    "case_id" VARCHAR NOT NULL,
    "author" VARCHAR NOT NULL,
    "written_at" TIMESTAMP NOT NULL,
    "text" VARCHAR NOT NULL,
    "reply_sha256" VARCHAR
);

CREATE TABLE messages (
    "message_id" VARCHAR NOT NULL,
    "case_id" VARCHAR,
    "recipient" VARCHAR NOT NULL,
    "subject" VARCHAR NOT NULL,
    "body" VARCHAR NOT NULL,
    "state" VARCHAR NOT NULL,
    "withdrawn_by_person" BOOLEAN NOT NULL,
    "queued_at" TIMESTAMP NOT NULL,
    "attempts" BIGINT NOT NULL,
    "next_attempt_at" TIMESTAMP NOT NULL,
    "sent_at" TIMESTAMP,
    "note" VARCHAR NOT NULL,
    PRIMARY KEY ("message_id")
);

CREATE TABLE audit_log (
    "position" BIGINT NOT NULL,
    "recorded_at" TIMESTAMP NOT NULL,
    "actor" VARCHAR NOT NULL,
    "event" VARCHAR NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "subject" VARCHAR NOT NULL,
    "detail" JSON NOT NULL,
    "hash" VARCHAR NOT NULL
);

CREATE TABLE audit_head (
    "position" BIGINT NOT NULL,
    "hash" VARCHAR NOT NULL
);
