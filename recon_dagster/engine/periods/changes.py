"""Finds the signed figures that later data has changed. No result reads a close: only this does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.casebook.cases import sync_cases
from recon_dagster.casebook.models import Case, Finding, Severity
from recon_dagster.casebook.periods.closes import CHANGED_AFTER_CLOSE, Close, standing_closes
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.core.canonical import digest
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, cash_text
from recon_dagster.core.text import counted, one_line
from recon_dagster.engine.cases.panels import Block, Pair, SideBySide
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.periods.balances import BALANCE, changed_balances
from recon_dagster.engine.periods.figures import define_figures
from recon_dagster.engine.periods.records import frozen_table
from recon_dagster.engine.periods.scripts import run_script
from recon_dagster.formats.months import bounds
from recon_dagster.warehouse.tables import Connection, Row, select

_CHANGES_SHOWN = 50
_CLOSED_WORKFLOWS = "SELECT DISTINCT workflow FROM period_closes WHERE state = 'closed' ORDER BY 1"
# A partition that is withdrawn and delivered again counts its versions from 1, so the count is not enough.
_STAMP = "(hash(done_version, compared_at, result_digest) >> 1)::BIGINT"
# A partition that is pending is left until it has been compared, and one that is gone has no version.
_UNREVIEWED = f"""
    SELECT partition_key, stamp
    FROM (SELECT *, {_STAMP} AS stamp FROM partitions WHERE workflow = $1) AS own
    FULL JOIN (FROM period_reviews WHERE workflow = $1) AS reviewed USING (partition_key)
    WHERE stamp IS DISTINCT FROM reviewed.version AND own.version IS NOT DISTINCT FROM done_version
      AND $1 IN ({_CLOSED_WORKFLOWS})
    ORDER BY 1
"""


def unreviewed(db: Connection, workflow: str) -> dict[str, int | None]:
    """The partitions that have changed since they were last set against the closed months."""
    return dict(db.execute(_UNREVIEWED, [workflow]).fetchall())


def outstanding_reviews(db: Connection) -> dict[str, dict[str, int | None]]:
    names = [name for (name,) in db.execute(_CLOSED_WORKFLOWS).fetchall()]
    return {name: versions for name in names if (versions := unreviewed(db, name))}


def review(workspace: Workspace) -> int:
    """Opens and closes the cases about changed figures. Returns how many partitions it looked at."""
    with workspace.warehouse.transaction() as db:
        outstanding = outstanding_reviews(db)
        for name, versions in outstanding.items():
            _review(workspace, db, workspace.workflows[name], list(versions))
            mark_reviewed(db, name)
    return sum(map(len, outstanding.values()))


def mark_reviewed(db: Connection, workflow: str) -> None:
    """At the version last compared, so that a pending partition is looked at again."""
    db.execute("DELETE FROM period_reviews WHERE workflow = ?", [workflow])
    versions = f"SELECT workflow, partition_key, {_STAMP} FROM partitions WHERE workflow = ?"
    db.execute(f"INSERT INTO period_reviews {versions}", [workflow])


def cases_about(db: Connection, close: Close) -> dict[str, str]:
    """By place, the ids of the cases about the month's changed figures, unless those are as signed again."""
    query = (
        "SELECT partition_key, case_id FROM cases "
        "WHERE workflow = ? AND kind = ? AND identity = ? AND state != 'closed' ORDER BY subject"
    )
    return dict(db.execute(query, [close.workflow, CHANGED_AFTER_CLOSE, close.period]).fetchall())


def drop_cases(workspace: Workspace, db: Connection, close: Close) -> None:
    """Once the month is reopened, its figures are free to change."""
    _file(workspace, db, close, {place: [] for place in cases_about(db, close)})


def change_panel(case: Case) -> list[Block]:
    pairs = [Pair(label, was, has, was != has) for label, was, has in case.detail["figures"]]
    return [SideBySide(f"The close of {case.identity}", "Signed", "Now", pairs)]


