CREATE TABLE trade_emails (
    "delivery_id" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "file_name" VARCHAR NOT NULL,
    "subject" VARCHAR NOT NULL,
    "text" VARCHAR NOT NULL,
    "attachments" VARCHAR[] NOT NULL,
    "red_offsets" BIGINT[] NOT NULL
);

CREATE TABLE trade_items (
    "partition_key" VARCHAR NOT NULL,
    "valuedate" DATE,
    "counterparty" VARCHAR,
    "legal_entity" VARCHAR,
    "trade_id" BIGINT NOT NULL,
    "display_ccy" VARCHAR,
    "pv" DECIMAL(38,10),
    "breakclause" VARCHAR
);

CREATE TABLE trade_spans (
    "partition_key" VARCHAR NOT NULL,
    "trade_id" BIGINT NOT NULL,
    "field" VARCHAR NOT NULL,
    "origin" VARCHAR NOT NULL,
    "span_start" BIGINT,
    "span_end" BIGINT,
    "source_text" VARCHAR
);

CREATE TABLE trade_breaks (
    "partition_key" VARCHAR NOT NULL,
    "trade_id" BIGINT NOT NULL,
    "kind" VARCHAR NOT NULL,
    "email_value" VARCHAR,
    "booked_value" VARCHAR,
    "difference" DECIMAL(38,10),
    "currency" VARCHAR
);

CREATE TABLE trade_warnings (
    "partition_key" VARCHAR NOT NULL,
    "warning" VARCHAR NOT NULL
);

CREATE TABLE trade_counterparty_choices (
    "name" VARCHAR NOT NULL,
    "legal_entity" VARCHAR NOT NULL,
    "case_id" VARCHAR NOT NULL,
    PRIMARY KEY ("name")
);
