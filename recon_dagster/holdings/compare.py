"""Reads households from the warehouse, reviews them, and says what to store."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import TypeVar

from recon_dagster.casebook.models import Finding, Severity
from recon_dagster.core.money import ZERO, to_cents
from recon_dagster.holdings import tables
from recon_dagster.holdings.household import assemble
from recon_dagster.holdings.inbox import household_of
from recon_dagster.holdings.models import (
    Balance,
    CheckName,
    Contents,
    Document,
    Flag,
    Line,
    Position,
    Return,
    Review,
    SleeveTag,
    Status,
    Transaction,
    Verdict,
)
from recon_dagster.holdings.readers import role_of
from recon_dagster.holdings.report import markdown, position_fields
from recon_dagster.holdings.rules import review
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.intake.models import PARTITIONS
from recon_dagster.pipeline.contract import Outcome, Step
from recon_dagster.pipeline.deliveries import loaded_deliveries
from recon_dagster.pipeline.delivery_cases import standing_refusals
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection, Table

Entry = TypeVar("Entry")

_SOURCES_CITED = 50
_THIS_ROUND = sys.maxsize
_NO_POSITIONS = Outcome(
    "NO_POSITIONS",
    compared=0,
    matched=0,
    rows={
        tables.CHECKS: [
            {"check_name": name, "status": Status.NOT_CHECKED, "lacked": "positions"} for name in CheckName
        ]
    },
    withheld="No positions have been delivered.",
)


def compare(workspace: Workspace, keys: Sequence[str]) -> dict[str, Outcome]:
    settings = workspace.settings(HoldingsSettings)
    with workspace.warehouse.read() as db:
        partitions = PARTITIONS.rows(db, workflow="holdings", partition_key=list(keys))
        documents = _documents(db, keys)
        refused = defaultdict(list)
        for delivery in standing_refusals(db, "holdings"):
            refused[household_of(delivery.folder)].append(delivery.file_name)
    outcomes = dict.fromkeys(keys, _NO_POSITIONS)
    for partition in partitions:
        household = assemble(documents.pop(partition["partition_key"], []), settings)
        if household.positions:
            household = replace(household, refused_files=refused[partition["label"]])
            outcomes[partition["partition_key"]] = _outcome(partition["label"], review(household, settings))
    return outcomes


def note_rounds(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    """Files that were first reviewed together came together."""
    step.db.execute(
        """
        INSERT OR IGNORE INTO holdings_arrivals
        SELECT delivery_id, done_version
        FROM deliveries JOIN partitions USING (workflow)
        WHERE workflow = 'holdings' AND state = 'loaded' AND partition_key = partition_keys[1]
            AND partition_key IN (SELECT unnest(?))
        """,
        [list(outcomes)],
    )


def _documents(db: Connection, keys: Sequence[str]) -> dict[str, list[Document]]:
    wanted = set(keys)
    deliveries = [d for d in loaded_deliveries(db, "holdings") if wanted.intersection(d.partition_keys)]
    ids = [delivery.delivery_id for delivery in deliveries]

    def entries(table: Table, model: Callable[..., Entry]) -> dict[int, list[Entry]]:
        by_delivery = defaultdict(list)
        for row in table.rows(db, delivery_id=ids):
            by_delivery[row.pop("delivery_id")].append(model(**row))
        return by_delivery

    lines, balances = entries(tables.LINES, Line), entries(tables.BALANCES, Balance)
    sleeves, returns = entries(tables.SLEEVES, SleeveTag), entries(tables.RETURNS, Return)
    transactions = entries(tables.TRANSACTIONS, Transaction)
    rounds = {row["delivery_id"]: row["round"] for row in tables.ARRIVALS.rows(db, delivery_id=ids)}
    documents = defaultdict(list)
    for delivery in deliveries:
        at, name = delivery.delivery_id, delivery.file_name
        contents = Contents(lines[at], balances[at], sleeves[at], transactions[at], returns[at])
        document = Document(
            name, role_of(name), contents, at, delivery.modified_at, rounds.get(at, _THIS_ROUND)
        )
        documents[delivery.partition_keys[0]].append(document)
    return documents


def _outcome(name: str, result: Review) -> Outcome:
    flags, positions, verdict = result.flags, result.household.positions, result.verdict
    report = markdown(name, result)
    summary = {"household": name, "verdict": verdict, "checks_run": result.checks_run, "report": report}
    blocked = verdict is Verdict.BLOCKING
    rows: dict[Table, Sequence[object]] = {
        tables.FLAGS: [
            {"number": number, "check_name": flag.check}
            | {key: getattr(flag, key) for key in ("scope", "finding", "contaminates", "blocking")}
            for number, flag in enumerate(flags, 1)
        ],
        tables.CHECKS: [
            {"check_name": c.name, "status": c.status, "lacked": c.lacked} for c in result.checks
        ],
        tables.VERDICTS: [summary | vars(result.reconciliation)],
        tables.CLEARED: [] if blocked else list(_cleared(positions, flags, verdict)),
    }
    return Outcome(
        verdict,
        compared=len(positions),
        matched=0 if blocked else len(positions) - len({p for flag in flags for p in flag.positions}),
        rows=rows,
        findings=list(_findings(name, result)),
        withheld=" ".join(flag.finding for flag in flags if flag.blocking),
        report=report,
    )


def _cleared(positions: Sequence[Position], flags: Sequence[Flag], verdict: Verdict) -> Iterator[object]:
    caveats: dict[Position, list[str]] = {position: [] for position in positions}
    for flag in flags:
        caveat = f"{flag.check}: {flag.finding} Contaminates {flag.contaminates}."
        for position in flag.positions or positions:
            caveats[position].append(caveat)
    for position in positions:
        yield position_fields(position) | {"verdict": verdict, "caveats": caveats[position]}


def _findings(name: str, result: Review) -> Iterator[Finding]:
    seen: Counter[str] = Counter()
    flags = result.flags
    for flag, cash in zip(flags, _cash_at_stake(flags), strict=True):
        identity = f"{flag.check}/{flag.identity}"
        seen[identity] += 1  # lots of one security can each be flagged
        is_minor = flag.check in (CheckName.COMPLETENESS, CheckName.STALENESS)
        yield Finding(
            identity=f"{identity}#{seen[identity]}",
            kind=flag.check,
            subject=name if flag.scope == "household" else f"{name}: {flag.scope}",
            severity=Severity.MAJOR if flag.blocking else Severity.MINOR if is_minor else Severity.MODERATE,
            summary=f"{flag.finding} Contaminates {flag.contaminates}.",
            figures=flag.figures,
            cash=cash,
            currency=None if cash is None else _currency(flag, result),
            sources=[position.origin for position in (flag.suspects or flag.positions)[:_SOURCES_CITED]],
            detail={"scope": flag.scope, "finding": flag.finding},
        )


def _cash_at_stake(flags: Sequence[Flag]) -> list[Decimal | None]:
    """Cases' cash is added up, so of several flags on the same money only the gravest carries it."""
    cash: list[Decimal | None] = [None] * len(flags)
    gaps: set[Decimal] = set()
    claimed: set[Position] = set()

    def gravity(at: int) -> tuple[bool, bool, Decimal]:
        return flags[at].blocking, flags[at].check is CheckName.RECONCILIATION, abs(flags[at].cash or ZERO)

    for at in sorted(range(len(flags)), key=gravity, reverse=True):
        flag = flags[at]
        if flag.cash is None or (amount := to_cents(flag.cash)) in gaps:
            continue
        if flag.check is CheckName.RECONCILIATION:
            gaps.add(amount)
        elif claimed.issuperset(flag.positions):
            continue
        else:
            claimed.update(flag.positions)
        cash[at] = amount
    return cash


def _currency(flag: Flag, result: Review) -> str:
    stated = (position.currency for position in flag.positions if position.currency)
    return next(stated, result.household.currencies[0])
