from recon_dagster_tests.orders.edi import change, x12
from recon_dagster_tests.released.workspace import stored_rows, unpack
from recon_dagster_tests.released.write_orders import FILES

KEPT = (
    "SELECT case_id, kind, state, decision_id FROM cases WHERE partition_key != '~questions'",
    "SELECT partition_key, order_position, standing, status FROM order_statuses",
    "SELECT control_number FROM order_acknowledgements",
    "SELECT message_id, state FROM messages",
)


def test_orders_that_were_acted_on_keep_the_meaning_that_they_had(tmp_path):
    office = unpack(tmp_path, "b7d791b-orders")
    before = stored_rows(tmp_path / "warehouse.duckdb", *KEPT)
    office.settle()
    assert stored_rows(tmp_path / "warehouse.duckdb", *KEPT) == before
    # Only the order that is still held is asked about.
    assert office.column("SELECT figures->>'rows' FROM cases WHERE kind = 'note'") == ["1"]

    office.drop("orders/again.edi", FILES[0].replace("\n", ""))
    changes = change("POC*1*CA*18", po="BLANKET", release="1"), change("DTM*002*20250401", po="DRAFT")
    office.drop("orders/new.edi", x12(*changes, control=4))
    office.settle()
    written = [path.read_text() for path in sorted((tmp_path / "outbox").glob("*/*.edi"))]
    said = [[s for s in text.split("~\n") if s.startswith(("BAK", "ACK", "AK1"))] for text in written]
    assert said[1:] == [["BAK*05*AD*BLANKET*20250303*1", "ACK*IA*18*EA"], ["AK1*PO*4"]]
    assert "*T*" in written[0] and "BAK*00*AD*TEST" in written[0]
    assert any("came before the upgrade" in case["summary"] for case in office.cases())
