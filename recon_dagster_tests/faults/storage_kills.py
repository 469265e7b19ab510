"""Kills an upgrade, a backup or a restore with SIGKILL, runs it again, and compares the outcome.

The command reports each file that it puts in place. A kill is aimed at a random moment between two of those.
"""

import os
import shutil
import time
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

from recon_dagster.casebook import audit
from recon_dagster.engine.backups.backup import WholeBackup, back_up, back_up_whole
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.faults import processes
from recon_dagster_tests.faults.state import sample_office
from recon_dagster_tests.orders.edi import GOOD, order, x12
from recon_dagster_tests.released.workspace import stored_rows, unpack
from recon_dagster_tests.support import Office

PHASES = ("upgrade", "backup", "restore", "whole restore")
_HELD = (
    "SELECT case_id, state, owner FROM cases WHERE partition_key != '~questions'",
    "SELECT case_id, action, state FROM decisions",
    "SELECT message_id, state FROM messages",
    "SELECT po_number, answer_digest FROM order_acknowledgements",
    "SELECT file_name, sha256, state FROM deliveries",
)


class StorageDrill:
    """One of the phases. Making it runs the command undisturbed."""

    def __init__(self, scratch, phase):
        self.phase, self.start, self.trial = phase, scratch / "start", scratch / "trial"
        self.home, self.backup = self.trial / "home", WholeBackup(self.trial / "backup")
        self.warehouse = self.home / "warehouse.duckdb"
        self.words = self._prepare()
        self.before = self._held()
        shutil.copytree(self.trial, self.start)
        with self._running() as (_, marks):
            moments = list(marks)
        self.spans = [ended - began for began, ended in pairwise(moments)]
        self.restored = self._held()
        self.expected = self._outcome()

    def kill(self, random, reach=1):
        """Returns whether the kill came before the command's end, and what is wrong after it.

        `reach` is the share of a step, from its start, that the kill is aimed at.
        """
        shutil.rmtree(self.trial)
        shutil.copytree(self.start, self.trial)
        (step,) = random.choices(range(len(self.spans)), self.spans)
        with self._running() as (process, marks):
            for _ in range(step + 1):
                next(marks)
            time.sleep(random.uniform(0, self.spans[step] * reach))
            process.kill()
        faults = list(self._faults_after_the_kill())
        again = processes.recon(self.home, *self.words)
        faults += [again.output] * bool(again.code) + ["the outcome differs"] * (
            self._outcome() != self.expected
        )
        return process.exitcode == -9, faults

    def _prepare(self):
        if self.phase == "upgrade":
            unpack(self.home)
            return ["cases"]
        office = sample_office(self.home, ["orders"])
        office.settle()
        snapshot = back_up(office.workspace)
        back_up_whole(office.workspace, self.backup.folder)
        office.decide(office.cases()[0]["id"])
        office.drop("orders/later.edi", x12(order(GOOD, po="LATER")))
        office.settle()
        shutil.rmtree(self.home / "outbox")  # as a gateway and a mail program would
        if self.phase == "backup":
            return ["backup", "--whole", "--to", self.backup.folder]
        if self.phase == "restore":
            return ["restore", snapshot]
        shutil.rmtree(self.home)
        return ["restore", self.backup.folder]

    @contextmanager
    def _running(self):
        reader, writer = processes.FORKS.Pipe(duplex=False)
        with reader, writer:
            process = processes.start(_marked_run, self.home, self.words, self.trial / "output", writer)
            writer.close()
            yield process, processes.until_closed(reader)
            processes.finish(process)

    def _held(self):
        return stored_rows(self.warehouse, *_HELD) if self.warehouse.exists() else None

    def _faults_after_the_kill(self):
        if self.warehouse.exists():
            with Office(self.home, WORKFLOWS, laid_out=True).workspace.warehouse.sealed(self.warehouse):
                pass  # as any command would, this mends a torn block
        held = self._held()
        # Files that came since the snapshot may still be waiting to be read, so deliveries are left out.
        if held != self.before and (held is None or held[:-1] != self.restored[:-1]):
            yield "the warehouse is neither as it was nor as it should become"
        workspace = Office(self.trial / "reader", WORKFLOWS).workspace
        for snapshot in self.trial.glob("*/backups/*.duckdb"):
            with workspace.warehouse.sealed(snapshot) as db:
                yield from filter(None, [audit.verify(db).fault])
        if self.backup.snapshot.exists():
            (needed,) = stored_rows(self.backup.snapshot, "SELECT sha256, file_name FROM deliveries")
            yield from self.backup.archive.faults(dict(needed)).values()

    def _outcome(self):
        office = Office(self.home, WORKFLOWS, laid_out=True)
        if self.phase != "upgrade":
            office.settle()
        assert office.audit_fault() is None
        left = sorted(path.name for path in self.home.glob("outbox/**/*.e??"))
        backed_up = stored_rows(self.backup.snapshot, *_HELD) if self.backup.snapshot.exists() else None
        return self._held(), left, backed_up, len(list(self.home.glob("backups/before-upgrade-*.duckdb")))


def _marked_run(home, words, output, writer):
    try:
        processes.command(home, words, output, partial(_mark_renames, writer))
    finally:
        writer.send(time.monotonic())


def _mark_renames(writer):
    rename = os.replace

    def marked(*paths):
        rename(*paths)
        writer.send(time.monotonic())

    os.replace = marked
    writer.send(time.monotonic())
