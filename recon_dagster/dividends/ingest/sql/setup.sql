-- The tables that the steps of settling fill, and the macros that they share.

CREATE OR REPLACE TEMP TABLE delivered (
    delivery_id BIGINT, position BIGINT, side VARCHAR, folder VARCHAR, source VARCHAR, profile VARCHAR, mode VARCHAR,
    format_1_source VARCHAR, critical BOOLEAN, has_rows BOOLEAN, first_day DATE, last_day DATE, fields VARCHAR[]
);
CREATE OR REPLACE TEMP TABLE names (source VARCHAR, is_account BOOLEAN, stated VARCHAR, meant VARCHAR);
CREATE OR REPLACE TEMP TABLE open_names (question VARCHAR, source VARCHAR, kind VARCHAR, name VARCHAR);
CREATE OR REPLACE TEMP TABLE raised (question VARCHAR, delivery_id BIGINT, is_about_rows BOOLEAN);
CREATE OR REPLACE TEMP TABLE holds (question VARCHAR, event_key VARCHAR, leg VARCHAR, is_hidden BOOLEAN);
CREATE OR REPLACE TEMP TABLE placed (delivery_id BIGINT, "row" BIGINT, event_key VARCHAR, state VARCHAR);
CREATE OR REPLACE TEMP TABLE fits (delivery_id BIGINT, "row" BIGINT, event_key VARCHAR, score INTEGER);
DROP TABLE IF EXISTS temp.booked;

CREATE OR REPLACE TEMP MACRO leg_of(account) AS coalesce(upper(account), '');
-- A side that gives no account may mean any.
CREATE OR REPLACE TEMP MACRO accounts_fit(one, other) AS (one = other OR one = '' OR other = '');

-- Weekdays since a Monday. A weekend counts as its Friday.
CREATE OR REPLACE TEMP MACRO weekday_number(day) AS
    (day - DATE '0001-01-01') // 7 * 5 + least((day - DATE '0001-01-01') % 7, 4);
CREATE OR REPLACE TEMP MACRO weekdays_apart(one, other) AS abs(weekday_number(one) - weekday_number(other));

-- By the first kind of date that both give. With none in common, a payment is at most a quarter from its ex-date.
CREATE OR REPLACE TEMP MACRO dates_fit(one, other) AS coalesce(
    weekdays_apart(one.payment_date, other.payment_date) <= getvariable('match_days'),
    weekdays_apart(one.ex_date, other.ex_date) <= getvariable('match_days'),
    weekdays_apart(one.record_date, other.record_date) <= getvariable('match_days'),
    abs(one.day - other.day) <= 92,
    true
);

-- A row without gross may be the dividend before its tax, or after.
CREATE OR REPLACE TEMP MACRO amounts_fit(one, other) AS
    (one.net = other.net OR one.net = other.gross OR one.gross = other.gross) IS TRUE;
