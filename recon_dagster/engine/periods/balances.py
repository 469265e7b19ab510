"""The month-end balances that a pack prints. They can move while the month's entries stay as they were."""

from collections.abc import Iterator

from recon_dagster.casebook.periods.closes import Close
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.periods.records import frozen_table, record_of
from recon_dagster.formats.months import bounds
from recon_dagster.warehouse.tables import Connection, Row, select

BALANCE = "the balance at the month's end"
_SIDES = ("theirs", "ours")  # in the order of a statement's lines
_SIGNED = """
    SELECT partition_key, account, currency, list(amount ORDER BY file_row_number) AS amounts
    FROM read_parquet(?, file_row_number = true) AS line JOIN chosen_partitions AS own ON own.label = account
    WHERE kind = 'balance' GROUP BY ALL ORDER BY ALL
"""


def changed_balances(workspace: Workspace, db: Connection, workflow: Workflow, close: Close) -> Iterator[Row]:
    """Of `chosen_partitions`, as rows of `changed_figures`. One that was not known was not signed for."""
    if not (bench := workflow.bench) or "statements" not in record_of(workspace, close).tables:
        return
    for row in select(db, _SIGNED, [frozen_table(workspace, close, "statements")]):
        key, signed = row["partition_key"], dict(zip(_SIDES, row["amounts"], strict=True))
        now = dict.fromkeys(_SIDES)
        if bench.serves(db, key):
            statement = bench.statement(workspace, db, key, bounds(close.period)[1])
            now = {"theirs": statement.bank, "ours": statement.books}
        now |= {side: None for side in _SIDES if signed[side] is None}
        if now != signed:
            was, has = ({"currency": row["currency"], "detail": "", **own} for own in (signed, now))
            yield {"partition_key": key, "label": row["account"], "item": BALANCE, "was": was, "has": has}
