ALTER TABLE messages ADD COLUMN "file_name" VARCHAR;
