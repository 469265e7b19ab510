import csv
import hashlib
import io
import json
import shutil
import subprocess
import warnings
from zipfile import ZipFile

import lxml.html
import pytest
from python_calamine import CalamineWorkbook

from recon_dagster.casebook.periods.manifest import MANIFEST, check_pack
from recon_dagster.engine.cases.attachments import Attachment
from recon_dagster.engine.cases.decide import Request, decide_in
from recon_dagster_tests.foundation.routine.clerk import Clerk, case_id
from recon_dagster_tests.periods.conftest import APPLE, APRIL, HEADER, NESTLE, SHELL, TOYOTA, Books, copy_of
from recon_dagster_tests.support import ROOT, recon
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

REASON = "=1+1 <b>agreed</b>"


@pytest.fixture(scope="module")
def pack(open_home, tmp_path_factory):
    books = copy_of(open_home, tmp_path_factory.mktemp("pack"))
    books.decide(books.case("NESTLE")["id"], reason=REASON)
    books.decide(books.case("TOYOTA")["id"], reason="Of another month.")
    books.settle(send=False)
    books.period("close", APRIL, "--reason", REASON, "--by", "ada")
    books.pack()
    return books.home.parent / "pack.zip"


@pytest.fixture(scope="module")
def files(pack):
    with ZipFile(pack) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def faults(tmp_path, members):
    with ZipFile(tmp_path / "other.zip", "w") as other, warnings.catch_warnings(action="ignore"):
        for name, content in members:
            other.writestr(name, content)
    return check_pack(tmp_path / "other.zip").faults


def with_new_manifest(files):
    lines = (
        f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files) if name != MANIFEST
    )
    return (files | {MANIFEST: "".join(lines)}).items()


def test_it_holds_the_evidence_and_users_text_stays_text(files):
    assert files["dividends/sources/1-books.csv"].decode() == HEADER + APPLE + NESTLE + TOYOTA + SHELL + "\n"
    assert b"settle_seconds" in files["dividends/settings/recon.toml"]
    assert "tolerance" in json.loads(files["dividends/settings/in-force.json"])["settings"]
    (decision,) = csv.DictReader(io.StringIO(files["decisions.csv"].decode()))
    assert (decision["subject"], decision["decided_by"], decision["reason"]) == (
        "NESTLE",
        "ada",
        f"'{REASON}",
    )
    assert b"NESTLE" in files["dividends/tables/breaks_found.csv"]
    assert b"TOYOTA" not in files["dividends/tables/breaks_found.csv"]
    events = [json.loads(line)["event"] for line in files["audit-trail.jsonl"].splitlines()]
    assert {"delivery_loaded", "case_opened", "decided"} <= set(events) and events[-1] == "period_closed"
    assert REASON in lxml.html.fromstring(files["summary.html"]).text_content()
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(files["workbook.xlsx"]))
    assert workbook.get_sheet_by_name("Roll-forward").to_python()[1] == [
        "dividends",
        "CHF",
        0,
        400,
        0,
        0,
        400,
        0,
        0,
        0,
    ]
    assert REASON in workbook.get_sheet_by_name("Cases").to_python()[1]


def test_changing_or_removing_any_one_file_is_named(files, tmp_path):
    assert faults(tmp_path, files.items()) == []
    for name in files:
        assert faults(tmp_path, (files | {name: files[name] + b"\n"}).items()) == [f"{name} was changed."]
        assert faults(tmp_path, (own for own in files.items() if own[0] != name)) == [f"{name} was removed."]
    assert faults(tmp_path, [*files.items(), ("notes.txt", "")]) == ["notes.txt was added."]
    assert faults(tmp_path, [("summary.html", "All agrees."), *files.items()]) == [
        "summary.html was added a second time."
    ]


