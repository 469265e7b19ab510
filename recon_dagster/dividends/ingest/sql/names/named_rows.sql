-- Accounts and securities under the books' names, by the table `names`.
CREATE OR REPLACE TEMP VIEW named_rows AS
SELECT own.* REPLACE (
    coalesce(accounts.meant, own.account) AS account,
    coalesce(securities.meant, own.security_id) AS security_id,
    coalesce(securities.meant, own.isin) AS isin
)
FROM {rows} AS own
LEFT JOIN (FROM names WHERE is_account) AS accounts
    ON accounts.source = own.source AND accounts.stated = upper(own.account)
LEFT JOIN (FROM names WHERE NOT is_account) AS securities
    ON securities.source = own.source AND securities.stated = own.security_id;
