CREATE TABLE validation_results (
    "delivery_id" BIGINT NOT NULL,
    "side" VARCHAR NOT NULL,
    "source" VARCHAR NOT NULL,
    "mode" VARCHAR NOT NULL,
    "critical" BOOLEAN NOT NULL,
    "faults" VARCHAR[] NOT NULL,
    "headings" VARCHAR[] NOT NULL,
    "event_fields" VARCHAR[] NOT NULL,
    "mapped_columns" JSON NOT NULL,
    "unmapped_columns" VARCHAR[] NOT NULL,
    "unusable_columns" JSON NOT NULL,
    "rows_read" BIGINT NOT NULL,
    "total_rows" BIGINT NOT NULL,
    "skipped_rows" BIGINT NOT NULL,
    "skipped_cash" JSON NOT NULL,
    "net_checksum" DECIMAL(38,10) NOT NULL,
    "first_day" DATE,
    "last_day" DATE
);

CREATE TABLE dividend_rows (
    "delivery_id" BIGINT NOT NULL,
    "row" BIGINT NOT NULL,
    "event_key" VARCHAR,
    "stand_in_key" VARCHAR,
    "account" VARCHAR,
    "isin" VARCHAR,
    "currency" VARCHAR,
    "settlement_currency" VARCHAR,
    "ex_date" DATE,
    "record_date" DATE,
    "payment_date" DATE,
    "gross" DECIMAL(38,10),
    "tax" DECIMAL(38,10),
    "local_tax" DECIMAL(38,10),
    "fee" DECIMAL(38,10),
    "net" DECIMAL(38,10),
    "net_settlement" DECIMAL(38,10),
    "quantity" DECIMAL(38,10),
    "loan_quantity" DECIMAL(38,10),
    "nominal" DECIMAL(38,10),
    "dividend_rate" DECIMAL(38,10),
    "tax_rate" DECIMAL(38,10),
    "reclaimable_tax" DECIMAL(38,10),
    "portfolio_fx_rate" DECIMAL(38,10),
    "fault" VARCHAR,
    "is_critical" BOOLEAN NOT NULL
);

CREATE TABLE aligned_custody (
    "partition_key" VARCHAR NOT NULL,
    "coac_event_key" VARCHAR NOT NULL,
    "account" VARCHAR,
    "isin" VARCHAR,
    "currency" VARCHAR,
    "settlement_currency" VARCHAR,
    "ex_date" DATE,
    "record_date" DATE,
    "payment_date" DATE,
    "gross" DECIMAL(38,10),
    "tax" DECIMAL(38,10),
    "local_tax" DECIMAL(38,10),
    "fee" DECIMAL(38,10),
    "net" DECIMAL(38,10),
    "net_settlement" DECIMAL(38,10),
    "quantity" DECIMAL(38,10),
    "loan_quantity" DECIMAL(38,10),
    "nominal" DECIMAL(38,10),
    "dividend_rate" DECIMAL(38,10),
    "tax_rate" DECIMAL(38,10),
    "reclaimable_tax" DECIMAL(38,10),
    "portfolio_fx_rate" DECIMAL(38,10),
    "row_count" BIGINT NOT NULL
);

CREATE TABLE breaks_found (
    "partition_key" VARCHAR NOT NULL,
    "break_id" VARCHAR NOT NULL,
    "coac_event_key" VARCHAR NOT NULL,
    "break_type" VARCHAR NOT NULL,
    "severity" VARCHAR NOT NULL,
    "nbim_value" VARCHAR,
    "custody_value" VARCHAR,
    "currency" VARCHAR,
    "accounts" VARCHAR[] NOT NULL,
    "comment" VARCHAR NOT NULL,
    "critical" BOOLEAN NOT NULL,
    "net_difference" DECIMAL(38,10) NOT NULL,
    "fields" JSON NOT NULL,
    "causes" JSON NOT NULL
);

CREATE TABLE classified_breaks (
    "partition_key" VARCHAR NOT NULL,
    "break_id" VARCHAR NOT NULL,
    "coac_event_key" VARCHAR NOT NULL,
    "break_type" VARCHAR NOT NULL,
    "category" VARCHAR NOT NULL,
    "priority" BIGINT NOT NULL,
    "weight" DECIMAL(38,10) NOT NULL,
    "recommended_action" VARCHAR NOT NULL
);

CREATE TABLE dividend_observations (
    "partition_key" VARCHAR NOT NULL,
    "coac_event_key" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "nbim_value" VARCHAR,
    "custody_value" VARCHAR,
    "accounts" VARCHAR[] NOT NULL,
    "comment" VARCHAR NOT NULL
);

CREATE TABLE dividend_corrections (
    "correction_id" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "coac_event_key" VARCHAR NOT NULL,
    "account" VARCHAR,
    "field" VARCHAR NOT NULL,
    "old_value" VARCHAR NOT NULL,
    "new_value" VARCHAR NOT NULL,
    "reason" VARCHAR NOT NULL,
    "reversal" VARCHAR NOT NULL,
    "state" VARCHAR NOT NULL,
    "approved_by" VARCHAR,
    "batch" BIGINT,
    PRIMARY KEY ("correction_id")
);
