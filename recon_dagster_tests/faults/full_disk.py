"""Runs recon on a disk of its own that is full, then has a little more room each time, then enough.

Start it under `unshare --map-root-user --mount`, so that nothing outside sees the disk.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from recon_dagster_tests.faults import processes
from recon_dagster_tests.faults.state import faults_of, sample_office, state_of


def drill(scratch, rooms_kb):
    roomy = sample_office(scratch / "roomy", ["orders"])
    roomy.settle()
    disk = scratch / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=True)
    office, filler, runs = sample_office(disk / "home", ["orders"]), disk / "filler", []
    for room_kb in rooms_kb:
        with filler.open("wb") as stream:
            os.posix_fallocate(stream.fileno(), 0, shutil.disk_usage(disk).free - room_kb * 1024)
        runs.append(vars(processes.recon(office.home, "run")))
        filler.unlink()
    last = vars(processes.recon(office.home, "run"))
    return {"runs": runs, "last": last, "faults": faults_of(office, state_of(office), state_of(roomy))}


if __name__ == "__main__":
    print(json.dumps(drill(Path(sys.argv[1]), map(int, sys.argv[2:])), indent=1))