def _review(workspace: Workspace, db: Connection, workflow: Workflow, keys: Sequence[str]) -> None:
    # While a question is open, a figure that is gone may only be hidden. Its answer has it compared again.
    held = db.execute("SELECT place FROM raised_questions WHERE workflow = ?", [workflow.name]).fetchall()
    keys = sorted(set(keys) - {place for (place,) in held})
    define_figures(db, workflow, keys)
    for close in standing_closes(db, workflow.name):
        first, last = bounds(close.period)
        frozen = {name: frozen_table(workspace, close, name) for name in ("cases", "figures")}
        values = {"workflow": workflow.name, "close_id": close.close_id, "first": first, "last": last}
        run_script(
            db, "changes", keys=keys, patterns=list(workflow.dating.detail_figures), **values, **frozen
        )
        changed = select(db, "FROM changed_figures ORDER BY partition_key, item")
        changed += changed_balances(workspace, db, workflow, close)
        known = cases_about(db, close)
        findings: dict[str, list[Finding]] = {p: [] for key in keys if (p := _place(close, key)) in known}
        for key, rows in grouped(changed, lambda row: row["partition_key"]).items():
            findings[_place(close, key)] = [_finding(close, rows)]
        _file(workspace, db, close, findings)


def _place(close: Close, key: str) -> str:
    return f"~closed {close.period} {key}"


def _file(workspace: Workspace, db: Connection, close: Close, findings: dict[str, list[Finding]]) -> None:
    if findings:
        settings, mail = workspace.settings(CasebookSettings), workspace.settings(MailSettings)
        sync_cases(db, close.workflow, findings, settings, mail)


def _finding(close: Close, rows: Sequence[Row]) -> Finding:
    cash: defaultdict[str, Decimal] = defaultdict(Decimal)
    for row in rows:
        for code, amount in _moved(row):
            # A balance comes last, and has moved with the entries before it.
            cash[code] = max(cash[code], amount) if row["item"] == BALANCE else cash[code] + amount
    currency = max(filter(cash.__getitem__, cash), key=cash.__getitem__, default=None)
    shown = [line for row in rows[:_CHANGES_SHOWN] for line in _side_by_side(row)]
    label, was, has = max(shown, key=lambda line: line[1] != line[2])
    more = f" {counted(len(rows) - 1, 'other item')} changed too." * (len(rows) > 1)
    return Finding(
        identity=close.period,
        kind=CHANGED_AFTER_CLOSE,
        subject=rows[0]["label"],
        severity=Severity.MAJOR,
        summary=one_line(f"Since {close.period} was closed, {label} went from {was} to {has}.{more}"),
        figures={"period": close.period, "changed": len(rows), "digest": digest(rows)[:16]},
        cash=None if currency is None else cash[currency],
        currency=currency or None,
        detail={"figures": shown},
    )


def _moved(row: Row) -> Iterator[tuple[str, Decimal]]:
    """By currency, how far the side that moved most has moved."""
    states = [(state, sign) for state, sign in ((row["was"], -1), (row["has"], 1)) if state]
    for code, own in grouped(states, lambda pair: pair[0]["currency"] or "").items():
        moves = (
            sum((sign * (state[side] or ZERO) for state, sign in own), ZERO) for side in ("ours", "theirs")
        )
        yield code, max(map(abs, moves))


def _side_by_side(row: Row) -> Iterator[tuple[str, str, str]]:
    """What it is, as it was signed, and as it is now."""
    signed, now = _in_words(row["was"]), _in_words(row["has"])
    for name in dict.fromkeys((*signed, *now)):
        label = f"{name} of {row['item']}" if row["item"] else name
        yield label, signed.get(name, "nothing"), now.get(name, "nothing")


def _in_words(state: Row | None) -> dict[str, str]:
    if state is None:
        return {}
    sides = {"our amount": state["ours"], "their amount": state["theirs"]}
    words = {name: cash_text(own, state["currency"]) for name, own in sides.items() if own is not None}
    return words | {"the detail": state["detail"] or "a result"}
