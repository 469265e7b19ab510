"""Each account's statement, its cases and its verdict."""

from collections.abc import Collection, Sequence
from decimal import Decimal

from recon_dagster.casebook.models import Finding
from recon_dagster.engine.bench import Statement, StatementLine
from recon_dagster.engine.contract import Outcome, Run
from recon_dagster.ledgers import findings, tables
from recon_dagster.ledgers.models.stored import Booked, StoredAccount, Verdict
from recon_dagster.ledgers.readers.definitions import cash_definition
from recon_dagster.ledgers.rules.balancing import Position
from recon_dagster.ledgers.settings import LedgersSettings
from recon_dagster.ledgers.tables.queries import IS_OPEN, ITEMS_IN_RUN, accounts_where, items_where, script
from recon_dagster.ledgers.views.statement import (
    position_of,
    signature_text,
    statement_markdown,
    statement_of,
)
from recon_dagster.warehouse.tables import Connection, Row


def reconciliation(run: Run) -> dict[str, Outcome]:
    with run.read() as db:
        accounts = accounts_where(db, partition_key=list(run.keys), is_keyed=False)
        return {account.partition_key: _judge(run, db, account) for account in accounts}


def _judge(run: Run, db: Connection, account: StoredAccount) -> Outcome:
    key, definition = account.partition_key, cash_definition(run.workspace.reference, account.reconciliation)
    position, live = position_of(db, account, None, ITEMS_IN_RUN), findings.case_states(db, key)
    accepted = findings.accepted_among(live)
    statement = statement_of(run.workspace, db, position, list(position.obstacles(accepted)))
    items = items_where(db, key, IS_OPEN, items=ITEMS_IN_RUN)
    ((compared, matched, differences),) = db.execute(script("tally", ITEMS_IN_RUN), {"key": key}).fetchall()
    of_items = list(findings.item_findings(position, definition, items))
    most = run.workspace.settings(LedgersSettings).max_cases
    states = [side.state for side in position.sides.values()]
    questions = [*account.questions, *(question for state in states for question in state.questions)]
    have_come = [state.reach is not None for state in states]
    return Outcome(
        _verdict(position, items, of_items, accepted, compared, differences),
        compared,
        matched,
        {tables.RECONCILIATION: _rows(statement) if any(have_come) else []},
        [
            *findings.account_findings(position, definition, items),
            *findings.lapse_findings(account, statement.signatures),
            *findings.capped(account, of_items, live, most),
        ],
        report=statement_markdown(statement) if any(have_come) else "",
        questions=questions,
        # Without one side, or while a question is open, an item that is gone may only be missing.
        closes_cases=not questions and (all(have_come) or not account.senders),
    )


def _verdict(
    position: Position,
    items: Sequence[Booked],
    of_items: Sequence[Finding],
    accepted: Collection[str],
    compared: int,
    differences: Decimal,
) -> Verdict:
    sides = position.sides.values()
    if position.questions:
        return Verdict.HELD
    is_faulty = position.faults(accepted) or any(side.opening_fault for side in sides)
    if is_faulty or any(map(findings.is_due, of_items)) or (position.unexplained and position.have_both_come):
        return Verdict.DIFFERS
    has_balances = position.unexplained is not None
    is_behind = any(not side.has_come(item.day) for side in sides for item in items[-1:])
    if not position.have_both_come or is_behind or not (compared or has_balances):
        return Verdict.WAITING
    return Verdict.IN_TRANSIT if items else Verdict.EXPLAINED if differences else Verdict.AGREES


def _rows(statement: Statement) -> list[Row]:
    signature = vars(StatementLine("total", signature_text(statement), None)) | {"kind": "signature"}
    lines = [*map(vars, statement.lines), signature]
    return [{"as_of": statement.day, "line": number, **line} for number, line in enumerate(lines, 1)]
