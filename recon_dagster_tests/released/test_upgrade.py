import shutil

from recon_dagster.engine.compare import compare_partitions
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.workers.standin.demo import demo_service
from recon_dagster_tests.released.workspace import LAST_USED, stored_rows, unpack

KEPT = (
    "SELECT case_id, workflow, kind, state, owner FROM cases WHERE partition_key != '~questions'",
    "SELECT decision_id, case_id, action, value, reason, decided_by, confirmed_by, state FROM decisions",
    "SELECT case_id, author, text FROM comments",
    "SELECT message_id, recipient, state FROM messages",
    "SELECT control_number, content FROM order_acknowledgements",
    "SELECT delivery_id, file_name, sha256, state FROM deliveries",
)


def test_the_first_releases_workspace_keeps_its_cases_and_sends_nothing_again(tmp_path, travel):
    travel(LAST_USED)
    office = unpack(tmp_path)
    warehouse = tmp_path / "warehouse.duckdb"
    before = stored_rows(warehouse, *KEPT)
    (((head,),),) = stored_rows(warehouse, "SELECT hash FROM audit_head")
    assert all(before)
    assert {case[1] for case in before[0]} == {"dividends", "workers", "holdings", "orders", "trades"}
    assert {case[3] for case in before[0]} == {
        "open",
        "awaiting_confirmation",
        "accepted",
        "decided",
        "closed",
    }
    shutil.rmtree(tmp_path / "outbox")  # as a gateway and a mail program would

    # Whether or not the rules have changed, today's read every file and judge every partition.
    office.execute("DELETE FROM fingerprints")
    with demo_service():
        compared = {work.workflow for work in office.settle() if work.keys}

    assert compared >= {case[1] for case in before[0]}
    for query, old, new in zip(KEPT, before, stored_rows(warehouse, *KEPT), strict=True):
        assert (old - new, new - old) == (set(), set()), query
    assert [path.name for path in (tmp_path / "outbox").rglob("*") if path.is_file()] == []
    assert office.recon("audit", "verify", "--anchor", head).returncode == 0


def test_a_migration_leaves_a_snapshot_that_restores_without_anything_leaving_again(tmp_path, travel):
    travel(LAST_USED)
    office = unpack(tmp_path)
    before = (tmp_path / "warehouse.duckdb").read_bytes()
    cases = office.cases(include_settled=True)
    (snapshot,) = (tmp_path / "backups").iterdir()
    assert snapshot.read_bytes() == before
    assert office.recon("backup").returncode == 0
    assert office.recon("restore", snapshot).returncode == 0
    assert (office.cases(include_settled=True), snapshot.read_bytes()) == (cases, before)
    assert set(office.column("SELECT state FROM messages")) <= {"written", "withdrawn", "held", "uncertain"}


def test_the_next_cumulative_dividend_file_counts_nothing_twice(tmp_path, travel):
    travel(LAST_USED)
    office = unpack(tmp_path)
    cash = "SELECT coac_event_key, account, net FROM aligned_custody ORDER BY ALL"
    ((before,), dividends) = stored_rows(tmp_path / "warehouse.duckdb", cash), office.workflows["dividends"]
    (latest, *_) = office.sql("FROM deliveries WHERE folder = 'dividends/custody' ORDER BY position DESC")
    statement = office.workspace.archive.path(latest["sha256"]).read_text()
    new_row = statement.splitlines()[-1].replace("DIV-1009", "DIV-1010")
    office.drop("dividends/custody/cumulative.csv", f"{statement.rstrip()}\n{new_row}\n")
    take_in(office.workspace, dividends)
    compare_partitions(office.workspace, dividends, office.column("SELECT partition_key FROM partitions"))
    assert {tuple(row.values()) for row in office.sql(cash)} == {*before, ("DIV-1010", "00810", 54000)}
    assert office.sql("FROM raised_questions WHERE workflow = 'dividends'") == []
