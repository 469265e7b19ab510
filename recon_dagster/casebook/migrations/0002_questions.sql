CREATE TABLE raised_questions (
    "workflow" VARCHAR NOT NULL,
    "place" VARCHAR NOT NULL,
    "case_id" VARCHAR NOT NULL,
    "question" JSON NOT NULL
);

CREATE TABLE answers (
    "answer_id" VARCHAR NOT NULL,
    "workflow" VARCHAR NOT NULL,
    "source" VARCHAR NOT NULL,
    "kind" VARCHAR NOT NULL,
    "thing" VARCHAR NOT NULL,
    "parts" VARCHAR[] NOT NULL,
    "answer" VARCHAR NOT NULL,
    "text" VARCHAR NOT NULL,
    "case_id" VARCHAR,
    "answered_by" VARCHAR NOT NULL,
    "answered_at" TIMESTAMP,
    PRIMARY KEY ("answer_id")
);
