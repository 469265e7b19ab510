ALTER TABLE standing_rules ADD COLUMN direction BIGINT;
