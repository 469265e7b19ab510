"""Changes to reference/: each is tried, shown and then saved, and the audit trail holds every step.

One waits for a second person if it closes cases or sets cash aside above the threshold, or checks less.
"""

import secrets
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path, PurePosixPath

from recon_dagster.casebook import audit, decisions
from recon_dagster.casebook.cases import case_id_for, get_case
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.casebook.models import Case, CaseState, Decision, Finding, Severity
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import CASES
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.files import replacing
from recon_dagster.core.money import readable
from recon_dagster.core.text import counted, listed, printable
from recon_dagster.engine.contract import Action, Step, Workflow, Workspace
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.intake.withdrawals import close_request
from recon_dagster.engine.sources.trials import Effect, put_in_inbox, try_out
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.warehouse.archive import hash_file
from recon_dagster.warehouse.tables import Connection, Row, scalar, select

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
        return case_id_for(self.workflow, _place(self.id), KIND)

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
    waits = CASES.rows(db, case_id=case_id_for(tried["workflow"], _place(change_id), KIND), state=awaiting)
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


def save_change(workspace: Workspace, change: Change, reason: str, actor: str) -> Change:
    """Saves it, or asks for a second person. If it would now do something else, returns a new trial."""
    with workspace.warehouse.read() as db:
        _unsaved(workspace, db, change.id)
    if change.state == "tried" and (again := _tried_again(workspace, change, actor)).effect != change.effect:
        return again
    with workspace.warehouse.transaction() as db:
        step, reason = Step(workspace, db, actor), printable(reason).strip()
        change = _unsaved(workspace, db, change.id)
        if change.state == CaseState.AWAITING_CONFIRMATION:
            case = get_case(db, change.case_id)
            decision = decisions.enact(db, case, decisions.confirm(db, case, reason, actor), settles=False)
            _carry_out(step, case, decision)
        elif decisions.is_above_threshold(change.at_stake, workspace.settings(CasebookSettings)):
            _ask_second_person(step, change, reason)
        else:
            _write(step, change, {"reason": reason})
        return _stored(db, change.id)


def _stored(db: Connection, change_id: str) -> Change:
    change = find_change(db, change_id)
    assert change is not None
    return change


def _tried_again(workspace: Workspace, change: Change, actor: str) -> Change:
    """The change itself, unless something has happened in its workflow since its trial."""
    with workspace.warehouse.read() as db:
        news = "SELECT count(*) FROM audit_log WHERE position > ? AND workflow = ? AND event != ?"
        if not scalar(db, news, [change.position, change.workflow, TRIED]):
            return change
    arrivals = incoming_from(workspace, change.workflow, change.arrivals, change.tried_at)
    workflow = workspace.workflows[change.workflow]
    new_id = try_change(workspace, workflow, change.title, change.after, actor, arrivals)
    with workspace.warehouse.read() as db:
        return _stored(db, new_id)


def _ask_second_person(step: Step, change: Change, reason: str) -> None:
    if not reason:
        raise ReconError("This change needs a reason, for the second person who must confirm it.")
    amounts = listed(f"{readable(amount, 2)} {code}".strip() for code, amount in change.cash.items())
    closes = counted(change.effect.counts["closes"], "case")
    summary = f"{change.title}. It closes {closes}."
    summary += f" It takes {amounts} off cases or sets it aside." if amounts else ""
    summary += f" It checks less: {listed(change.effect.loosened)}." if change.effect.loosened else ""
    figures = {"change_id": change.id, "files": change.after, "cash": change.cash}
    subject = listed(f"reference/{name}" for name in change.after)
    finding = Finding(KIND, KIND, subject, Severity.MAJOR, summary, figures, actions={SAVE.name: {}})
    file_findings(step, change.workflow, _place(change.id), [finding])
    decisions.propose(step.db, get_case(step.db, change.case_id), SAVE.name, "", reason, step.actor)


def _carry_out(step: Step, case: Case, decision: Decision) -> None:
    change = _unsaved(step.workspace, step.db, case.figures["change_id"])
    close_request(step, case)
    _write(step, change, {"reason": decision.reason, "proposed_by": decision.decided_by})


def _unsaved(workspace: Workspace, db: Connection, change_id: str) -> Change:
    """Raises if it is saved, or if one of its files has changed, also under another suffix."""
    if (change := _stored(db, change_id)).state == "saved":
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


def _write(step: Step, change: Change, told: Mapping[str, str]) -> None:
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


def _place(change_id: str) -> str:
    return f"~change {change_id}"


SAVE = Action(
    "save_change",
    "Save the change",
    "The files in reference/ are replaced, and the results compared again.",
    settles=False,
    cash=lambda db, case, _: _stored(db, case.figures["change_id"]).at_stake,
    effect=_carry_out,
    turned_down=close_request,
)
