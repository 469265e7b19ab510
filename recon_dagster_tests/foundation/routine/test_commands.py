"""Reason codes, attachments, putting off and the tallies, and the commands for rules and write-offs."""

import json

from recon_dagster.engine.backups.backup import back_up_whole
from recon_dagster.engine.backups.restore import restore
from recon_dagster.formats.files import MEGABYTE
from recon_dagster_tests.foundation.routine.clerk import case_id
from recon_dagster_tests.support import Office

CODES = 'reason_codes = { FEE = "A fee", RND = "Rounding" }\nrequire_reason_code = true\n'


def said(office, *arguments):
    result = office.recon(*arguments, RECON_USER="ada")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def refusal(office, *arguments):
    result = office.recon(*arguments, RECON_USER="ada")
    assert result.returncode == 2 and "Traceback" not in result.stderr, result.stdout + result.stderr
    return result.stderr


def test_a_required_code_must_be_one_of_the_settings(clerk):
    office, accept = clerk.office, ("decide", case_id("a"), "accept", "--reason", "Known.")
    clerk.configure(CODES)
    clerk.deliver({"a": 5})
    assert "needs a reason code. They are FEE, RND." in refusal(office, *accept)
    assert "is not a reason code" in refusal(office, *accept, "--code", "FX")
    said(office, "decide", case_id("a"), "comment", "--reason", "This needs none.")
    said(office, *accept, "--code", " fee")
    assert office.column("SELECT reason_code FROM decisions") == ["FEE"]
    office.execute("UPDATE decisions SET reason_code = 'RND'")
    assert "decision 1 is not as the trail has it" in office.audit_fault()


def test_an_attachment_is_kept_limited_backed_up_and_verified(clerk, tmp_path):
    office, advice, large = clerk.office, tmp_path / "advice.pdf", tmp_path / "large.pdf"
    advice.write_bytes(b"\0" * MEGABYTE)
    large.write_bytes(b"\1" * (MEGABYTE + 1))
    clerk.configure("max_attachment_mb = 1")
    clerk.deliver({"a": 5})
    accept = ("decide", case_id("a"), "accept", "--reason", "See the advice.", "--attach", advice)
    assert "is over 1 MB" in refusal(office, *accept, "--attach", large)
    assert clerk.open() == {"a"}
    said(office, *accept)
    (file,) = said(office, "cases", case_id("a"), "--json")["attachments"]
    assert (file["file_name"], file["decision_id"]) == ("advice.pdf", 1)

    back_up_whole(office.workspace, tmp_path / "backup")
    other = Office(tmp_path / "other", office.workflows, laid_out=True)
    restore(other.workspace, tmp_path / "backup", "ada")
    said(other, "attachments", "save", 1, "--output", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == advice.read_bytes()
    assert other.audit_fault() is None
    other.workspace.archive.path(file["sha256"]).unlink()
    assert "has lost advice.pdf" in other.audit_fault()
    office.execute("DELETE FROM attachments")
    assert "Attachment 1 is not as the trail has it" in office.audit_fault()


def test_a_case_that_is_put_off_comes_back_on_its_day_or_with_new_figures(clerk, travel):
    def queued():
        return {case["subject"] for case in said(office, "cases", "--json")}

    office = clerk.office
    clerk.deliver({"a": 1, "b": 2, "c": 3})
    put_off = ("decide", case_id("a"), "put_off", "--reason", "Promised.", "--value")
    assert "tomorrow at the earliest" in refusal(office, *put_off, "2025-04-10")
    assert "is not a date" in refusal(office, *put_off, "04/05/2025")
    for account in "abc":
        clerk.decide(account, "put_off", value="2025-04-20")
    assert (queued(), clerk.open()) == (set(), {"a", "b", "c"})
    assert "Put off: 3." in said(office, "cases")
    clerk.deliver({"a": 1, "b": 20})
    clerk.decide("c", "bring_back", reason="")
    travel("2025-04-19 12:00")
    assert (queued(), office.audit_fault()) == ({"b", "c"}, None)
    travel("2025-04-20 12:00")
    assert queued() == {"a", "b", "c"}
    office.execute("UPDATE cases SET put_off_until = '2030-01-01'")
    assert "another value for its put_off_until" in office.audit_fault()


def test_the_tallies_tell_cured_from_decided(clerk, travel):
    clerk.deliver({"a": 1, "b": -2, "c": 3, "d": 4, "post:a": 500})
    travel("2025-04-12 12:00")
    clerk.deliver({"a": 0})
    travel("2025-04-16 12:00")
    clerk.decide("c")
    clerk.deliver({"b": 0, "c": 0})
    bank, post = said(clerk.office, "causes", "--by", "source", "--json")
    counts = {"cases": 4, "open": 1, "cured": 2, "days_to_cure": 4, "days_to_decide": 6}
    assert bank == {"workflow": "toy", "name": "bank", **counts, "cash": {"EUR": "10"}}
    assert (post["cash"], post["days_to_cure"]) == ({"EUR": "500"}, None)
    travel("2025-08-01 12:00")
    assert "504.00 EUR" in said(clerk.office, "causes")


def test_a_rule_and_a_write_off_from_start_to_end(clerk):
    office = clerk.office
    clerk.deliver({"a": 5, "b": -50})
    assert "accepted 1 case with 5.00 EUR" in said(office, "rules", "preview", case_id("a"))
    add = ("rules", "add", case_id("a"), "--name", "Fees", "--reason", "Agreed.", "--until", "2025-12-31")
    assert "one reading" in refusal(office, *add, "--up-to", "1,000", "--monthly-cap", "5000")
    assert "at least as much" in refusal(office, *add, "--up-to", "10", "--monthly-cap", "5")
    assert "is in force" in said(office, *add, "--up-to", "9,50", "--monthly-cap", "20")
    assert "accepted by rule Fees" in said(office, "cases", "--all")
    assert "up to 9.50 EUR each" in said(office, "rules")
    assert "has ended" in said(office, "rules", "end", 1, "--reason", "Done.")
    assert said(office, "rules", "--json") == {"rules": [], "proposals": []}

    assert "is written off" in said(office, "decide", case_id("b"), "write_off", "--reason", "Lost.")
    assert "Debit 6850 and credit 1200 with 50.00 EUR" in said(office, "write-offs")
    clerk.compare()
    assert "Batch 1 has 1 line." in said(office, "write-offs", "export")
    file = office.workspace.reports / "write-offs-0001.csv"
    first = file.read_bytes()
    file.unlink()
    assert "No write-off is due" in said(office, "write-offs", "export")
    said(office, "write-offs", "export", "--batch", 1)
    assert file.read_bytes() == first
