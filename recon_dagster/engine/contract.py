"""What a workflow gives the engine, and what the engine gives its functions.

A function that is given a `Workspace` or a `Run` only reads and computes. One that is given a `Step` writes,
inside a transaction that the engine commits.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from recon_dagster.casebook.answers import RememberedAnswer
from recon_dagster.casebook.models import Case, Decision, Finding
from recon_dagster.casebook.questions import Question
from recon_dagster.core.settings import Section
from recon_dagster.engine.bench import Group, Groups, Offer, OpenItems, Search, Statement
from recon_dagster.engine.cases.panels import Block, Document
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources.contract import Sources
from recon_dagster.formats.looks import Look
from recon_dagster.warehouse.drafts import Drafts
from recon_dagster.warehouse.tables import Connection, Schema, Table
from recon_dagster.workspace.home import Home
from recon_dagster.workspace.pending import Fetch
from recon_dagster.workspace.tables import Delivery


class Workspace(Home):
    """`RECON_HOME`, with the workflows that run in it."""

    workflows: Mapping[str, Workflow]

    @contextmanager
    def acting(self, actor: str) -> Iterator[Step]:
        with self.warehouse.transaction() as db:
            yield Step(self, db, actor)


@dataclass(frozen=True)
class Step:
    """An open transaction, and the person or system in whose name it writes."""

    workspace: Workspace
    db: Connection
    actor: str


@dataclass(frozen=True)
class Parsed:
    """What one file holds. `rows` go into the intake's tables, which get `delivery_id` filled in."""

    partitions: Mapping[str, str]  # key (see `slug`) to label
    rows: Mapping[Table, Sequence[object]] = field(default_factory=dict)
    fetches: Sequence[Fetch] = ()
    # Bytes equal to the current delivery of the same folder and period change nothing.
    period: str = ""
    # Set where deliveries add up, so that bytes equal to any earlier one change nothing.
    adds_up: bool = False
    # A fault that does not stop the file from being read. It opens a case.
    warning: str = ""
    # Questions about the file that hold no partition. Their rows get `delivery_id` filled in.
    questions: Sequence[Question] = ()
    # Writes rows too many for Python, given the delivery's id.
    store: Callable[[Step, int], None] | None = None


@dataclass(frozen=True)
class Intake:
    """How files in the inbox become rows."""

    folders: tuple[str, ...]  # under the inbox, each starting with the workflow's name
    tables: tuple[Table, ...]  # each has `delivery_id`
    read: Callable[[Workspace, Incoming], Parsed]  # raises InputError to refuse the file
    subfolder: str = ""  # what a subfolder of the last folder names, if anything
    # For uploads, where a subfolder has folders of its own: their titles by path, with * for the subfolder.
    within: Mapping[str, str] = field(default_factory=dict)
    # Set if an upload needs a subfolder: what the person says instead, where the files need none.
    instead_of_subfolder: str = ""
    looks: tuple[Look, ...] = ()  # how its files look, so that the desk can tell one that has gone astray
    # Reads every profile, and raises ReconError at a mistake.
    profiles: Callable[[Workspace], object] | None = None
    # Archived files are read again after a change to a file in reference/ that one of these patterns matches,
    reference: tuple[str, ...] = ()
    # or to an answer to one of these kinds of question.
    answer_kinds: tuple[str, ...] = ()
    # Partitions beyond its own that a delivery bears on when it is loaded, refused or withdrawn.
    affected: Callable[[Connection, Delivery], Iterable[str]] | None = None
    # Of these deliveries, those that do not count as an expected one having come.
    without_news: Callable[[Connection, Sequence[int]], Iterable[int]] | None = None


@dataclass(frozen=True)
class Run:
    """The partitions being compared, as a stage sees them."""

    workspace: Workspace
    keys: Sequence[str]
    drafts: Drafts

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """The warehouse, in which each earlier stage's tables hold the rows that it made in this run."""
        with self.workspace.warehouse.read() as db:
            self.drafts.show_in(db)
            yield db


