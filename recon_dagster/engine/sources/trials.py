"""Trying a change to reference/ without making it. A trial sends nothing and asks no outside system."""

import copy
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import copy_whole, unused, visible_files, write_whole
from recon_dagster.core.money import ZERO
from recon_dagster.engine.compare import compare_partitions
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.engine.intake.delivery_cases import standing_refusals
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.engine.sources.contract import Mapper, RowState
from recon_dagster.engine.sources.tables import HARMLESS, table_top
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.warehouse.tables import Row, scalar, select
from recon_dagster.workspace.pending import pending_versions
from recon_dagster.workspace.tables import Delivery

# By path under reference/: the new content, a file that has it, or None to remove it.
Overlay = Mapping[str, bytes | Path | None]
_CASES_LISTED = 50
_ROUNDS = 3  # storing results can leave further partitions pending
_CASES = """
    SELECT case_id AS id, subject, kind, severity, state, summary, cash, currency, figures_digest,
           if(partition_key = '~questions', figures -> 'cash', NULL) AS cash_behind
    FROM cases WHERE workflow = ? AND closed_at IS NULL AND NOT starts_with(partition_key, '~change ')
    ORDER BY cash DESC, subject, case_id
"""


@dataclass(frozen=True)
class Effect:
    """What a change would do. Cash is by currency, without sign."""

    counts: Mapping[str, int]  # of the cases that it `opens`, `closes` and `changes`
    cases: Mapping[str, Sequence[Row]]  # the largest of each
    cash_closed: Mapping[str, Decimal]  # with what it takes off cases that stay open
    cash_set_aside: Mapping[str, Decimal]
    now_read: Sequence[str]  # files
    now_refused: Sequence[str]  # reasons
    untried: int  # partitions that wait for an outside system
    # Fields that are no longer read, and terms that may let more pass. What those will hide has no figure.
    loosened: Sequence[str] = field(default_factory=list)


@contextmanager
def drafted(workspace: Workspace, overlay: Overlay) -> Iterator[Workspace]:
    """The workspace as it would be with these files, for reading only."""
    with TemporaryDirectory(prefix="recon-") as folder:
        draft = copy.copy(workspace)
        draft.reference = Path(folder)
        _link_reference(workspace, draft.reference)
        _lay_over(draft.reference, overlay)
        yield draft


def incoming_of(workspace: Workspace, workflow: Workflow, deliveries: Sequence[Delivery]) -> list[Incoming]:
    answers = workspace.answers(workflow.name)
    return [
        Incoming(workspace.delivered_file(own), own.folder, own.sha256, own.modified_at, answers)
        for own in deliveries
        if own.sha256
    ]


def try_out(
    workspace: Workspace, workflow: Workflow, overlay: Overlay, arrivals: Sequence[Incoming] = ()
) -> Effect:
    """Runs the workflow on a copy of the warehouse, as things are and then with the change and `arrivals`."""
    with _scratch_copy(workspace) as scratch:
        with suppress(ReconError):  # the change may be the cure
            _settle(_Scratch(scratch, workspace), workflow)
        cases_before, refused_before = _standing(_Scratch(scratch, workspace), workflow)
        sources_before = _sources(_Scratch(scratch, workspace), workflow)
        _lay_over(scratch / "reference", overlay)
        changed = _Scratch(scratch, workspace)
        for arrival in arrivals:
            put_in_inbox(changed, arrival.folder, arrival.file.name, arrival.sha256)
        _settle(changed, workflow)
        for file, sources in _sources(changed, workflow).items():
            if sources_before.get(file, sources) != sources:
                raise ReconError(
                    f"{file[1]} would be read by other headings than today, and so become another source's "
                    "file. Keep its header row, sheet and section."
                )
        cases, refused = _standing(changed, workflow)
        with changed.warehouse.read() as db:
            waiting = (
                "SELECT count(DISTINCT partition_key) FROM fetches WHERE workflow = ? AND sha256 IS NULL"
            )
            untried, loaded = scalar(db, waiting, [workflow.name]), loaded_deliveries(db, workflow.name)
        read_soundly = {id_ for id_, _ in sources_before}
        set_aside, loosened = Counter[str](), list[str]()
        if pairing := workflow.sources.pairing:
            loosened += [name for path in overlay for name in pairing.loosened(workspace, changed, path)]
        if mapper := workflow.sources.mapper:
            loaded = [own for own in loaded if own.sha256]
            for delivery, sent in zip(loaded, incoming_of(changed, workflow, loaded), strict=True):
                if any(_profile_path(mapper, own, sent) in overlay for own in (changed, workspace)):
                    set_aside += _set_aside(mapper, changed, sent) - _set_aside(mapper, workspace, sent)
                    if delivery.delivery_id in read_soundly:
                        loosened += sorted(_fields(mapper, workspace, sent) - _fields(mapper, changed, sent))
    listed = {
        "opens": [case for id_, case in cases.items() if id_ not in cases_before],
        "closes": [case for id_, case in cases_before.items() if id_ not in cases],
        "changes": [
            case
            for id_, case in cases.items()
            if cases_before.get(id_, case)["figures_digest"] != case["figures_digest"]
        ],
    }
    closed: Counter[str] = Counter()
    for id_, case in cases_before.items():
        closed += _cash_of(case) - _cash_of(cases.get(id_))
    return Effect(
        counts={name: len(own) for name, own in listed.items()},
        cases={name: own[:_CASES_LISTED] for name, own in listed.items()},
        cash_closed={code: Decimal(closed[code]) for code in sorted(closed)},
        cash_set_aside={code: Decimal(set_aside[code]) for code in sorted(set_aside)},
        now_read=[own.file_name for id_, own in refused_before.items() if id_ not in refused],
        now_refused=[own.note for id_, own in refused.items() if id_ not in refused_before],
        untried=untried,
        loosened=list(dict.fromkeys(loosened)),
    )


