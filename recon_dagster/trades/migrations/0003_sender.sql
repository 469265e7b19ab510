ALTER TABLE trade_emails ADD COLUMN "sender" VARCHAR;