@dataclass(frozen=True)
class Outcome:
    """What a stage found for one partition.

    `rows` go into the stage's tables, with `partition_key` filled in. Any others are for `after_results`.
    """

    verdict: str = ""  # the last stage that gives one also gives `compared` and `matched`
    compared: int = 0
    matched: int = 0
    rows: Mapping[Table, Sequence[object]] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    fetches: Sequence[Fetch] = ()
    withheld: str = ""  # why the hand-over table gets no rows; empty if the partition passes
    report: str = ""  # Markdown, for Dagster's UI and reports/WORKFLOW/PARTITION.md
    questions: Sequence[Question] = ()  # those that hold it; `verdict` and `withheld` must allow for them
    closes_cases: bool = True  # if not, a finding that is gone proves nothing, and its case stays as it is
    compared_files: Collection[int] | None = None  # delivery ids, if not all of the partition's
    # By identity, what it adds to the `detail` of findings that an earlier stage made.
    added_detail: Mapping[str, Mapping[str, object]] = field(default_factory=dict)


@dataclass(frozen=True)
class Stage:
    """One partitioned asset. Its rows replace those of the run's partitions, once every stage has run."""

    table: Table
    # By partition. For rows too many for Python, it calls `run.drafts.fill` with a query.
    compute: Callable[[Run], Mapping[str, Outcome]]
    details: tuple[Table, ...] = ()  # further tables that it fills, which are not assets of their own
    is_handover: bool = False  # other systems take its rows, so a partition that is `withheld` has none

    @property
    def stored(self) -> list[Table]:
        return [table for table in (self.table, *self.details) if not table.view]


@dataclass(frozen=True)
class Response:
    """An outside system's reply to a `Fetch`. A failure is a reply too, so that the partition can go on."""

    content: bytes
    usage: Mapping[str, int] = field(default_factory=dict)  # summed into the asset's metadata


@dataclass(frozen=True)
class Service:
    """An outside system that the workflow asks, such as BoondManager or the language model."""

    kind: str  # as in `Fetch.kind`
    # Answers the requests in order, and never opens the warehouse.
    fetch: Callable[[Workspace, Sequence[Mapping[str, Any]]], Iterable[Response]]
    # What to ask again for the named workflow, daily and on `recon run --refresh`.
    refresh: Callable[[Step, str], Iterable[Fetch]] | None = None
    # Starts a fictional copy of the system for `recon demo`.
    stand_in: Callable[[], AbstractContextManager[object]] | None = None


@dataclass(frozen=True)
class Writes:
    """What a workflow writes besides its intake's and stages' rows, each in the transaction of its cause."""

    # A delivery, a setting or a reference file has changed. It may add partitions and mark them pending.
    after_deliveries: Callable[[Step], None] | None = None
    # An answer was remembered or forgotten.
    after_answer: Callable[[Step, RememberedAnswer], None] | None = None
    # These outcomes were stored, with their cases.
    after_results: Callable[[Step, Mapping[str, Outcome]], None] | None = None
    # The files that `after_results` staged in a transaction that committed, each with the path to move it to.
    staged: Callable[[Workspace, Connection], Mapping[Path, Path]] | None = None


@dataclass(frozen=True)
class Check:
    """An asset check. `faults` looks at the given partitions.

    A blocking check guards the shape of our own output, and its failure rolls the run back.
    A verdict on the data is never blocking, because it would stop the other partitions too.
    """

    name: str
    table: Table
    description: str
    faults: Callable[[Workspace, Connection, Sequence[str]], Sequence[str]]
    blocking: bool = True


@dataclass(frozen=True)
class Action:
    """A way to decide a case. A finding lists the ones that it offers."""

    name: str
    label: str
    description: str
    value_label: str = ""  # what the person must type or choose, if anything
    needs_reason: bool = True
    settles: bool = True  # if not, the effect is carried out and the case stays open
    needs_second_person: bool = True  # above the cash threshold
    # By currency, what the action with this value moves or forgives, where that can exceed the case's cash.
    cash: Callable[[Connection, Case, str], Mapping[str, Decimal]] | None = None
    validate: Callable[[Case, str], object] | None = None  # raises ReconError for a bad value
    effect: Callable[[Step, Case, Decision], None] | None = None
    undo: Callable[[Step, Case, Decision], None] | None = None  # when a person reopens the case
    # When a person refuses to confirm it, for a case that exists only to have it confirmed.
    turned_down: Callable[[Step, Case], None] | None = None


