"""All that a workflow provides. Its functions read and compute; the pipeline does the writing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recon_dagster.casebook.answers import Answers, RememberedAnswer
    from recon_dagster.casebook.models import Case, Decision, Finding
    from recon_dagster.casebook.questions import Question
    from recon_dagster.core.settings import Section
    from recon_dagster.intake.files import InputFile
    from recon_dagster.intake.models import Delivery
    from recon_dagster.intake.pending import Fetch
    from recon_dagster.pipeline.panels import Block
    from recon_dagster.pipeline.workspace import Workspace
    from recon_dagster.warehouse.tables import Connection, Schema, Table


@dataclass(frozen=True)
class Step:
    """An open transaction, for the hooks that write."""

    workspace: Workspace
    db: Connection
    actor: str


@dataclass(frozen=True)
class Incoming:
    """An archived file to read. `folder` is where it was dropped, such as `holdings/maple`."""

    file: InputFile
    folder: str
    sha256: str
    modified_at: datetime
    answers: Answers


@dataclass(frozen=True)
class Parsed:
    """What one file holds. `rows` go into the workflow's source tables, which get `delivery_id` filled in."""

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
    store: Callable[[Connection, int], None] | None = None


@dataclass(frozen=True)
class Outcome:
    """One partition's result. `rows` replace its rows in every result table; `partition_key` is filled in."""

    verdict: str
    compared: int
    matched: int
    rows: Mapping[Table, Sequence[object]] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    fetches: Sequence[Fetch] = ()
    withheld: str = ""  # why the hand-over table gets no rows; empty if the partition passes
    report: str = ""  # Markdown, for Dagster's UI and reports/WORKFLOW/PARTITION.md
    questions: Sequence[Question] = ()  # those that hold it; `verdict` and `withheld` must allow for them
    closes_cases: bool = True  # if not, a finding that is gone proves nothing, and its case stays as it is


@dataclass(frozen=True)
class Answer:
    """What the outside world said, failures included, so that the partition can go on."""

    content: bytes
    usage: Mapping[str, int] = field(default_factory=dict)  # summed into the asset's metadata


@dataclass(frozen=True)
class Check:
    """An asset check. `faults` looks at the partitions of a run inside its transaction.

    A blocking check guards the shape of our own output, and its failure rolls the run back.
    A verdict on the data is never blocking, because it would stop the other partitions too.
    """

    name: str
    table: Table
    description: str
    faults: Callable[[Connection, Sequence[str]], Sequence[str]]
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
    folders: tuple[str, ...]  # under the inbox, each starting with `name`; their subfolders count too
    settings: type[Section]  # its section of recon.toml
    schema: Schema
    sources: tuple[Table, ...]  # have `delivery_id`; each is an asset that intake writes
    results: tuple[Table, ...]  # have `partition_key`; written by compare
    assets: tuple[Table, ...]  # the results that are partitioned assets, upstream first; three at most
    read: Callable[[Workspace, Incoming], Parsed]  # raises InputError to refuse the file
    compare: Callable[[Workspace, Sequence[str]], Mapping[str, Outcome]]  # one outcome for every key
    # `recon check NAME` and `recon NAME COMMAND`: each takes the workspace, then Typer parameters.
    check: Callable[..., Report]
    commands: Mapping[str, Callable[..., Report]] = field(default_factory=dict)
    partition_noun: str = "result"  # what one partition is, such as "household"
    subfolder: str = ""  # what a subfolder of its inbox names, if anything
    handover: Table | None = None  # the asset that materialises only where nothing is `withheld`
    checks: tuple[Check, ...] = ()  # beyond the schema and enum checks that every asset gets
    actions: tuple[Action, ...] = ()
    panel: Callable[[Workspace, Connection, Case], Sequence[Block]] | None = None
    # Archived files are read again when this number, the settings or a matching file in reference/ changes.
    rules_version: int = 1
    reference: tuple[str, ...] = ()
    # The kinds of question whose answers `read` uses. Archived files are read again when one changes.
    reads_with: tuple[str, ...] = ()
    # Further writes when an answer is remembered or forgotten.
    answered: Callable[[Step, RememberedAnswer], None] | None = None
    # By kind. Each answers its requests in order and never opens the warehouse.
    fetchers: Mapping[str, Callable[[Workspace, Sequence[Mapping[str, Any]]], Iterable[Answer]]] = field(
        default_factory=dict
    )
    # Partitions beyond its own that a delivery changes when it is loaded, refused or withdrawn.
    affected: Callable[[Connection, Delivery], Iterable[str]] | None = None
    # For a workflow whose partitions depend on all of its deliveries together: writes what follows from them,
    # and marks the partitions. Runs in the transaction in which any delivery has changed.
    follow: Callable[[Step], None] | None = None
    # Of these deliveries, those that do not count as an expected one having come.
    without_news: Callable[[Connection, Sequence[int]], Iterable[int]] | None = None
    # Further writes in the transaction that stores these outcomes, after the cases.
    save: Callable[[Step, Mapping[str, Outcome]], None] | None = None
    # Files that `save` staged in a transaction that committed, each with the path to move it to.
    staged: Callable[[Workspace, Connection], Mapping[Path, Path]] | None = None
    # What to ask the outside world again, daily and on `recon run --refresh`.
    refresh: Callable[[Step], Iterable[Fetch]] | None = None
    # Whatever must be running while the demo runs.
    demo: Callable[[Workspace], AbstractContextManager[object]] | None = None
