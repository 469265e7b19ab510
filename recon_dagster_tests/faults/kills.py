"""Kills `recon run` with SIGKILL at a random moment of a phase, runs it again, and compares the outcome.

The run reports each phase that it enters and leaves. That is how a kill is aimed, and how it is known where
it landed.
"""

import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from recon_dagster.casebook.mail import outbox
from recon_dagster_tests.faults import processes
from recon_dagster_tests.faults.state import faults_of, sample_office, state_of

PHASES = ("migration", "intake", "commit", "sending")
BETWEEN = "between phases"  # Dagster's own bookkeeping, planning, fetching and comparing in memory


@dataclass(frozen=True)
class Span:
    number: int
    phase: str
    after: float  # seconds into the run
    seconds: float


@dataclass(frozen=True)
class Kill:
    landed_in: str | None  # None if the run had ended
    uncertain_messages: int
    faults: list[str]


class Drill:
    """One workflow's samples. Making it does the undisturbed run."""

    def __init__(self, scratch, workflow, mailbox):
        self.scratch, self.workflow, self.mailbox = scratch, workflow, mailbox
        self.trials = 0
        office = self._fresh_office()
        with self._running(office) as (_, marks):
            marks = list(marks)
        self.spans = [
            Span(number, phase, began - marks[0][1], ended - began)
            for number, ((phase, began), (_, ended)) in enumerate(pairwise(marks))
        ]
        self.expected = self._outcome(office)
        assert marks[-1][0] is None, (self.scratch / "output").read_text()
        assert faults_of(office, self.expected, self.expected) == []

    def kill_in(self, phase, random, reach=1):
        """`reach` is the share of the phase, from its start, that the kill is aimed at."""
        spans = [span for span in self.spans if span.phase == phase]
        (span,) = random.choices(spans, [span.seconds for span in spans])
        office = self._fresh_office()
        with self._running(office) as (process, marks):
            seen = [next(marks) for _ in range(span.number + 1)]
            # The machine may be more or less busy than it was for the undisturbed run.
            pace = (seen[-1][1] - seen[0][1]) / span.after if span.after else 1
            time.sleep(random.uniform(0, span.seconds * reach * min(pace, 1.5)))
            process.kill()
            landed_in, _ = [*seen, *marks][-1]
        again = processes.recon(office.home, "run")
        uncertain = self._settle_uncertain(office)
        faults = faults_of(office, self._outcome(office), self.expected)
        return Kill(landed_in, uncertain, faults + [again.output] * bool(again.code))

    def _fresh_office(self):
        self.trials += 1
        self.mailbox.received.clear()
        home = self.scratch / f"{self.workflow}-{self.trials}"
        office = sample_office(home, [self.workflow], self.mailbox.settings)
        office.ready_dagster()
        return office

    @contextmanager
    def _running(self, office):
        reader, writer = processes.FORKS.Pipe(duplex=False)
        with reader, writer:
            process = processes.start(_marked_run, office.home, self.scratch / "output", writer)
            writer.close()
            yield process, processes.until_closed(reader)
            processes.finish(process)

    def _arrived(self):
        return [
            email["Message-ID"].partition("@")[0].removeprefix("<recon.") for email in self.mailbox.received
        ]

    def _settle_uncertain(self, office):
        """As a person would: sends again what did not arrive."""
        uncertain = office.column("SELECT message_id FROM messages WHERE state = 'uncertain'")
        for message_id in set(uncertain) - set(self._arrived()):
            with office.workspace.warehouse.transaction() as db:
                outbox.request(db, message_id, "resend", "ada")
            office.settle()
        return len(uncertain)

    def _outcome(self, office):
        """A message counts by what the server got. Its own state and trail may tell of the interruption."""
        state = state_of(office)
        for place, item in list(state):
            if place == "messages" or (place == "audit_log" and '"event": "message_' in item):
                del state[place, item]
        messages = office.sql(
            "SELECT message_id, case_id, recipient, subject, body, replace(state, 'uncertain', 'sent') "
            "FROM messages"
        )
        state += Counter(("messages", str(message)) for message in messages)
        return state + Counter(("the mail server", message_id) for message_id in self._arrived())


def _marked_run(home, output, writer):
    try:
        processes.command(home, ["run"], output, partial(_mark_phases, writer))
    except SystemExit as ending:
        if not ending.code:
            writer.send((None, time.monotonic()))


def _mark_phases(writer):
    from recon_dagster.engine import compare
    from recon_dagster.engine.defs import assets, casebook
    from recon_dagster.warehouse.store import Warehouse

    within = []

    @contextmanager
    def phase(name):
        if not within:
            writer.send((name, time.monotonic()))
        within.append(name)
        yield
        within.pop()
        if not within:
            writer.send((BETWEEN, time.monotonic()))

    def opening(name, method, applies):
        @contextmanager
        def marked(warehouse):
            with phase(name) if applies(warehouse) else ExitStack(), method(warehouse) as db:
                yield db

        return marked

    writer.send((BETWEEN, time.monotonic()))
    assets.take_in = phase("intake")(assets.take_in)
    casebook.send_due = phase("sending")(casebook.send_due)
    compare.publish_staged = phase("commit")(compare.publish_staged)
    Warehouse.transaction = opening("commit", Warehouse.transaction, lambda _: True)
    Warehouse.read = opening("migration", Warehouse.read, lambda warehouse: not warehouse.path.exists())
