CREATE TABLE schema_migrations (
    "package" VARCHAR NOT NULL,
    "version" BIGINT NOT NULL,
    "applied_at" TIMESTAMP NOT NULL,
    PRIMARY KEY ("package", "version")
);
