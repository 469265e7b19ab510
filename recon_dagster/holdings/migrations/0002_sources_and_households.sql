CREATE TABLE holdings_files (
    "delivery_id" BIGINT NOT NULL,
    "role" VARCHAR,
    "source" VARCHAR NOT NULL,
    "profile" VARCHAR,
    "unread" JSON NOT NULL
);

ALTER TABLE holdings_positions ADD COLUMN "household" VARCHAR;
ALTER TABLE holdings_positions ADD COLUMN "status" VARCHAR;
ALTER TABLE holdings_positions ADD COLUMN "price_currency" VARCHAR;
ALTER TABLE holdings_positions ADD COLUMN "basis_currency" VARCHAR;
ALTER TABLE holdings_positions ADD COLUMN "unrealised" DECIMAL(38,10);
ALTER TABLE holdings_positions ADD COLUMN "accrued" DECIMAL(38,10);
ALTER TABLE holdings_balances ADD COLUMN "household" VARCHAR;
ALTER TABLE holdings_sleeves ADD COLUMN "household" VARCHAR;
ALTER TABLE holdings_transactions ADD COLUMN "row" BIGINT;
ALTER TABLE holdings_transactions ADD COLUMN "household" VARCHAR;
ALTER TABLE holdings_returns ADD COLUMN "household" VARCHAR;

-- A file may now be for several households, and each counts its own rounds.
CREATE TEMPORARY TABLE arrivals AS
SELECT delivery_id, partition_keys[1] AS partition_key, "round"
FROM holdings_arrivals JOIN deliveries USING (delivery_id)
WHERE partition_keys != [];

DROP TABLE holdings_arrivals;

CREATE TABLE holdings_arrivals (
    "delivery_id" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "round" BIGINT NOT NULL,
    PRIMARY KEY ("delivery_id", "partition_key")
);

INSERT INTO holdings_arrivals FROM arrivals;

DROP TABLE arrivals;
