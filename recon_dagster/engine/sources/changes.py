"""Changes to reference/: each is tried, shown and then saved, and the audit trail holds every step."""

import secrets
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path, PurePosixPath

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import case_id_for
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.casebook.models import Case, CaseState, Decision
from recon_dagster.casebook.tables import CASES
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.files import replacing
from recon_dagster.engine.contract import Action, Step, Workflow, Workspace
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.intake.withdrawals import close_request
from recon_dagster.engine.sources.trials import Effect, put_in_inbox, try_out
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.warehouse.archive import hash_file
from recon_dagster.warehouse.tables import Connection, Row, select

TRIED, SAVED = "reference_tried", "reference_changed"
KIND = "reference_change"


@dataclass(frozen=True)
class Change:
    id: str
    workflow: str
    title: str
    tried_by: str
    tried_at: datetime
    position: int  # in the audit trail
    before: Mapping[str, str | None]  # by path under reference/, the hash in the archive; None for no file
    after: Mapping[str, str | None]
    arrivals: Sequence[Row]  # folder, file_name and sha256 of the files to deliver with it
    effect: Effect
    state: str  # tried, awaiting_confirmation or saved

    @property
    def case_id(self) -> str:
        return case_id_for(self.workflow, place_of(self.id), KIND)

    @property
    def cash(self) -> dict[str, Decimal]:
        """The larger of the two, since the rows behind a closed question may be those set aside."""
        most = Counter(self.effect.cash_closed) | Counter(self.effect.cash_set_aside)
        return {code: Decimal(most[code]) for code in sorted(most)}

    @property
    def at_stake(self) -> dict[str, Decimal]:
        """What a looser check will hide has no figure, so it counts as cash that has no rate."""
        return self.cash | ({"unknown": Decimal(1)} if self.effect.loosened else {})


def present_hash(workspace: Workspace, name: str) -> str | None:
    path = _inside_reference(workspace, name)
    return hash_file(path) if path.is_file() else None


def archived(workspace: Workspace, files: Mapping[str, str | None]) -> dict[str, Path | None]:
    return {name: workspace.archive.path(sha256, name) if sha256 else None for name, sha256 in files.items()}


def incoming_from(workspace: Workspace, workflow: str, files: Sequence[Row], at: datetime) -> list[Incoming]:
    """Archived files that are not deliveries yet."""
    settings, answers = workspace.settings(ReadingSettings), workspace.answers(workflow)
    return [
        Incoming(
            InputFile(workspace.archive.path(own["sha256"], own["file_name"]), own["file_name"], settings),
            own["folder"],
            own["sha256"],
            at,
            answers,
        )
        for own in files
    ]


def try_change(
    workspace: Workspace,
    workflow: Workflow,
    title: str,
    files: Mapping[str, str | None],
    actor: str,
    arrivals: Sequence[Incoming] = (),
) -> str:
    """Changes nothing, and returns the change's id. `files` are as `Change.after`."""
    paths = {name: _inside_reference(workspace, name) for name in files}
    before = {name: workspace.archive.put_file(p) if p.is_file() else None for name, p in paths.items()}
    if before == files and not arrivals:
        raise ReconError("Nothing differs from what is saved already.")
    with workspace.warehouse.read() as db:
        seen = audit.head(db)[0]
    detail = {
        "title": title,
        "before": before,
        "after": files,
        "arrivals": [{"folder": a.folder, "file_name": a.file.name, "sha256": a.sha256} for a in arrivals],
        "effect": try_out(workspace, workflow, archived(workspace, files), arrivals),
        "seen": seen,
    }
    change_id = secrets.token_hex(6)
    with workspace.warehouse.transaction() as db:
        audit.record(db, [audit.Entry(TRIED, workflow.name, change_id, detail, actor)])
    return change_id


def find_change(db: Connection, change_id: str) -> Change | None:
    query = "FROM audit_log WHERE event IN (?, ?) AND subject = ? ORDER BY position"
    if not (entries := select(db, query, [TRIED, SAVED, change_id])):
        return None
    tried, detail = entries[0], entries[0]["detail"]
    effect = detail["effect"] | {
        name: {code: Decimal(amount) for code, amount in detail["effect"][name].items()}
        for name in ("cash_closed", "cash_set_aside")
    }
    for case in (case for own in effect["cases"].values() for case in own):
        case["cash"] = case["cash"] and Decimal(case["cash"])
    awaiting = CaseState.AWAITING_CONFIRMATION.value
    waits = CASES.rows(db, case_id=case_id_for(tried["workflow"], place_of(change_id), KIND), state=awaiting)
    return Change(
        id=change_id,
        workflow=tried["workflow"],
        tried_by=tried["actor"],
        tried_at=tried["recorded_at"],
        position=detail["seen"],
        effect=Effect(**effect),
        state="saved" if entries[1:] else awaiting if waits else "tried",
        **{name: detail[name] for name in ("title", "before", "after", "arrivals")},
    )


def stored_change(db: Connection, change_id: str) -> Change:
    change = find_change(db, change_id)
    assert change is not None
    return change


def _carry_out(step: Step, case: Case, decision: Decision) -> None:
    change = unsaved(step.workspace, step.db, case.figures["change_id"])
    close_request(step, case)
    write_change(step, change, {"reason": decision.reason, "proposed_by": decision.decided_by})


def unsaved(workspace: Workspace, db: Connection, change_id: str) -> Change:
    """Raises if it is saved, or if one of its files has changed, also under another suffix."""
    if (change := stored_change(db, change_id)).state == "saved":
        raise ConflictError("This change is saved already.")
    later = select(
        db, "SELECT detail FROM audit_log WHERE event = ? AND position > ?", [SAVED, change.position]
    )
    replaced = {name.casefold().rpartition(".")[0] for row in later for name in row["detail"]["after"]}
    for name, sha256 in change.before.items():
        # It is as `after` has it if a save was cut off before its commit.
        is_edited = present_hash(workspace, name) not in (sha256, change.after[name])
        if is_edited or name.casefold().rpartition(".")[0] in replaced:
            raise ConflictError(f"reference/{name} has changed since this was tried. Start again from it.")
    return change


def write_change(step: Step, change: Change, told: Mapping[str, str]) -> None:
    workspace = step.workspace
    detail = {"summary": change.title, "before": change.before, "after": change.after, **told}
    audit.record(step.db, [audit.Entry(SAVED, change.workflow, change.id, detail, step.actor)])
    for name, content in archived(workspace, change.after).items():
        if content:
            with replacing(_inside_reference(workspace, name)) as draft:
                shutil.copyfile(content, draft)
        else:
            _inside_reference(workspace, name).unlink(missing_ok=True)
    for own in change.arrivals:
        put_in_inbox(workspace, own["folder"], own["file_name"], own["sha256"])


def _inside_reference(workspace: Workspace, name: str) -> Path:
    parts = PurePosixPath(name).parts
    if not parts or any(part.startswith((".", "/")) or "\\" in part or "\0" in part for part in parts):
        raise ReconError(f"{quoted(name)} is no file in reference/.")
    return workspace.reference.joinpath(*parts)


def place_of(change_id: str) -> str:
    return f"~change {change_id}"


SAVE = Action(
    "save_change",
    "Save the change",
    "The files in reference/ are replaced, and the results compared again.",
    settles=False,
    cash=lambda db, case, _: stored_change(db, case.figures["change_id"]).at_stake,
    effect=_carry_out,
    turned_down=close_request,
)
