"""How `b7d791b.tar.xz` was made. The archive stands for users' data, so it is never written again.

cd CHECKOUT_OF_B7D791B && PYTHONPATH=. python /path/to/write_workspace.py /path/to/b7d791b.tar.xz
"""

import sys
import tarfile
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from recon_dagster.core import clock
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workers.standin.demo import demo_service
from recon_dagster_tests.faults.state import sample_office, samples_of

SETTINGS = """
[orders]
max_discount_pct = 2
[casebook]
owners = { dividends = "income-team" }
second_person = { above = 50000, currency = "USD", rates = { CHF = 1.2, EUR = 1.1, GBP = 1.3 } }
"""
DECISIONS = (
    ("amount_mismatch", "DIV-1007", "accept", ""),
    ("amount_mismatch", "DIV-1008", "accept", ""),  # awaits a second person
    ("amount_mismatch", "DIV-1002", "assign", "bo"),
    ("staleness", "birch", "accept", ""),
    ("reconciliation", "cedar", "comment", ""),
    ("QTY_MISMATCH", "EM-1003", "change", "24"),
    ("UOM_MISMATCH", "EM-1003", "reject", ""),
    ("PRICE_MISMATCH", "EM-1003", "accept", ""),
    ("pv_mismatch", "41200013", "accept", ""),
    ("unknown_counterparty", "larkspur", "choose_entity", "Larkspur Example Ltd"),
    ("cost_mismatch", "Aglaé Fusain", "accept", ""),
    ("full_mismatch", "Gédéon Fusain", "accept_client", ""),
    ("unknown_project", "Socle Potiron", "link_project", None),
)


def use(home):
    clock.now = lambda: datetime.fromisoformat("2025-11-05T09:00")
    office = sample_office(home, WORKFLOWS, SETTINGS)
    office.settle()
    clock.now = lambda: datetime.fromisoformat("2025-11-06T09:00")
    for kind, subject, action, value in DECISIONS:
        (case,) = office.sql("FROM cases WHERE kind = ? AND contains(subject, ?)", kind, subject)
        office.decide(
            case["case_id"], action, value=next(iter(case["actions"][action])) if value is None else value
        )
    # The custodian corrects a pay date, which closes a case.
    ((name, statement),) = (item for item in samples_of("dividends").items() if "custody" in item[0])
    office.drop(name, statement.replace(b"2025-05-27,GBP", b"2025-05-23,GBP"))
    office.settle()


if __name__ == "__main__":
    with TemporaryDirectory() as folder, demo_service(), tarfile.open(sys.argv[1], "w:xz") as archive:
        use(Path(folder))
        for name in ("recon.toml", "warehouse.duckdb", "archive", "reference", "outbox"):
            archive.add(Path(folder, name), name)
