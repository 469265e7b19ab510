CREATE TABLE ledgers_statements (
    "delivery_id" BIGINT NOT NULL,
    "number" BIGINT NOT NULL,
    "reconciliation" VARCHAR NOT NULL,
    "side" VARCHAR NOT NULL,
    "is_opening" BOOLEAN NOT NULL,
    "sender" VARCHAR NOT NULL,
    "file_name" VARCHAR NOT NULL,
    "format" VARCHAR NOT NULL,
    "row" BIGINT NOT NULL,
    "account" VARCHAR NOT NULL,
    "currency" VARCHAR NOT NULL,
    "sequence" VARCHAR NOT NULL,
    "opening" DECIMAL(38,10),
    "opening_on" DATE,
    "closing" DECIMAL(38,10),
    "closing_on" DATE,
    "ends_on" DATE,
    "first_day" DATE,
    "last_day" DATE,
    "entry_sum" DECIMAL(38,10) NOT NULL,
    "continues" BOOLEAN NOT NULL,
    "is_continued" BOOLEAN NOT NULL,
    "period_start" DATE,
    "period_end" DATE,
    "says_in_or_out" BOOLEAN NOT NULL,
    "is_correction" BOOLEAN NOT NULL,
    "faults" VARCHAR[] NOT NULL,
    "questions" JSON NOT NULL,
    "digest" VARCHAR NOT NULL
);

CREATE TABLE ledgers_entries (
    "delivery_id" BIGINT NOT NULL,
    "number" BIGINT NOT NULL,
    "position" BIGINT NOT NULL,
    "row" BIGINT NOT NULL,
    "booked_on" DATE,
    "value_on" DATE,
    "amount" DECIMAL(38,10) NOT NULL,
    "refs" VARCHAR[] NOT NULL,
    "counterparty" VARCHAR NOT NULL,
    "text" VARCHAR NOT NULL,
    "bank_id" VARCHAR NOT NULL,
    "batch" VARCHAR NOT NULL,
    "details" JSON NOT NULL,
    "iban" VARCHAR NOT NULL,
    "status" VARCHAR NOT NULL
);

CREATE TABLE ledgers_accounts (
    "partition_key" VARCHAR NOT NULL,
    "reconciliation" VARCHAR NOT NULL,
    "title" VARCHAR NOT NULL,
    "name" VARCHAR NOT NULL,
    "currency" VARCHAR NOT NULL,
    "is_keyed" BOOLEAN NOT NULL,
    "mirrored" BOOLEAN NOT NULL,
    "senders" VARCHAR[] NOT NULL,
    "notes" VARCHAR[] NOT NULL,
    "questions" JSON NOT NULL,
    "basis" VARCHAR NOT NULL,
    PRIMARY KEY ("partition_key")
);

CREATE TABLE ledgers_open_items (
    "partition_key" VARCHAR NOT NULL,
    "item_id" VARCHAR NOT NULL,
    "side" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "day" DATE NOT NULL,
    "amount" DECIMAL(38,10) NOT NULL,
    "refs" VARCHAR[] NOT NULL,
    "counterparty" VARCHAR NOT NULL,
    "text" VARCHAR NOT NULL,
    "delivery_id" BIGINT NOT NULL,
    "row" BIGINT NOT NULL
);

CREATE TABLE ledgers_suggestions (
    "partition_key" VARCHAR NOT NULL,
    "rank" BIGINT NOT NULL,
    "ours" VARCHAR[] NOT NULL,
    "theirs" VARCHAR[] NOT NULL,
    "difference" DECIMAL(38,10) NOT NULL,
    "reason" VARCHAR NOT NULL
);

CREATE TABLE ledgers_sides (
    "partition_key" VARCHAR NOT NULL,
    "side" VARCHAR NOT NULL,
    "last_delivery_id" BIGINT,
    "files_digest" VARCHAR NOT NULL,
    "rules_digest" VARCHAR NOT NULL,
    "reach" DATE,
    "covers_until" DATE,
    "opening" DECIMAL(38,10),
    "closing" DECIMAL(38,10),
    "defined_on" DATE,
    "defined" DECIMAL(38,10),
    "set_aside" JSON NOT NULL,
    "faults" JSON NOT NULL,
    "questions" JSON NOT NULL
);

CREATE TABLE ledgers_reconciliation (
    "partition_key" VARCHAR NOT NULL,
    "as_of" DATE NOT NULL,
    "line" BIGINT NOT NULL,
    "kind" VARCHAR NOT NULL,
    "label" VARCHAR NOT NULL,
    "day" DATE,
    "age_days" BIGINT,
    "amount" DECIMAL(38,10),
    "note" VARCHAR NOT NULL
);

CREATE TABLE ledgers_differences (
    "partition_key" VARCHAR NOT NULL,
    "as_of" DATE NOT NULL,
    "key" VARCHAR[] NOT NULL,
    "field" VARCHAR,
    "ours" VARCHAR,
    "theirs" VARCHAR,
    "difference" DECIMAL(38,10),
    "is_tolerated" BOOLEAN NOT NULL
);

CREATE TABLE ledgers_items (
    "partition_key" VARCHAR NOT NULL,
    "item_id" VARCHAR NOT NULL,
    "side" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "day" DATE NOT NULL,
    "amount" DECIMAL(38,10) NOT NULL,
    "refs" VARCHAR[] NOT NULL,
    "counterparty" VARCHAR NOT NULL,
    "text" VARCHAR NOT NULL,
    "delivery_id" BIGINT NOT NULL,
    "row" BIGINT NOT NULL,
    "bank_id" VARCHAR NOT NULL,
    "batch" VARCHAR NOT NULL,
    "details" JSON NOT NULL,
    "iban" VARCHAR NOT NULL,
    "format" VARCHAR NOT NULL,
    "match_id" VARCHAR,
    "rule" VARCHAR,
    "cleared_on" DATE
);

CREATE TABLE ledgers_hand_matches (
    "partition_key" VARCHAR NOT NULL,
    "match_id" VARCHAR NOT NULL,
    "ours" VARCHAR[] NOT NULL,
    "theirs" VARCHAR[] NOT NULL,
    "difference" DECIMAL(38,10) NOT NULL,
    "state" VARCHAR NOT NULL,
    "reason" VARCHAR NOT NULL,
    "made_by" VARCHAR NOT NULL,
    "made_at" TIMESTAMP NOT NULL,
    "confirmed_by" VARCHAR,
    PRIMARY KEY ("partition_key", "match_id")
);

CREATE TABLE ledgers_entered_balances (
    "partition_key" VARCHAR NOT NULL,
    "side" VARCHAR NOT NULL,
    "day" DATE NOT NULL,
    "amount" DECIMAL(38,10) NOT NULL,
    "entered_by" VARCHAR NOT NULL,
    PRIMARY KEY ("partition_key", "side", "day")
);

CREATE TABLE ledgers_signatures (
    "partition_key" VARCHAR NOT NULL,
    "day" DATE NOT NULL,
    "bank" DECIMAL(38,10) NOT NULL,
    "books" DECIMAL(38,10) NOT NULL,
    "fingerprint" VARCHAR NOT NULL,
    "signed_by" VARCHAR NOT NULL,
    "signed_at" TIMESTAMP NOT NULL,
    "lapsed_at" TIMESTAMP,
    PRIMARY KEY ("partition_key", "day")
);
