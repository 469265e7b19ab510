"""The asset checks: the rules of routing and release, tested again on the stored rows."""

from recon_dagster.engine.checks import IN_RUN, sql_check
from recon_dagster.orders.models.labels import Intent, Recipe, SubType
from recon_dagster.orders.tables import RECIPE_LOG, STATUSES

CHECKS = (
    sql_check(
        "no_price_in_mismatch_recipe",
        RECIPE_LOG,
        "A price goes to the price recipe as a contractual correction, and nothing else does.",
        f"""
        SELECT po_number, line, sub_type, intent, recipe FROM recipe_execution_log
        WHERE {IN_RUN} AND (
            (sub_type = '{SubType.PRICE}') != (recipe = '{Recipe.PRICE_ADJUSTMENT}')
            OR (sub_type = '{SubType.PRICE}') != (intent = '{Intent.CONTRACTUAL_CORRECTION}')
        )
        """,
    ),
    sql_check(
        "no_recipe_without_verdict",
        RECIPE_LOG,
        "Every recipe ran on the shadow's verdict, and its result is one that the verdict allows.",
        f"""
        SELECT po_number, line, shadow_verdict, classification FROM recipe_execution_log
        WHERE {IN_RUN} AND shadow_verdict IS DISTINCT FROM CASE classification
            WHEN 'HARD_REJECT' THEN 'RED' WHEN 'AUTO_ACCEPT' THEN 'GREEN' ELSE 'YELLOW' END
        """,
    ),
    sql_check(
        "no_release_with_open_case",
        STATUSES,
        "A released order is current, and none of its cases is open.",
        f"""
        SELECT po_number, standing FROM order_statuses AS orders
        WHERE {IN_RUN} AND status = 'released' AND (
            standing != 'current' OR (partition_key, order_position) IN (
                SELECT (partition_key, (detail->>'order_position')::BIGINT) FROM cases
                WHERE workflow = 'orders' AND closed_at IS NULL AND (detail->>'order_position') IS NOT NULL
            )
        )
        """,
    ),
)
