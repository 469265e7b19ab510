ALTER TABLE order_headers ADD COLUMN "set_type" VARCHAR;
ALTER TABLE order_headers ADD COLUMN "order_type" VARCHAR;
ALTER TABLE order_headers ADD COLUMN "change_number" VARCHAR;
ALTER TABLE order_headers ADD COLUMN "clauses" JSON;

ALTER TABLE order_lines ADD COLUMN "clauses" JSON;
ALTER TABLE order_lines ADD COLUMN "description" VARCHAR;
ALTER TABLE order_lines ADD COLUMN "change" VARCHAR;
ALTER TABLE order_lines ADD COLUMN "left_to_receive" DECIMAL(38,10);

CREATE TABLE order_changed_lines (
    "partition_key" VARCHAR NOT NULL,
    "order_position" BIGINT NOT NULL,
    "position" BIGINT NOT NULL,
    "number" VARCHAR NOT NULL,
    "quantity" DECIMAL(38,10),
    "uom" VARCHAR,
    "price" DECIMAL(38,10),
    "price_basis" VARCHAR NOT NULL,
    "item_ids" JSON NOT NULL,
    "ship_tos" JSON,
    "splits" JSON,
    "segment" BIGINT NOT NULL,
    "text" VARCHAR NOT NULL,
    "clauses" JSON,
    "description" VARCHAR
);

CREATE TABLE order_groups (
    "delivery_id" BIGINT NOT NULL,
    "group_key" VARCHAR NOT NULL,
    "envelope" JSON NOT NULL,
    "function" VARCHAR NOT NULL,
    "control_number" VARCHAR NOT NULL,
    "sent_on" VARCHAR NOT NULL,
    "stated_sets" BIGINT NOT NULL,
    "sets" JSON NOT NULL,
    "errors" JSON NOT NULL
);

CREATE TABLE order_receipts (
    "control_number" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "sender" VARCHAR NOT NULL,
    "group_key" VARCHAR NOT NULL,
    "written_at" TIMESTAMP NOT NULL,
    "file_name" VARCHAR NOT NULL,
    "content" VARCHAR NOT NULL,
    PRIMARY KEY ("control_number")
);

CREATE TABLE order_first_readings (
    "delivery_id" BIGINT NOT NULL,
    "order_position" BIGINT,
    "unit_prices" JSON
);

-- The archive is about to be read under other rules. What has been acted on must come out as it was.
INSERT INTO order_first_readings
WITH settled AS (
    SELECT order_key FROM order_acknowledgements
    UNION
    SELECT order_key FROM order_headers JOIN cases USING (partition_key)
    WHERE workflow = 'orders' AND identity = order_position || ':repeat' AND decision_id IS NOT NULL
),
priced AS (
    SELECT delivery_id, order_position, to_json(list((price * CASE
        WHEN price_basis = 'PN' THEN 0.1
        WHEN price_basis IN ('HP', 'QH', 'TC', 'WC') THEN 0.01
        WHEN price_basis IN ('HT', 'QS', 'TM', 'TP', 'WM') THEN 0.001
        ELSE 1.0
    END)::VARCHAR ORDER BY position)) AS unit_prices
    FROM order_lines GROUP BY ALL
),
answered AS (
    SELECT delivery_id, order_position, unit_prices FROM priced JOIN order_headers USING (delivery_id, order_position)
    WHERE (order_key, content_digest) IN (SELECT (order_key, split_part(version, ':', 2)) FROM order_acknowledgements)
)
SELECT delivery_id, NULL, NULL FROM deliveries WHERE workflow = 'orders' AND state = 'loaded'
UNION ALL
SELECT delivery_id, order_position, unit_prices
FROM order_headers SEMI JOIN settled USING (order_key) LEFT JOIN answered USING (delivery_id, order_position)
WHERE origin = 'x12';
