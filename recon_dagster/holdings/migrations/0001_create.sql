CREATE TABLE holdings_positions (
    "delivery_id" BIGINT NOT NULL,
    "row" BIGINT NOT NULL,
    "account" VARCHAR NOT NULL,
    "symbol" VARCHAR,
    "identifier" VARCHAR,
    "name" VARCHAR,
    "quantity" DECIMAL(38,10),
    "price" DECIMAL(38,10),
    "sleeve" VARCHAR,
    "as_of" DATE,
    "acquired" DATE,
    "parent" VARCHAR,
    "source" VARCHAR,
    "currency" VARCHAR,
    "fx_rate" DECIMAL(38,10),
    "lot" VARCHAR,
    "multiplier" DECIMAL(38,10),
    "market_value" DECIMAL(38,10),
    "cost_basis" DECIMAL(38,10),
    "unit_cost" DECIMAL(38,10),
    "asset_class" VARCHAR,
    "asset_type" VARCHAR,
    "excerpt" VARCHAR
);

CREATE TABLE holdings_balances (
    "delivery_id" BIGINT NOT NULL,
    "kind" VARCHAR NOT NULL,
    "account" VARCHAR,
    "label" VARCHAR NOT NULL,
    "amount" DECIMAL(38,10) NOT NULL,
    "as_of" DATE,
    "currency" VARCHAR
);

CREATE TABLE holdings_sleeves (
    "delivery_id" BIGINT NOT NULL,
    "symbol" VARCHAR NOT NULL,
    "sleeve" VARCHAR NOT NULL
);

CREATE TABLE holdings_transactions (
    "delivery_id" BIGINT NOT NULL,
    "traded_on" DATE NOT NULL,
    "account" VARCHAR,
    "symbol" VARCHAR,
    "type" VARCHAR,
    "amount" DECIMAL(38,10)
);

CREATE TABLE holdings_returns (
    "delivery_id" BIGINT NOT NULL,
    "row" BIGINT NOT NULL,
    "level" VARCHAR NOT NULL,
    "name" VARCHAR NOT NULL,
    "period" VARCHAR NOT NULL,
    "percent" DECIMAL(38,10) NOT NULL,
    "start_value" DECIMAL(38,10),
    "sleeve" VARCHAR
);

CREATE TABLE holdings_arrivals (
    "delivery_id" BIGINT NOT NULL,
    "round" BIGINT NOT NULL,
    PRIMARY KEY ("delivery_id")
);

CREATE TABLE holdings_flags (
    "partition_key" VARCHAR NOT NULL,
    "number" BIGINT NOT NULL,
    "check_name" VARCHAR NOT NULL,
    "scope" VARCHAR NOT NULL,
    "finding" VARCHAR NOT NULL,
    "contaminates" VARCHAR NOT NULL,
    "blocking" BOOLEAN NOT NULL
);

CREATE TABLE holdings_checks (
    "partition_key" VARCHAR NOT NULL,
    "check_name" VARCHAR NOT NULL,
    "status" VARCHAR NOT NULL,
    "lacked" VARCHAR NOT NULL
);

CREATE TABLE holdings_verdicts (
    "partition_key" VARCHAR NOT NULL,
    "household" VARCHAR NOT NULL,
    "verdict" VARCHAR NOT NULL,
    "checks_run" BIGINT NOT NULL,
    "holdings_total" DECIMAL(38,10),
    "reported_value" DECIMAL(38,10),
    "difference" DECIMAL(38,10),
    "difference_pct" DECIMAL(38,10),
    "report" VARCHAR NOT NULL
);

CREATE TABLE cleared_holdings (
    "partition_key" VARCHAR NOT NULL,
    "account" VARCHAR NOT NULL,
    "symbol" VARCHAR,
    "identifier" VARCHAR,
    "name" VARCHAR,
    "quantity" DECIMAL(38,10),
    "price" DECIMAL(38,10),
    "sleeve" VARCHAR,
    "as_of" DATE,
    "acquired" DATE,
    "parent" VARCHAR,
    "source" VARCHAR,
    "currency" VARCHAR,
    "fx_rate" DECIMAL(38,10),
    "lot" VARCHAR,
    "market_value" DECIMAL(38,10),
    "cost_basis" DECIMAL(38,10),
    "asset_type" VARCHAR NOT NULL,
    "verdict" VARCHAR NOT NULL,
    "caveats" VARCHAR[] NOT NULL
);
