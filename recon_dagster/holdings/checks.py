"""The seven checks as asset checks. None blocks, because that would stop the run's other households."""

from collections.abc import Sequence
from functools import partial

from recon_dagster.engine.checks import IN_RUN
from recon_dagster.engine.contract import Check, Workspace
from recon_dagster.holdings import tables
from recon_dagster.holdings.models import CheckName
from recon_dagster.warehouse.tables import Connection

_DESCRIPTIONS = {
    CheckName.TEMPORAL: "No valuation is dated before its position's first funding.",
    CheckName.MAGNITUDE: "Every gain, loss and change since the last delivery is plausible.",
    CheckName.AGGREGATION: "Returns agree with their parts, and no one position drives them.",
    CheckName.RECONCILIATION: "The holdings add up to the reported value, and each to quantity times price.",
    CheckName.COMPLETENESS: "No account, cost basis, quantity, sleeve or reported value is missing.",
    CheckName.STALENESS: "No mark is much older than the rest.",
    CheckName.DUPLICATION: "No fund, account or cash is counted twice.",
}


def _faults(name: CheckName, _: Workspace, db: Connection, keys: Sequence[str]) -> list[str]:
    """A check that could not run counts as failed, since Dagster has no third state."""
    rows = db.execute(
        f"""
        SELECT 1 AS rank, partition_key, scope || ': ' || finding AS fault FROM holdings_flags
        WHERE {IN_RUN} AND check_name = $name
        UNION ALL
        SELECT 2, partition_key, 'not checked: lacked ' || lacked FROM holdings_checks
        WHERE {IN_RUN} AND check_name = $name AND status = 'not_checked'
        ORDER BY ALL
        """,
        {"keys": list(keys), "name": name.value},
    )
    return [f"{key}: {fault}" for _, key, fault in rows.fetchall()]


CHECKS = tuple(
    Check(name.value, tables.FLAGS, description, partial(_faults, name), blocking=False)
    for name, description in _DESCRIPTIONS.items()
)
