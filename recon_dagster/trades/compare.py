"""Reads e-mails and decisions from the warehouse, calls the rules, and returns each e-mail's outcome."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.decisions import standing_decisions
from recon_dagster.intake.pending import Fetch
from recon_dagster.llm.tasks import MODEL
from recon_dagster.pipeline.contract import Outcome
from recon_dagster.pipeline.deliveries import loaded_deliveries
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.trades.models import Email, Key, Trade
from recon_dagster.trades.reading import Reader
from recon_dagster.trades.report import as_markdown
from recon_dagster.trades.rules.review import Review, review, with_corrections
from recon_dagster.trades.settings import BOOKED_FILE, COUNTERPARTIES_FILE
from recon_dagster.trades.tables import BREAKS, EMAILS, ITEMS, SPANS, WARNINGS
from recon_dagster.trades.task import QUOTE_TRADES
from recon_dagster.warehouse.tables import Row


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
        answers = Answers.load(db, "trades")
    reader = Reader(workspace)
    emails = {
        row["partition_key"]: Email(row["subject"], row["text"], row["attachments"], row["red_offsets"])
        for row in rows
    }
    labels = {row["partition_key"]: row["file_name"] for row in rows}
    extractions, fetches = {}, {}
    for key, email in emails.items():
        extraction = reader.by_rules(email)
        question = reader.question(email, extraction)
        fetches[key] = [Fetch(key, MODEL, question)] if question else []
        reply = workspace.model.recall(QUOTE_TRADES, question) if question else None
        extractions[key] = with_corrections(
            reader.with_reply(email, extraction, reply), partial(standing.on, key)
        )
    files = reader.reference_file(COUNTERPARTIES_FILE), reader.reference_file(BOOKED_FILE)
    reference = reader.reference(extractions.values(), *files, answers)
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
        len(result.trades),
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
