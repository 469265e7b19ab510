CREATE TABLE order_headers (
    "delivery_id" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "order_position" BIGINT NOT NULL,
    "origin" VARCHAR NOT NULL,
    "sender" VARCHAR NOT NULL,
    "po_number" VARCHAR NOT NULL,
    "order_key" VARCHAR NOT NULL,
    "purpose" VARCHAR NOT NULL,
    "release" VARCHAR NOT NULL,
    "ordered_on" VARCHAR NOT NULL,
    "currency" VARCHAR,
    "whole" BOOLEAN NOT NULL,
    "ship_tos" JSON NOT NULL,
    "envelope" JSON,
    "content_digest" VARCHAR NOT NULL,
    "segment" BIGINT NOT NULL,
    "text" VARCHAR NOT NULL
);

CREATE TABLE order_lines (
    "delivery_id" BIGINT NOT NULL,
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
    "text" VARCHAR NOT NULL
);

CREATE TABLE order_events (
    "delivery_id" BIGINT NOT NULL,
    "order_position" BIGINT NOT NULL,
    "position" BIGINT NOT NULL,
    "line" VARCHAR,
    "stated_type" VARCHAR,
    "expected_value" VARCHAR,
    "received_value" VARCHAR,
    "reason" VARCHAR NOT NULL,
    "row" BIGINT NOT NULL,
    "text" VARCHAR NOT NULL
);

CREATE TABLE order_problems (
    "delivery_id" BIGINT NOT NULL,
    "order_position" BIGINT,
    "kind" VARCHAR NOT NULL,
    "message" VARCHAR NOT NULL
);

CREATE TABLE order_mismatches (
    "partition_key" VARCHAR NOT NULL,
    "order_position" BIGINT NOT NULL,
    "sender" VARCHAR NOT NULL,
    "po_number" VARCHAR NOT NULL,
    "position" BIGINT NOT NULL,
    "line" VARCHAR,
    "sku" VARCHAR,
    "expected_value" VARCHAR,
    "received_value" VARCHAR,
    "sub_type" VARCHAR,
    "reason" VARCHAR NOT NULL
);

CREATE TABLE recipe_execution_log (
    "partition_key" VARCHAR NOT NULL,
    "order_position" BIGINT NOT NULL,
    "sender" VARCHAR NOT NULL,
    "po_number" VARCHAR NOT NULL,
    "position" BIGINT NOT NULL,
    "line" VARCHAR,
    "sku" VARCHAR,
    "expected_value" VARCHAR,
    "received_value" VARCHAR,
    "sub_type" VARCHAR NOT NULL,
    "intent" VARCHAR NOT NULL,
    "shadow_verdict" VARCHAR NOT NULL,
    "recipe" VARCHAR NOT NULL,
    "classification" VARCHAR NOT NULL,
    "recommended_action" VARCHAR NOT NULL,
    "autonomy_level" VARCHAR NOT NULL
);

CREATE TABLE order_statuses (
    "partition_key" VARCHAR NOT NULL,
    "order_position" BIGINT NOT NULL,
    "origin" VARCHAR NOT NULL,
    "sender" VARCHAR NOT NULL,
    "po_number" VARCHAR NOT NULL,
    "standing" VARCHAR NOT NULL,
    "status" VARCHAR NOT NULL,
    "reason" VARCHAR NOT NULL,
    "lines" BIGINT NOT NULL,
    "mismatches" BIGINT NOT NULL
);

CREATE TABLE order_acknowledgements (
    "control_number" BIGINT NOT NULL,
    "partition_key" VARCHAR NOT NULL,
    "order_position" BIGINT NOT NULL,
    "sender" VARCHAR NOT NULL,
    "po_number" VARCHAR NOT NULL,
    "order_key" VARCHAR NOT NULL,
    "version" VARCHAR NOT NULL,
    "answer_digest" VARCHAR NOT NULL,
    "basis" JSON NOT NULL,
    "releases" BOOLEAN NOT NULL,
    "written_at" TIMESTAMP NOT NULL,
    "file_name" VARCHAR NOT NULL,
    "content" VARCHAR NOT NULL,
    PRIMARY KEY ("control_number")
);
