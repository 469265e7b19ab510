-- Stored rows become dividends that were paid. The next intake reads their files again, and tells which are not.
CREATE TABLE dividend_fixed_modes (
    "delivery_id" BIGINT NOT NULL,
    "source" VARCHAR NOT NULL,
    "mode" VARCHAR NOT NULL
);

INSERT INTO dividend_fixed_modes SELECT delivery_id, source, mode FROM validation_results;

CREATE TEMP TABLE earlier_results AS FROM validation_results;
DROP TABLE validation_results;
CREATE TABLE validation_results (
    "delivery_id" BIGINT NOT NULL,
    "side" VARCHAR NOT NULL,
    "source" VARCHAR NOT NULL,
    "mode" VARCHAR,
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
    "last_day" DATE,
    "profile" VARCHAR NOT NULL,
    "is_other_sides_layout" BOOLEAN NOT NULL,
    "questions" JSON NOT NULL
);

INSERT INTO validation_results BY NAME
SELECT *, '' AS profile, false AS is_other_sides_layout, '[]' AS questions FROM earlier_results;
DROP TABLE earlier_results;

CREATE TEMP TABLE earlier_rows AS FROM dividend_rows;
DROP TABLE dividend_rows;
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
    "fx_rate" DECIMAL(38,10),
    "fault" VARCHAR,
    "is_critical" BOOLEAN NOT NULL,
    "state" VARCHAR NOT NULL,
    "type" VARCHAR,
    "status" VARCHAR,
    "reference" VARCHAR,
    "security" VARCHAR,
    "stated_key" VARCHAR,
    "stated_account" VARCHAR,
    "stated_isin" VARCHAR,
    "stated_type" VARCHAR,
    "stated_status" VARCHAR,
    "is_resend" BOOLEAN NOT NULL,
    "doubt" VARCHAR
);

INSERT INTO dividend_rows BY NAME
SELECT *, 'counted' AS state, 'dividend' AS type, 'paid' AS status, false AS is_resend,
       event_key AS stated_key, account AS stated_account, isin AS stated_isin
FROM earlier_rows;
DROP TABLE earlier_rows;

CREATE TEMP TABLE earlier_legs AS FROM aligned_custody;
DROP TABLE aligned_custody;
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
    "fx_rate" DECIMAL(38,10),
    "row_count" BIGINT NOT NULL
);

INSERT INTO aligned_custody BY NAME FROM earlier_legs;
DROP TABLE earlier_legs;

CREATE TABLE dividend_event_inputs (
    "event_key" VARCHAR NOT NULL,
    "digest" VARCHAR NOT NULL
);

CREATE TABLE dividend_holds (
    "question" VARCHAR NOT NULL,
    "event_key" VARCHAR NOT NULL,
    "leg" VARCHAR NOT NULL,
    "is_hidden" BOOLEAN NOT NULL
);

CREATE TABLE dividend_reclaims (
    "decision_id" BIGINT NOT NULL,
    "case_id" VARCHAR NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "coac_event_key" VARCHAR NOT NULL,
    "market" VARCHAR NOT NULL,
    "custodian" VARCHAR NOT NULL,
    "currency" VARCHAR NOT NULL,
    "amount" DECIMAL(38,10) NOT NULL,
    "received" DECIMAL(38,10) NOT NULL,
    "filed_on" DATE NOT NULL,
    "expected_on" DATE NOT NULL,
    "state" VARCHAR NOT NULL,
    "basis" JSON NOT NULL,
    PRIMARY KEY ("decision_id")
);
