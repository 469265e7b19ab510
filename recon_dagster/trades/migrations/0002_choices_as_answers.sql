INSERT INTO answers BY NAME
SELECT
    upper(left(md5('trades ' || choice.name), 10)) AS answer_id,
    'trades' AS workflow,
    'trades' AS source,
    'unknown_counterparty' AS kind,
    choice.name AS thing,
    []::VARCHAR[] AS parts,
    choice.legal_entity AS answer,
    coalesce(cases.summary, choice.name) AS text,
    choice.case_id,
    coalesce(decision.decided_by, 'recon') AS answered_by,
    decision.decided_at AS answered_at
FROM trade_counterparty_choices AS choice
LEFT JOIN cases USING (case_id)
LEFT JOIN (
    SELECT case_id, arg_max(decided_by, decision_id) AS decided_by, max(decided_at) AS decided_at
    FROM decisions WHERE action = 'choose_entity' GROUP BY case_id
) AS decision USING (case_id);

DROP TABLE trade_counterparty_choices;

CREATE VIEW trade_counterparty_choices AS
SELECT thing AS name, answer AS legal_entity, case_id
FROM answers WHERE workflow = 'trades' AND kind = 'unknown_counterparty';
