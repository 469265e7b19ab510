"""Kills of `recon run` in each of its phases and between them, and of upgrades, backups and restores."""

import itertools
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workers.standin.demo import demo_service
from recon_dagster_tests.faults import storage_kills
from recon_dagster_tests.faults.kills import BETWEEN, PHASES, Drill
from recon_dagster_tests.support.smtp import mail_server

WANTED = Counter({"migration": 10, "intake": 14, "commit": 14, "sending": 12, BETWEEN: 5})
STORAGE_KILLS = 10
MOST_KILLS = 200


def measure(scratch: Path) -> Iterator[Figure]:
    chance = random.Random(0)
    landed: Counter[str | None] = Counter()
    faulty = uncertain = 0
    with demo_service(), mail_server(scratch) as mailbox:
        drills = itertools.cycle([Drill(scratch, workflow, mailbox) for workflow in WORKFLOWS])
        # A kill that comes too late for its phase counts where it landed, and that phase gets another.
        while (missing := list(WANTED - landed)) and landed.total() < MOST_KILLS:
            phase = chance.choice(missing)
            drill = next(drill for drill in drills if any(span.phase == phase for span in drill.spans))
            kill = drill.kill_in(phase, chance)
            landed[kill.landed_in] += 1
            faulty += bool(kill.faults)
            uncertain += kill.uncertain_messages
            print(drill.workflow, kill.landed_in, *kill.faults or ["whole"], sep=": ", file=sys.stderr)
    for phase in PHASES:
        yield Figure(f"Kills in {phase}", landed[phase], "kills", at_least=WANTED[phase])
    for phase in storage_kills.PHASES:
        storage_drill = storage_kills.StorageDrill(scratch / phase, phase)
        while landed[phase] < STORAGE_KILLS and landed.total() < MOST_KILLS:
            has_landed, faults = storage_drill.kill(chance)
            landed[phase if has_landed else None] += 1
            faulty += bool(faults)
            print(phase, *faults or ["whole"], sep=": ", file=sys.stderr)
        yield Figure(f"Kills in {phase}", landed[phase], "kills", at_least=STORAGE_KILLS)
    yield Figure(f"Kills {BETWEEN}", landed[BETWEEN], "kills")
    yield Figure("Kills after which the state differed", faulty, "kills", at_most=0)
    yield Figure("Messages left for a person as uncertain", uncertain, "messages")
