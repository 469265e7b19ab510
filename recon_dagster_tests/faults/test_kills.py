import os
import random
import signal
from pathlib import Path

import pytest

from recon_dagster.engine.backups.backup import back_up
from recon_dagster_tests.faults import processes, storage_kills
from recon_dagster_tests.faults.kills import Drill
from recon_dagster_tests.faults.state import faults_of, sample_office, state_of
from recon_dagster_tests.support.smtp import mail_server

pytestmark = pytest.mark.pipeline


@pytest.fixture(scope="module")
def drill(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("kills")
    with mail_server(scratch) as mailbox:
        yield Drill(scratch, "orders", mailbox)


@pytest.mark.parametrize("phase", ["intake", "commit", "sending"])
def test_a_killed_run_is_made_good_by_the_next(drill, phase):
    chance = random.Random(phase)
    # A kill that comes too late for its phase must do no harm either. The next one is aimed earlier.
    for reach in (0.8, 0.4, 0.1, 0, 0):
        kill = drill.kill_in(phase, chance, reach)
        assert kill.faults == []
        if kill.landed_in == phase:
            return
    pytest.fail(f"no kill landed in {phase}")


@pytest.mark.parametrize("phase", storage_kills.PHASES)
def test_a_killed_upgrade_backup_or_restore_harms_nothing_and_can_be_run_again(tmp_path, phase):
    drill, chance = storage_kills.StorageDrill(tmp_path, phase), random.Random(phase)
    for reach in (0.8, 0.4, 0.1, 0, 0):
        has_landed, faults = drill.kill(chance, reach)
        assert faults == []
        if has_landed:
            return
    pytest.fail(f"no kill landed in {phase}")


def die_before_the_swap():
    replace = Path.replace

    def dying(path, target):
        if target.name == "warehouse.duckdb":
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(path, target)

    Path.replace = dying


def test_a_killed_restore_leaves_the_present_warehouse_in_place(tmp_path):
    office = sample_office(tmp_path, ["holdings"])
    snapshot = back_up(office.workspace)
    office.settle()
    before = state_of(office)
    ended = processes.recon(tmp_path, "restore", snapshot, "--by", "ada", before=die_before_the_swap)
    assert ended.code == -signal.SIGKILL
    assert faults_of(office, state_of(office), before) == []
