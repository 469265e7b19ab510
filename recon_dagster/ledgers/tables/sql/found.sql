-- An account's items, each with whether it holds every word of a search. An id must be given whole.
SELECT *, CASE WHEN len($words::VARCHAR[]) = 0 THEN true ELSE len(list_filter(
    $words::VARCHAR[], lambda word: NOT contains(searched, word) AND upper(word) NOT IN (item_id, coalesce(match_id, ''))
)) = 0 END AS is_found
FROM (
    SELECT *, if(len($words::VARCHAR[]) = 0, '', lower(strip_accents(concat_ws(
        ' ', day, amount, array_to_string(refs, ' '), counterparty, text, batch, rule
    )))) AS searched
    FROM ledgers_items WHERE partition_key = $key
)
