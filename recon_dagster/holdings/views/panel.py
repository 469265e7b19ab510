"""A case's view: its household's report, with the case's own flag marked."""

from recon_dagster.casebook.models import Case
from recon_dagster.engine.cases.panels import Block, Facts, Listing
from recon_dagster.engine.contract import Workspace
from recon_dagster.holdings import tables
from recon_dagster.holdings.rules.phrases import money, percent
from recon_dagster.holdings.views.report import FLAG_HEADINGS, flag_cells
from recon_dagster.warehouse.tables import Connection


def panel(_workspace: Workspace, db: Connection, case: Case) -> list[Block]:
    verdicts, flags, checks = (
        table.rows(db, partition_key=case.partition_key)
        for table in (tables.VERDICTS, tables.FLAGS, tables.CHECKS)
    )
    if not verdicts:
        return []
    summary = verdicts[0]
    figures = (
        ("Holdings total", "holdings_total", money),
        ("Reported value", "reported_value", money),
        ("Difference", "difference", money),
        ("Difference in percent", "difference_pct", percent),
    )
    facts = [
        ("Verdict", f"{summary['verdict']}; {summary['checks_run']} of {len(checks)} checks ran"),
        *(
            (label, "none" if summary[name] is None else write(summary[name]))
            for label, name, write in figures
        ),
    ]
    own = frozenset(
        at
        for at, flag in enumerate(flags)
        if all(flag[name] == case.detail.get(name) for name in ("scope", "finding"))
    )
    states = [[check["check_name"], check["status"].replace("_", " "), check["lacked"]] for check in checks]
    return [
        Facts(f"Data sanity — {summary['household']}", facts),
        Listing("Flags", FLAG_HEADINGS, list(map(flag_cells, flags)), own),
        Listing("Checks", ("Check", "Result", "Lacked"), states),
    ]
