"""Each workflow's results fall in their months, on the shipped samples."""

import io
import shutil
from zipfile import ZipFile

import pytest

from recon_dagster.engine.periods.figures import define_figures
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workers.standin.demo import demo_service
from recon_dagster.workspace.layout import copy_samples
from recon_dagster_tests.periods.conftest import Books, copy_of
from recon_dagster_tests.support import ROOT
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

INBOX = ROOT / "data/samples/inbox"
MONTHS = {
    "ledgers": "2025-03",
    "orders": "2025-03",
    "holdings": "2025-09",
    "workers": "2025-10",
    "trades": "2025-11",
}
STATEMENT = ":20:X\n:25:NL00EXMP0000001200\n:28C:4\n:60F:C250331EUR34309,20\n{}:62F:C250430EUR33889,20\n-\n"


@pytest.fixture(scope="module")
def closed_samples(tmp_path_factory):
    books = Books(tmp_path_factory.mktemp("samples") / "home", WORKFLOWS)
    copy_samples(books.workspace)
    books.configure(books.workspace.settings_file.read_text())
    with demo_service():
        books.settle(send=False)
    for name in ("ledgers", "orders", "holdings"):
        close(books, name)
    return books


@pytest.fixture
def samples(closed_samples, tmp_path):
    return copy_of(closed_samples.home, tmp_path, WORKFLOWS)


def close(books, name):
    books.period("carry", MONTHS[name], "--all", "--reason", "Known.", "--workflow", name)
    books.period("close", MONTHS[name], "--workflow", name)


def redeliver(books, name, *changes):
    text = (INBOX / name).read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    books.drop(name, text)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_every_item_is_in_exactly_one_month(closed_samples, name):
    with closed_samples.workspace.warehouse.read() as db:
        define_figures(db, WORKFLOWS[name])
        dated, stored = (
            db.execute(
                f"SELECT partition_key, sum(compared), sum(matched) FROM {table} GROUP BY 1 ORDER BY 1"
            ).fetchall()
            for table in ("(FROM dated_figures WHERE day IS NOT NULL)", "chosen_partitions")
        )
        assert dated == stored != []
        twice = "SELECT 1 FROM dated_figures GROUP BY partition_key, item, last_day(day) HAVING count(*) > 1"
        assert db.execute(twice).fetchall() == []


def test_a_result_without_a_date_belongs_to_the_month_in_which_it_came(tmp_path, travel):
    toy = Books(tmp_path / "home", {"toy": TOY})
    for moment, figure in (("2025-04-10T09:00", 2), ("2025-05-10T09:00", 3)):
        travel(moment)
        toy.drop("toy/a.csv", f"account,ours,theirs\nrent,1,{figure}\n")
        toy.settle(send=False)
    assert toy.blockers("2025-04") == ["open_case"]
    assert toy.status("2025-05")["workflows"][0]["result_count"] == 0


def test_workflows_that_were_closed_apart_share_a_pack(samples):
    status = samples.status("2025-03")
    assert (status["state"], [part["workflow"] for part in status["workflows"]]) == (
        "closed",
        ["orders", "ledgers"],
    )
    pack = ZipFile(io.BytesIO(samples.pack(period="2025-03")))
    assert b"Balance per bank,34309.2" in pack.read("ledgers/tables/statements.csv")
    assert {"orders/record.json", "ledgers/settings/reference/ledgers/bank.toml"} <= set(pack.namelist())
    samples.period("reopen", "2025-03", "--workflow", "orders", "--reason", "A late order.")
    assert samples.status("2025-03")["state"] == "partly_closed"


def test_a_cheque_that_clears_is_no_change_and_an_entry_booked_back_is_one(samples):
    cheque = ":61:2504020402D420,00NCHKCHQ-100244//EX1\n:86:/NAME/LARCH CLEANING/REMI/CHQ-100244\n"
    samples.drop("ledgers/bank/theirs/april.sta", STATEMENT.format(cheque))
    samples.settle(send=False)
    assert samples.changes() == []
    euros = samples.status("2025-04", "--workflow", "ledgers")["workflows"][0]["roll_forward"][-1]
    assert euros["cured"] == {"cases": 1, "cash": "420"}
    last = "420.00,33774.70\n"
    redeliver(
        samples,
        "ledgers/bank/ours/ledger-2025-03.csv",
        (last, f"{last}2025-03-31,1200,,,Fee,,,5.00,33769.70\n"),
    )
    samples.settle(send=False)
    assert [(case["workflow"], case["cash"]) for case in samples.changes()] == [("ledgers", 5)]


def test_next_months_positions_are_no_change_and_leave_their_month_to_be_closed(samples):
    signed = samples.status("2025-09")["workflows"][0]["results"]
    for name in ("positions", "reported_value"):
        redeliver(samples, f"holdings/alder/{name}.csv", ("2025-09-30", "2025-10-31"))
    shutil.copytree(INBOX / "holdings/birch", samples.home / "inbox/holdings/dogwood")
    samples.settle(send=False)
    assert [case["subject"] for case in samples.changes()] == ["dogwood"]
    samples.period("reopen", "2025-09", "--reason", "A further household.")
    results = samples.status("2025-09", "--workflow", "holdings")["workflows"][0]["results"]
    assert [result for result in results if result["label"] != "dogwood"] == signed
    assert samples.status("2025-10", "--workflow", "holdings")["workflows"][0]["result_count"] == 1


def test_a_withdrawn_file_is_a_change_in_every_workflow(samples):
    files = {
        "workers": "facturation.txt",
        "trades": "quillfeather-two-swaps.eml",
        "orders": "2-sample-home-wrapped.edi",
    }
    for name in ("workers", "trades"):
        close(samples, name)
    pack = ZipFile(io.BytesIO(samples.pack(period=MONTHS["workers"])))
    assert any(name.startswith("workers/sources/boondmanager/") for name in pack.namelist())
    for (number,) in map(
        dict.values,
        samples.sql("SELECT delivery_id FROM deliveries WHERE file_name IN ?", list(files.values())),
    ):
        assert samples.recon("deliveries", "withdraw", number, "--reason", "Sent in error.").returncode == 0
    with demo_service():
        samples.settle(send=False)
    # The workers' file states two projects, one of them with a carried case.
    assert sorted(case["workflow"] for case in samples.changes()) == sorted([*files, "workers"])
