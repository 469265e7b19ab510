"""The stage for keyed reconciliations: the two sides' latest files, if they are of one date."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.calendars import add_business_days
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted, markdown_table, markdown_text
from recon_dagster.engine.cases.panels import shown
from recon_dagster.engine.contract import Outcome, Run
from recon_dagster.engine.intake.deliveries import get_delivery
from recon_dagster.ledgers import findings, tables
from recon_dagster.ledgers.models import NAME, FaultKind, Origin, Side
from recon_dagster.ledgers.models.stored import StoredAccount, Verdict
from recon_dagster.ledgers.readers.definitions import stored_definition
from recon_dagster.ledgers.readers.keyed.loading import load_tables
from recon_dagster.ledgers.readers.keyed.pairing import KeyedResult, compare_tables
from recon_dagster.ledgers.settings import LedgersSettings
from recon_dagster.ledgers.settings.definition import KeyedDefinition
from recon_dagster.ledgers.tables.queries import LOADED, OF_ACCOUNT, accounts_where, senders_of
from recon_dagster.warehouse.tables import Row, select

_ROWS_IN_REPORT = 200


def differences(run: Run) -> dict[str, Outcome]:
    with run.read() as db:
        accounts = accounts_where(db, partition_key=list(run.keys), is_keyed=True)
    return {account.partition_key: _compare(run, account) for account in accounts}


def _compare(run: Run, account: StoredAccount) -> Outcome:
    workspace, name = run.workspace, account.reconciliation
    definition = stored_definition(workspace.reference, name)
    if not isinstance(definition, KeyedDefinition):
        return Outcome(Verdict.WAITING, closes_cases=False)  # the next intake follows the changed definition
    with run.read() as db:
        query = (
            f"SELECT delivery_id, side, last_day, received_at FROM {LOADED} "
            f"JOIN deliveries USING (delivery_id) WHERE {OF_ACCOUNT} ORDER BY delivery_id"
        )
        latest = _latest(select(db, query, senders_of(account)))
        deliveries = {side: get_delivery(db, delivery_id) for side, (_, delivery_id) in latest.items()}
        answers, live = Answers.load(db, NAME), findings.case_states(db, account.partition_key)
    as_of = max((day for day, _ in latest.values()), default=date.min)
    if behind := [side for side in Side if side not in latest or latest[side][0] < as_of]:
        has = f"Its latest is as of {latest[behind[0]][0]}." if behind[0] in latest else ""
        text = (
            f"There is no file of {behind[0]} as of {as_of}. {has} A file's date is that of its column "
            "As of, or the one in its name, or else the day on which it came."
        )
        return _not_compared(
            account, Verdict.WAITING, findings.SIDE_BEHIND, text, add_business_days(as_of, 1)
        )
    files = [
        (
            workspace.delivered_file(deliveries[side]),
            Origin(side, name, deliveries[side].delivery_id, answers),
        )
        for side in Side
    ]
    with workspace.scratch_database() as scratch:
        try:
            result = compare_tables(scratch, load_tables(scratch, files, definition))
        except ReconError as error:  # each file could be read alone, and the two cannot together
            return _not_compared(account, Verdict.DIFFERS, FaultKind.NOTHING_COMPARED, str(error), None)
    faults = {fault.text: fault for fault in result.faults}  # two files of one name may share one
    of_rows = list(findings.keyed_findings(account, as_of, result))
    rows = [{"as_of": as_of, **row} for row in _rows(result)]
    differing = {own.our_row.number for own in result.differences if not own.is_tolerated}
    return Outcome(
        Verdict.HELD if result.questions else Verdict.AGREES if result.agrees else Verdict.DIFFERS,
        result.paired + sum(map(len, result.unmatched.values())),
        result.paired - len(differing),
        {tables.DIFFERENCES: rows},
        [
            *(findings.keyed_fault(account, fault.kind, fault.text) for fault in faults.values()),
            *findings.capped(account, of_rows, live, workspace.settings(LedgersSettings).max_cases),
        ],
        report=_report(account, as_of, result, rows),
        questions=result.questions,
        closes_cases=not result.faults and not result.questions,
        compared_files=[delivery.delivery_id for delivery in deliveries.values()],
    )


def _latest(files: Sequence[Row]) -> dict[Side, tuple[date, int]]:
    """Each side's latest date, and its last file of that date.

    A file that states no date has that of the other side's file of the same day, or else that day itself.
    """
    came_on = {f["delivery_id"]: f["received_at"].replace(tzinfo=UTC).astimezone().date() for f in files}
    stated = {(f["side"], came_on[f["delivery_id"]]): f["last_day"] for f in files if f["last_day"]}
    latest: dict[Side, tuple[date, int]] = {}
    for file in files:
        side, came = Side(file["side"]), came_on[file["delivery_id"]]
        other = Side.THEIRS if side is Side.OURS else Side.OURS
        dated = file["last_day"] or stated.get((other, came), came), file["delivery_id"]
        latest[side] = max(dated, latest.get(side, dated))
    return latest


def _not_compared(
    account: StoredAccount, verdict: Verdict, kind: str, text: str, opens_on: date | None
) -> Outcome:
    finding = findings.keyed_fault(account, kind, " ".join(text.split()), opens_on)
    report = f"# {markdown_text(account.label)}\n\n{markdown_text(text)}\n"
    return Outcome(verdict, findings=[finding], report=report, closes_cases=False, compared_files=())


def _rows(result: KeyedResult) -> Iterator[Row]:
    for own in result.differences:
        values = {"ours": shown(own.ours), "theirs": shown(own.theirs), "difference": own.amount}
        yield {"key": own.our_row.key, "field": own.field, **values, "is_tolerated": own.is_tolerated}
    blank = dict.fromkeys(("field", "ours", "theirs", "difference"))
    for side, rows in result.unmatched.items():
        yield from (blank | {"key": row.key, side: f"row {row.row}", "is_tolerated": False} for row in rows)


def _report(account: StoredAccount, as_of: date, result: KeyedResult, rows: Sequence[Row]) -> str:
    parts = [
        f"# {markdown_text(account.label)}",
        f"As of {as_of}: {counted(result.rows[Side.OURS], 'row')} in ours and "
        f"{result.rows[Side.THEIRS]:,} in theirs make {counted(result.paired, 'pair')}.",
        *(markdown_text(fault.text) for fault in result.faults),
    ]
    cells = (
        [
            " ".join(row["key"]),
            (row["field"] or "No partner") + ", within its tolerance" * row["is_tolerated"],
            *(shown(row[name]) for name in ("ours", "theirs", "difference")),
        ]
        for row in sorted(rows, key=lambda row: row["is_tolerated"])[:_ROWS_IN_REPORT]
    )
    parts += [markdown_table(("Key", "Column", "Ours", "Theirs", "Difference"), cells)] * bool(rows)
    parts += [f"The workbook lists all {len(rows):,}."] * (len(rows) > _ROWS_IN_REPORT)
    return "\n\n".join(parts) + "\n"
