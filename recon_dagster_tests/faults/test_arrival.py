"""A correction counts because it came later, in every workflow and whatever its file's own time."""

import pytest

from recon_dagster_tests.desk.visitor import HEADER
from recon_dagster_tests.dividends.files import leg, table
from recon_dagster_tests.faults.state import sample_office, samples_of
from recon_dagster_tests.orders.edi import order, x12

SWAP = "Swap with Larkspur Hydro Ltd, OB 27/11/2025.\nMurex 41200031, PV EUR {}\n"
# The file to correct, how it reads with a given figure, and where that figure shows.
CORRECTIONS = {
    "dividends": (
        "dividends/custody/a.csv",
        lambda figure: table(leg(gross=figure, tax=0), leg("E2"), leg("E3")),
        "SELECT gross FROM aligned_custody WHERE partition_key = 'E1'",
    ),
    "workers": (
        "workers/2025-10/a.csv",
        "project,worker,days,cost\nAudit Navet,NOISETTE Léandre,15,{}\n".format,
        "SELECT client_cost FROM project_reconciliation",
    ),
    "holdings": (
        "holdings/maple/positions.csv",
        "account,symbol,quantity,price,market_value,as_of\nA1,EXA,1,{0},{0},2025-03-03\n".format,
        "SELECT holdings_total FROM holdings_verdicts",
    ),
    "orders": (
        "orders/a.edi",
        lambda figure: x12(order(f"PO1*1*12*EA*{figure}**VN*MUG", purpose="05"), control=figure),
        "SELECT price FROM order_lines JOIN order_headers USING (delivery_id, order_position) "
        "JOIN order_statuses USING (partition_key, order_position) WHERE standing = 'current'",
    ),
    # E-mails do not replace each other, so the later one need only be there.
    "trades": ("trades/a.txt", SWAP.format, "SELECT max(pv) FROM trade_items"),
}


@pytest.mark.parametrize("workflow", CORRECTIONS)
def test_a_correction_with_an_older_time_counts(tmp_path, boond, workflow):
    name, content, query = CORRECTIONS[workflow]
    office = sample_office(tmp_path, [workflow], alone=True)
    for sample in samples_of(workflow):
        (tmp_path / "inbox" / sample).unlink()
    for figure, modified in ((1200, 1_700_000_000), (1300, 1_600_000_000)):
        office.drop(name, content(figure), modified=modified)
        office.settle()
        assert office.column(query) == [figure]


def test_an_exact_copy_of_an_earlier_file_undoes_its_correction(toy):
    for name, theirs in (("a.csv", 2), ("b.csv", 3), ("a.csv", 2)):
        toy.drop(f"toy/{name}", f"{HEADER}cash,1,{theirs}\n", modified=theirs)
        toy.settle()
    assert toy.column("SELECT gap FROM toy_gaps") == [1]