def put_in_inbox(workspace: Workspace, folder: str, name: str, sha256: str) -> None:
    write_whole(unused(workspace.inbox / folder / name), workspace.archive.path(sha256, name).read_bytes())


@contextmanager
def _scratch_copy(workspace: Workspace) -> Iterator[Path]:
    # Always the same place, because a process keeps a DuckDB for each warehouse's path.
    scratch = workspace.home / ".trial"
    with workspace.lock("trial"):
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            with workspace.warehouse.copying(scratch / workspace.warehouse_file.name):
                pass
            if workspace.settings_file.exists():
                copy_whole(workspace.settings_file, scratch / workspace.settings_file.name)
            _link_reference(workspace, scratch / "reference")
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


class _Scratch(Workspace):
    """Nothing else writes to its inbox, so no file there needs time to settle."""

    def __init__(self, home: Path, original: Workspace) -> None:
        super().__init__(home, original.workflows)
        self.archive = original.archive
        reading = original.settings(ReadingSettings)
        self._sections[ReadingSettings] = reading.model_copy(update={"settle_seconds": 0})


def _link_reference(workspace: Workspace, folder: Path) -> None:
    """Links, because a list of counterparties can take gigabytes."""
    folder.mkdir(parents=True, exist_ok=True)
    files = visible_files(workspace.reference)
    _lay_over(folder, {path.relative_to(workspace.reference).as_posix(): path for path in files})


def _lay_over(folder: Path, overlay: Overlay) -> None:
    for name, content in overlay.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content.absolute())
        elif content is not None:
            path.write_bytes(content)


def _settle(workspace: Workspace, workflow: Workflow) -> None:
    take_in(workspace, workflow)
    for _ in range(_ROUNDS):
        with workspace.warehouse.read() as db:
            keys = list(pending_versions(db, workflow.name))
        if not keys:
            return
        compare_partitions(workspace, workflow, keys)


def _standing(workspace: Workspace, workflow: Workflow) -> tuple[dict[str, Row], dict[int, Delivery]]:
    with workspace.warehouse.read() as db:
        cases, refused = select(db, _CASES, [workflow.name]), standing_refusals(db, workflow.name)
    return {case["id"]: case for case in cases}, {own.delivery_id: own for own in refused}


def _sources(workspace: Workspace, workflow: Workflow) -> dict[tuple[int, str], list[str]]:
    """By the id and name of each file that is read without a fault."""
    query = f"""
        SELECT delivery_id, file_name, list(DISTINCT source ORDER BY source)
        FROM deliveries JOIN ({workflow.sources.query}) USING (delivery_id)
        WHERE workflow = ? AND state = 'loaded' AND note = '' GROUP BY ALL
    """
    with workspace.warehouse.read() as db:
        return {(id_, name): sources for id_, name, sources in db.execute(query, [workflow.name]).fetchall()}


def _cash_of(case: Row | None) -> Counter[str]:
    cash = case and (case["cash_behind"] or {case["currency"] or "": case["cash"] or ZERO})
    return Counter({code: abs(Decimal(amount)) for code, amount in (cash or {}).items()})


def _profile_path(mapper: Mapper, workspace: Workspace, file: Incoming) -> str:
    with suppress(ReconError):
        if placement := mapper.place(workspace, file):
            return placement.path
    return ""


def _set_aside(mapper: Mapper, workspace: Workspace, file: Incoming) -> Counter[str]:
    cash: Counter[str] = Counter()
    with suppress(ReconError):  # nothing of a refused file is set aside
        for tally in mapper.preview(workspace, file).tallies:
            cash.update({tally.currency: tally.size} if tally.state is RowState.SET_ASIDE else {})
    return cash


def _fields(mapper: Mapper, workspace: Workspace, file: Incoming) -> set[str]:
    """Those that the file's own cells fill."""
    with suppress(ReconError):
        if placement := mapper.place(workspace, file):
            filled = (column for column in table_top(file.file, placement).columns if column.examples)
            return {name for column in filled for name in (column.field, *column.also)} - {"", HARMLESS}
    return set()
