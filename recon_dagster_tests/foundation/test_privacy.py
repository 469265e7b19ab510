import os

import pytest

from recon_dagster_tests.desk.visitor import HEADER

grp = pytest.importorskip("grp")


def modes(office):
    paths = [office.home, *office.home.rglob("*")]
    return {path.stat().st_mode & 0o077 for path in paths}


@pytest.fixture
def exposed(toy):
    """A workspace that every user of the machine can read."""
    toy.drop("toy/a.csv", HEADER + "fees,5,7\n")
    toy.settle()
    os.umask(0o022)
    for path in (toy.home, *toy.home.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return toy


def test_any_command_makes_a_workspace_its_owners_alone(exposed):
    exposed.recon("cases")
    assert modes(exposed) == {0}
    exposed.recon("backup")
    assert modes(exposed) == {0}


def test_a_setting_opens_it_to_one_group_and_closes_it_again(exposed):
    group = grp.getgrall()[-1] if os.getuid() == 0 else grp.getgrgid(os.getgid())
    exposed.configure(f'[workspace]\ngroup = "{group.gr_name}"')
    assert exposed.recon("backup").returncode == 0
    assert modes(exposed) == {0o060, 0o070}
    assert {path.stat().st_gid for path in exposed.home.rglob("*")} == {group.gr_gid}
    exposed.configure("")
    exposed.recon("cases")
    assert modes(exposed) == {0}


def test_other_files_in_its_folder_are_left_alone_and_an_unknown_group_is_named(exposed):
    script = exposed.home / "notes.sh"
    script.touch(0o755)
    exposed.recon("cases")
    assert script.stat().st_mode & 0o777 == 0o755
    exposed.configure('[workspace]\ngroup = "no-such-group"')
    assert "no group 'no-such-group'" in exposed.recon("run").stderr
