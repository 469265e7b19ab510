-- A break's priority depends on every other event's breaks, so it is worked out when it is read.
CREATE TABLE dividend_assessments (
    "partition_key" VARCHAR NOT NULL,
    "break_id" VARCHAR NOT NULL,
    "category" VARCHAR NOT NULL,
    "weight" DECIMAL(38,10) NOT NULL,
    "recommended_action" VARCHAR NOT NULL,
    "unexplained_legs" JSON
);

INSERT INTO dividend_assessments BY NAME
SELECT partition_key, break_id, category, weight, recommended_action FROM classified_breaks;
DROP TABLE classified_breaks;

CREATE VIEW classified_breaks AS
SELECT partition_key, break_id, coac_event_key, break_type, category,
       dense_rank() OVER (ORDER BY list_position(['major', 'moderate', 'minor'], severity), weight DESC) AS priority,
       weight, recommended_action
FROM breaks_found JOIN dividend_assessments USING (partition_key, break_id);