@pytest.mark.parametrize(
    "name", ["dividends/sources/1-books.csv", "dividends/record.json", "audit-trail.jsonl"]
)
def test_a_new_manifest_does_not_hide_a_change_to_what_was_signed(files, tmp_path, name):
    (fault,) = faults(tmp_path, with_new_manifest(files | {name: files[name].replace(b"NESTLE", b"NESTLA")}))
    assert fault.startswith(name)


def test_the_command_needs_no_workspace_and_the_fingerprint_shows_a_rewritten_pack(pack, files, tmp_path):
    def verify(path, *options):
        return recon(tmp_path / "nowhere", "audit", "verify", "--pack", path, *options)

    fingerprint = hashlib.sha256(files[MANIFEST]).hexdigest()
    assert fingerprint in verify(pack).stdout
    assert verify(pack, "--fingerprint", fingerprint).returncode == 0
    faults(tmp_path, with_new_manifest(files | {"summary.html": b"All agrees."}))
    assert verify(tmp_path / "other.zip", "--fingerprint", fingerprint).returncode == 1
    (tmp_path / "cut.zip").write_bytes(pack.read_bytes()[:-100])
    assert [verify(tmp_path / name).returncode for name in ("cut.zip", "none.zip")] == [1, 2]
    assert not (tmp_path / "nowhere").exists()


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_the_manuals_commands_check_it_with_sha256sum_alone(pack, tmp_path):
    with ZipFile(pack) as opened:
        opened.extractall(tmp_path)
    manual = (ROOT / "docs/month-end.md").read_text("utf-8")
    named, whole = (
        line.strip() for line in manual.splitlines() if line.startswith(("    sha256sum", "    find"))
    )

    def shell(command):
        return subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert shell(named).returncode == 0
    assert shell(whole).stdout.split()[0] == check_pack(pack).fingerprint
    (tmp_path / "decisions.csv").write_text("")
    assert "decisions.csv: FAILED" in shell(named).stdout
    assert shell(whole).stdout.split()[0] != check_pack(pack).fingerprint


def test_the_bytes_do_not_depend_on_when_it_is_first_made(closed, closed_home, tmp_path, travel):
    at_once = copy_of(closed_home, tmp_path / "other").pack()
    travel("2031-01-01T00:00")
    closed.decide(closed.case("NESTLE")["id"])
    closed.configure("[dividends]\ntolerance = 5")
    closed.deliver("custody", APPLE.replace("850", "851"), NESTLE, TOYOTA, SHELL)
    closed.settle(send=False)
    closed.period("reopen", APRIL, "--reason", "Restated.")
    assert closed.pack("--close", "1") == at_once


def test_it_holds_attachments_write_offs_and_what_a_rule_accepted(tmp_path, travel):
    travel("2025-04-10 12:00")
    books = Books(tmp_path / "home", {"toy": TOY})
    clerk = Clerk(books)
    clerk.deliver({"fee": 5, "loss": -70, "later": 900})
    clerk.rule("fee", 10, 100)
    letter = Attachment("Bank's létter.pdf", b"We keep it.")
    clerk.act(decide_in, Request(case_id("loss"), "write_off", "Refused.", attachments=[letter]))
    clerk.decide("later", "put_off", value="2025-06-01")
    clerk.compare()
    travel("2025-05-02 12:00")
    assert books.blockers() == ["open_case"]
    books.close()
    (part,) = books.status()["workflows"]
    cash = {
        name: own["cash"]
        for name, own in part["roll_forward"][0].items()
        if name != "currency" and own["cases"]
    }
    assert cash == {"raised": "975", "accepted": "5", "written_off": "70", "closing": "900"}

    pack = ZipFile(io.BytesIO(books.pack()))
    (attached,) = [name for name in pack.namelist() if name.startswith(f"toy/attachments/{case_id('loss')}/")]
    assert pack.read(attached) == letter.content and attached.endswith(".pdf")
    assert b"6850,1200,70,EUR" in pack.read("toy/tables/write_off_lines.csv")
    assert b"accept, by the rule Small fees" in pack.read("summary.html")
    assert check_pack(tmp_path / "pack.zip").faults == []
