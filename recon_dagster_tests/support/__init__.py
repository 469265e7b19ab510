"""Drives a workspace as a user would, with and without Dagster."""

import gc
import io
import itertools
import json
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from recon_dagster.casebook.cases import list_cases
from recon_dagster.casebook.mail.sending import send_due
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.cli.main import main
from recon_dagster.engine.backups.integrity import check_workspace
from recon_dagster.engine.cases.decide import Request, decide
from recon_dagster.engine.compare import compare_partitions
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.fetch import fetch_answers
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.engine.periods.changes import review
from recon_dagster.engine.plan import JobKind, plan
from recon_dagster.registry import WORKFLOWS
from recon_dagster.warehouse.tables import select
from recon_dagster.workspace.layout import lay_out
from recon_dagster_tests.support.templates import empty_dagster_storage

ROOT = Path(__file__).parents[2]
PUBLIC_SAMPLES = ROOT.parent / "shared" / "samples"


def public_sample(*parts):
    path = PUBLIC_SAMPLES.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"the public samples ({parts[0]}) are not beside the checkout")
    return path


def recon(home, *arguments, **environment):
    """Runs the real command in this process, which spares it seconds of imports."""
    if any(name.startswith("PYTHON") for name in environment):
        return recon_process(home, *arguments, **environment)  # only a new interpreter reads these
    words, stdout, stderr = ["recon", *map(str, arguments)], io.StringIO(), io.StringIO()
    with (
        patch.dict(os.environ, RECON_HOME=str(home), **environment),
        patch.multiple(sys, argv=words, stdin=io.StringIO()),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    gc.enable()  # `recon check` turns it off
    return subprocess.CompletedProcess(words, ending.value.code or 0, stdout.getvalue(), stderr.getvalue())


def recon_process(home, *arguments, **environment):
    """Runs the real command in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "recon_dagster.cli", *map(str, arguments)],
        env={**os.environ, "RECON_HOME": str(home), **environment},
        capture_output=True,
        text=True,
        cwd=ROOT,
        check=False,
    )


def recon_json(home, *arguments, **environment):
    result = recon(home, *arguments, "--json", **environment)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def only(*names):
    """These workflows. A warehouse with fewer tables opens sooner."""
    return {name: WORKFLOWS[name] for name in names}


class Office:
    """A workspace for these workflows."""

    def __init__(self, home, workflows, *, laid_out=False):
        self.home = home
        self.workflows = workflows
        self._seconds = itertools.count(1_750_000_000)
        if not laid_out:
            lay_out(self.workspace)
            self.configure("")

    @property
    def workspace(self):
        return Workspace(self.home, self.workflows)

    def configure(self, toml, reading=""):
        (self.home / "recon.toml").write_text(f"[reading]\nsettle_seconds = 0\n{reading}\n{toml}", "utf-8")

    def drop(self, name, content, modified=None):
        """Puts a file in the inbox, later than the last one unless `modified` says otherwise."""
        path = self.home / "inbox" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        seconds = modified or next(self._seconds)
        os.utime(path, (seconds, seconds))
        return path

    def settle(self, send=True):
        """Runs the plan to its end without Dagster, and returns the work that it did."""

        def planned_for(workflows):
            return [work for work in plan(self.workspace, workflows) if send or work.kind != JobKind.SEND]

        # Planning for all workflows costs more, so it stays with one until that has been compared.
        done, in_hand = [], None
        while planned := (in_hand and planned_for(in_hand)) or planned_for(None):
            assert len(done) < 50, f"the plan never ends: {planned[0]}"
            work, workspace = planned[0], self.workspace
            workflow = self.workflows.get(work.workflow, STRAY_FILES)
            in_hand = [workflow] if work.kind in (JobKind.INTAKE, JobKind.FETCH) else None
            match work.kind:
                case JobKind.INTAKE:
                    take_in(workspace, workflow)
                case JobKind.FETCH:
                    fetch_answers(workspace, workflow, work.fetches)
                case JobKind.COMPARE:
                    compare_partitions(workspace, workflow, work.keys)
                case JobKind.REVIEW:
                    review(workspace)
                case JobKind.SEND:
                    send_due(
                        workspace.warehouse,
                        workspace.journal,
                        workspace.settings(MailSettings),
                        workspace.outbox,
                    )
            done.append(work)
        return done

    def run(self, refresh=False):
        """Runs the plan through Dagster, as `recon run` does. Returns its success and what it said."""
        from recon_dagster.cli.launch import run_pending

        self.ready_dagster()
        said = []
        return run_pending(self.workspace, said.append, refresh=refresh), "\n".join(said)

    def recon(self, *arguments, **environment):
        """The command line, knowing this office's workflows."""
        with patch("recon_dagster.registry.WORKFLOWS", self.workflows):
            return recon(self.home, *arguments, **environment)

    def dagster(self):
        import dagster as dg

        self.ready_dagster()
        return dg.DagsterInstance.from_config(str(self.home / "dagster"))

    def ready_dagster(self):
        """Gives it Dagster's empty tables, which are quicker to copy than to create."""
        if not (self.home / "dagster" / "history").exists():
            shutil.copytree(empty_dagster_storage(), self.home / "dagster", dirs_exist_ok=True)

    def definitions(self):
        from recon_dagster.engine.defs import build_definitions

        return build_definitions(self.home, self.workflows)

    def sql(self, query, *values):
        with self.workspace.warehouse.read() as db:
            return select(db, query, values)

    def column(self, query, *values):
        return [next(iter(row.values())) for row in self.sql(query, *values)]

    def execute(self, statement):
        with self.workspace.warehouse.transaction() as db:
            db.execute(statement)

    def cases(self, include_settled=False):
        with self.workspace.warehouse.read() as db:
            return list_cases(db, include_settled=include_settled)

    def decide(self, case_id, action="accept", reason="Known.", value="", by="ada", revision=None):
        return decide(self.workspace, Request(case_id, action, reason, value, revision), by)

    def audit_fault(self):
        found = check_workspace(self.workspace)
        return found.trail.fault or found.text or None
