"""How `b7d791b-orders.tar.xz` was made: orders that the first release read otherwise than later ones do.

cd CHECKOUT_OF_B7D791B && PYTHONPATH=. python /path/to/write_orders.py /path/to/b7d791b-orders.tar.xz
"""

import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from recon_dagster.orders.workflow import WORKFLOW
from recon_dagster_tests.orders.edi import GOOD, WRONG_PRICE, order, write_master, x12
from recon_dagster_tests.support import Office

RELEASES = [["850", f"BEG*00*RL*BLANKET*{number}*20250303", GOOD] for number in "123"]
FILES = (
    x12(order(GOOD, po="TEST")).replace("*P*>", "*T*>"),
    x12(*RELEASES, order(GOOD, po="TEST"), order(GOOD, po="DRAFT", purpose="24"), control=2),
    x12(
        ["860", "BCH*04*SA*DRAFT***20250303", "POC*1*CA*24**EA"],
        order("PO1*1*7*EA*48*PD*VN*MUG", po="DOZEN"),
        order("SAC*A*C310***500", "MSG*Call first", GOOD, po="ALLOWANCE"),
        order("MSG*Call first", WRONG_PRICE, po="HELD"),
        control=3,
    ),
)
DECISIONS = (
    ("QTY_MISMATCH", "DOZEN", "change", "12"),
    ("PRICE_MISMATCH", "DOZEN", "change", "4"),
    ("duplicate_order", "BLANKET", "accept", ""),
    ("file_problem", "", "accept", ""),
)

if __name__ == "__main__":
    with TemporaryDirectory() as folder, tarfile.open(sys.argv[1], "w:xz") as archive:
        office = Office(Path(folder), {"orders": WORKFLOW})
        write_master(office.home / "reference")
        for number, text in enumerate(FILES):
            office.drop(f"orders/{number}.edi", text)
        office.settle()
        for kind, subject, action, value in DECISIONS:
            query = "SELECT case_id FROM cases WHERE kind = ? AND contains(subject, ?) ORDER BY identity"
            office.decide(office.column(query, kind, subject)[0], action, value=value)
        office.settle()
        for name in ("recon.toml", "warehouse.duckdb", "archive", "reference"):
            archive.add(Path(folder, name), name)
