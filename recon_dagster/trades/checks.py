"""The asset checks on the trades' results."""

from recon_dagster.engine.checks import IN_RUN, sql_check, unique_check
from recon_dagster.trades.tables import BREAKS, ITEMS

CHECKS = (
    unique_check("unique_trade_ids", ITEMS, "An e-mail has each Murex id once.", "trade_id"),
    sql_check(
        "item_format",
        ITEMS,
        "A currency is three capitals, and a break clause is Y or N.",
        f"""
        SELECT partition_key, trade_id FROM trade_items
        WHERE {IN_RUN} AND (NOT regexp_full_match(display_ccy, '[A-Z]{{3}}') OR breakclause NOT IN ('Y', 'N'))
        """,
    ),
    sql_check(
        "values_have_sources",
        ITEMS,
        "Whatever the rules or the model found is in the e-mail, at the place recorded.",
        f"""
        SELECT partition_key, trade_id, field FROM trade_spans JOIN trade_emails USING (partition_key)
        WHERE {IN_RUN} AND origin IN ('rules', 'model')
          AND (source_text IS NULL OR source_text != text[span_start + 1 : span_end])
        """,
    ),
    sql_check(
        "agrees_with_bookings",
        BREAKS,
        "Every trade is booked as the e-mail has it.",
        f"SELECT partition_key, trade_id, kind FROM trade_breaks WHERE {IN_RUN}",
        blocking=False,
    ),
)
