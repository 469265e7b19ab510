"""Reads e-mails and decisions from the warehouse, calls the rules, and returns each e-mail's outcome."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial

from recon_dagster.casebook.decisions import standing_decisions
from recon_dagster.casebook.models import Case, Decision
from recon_dagster.casebook.tables import CASES
from recon_dagster.engine.contract import Outcome, Workspace
from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.llm.tasks import MODEL
from recon_dagster.trades.models import Email, Key, Trade
from recon_dagster.trades.reading import Reader
from recon_dagster.trades.report import as_markdown
from recon_dagster.trades.rules.decided import with_decisions
from recon_dagster.trades.rules.review import Review, review
from recon_dagster.trades.settings import BOOKED_FILE, COUNTERPARTIES_FILE
from recon_dagster.trades.tables import BREAKS, EMAILS, ITEMS, SPANS, WARNINGS
from recon_dagster.warehouse.tables import Row
from recon_dagster.workspace.pending import Fetch


@dataclass(frozen=True)
class Reviewed:
    email: Email
    label: str
    review: Review
    fetches: Sequence[Fetch]


def review_partitions(workspace: Workspace, keys: Sequence[str]) -> dict[str, Reviewed]:
    """Those whose e-mail still counts."""
    with workspace.warehouse.read() as db:
        loaded = {delivery.delivery_id for delivery in loaded_deliveries(db, "trades")}
        rows = [row for row in EMAILS.rows(db, partition_key=list(keys)) if row["delivery_id"] in loaded]
        standing = standing_decisions(db, "trades", keys)
        decided: dict[str, list[tuple[Case, Decision]]] = {}
        for row in CASES.rows(db, case_id=[decision.case_id for decision in standing.by_case.values()]):
            case = Case(**row)
            decision = standing.by_case[case.partition_key, case.identity]
            decided.setdefault(case.partition_key, []).append((case, decision))
    reader = Reader(workspace)
    emails = {row["partition_key"]: Email(*(row[field.name] for field in fields(Email))) for row in rows}
    labels = {row["partition_key"]: row["file_name"] for row in rows}
    extractions, fetches = {}, {}
    for key, email in emails.items():
        extraction = reader.by_rules(email)
        asked = reader.questions(email, extraction)
        fetches[key] = [Fetch(key, MODEL, question) for _, question in asked]
        for task, question in asked:
            extraction = reader.with_reply(email, extraction, workspace.model.recall(task, question))
        extractions[key] = with_decisions(extraction, decided.get(key, ()))
    files = reader.reference_file(COUNTERPARTIES_FILE), reader.reference_file(BOOKED_FILE)
    reference = reader.reference(extractions.values(), *files)
    return {
        key: Reviewed(
            emails[key],
            labels[key],
            review(extraction, reference, labels[key], partial(standing.on, key)),
            fetches[key],
        )
        for key, extraction in extractions.items()
    }


def compare(workspace: Workspace, keys: Sequence[str]) -> Mapping[str, Outcome]:
    reviewed = review_partitions(workspace, keys)
    return {key: _outcome(reviewed[key]) if key in reviewed else Outcome("withdrawn", 0, 0) for key in keys}


def _outcome(reviewed: Reviewed) -> Outcome:
    result = reviewed.review
    return Outcome(
        result.verdict,
        result.compared,
        result.matched,
        {
            ITEMS: [
                {key.value: t[key] for key in Key} | {"legal_entity": t.legal_entity} for t in result.trades
            ],
            SPANS: [row for trade in result.trades for row in _spans(trade, reviewed.email.text)],
            BREAKS: result.breaks,
            WARNINGS: [{"warning": warning} for warning in result.warnings],
        },
        result.findings,
        reviewed.fetches,
        report=as_markdown(result, reviewed.label),
        questions=result.questions,
    )


def _spans(trade: Trade, text: str) -> Iterator[Row]:
    for key, value in trade.values.items():
        if value.value is not None:
            start, end = value.span or (None, None)
            source = {
                "span_start": start,
                "span_end": end,
                "source_text": text[start:end] if value.span else None,
            }
            yield {"trade_id": trade.trade_id, "field": key, "origin": value.origin, **source}
