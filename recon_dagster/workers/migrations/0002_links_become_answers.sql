INSERT INTO answers
SELECT link_id, 'workers', if(project_id = '', 'statements', 'project ' || project_id), kind || '_link',
       "key", [], "value", "label", NULL, decided_by, NULL
FROM worker_links;

DROP TABLE worker_links;

CREATE VIEW worker_links AS
SELECT answer_id AS link_id, replace(kind, '_link', '') AS kind,
       regexp_extract(source, '^project (.*)', 1) AS project_id, thing AS "key", answer AS "value",
       "text" AS "label", answered_by AS decided_by
FROM answers WHERE workflow = 'workers' AND ends_with(kind, '_link');