@dataclass(frozen=True)
class Bench:
    """Matching by hand, and the statement to sign. Each function is given a partition's key."""

    serves: Callable[[Connection, str], bool]
    open_items: Callable[[Connection, str, str, Search, Sequence[str]], OpenItems]  # side; ids to list first
    suggestions: Callable[[Connection, str, Search], Groups]
    matches: Callable[[Connection, str, Search], Groups]
    offers: Callable[[Workspace, Connection, str], Sequence[Offer]]
    statement: Callable[[Workspace, Connection, str, date | None], Statement]
    match: Callable[[Step, str, Sequence[str], Sequence[str], str], Group]  # our ids, their ids, reason
    unmatch: Callable[[Step, str, str, str], Group]  # the match's id, reason
    answer_offer: Callable[[Step, str, str, bool], Offer]
    enter_balance: Callable[[Step, str, str, date, str], Statement]  # side, day, the amount as typed
    sign: Callable[[Step, str, date | None, str | None], Statement]  # the fingerprint that the person saw
    tables: tuple[Table, ...] = ()  # its own record of each partition, for the workbook


@dataclass(frozen=True)
class Dating:
    """Which month each result belongs to, and what is signed for. The queries read `chosen_partitions`.

    A result that they leave out, or give no day, belongs to the day on which its first file came.
    """

    business_date: str = "the day on which its first file came"
    # A row for each figure: partition_key, day, compared and matched, and any of item (unique in the
    # partition's month), currency, ours, theirs and detail. No decision may change these last four.
    # Also is_waiting (one side is yet to come, and no case says so), sources (delivery ids, if not all
    # of the partition's) and can_clear (false if a carried case that clears leaves the figure as it is).
    figures: str = ""
    snapshots: str = ""  # the same, for results that the next month's files replace
    case_days: str = ""  # partition_key, identity and day, for cases that do not have their partition's first
    # Patterns whose group is a figure in `detail`. As an item clears, these too stay within what was signed.
    detail_figures: tuple[str, ...] = ()
    # By its identity, a case that holds what a decision on another case left open: that other's identity.
    remainders: Mapping[str, str] = field(default_factory=dict)
    # For running accounts: partition_key, the day that `ours` and `theirs` reach, and is_short (of $last).
    reach: str = ""
    # By name, what a close freezes in place of the result tables. They may use $first and $last.
    tables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    """A command's result. `text` is made only when it is to be shown."""

    document: object
    text: Callable[[], str]
    agrees: bool = True
    questions: Sequence[Question] = ()  # `recon check` lists them, and does not agree while there is one


@dataclass(frozen=True)
class Workflow:
    name: str
    title: str
    description: str
    partition_noun: str  # what one partition is, such as "household"
    settings: type[Section]  # its section of recon.toml
    schema: Schema
    intake: Intake
    stages: tuple[Stage, ...]  # upstream first; the workflow's `defs.py` says what each one reads
    # `recon NAME COMMAND`; "check" is `recon check NAME`. Each takes the workspace, then Typer parameters.
    commands: Mapping[str, Callable[..., Report]]
    checks: tuple[Check, ...] = ()  # beyond the schema and enum checks that every stage gets
    actions: tuple[Action, ...] = ()
    panel: Callable[[Workspace, Connection, Case], Sequence[Block]] | None = None  # a case's page on the desk
    bench: Bench | None = None
    sources: Sources = field(default_factory=Sources)  # how its tables and reference files are set up
    # What was written in answer to a partition or, given a case of it, in answer to that.
    documents: Callable[[Connection, str, Case | None], Sequence[Document]] | None = None
    # Of these write-offs' ids, those that the delivered books show, and so go on being compared.
    booked_write_offs: Callable[[Connection, Sequence[str]], Collection[str]] | None = None
    services: tuple[Service, ...] = ()
    writes: Writes = Writes()
    dating: Dating = field(default_factory=Dating)
    rules_version: int = 1  # raise it to have every archived file read and compared again

    @property
    def results(self) -> list[Table]:
        tables = (table for stage in self.stages for table in (stage.table, *stage.details))
        return [table for table in tables if not table.is_behind_view]

    @property
    def handover(self) -> Table | None:
        return next((stage.table for stage in self.stages if stage.is_handover), None)
