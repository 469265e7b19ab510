"""The real command."""

import re
import tomllib

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.support import recon, recon_json

pytestmark = pytest.mark.pipeline


def test_the_demo_runs_every_workflow_in_a_workspace_of_its_own(tmp_path):
    result = recon(tmp_path, "demo")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "recon up --demo" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]
    home = tmp_path / "demo"
    months = {month["period"]: month["state"] for month in recon_json(home, "period")}
    assert (months["2025-04"], months["2025-05"]) == ("closed", "open")
    cases = recon_json(home, "cases")
    assert {case["workflow"] for case in cases} == set(WORKFLOWS)
    assert {"id", "workflow", "subject", "kind", "severity", "state"} <= set(cases[0])
    case_id = next(case["id"] for case in cases if case["workflow"] == "dividends")
    refusal = recon(home, "decide", case_id, "accept")
    assert (refusal.returncode, refusal.stderr) == (2, "recon: Accept needs a reason.\n")
    assert recon(home, "decide", case_id, "accept", "--reason", "Agreed by phone.").returncode == 0
    assert "Agreed by phone." in recon(home, "cases", case_id).stdout
    assert recon_json(home, "sql", "SELECT case_id FROM decisions") == [{"case_id": case_id}]
    for query in ("DELETE FROM cases", f"FROM read_text('{home / 'recon.toml'}')"):
        assert recon(home, "sql", query).returncode == 2
    assert recon(home, "backup").returncode == 0
    assert recon(home, "audit", "verify").stdout.startswith("The audit trail is intact")


def test_the_wrong_folder_is_not_taken_for_no_open_cases(tmp_path):
    result = recon(tmp_path, "cases")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "There is no workspace" in result.stderr


def test_init_writes_settings_that_are_valid_with_every_line_switched_on(tmp_path, office):
    assert recon(tmp_path / "new", "init").returncode == 0
    assert (tmp_path / "new/inbox/dividends/custody").is_dir()
    switched_on = re.sub(r"(?m)^#(?=\w+ = )", "", (tmp_path / "new/recon.toml").read_text("utf-8"))
    assert tomllib.loads(switched_on)["dividends"]["tolerance"] == 0.01
    (office.home / "recon.toml").write_text(switched_on, "utf-8")
    office.workspace.validate()


def test_every_misspelt_setting_is_reported_at_once(office):
    office.configure("[dividends]\ntolerence = 1\n[mail]\nport = 'x'")
    with pytest.raises(ReconError, match=r"dividends.tolerence: there is no such setting.*\n.*mail.port"):
        office.workspace.validate()
