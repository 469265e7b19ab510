-- An account's items, each with whether it holds every word of a search.
SELECT *, len(list_filter($words::VARCHAR[], lambda word: NOT contains(searched, word))) = 0 AS is_found
FROM (
    SELECT *, lower(strip_accents(concat_ws(
        ' ', item_id, match_id, day, amount, array_to_string(refs, ' '), counterparty, text, batch, rule
    ))) AS searched
    FROM ledgers_items WHERE partition_key = $key
)
