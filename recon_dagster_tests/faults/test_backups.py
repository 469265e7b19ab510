"""Losing the warehouse, backing it up and restoring it, through the command line."""

import shutil

import duckdb
import pytest

from recon_dagster.orders.workflow import WORKFLOW as ORDERS
from recon_dagster_tests.desk.visitor import HEADER, Visitor
from recon_dagster_tests.orders.edi import GOOD, order, write_master, x12
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.smtp import mail_server
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY


def deliver(office, row, name="a.csv", send=True):
    office.drop(f"toy/{name}", f"{HEADER}{row}\n")
    office.settle(send)


def succeed(office, *words):
    result = office.recon(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


class Gateway:
    """Takes files out of the outbox, and refuses a control number that it has had before."""

    def __init__(self):
        self.numbers = []

    def collect(self, office):
        """Each 855 by its PO, and each 997 as such."""
        found = []
        for path in sorted(office.home.glob("outbox/[89]*/*")):
            assert int(path.stem[4:]) not in self.numbers
            self.numbers.append(int(path.stem[4:]))
            found.append(
                path.read_text().partition("BAK*")[2].split("*")[2] if "855" in path.parent.name else "997"
            )
            path.unlink()
        return found

    def order(self, office, number, ordered_on="20250303"):
        sent = x12(order(GOOD, po=f"P{number}"), control=number)
        office.drop(
            f"orders/{number}.edi",
            sent.replace("20250303", ordered_on).replace("*250303", f"*{ordered_on[2:]}"),
        )
        office.settle()
        return self.collect(office)


@pytest.fixture
def worked(toy, worked_home):
    shutil.copytree(worked_home, toy.home, dirs_exist_ok=True)
    return toy


@pytest.fixture
def supplier(tmp_path):
    office = Office(tmp_path / "home", {"orders": ORDERS, "toy": TOY})
    write_master(office.home / "reference")
    return office


def brought_up(office, backup, home):
    """A whole backup, restored in an empty folder."""
    assert office.recon("--home", home, "restore", backup).returncode == 0
    return Office(home, office.workflows, laid_out=True)


@pytest.mark.parametrize("also_lost", [[], ["journal.jsonl", "backups"]])
def test_everything_stops_while_the_warehouse_is_missing(worked, tmp_path, also_lost):
    snapshot, desk = shutil.copy(succeed(worked, "backup"), tmp_path), Visitor(worked)
    for name in ("warehouse.duckdb", *also_lost):
        (worked.home / name).rename(tmp_path / name)
    for words in ("run", "backup", "cases", "init", "audit verify", "sql FROM", "user add x --no-password"):
        result = worked.recon(*words.split())
        assert (result.returncode, "`recon restore`" in result.stderr) == (2, True), words
    page = desk.open("/")
    assert (page.status, "recon restore" in page.text) == (503, True)
    assert not (worked.home / "warehouse.duckdb").exists()
    succeed(worked, "restore", snapshot)
    assert [case["subject"] for case in worked.cases()] == ["fees"]


@pytest.mark.parametrize("stranger", ["another", "empty", "earlier", "broken"])
def test_latest_is_replaced_only_by_a_snapshot_that_continues_it(worked, tmp_path, stranger):
    worked.configure("[casebook]\nkeep_backups = 1")
    warehouse, other = worked.home / "warehouse.duckdb", Office(tmp_path / "other", worked.workflows)
    earlier = warehouse.read_bytes()
    deliver(worked, "rent,1,2")
    succeed(worked, "backup")
    kept = {path: path.read_bytes() for path in (worked.home / "backups").iterdir()}
    if stranger == "broken":
        worked.execute("UPDATE audit_log SET actor = 'eve' WHERE position = 1")
    elif stranger == "earlier":
        warehouse.write_bytes(earlier)
    else:
        deliver(other, "fees,5,7") if stranger == "another" else other.cases()
        shutil.copy(other.home / "warehouse.duckdb", warehouse)
    # Without this file, only the backup's own check can tell.
    (worked.home / "warehouse.duckdb.progress").unlink()
    result = worked.recon("backup")
    assert (result.returncode, "latest.duckdb was left as it is" in result.stderr) == (2, True)
    assert all(path.read_bytes() == content for path, content in kept.items())


def test_every_replaced_warehouse_is_kept_and_backups_go_on_after_a_restore(worked):
    first, case_id = succeed(worked, "backup"), worked.cases()[0]["id"]
    for reason in ("One.", "Two."):
        worked.decide(case_id, reason=reason)
        succeed(worked, "backup")
        assert f"{case_id}  ada: decided · accept · {reason}" in succeed(worked, "restore", first)
    kept = ["replaced-warehouse.duckdb", "replaced-warehouse-2.duckdb", "backups/replaced-latest.duckdb"]
    for name, reason in zip(kept, ("One.", "Two.", "One."), strict=True):
        with duckdb.connect(worked.home / name, read_only=True) as db:
            assert db.execute("SELECT reason FROM decisions").fetchall() == [(reason,)]
    assert "caught-up" not in succeed(worked, "restore", worked.home / kept[0])
    assert (worked.column("SELECT reason FROM decisions"), worked.audit_fault()) == (["One."], None)


@pytest.mark.parametrize("warehouse", ["there", "lost", "damaged"])
def test_what_came_since_is_taken_in_again_in_order_and_lost_decisions_are_listed(worked, warehouse):
    snapshot, path = succeed(worked, "backup"), worked.home / "warehouse.duckdb"
    for name, row in (
        ("z.csv", "rent,1,2"),
        ("b.csv", "rent,1,3"),
        ("z.csv", "rent,1,4"),
        ("x.csv", "rent,1,9"),
    ):
        worked.drop(f"toy/{name}", f"{HEADER}{row}\n", modified=1)
        worked.settle()
    succeed(worked, "deliveries", "withdraw", 5, "--reason", "Not ours.")
    worked.decide(worked.cases()[0]["id"], reason="Bank fee.")
    if warehouse != "there":
        path.unlink() if warehouse == "lost" else path.write_text("rubbish")
    for _ in range(2):
        assert "ada: decided · accept · Bank fee." in succeed(worked, "restore", snapshot)
        worked.settle()
        names = worked.column("SELECT file_name FROM deliveries WHERE state = 'loaded' ORDER BY position")
        assert names == ["a.csv", "z.csv", "b.csv", "z.csv"]
    assert (sorted(case["cash"] for case in worked.cases()), worked.audit_fault()) == ([2, 3], None)


def test_a_restore_sends_what_had_not_left_and_nothing_else(toy, tmp_path):
    with mail_server(tmp_path) as mailbox:
        toy.configure(mailbox.settings)
        deliver(toy, "fees,5,7\nstopped,1,2", send=False)
        snapshot = succeed(toy, "backup")
        succeed(
            toy,
            "outbox",
            "withdraw",
            *toy.column("SELECT message_id FROM messages WHERE subject LIKE '%stopped'"),
        )
        deliver(toy, "rent,1,2", "b.csv")
        deliver(toy, "tax,1,2", "c.csv", send=False)
        succeed(toy, "restore", snapshot)
        toy.settle()
    assert sorted(email["Subject"][7:] for email in mailbox.received) == ["fees", "rent", "tax"]
    assert sorted(toy.column("SELECT state FROM messages")) == ["sent", "sent", "sent", "withdrawn"]


def test_after_a_restore_no_buyer_is_answered_twice_and_no_number_is_used_again(supplier):
    gateway = Gateway()
    assert gateway.order(supplier, 1) == ["P1", "997"]
    snapshot = succeed(supplier, "backup")
    assert gateway.order(supplier, 2) == ["P2", "997"]
    succeed(supplier, "restore", snapshot)
    assert gateway.order(supplier, 3) + gateway.order(supplier, 2) == ["P3", "997"]
    recorded = supplier.column("SELECT po_number FROM order_acknowledgements ORDER BY control_number")
    assert recorded == ["P1", "P2", "P3"]


def test_where_the_journal_may_be_behind_numbers_jump_and_what_is_made_again_waits(
    supplier, tmp_path, travel
):
    gateway = Gateway()
    travel("2025-03-04T12:00")
    supplier.drop("orders/1.edi", x12(order(GOOD)))
    supplier.settle()
    succeed(supplier, "backup", "--whole", "--to", tmp_path / "backup")
    assert gateway.order(supplier, 2) == ["P1", "P2", "997", "997"]
    office = brought_up(supplier, tmp_path / "backup", tmp_path / "new")
    deliver(office, "fees,5,7")
    assert gateway.order(office, 2) == []
    assert office.column("SELECT state FROM messages") == ["uncertain"] * 3
    travel("2025-03-06T12:00")
    assert "P3" in gateway.order(office, 3, ordered_on="20250306")  # too new to have been answered before
    succeed(
        office,
        "outbox",
        "resend",
        *office.column("SELECT message_id FROM messages WHERE subject LIKE '855%'"),
    )
    office.settle()
    succeed(office, "outbox", "caught-up")
    assert gateway.order(office, 4) == ["P2", "P4", "997"]
    # The new folder is lost too, and the same backup is used once more.
    again = brought_up(supplier, tmp_path / "backup", tmp_path / "newer")
    travel("2025-03-08T12:00")
    assert "P5" in gateway.order(again, 5, ordered_on="20250308")


def test_a_whole_backup_copies_only_what_is_new_and_comes_up_in_an_empty_folder(worked, tmp_path):
    def back_up():
        return succeed(worked, "backup", "--whole", "--to", backup)

    backup, profile = tmp_path / "backup", worked.home / "reference" / "gone.toml"
    worked.configure("[toy]\ntolerance = 0.5")
    profile.write_text("")
    worked.decide(worked.cases()[0]["id"])
    succeed(worked, "user", "add", "ada", "--no-password")
    back_up()
    profile.rename(profile.with_stem("kept"))
    deliver(worked, "rent,1,2", "b.csv", send=False)
    worked.drop("toy/waiting.csv", HEADER + "tax,1,1.2\n")
    # The snapshot, the journal, one archived file, one reference file and one in the inbox.
    assert back_up().startswith("Copied 5 files")
    office = brought_up(worked, backup, tmp_path / "new")
    office.settle()
    assert office.cases(include_settled=True) == worked.cases(include_settled=True)
    assert (len(office.sql("FROM deliveries")), office.audit_fault()) == (3, None)
    assert [path.name for path in (office.home / "reference").iterdir()] == ["kept.toml"]
    assert "ada" in succeed(office, "user")
    assert [len(list(office.home.glob(f"{name}/*.eml"))) for name in ("outbox", "outbox-at-backup")] == [0, 1]


def test_a_whole_backup_overwrites_nothing_that_is_not_its_own(worked, tmp_path):
    other = Office(tmp_path / "other", worked.workflows)
    deliver(other, "rent,1,2")
    succeed(other, "backup", "--whole", "--to", tmp_path / "theirs")
    for folder in (tmp_path / "theirs", other.home, worked.home, worked.home / "reports" / "backup"):
        assert worked.recon("backup", "--whole", "--to", folder).returncode == 2, folder
    assert len(list(tmp_path.glob("theirs/archive/??/*"))) == 1


def test_a_damaged_file_never_reaches_a_whole_backup_which_then_mends_it(worked, tmp_path):
    words = ("backup", "--whole", "--to", tmp_path / "backup")
    succeed(worked, *words)
    next(worked.home.glob("archive/??/*")).write_text("altered")
    assert worked.recon(*words).returncode == 1
    assert succeed(worked, "audit", "mend", tmp_path / "backup").startswith("Put back 1 file.")


def test_a_snapshot_is_restored_while_a_bi_tool_has_it_open(worked):
    worked.decide(worked.cases()[0]["id"])
    succeed(worked, "backup")
    with duckdb.connect(worked.home / "backups/latest.duckdb", read_only=True) as tool:
        worked.decide(worked.column("SELECT case_id FROM cases")[0], "reopen")
        assert tool.execute("SELECT state FROM cases").fetchall() == [("accepted",)]
        succeed(worked, "restore", worked.home / "backups/latest.duckdb", "--by", "ada")
    worked.settle()
    assert [case["state"] for case in worked.cases(include_settled=True)] == ["accepted"]
    assert worked.column("SELECT actor FROM audit_log WHERE event = 'restored'") == ["ada"]
    assert worked.audit_fault() is None


def test_a_damaged_snapshot_is_not_restored_nor_any_while_recon_is_up(worked, tmp_path):
    snapshot = succeed(worked, "backup")
    with worked.workspace.lock("up"):
        assert "Stop it" in worked.recon("restore", snapshot).stderr
    with duckdb.connect(snapshot) as db:
        db.execute("DELETE FROM audit_log WHERE position = 1")
    (tmp_path / "other.duckdb").write_text("not a database")
    for path, message in ((snapshot, "audit trail is broken"), (tmp_path / "other.duckdb", "not a valid")):
        assert message in worked.recon("restore", path).stderr
    assert worked.audit_fault() is None


def test_only_the_latest_snapshots_are_kept(worked, travel):
    worked.configure("[casebook]\nkeep_backups = 2")
    for day in (1, 2, 3):
        travel(f"2025-03-0{day}T12:00")
        succeed(worked, "backup")
    names = sorted(path.stem[:18] for path in (worked.home / "backups").iterdir())
    assert names == ["latest", "warehouse-20250302", "warehouse-20250303"]


def test_an_older_copy_in_the_warehouses_place_stops_every_command_until_it_is_restored(worked):
    snapshot = succeed(worked, "backup")
    worked.decide(worked.cases()[0]["id"], "comment")
    shutil.copy(snapshot, worked.home / "warehouse.duckdb")
    for words in (["cases"], ["audit", "verify"], ["backup"], ["run"]):
        ended = worked.recon(*words)
        assert (ended.returncode, "`recon restore`" in ended.stderr) == (2, True), words
    assert "commented" in succeed(worked, "restore", snapshot)
    succeed(worked, "audit", "verify")
