"""The stages: read each e-mail's trades, then compare them with the booked ones.

Every command imports this module, so the readers, whose patterns are slow to compile, are imported when used.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial

from recon_dagster.casebook.decisions import Standing, standing_decisions
from recon_dagster.casebook.models import Case, Finding
from recon_dagster.casebook.tables import CASES
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Outcome, Run, Workspace
from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.llm.tasks import MODEL
from recon_dagster.trades.findings import break_finding, doubt_finding
from recon_dagster.trades.models import (
    NAME,
    Doubt,
    DoubtKind,
    Email,
    Extraction,
    Key,
    Stated,
    Term,
    Trade,
    Value,
)
from recon_dagster.trades.readers.entities import load_directory
from recon_dagster.trades.rules.breaks import other_names
from recon_dagster.trades.rules.review import look_up, review
from recon_dagster.trades.settings import BOOKED_FILE, COUNTERPARTIES_FILE, TradesSettings
from recon_dagster.trades.tables import BREAKS, DOUBTS, EMAILS, ITEMS, SPANS, TERMS, WARNINGS
from recon_dagster.trades.views.report import as_markdown
from recon_dagster.warehouse.tables import Connection, Row, Table
from recon_dagster.workspace.pending import Fetch


@dataclass(frozen=True)
class ReadEmail:
    text: str
    extraction: Extraction  # with the open doubts alone
    findings: Sequence[Finding]  # decided ones too, so that their decisions stand
    fetches: Sequence[Fetch]


def extract_items(run: Run) -> dict[str, Outcome]:
    outcomes = dict.fromkeys(run.keys, Outcome("withdrawn"))
    for key, email in read_emails(run.workspace, run.keys).items():
        trades = email.extraction.trades
        rows: dict[Table, Sequence[object]] = {
            ITEMS: [{k.value: t[k] for k in Key} | {"legal_entity": t.legal_entity} for t in trades],
            SPANS: [row for trade in trades for row in _spans(trade, email.text)],
            TERMS: [{"trade_id": t.trade_id, **asdict(stated)} for t in trades for stated in t.terms],
            DOUBTS: email.extraction.doubts,
            WARNINGS: [{"warning": warning} for warning in email.extraction.warnings],
        }
        outcomes[key] = Outcome(rows=rows, findings=email.findings, fetches=email.fetches)
    return outcomes


def compare_with_bookings(run: Run) -> dict[str, Outcome]:
    from recon_dagster.trades.readers.bookings import load_bookings

    workspace = run.workspace
    with run.read() as db:
        labels = {row["partition_key"]: row["file_name"] for row in _emails(db, run.keys)}
        items, doubts, warnings = (
            grouped(table.rows(db), lambda row: row["partition_key"]) for table in (ITEMS, DOUBTS, WARNINGS)
        )
        terms = grouped(TERMS.rows(db), lambda row: (row["partition_key"], row["trade_id"]))
    trades = {
        key: [_trade(row, terms.get((key, row["trade_id"]), ())) for row in items.get(key, ())]
        for key in labels
    }
    file = workspace.reference_file(BOOKED_FILE)
    booked = load_bookings(workspace, file) if file else None
    names = [name for own in trades.values() for name in other_names(own, booked)]
    counterparties = workspace.reference_file(COUNTERPARTIES_FILE)
    directory = load_directory(counterparties, names) if names else None
    outcomes = {}
    for key, label in labels.items():
        extraction = Extraction(
            trades[key],
            [Doubt(DoubtKind(r["kind"]), r["summary"], tuple(r["trade_ids"])) for r in doubts.get(key, ())],
            [row["warning"] for row in warnings.get(key, ())],
        )
        result = review(extraction, booked, directory, workspace.settings(TradesSettings).pv_tolerance)
        outcomes[key] = Outcome(
            result.verdict,
            result.compared,
            result.matched,
            {BREAKS: result.breaks},
            [break_finding(found, label) for found in result.breaks],
            report=as_markdown(result, label),
            questions=result.questions,
        )
    return outcomes


def read_emails(workspace: Workspace, keys: Sequence[str]) -> dict[str, ReadEmail]:
    """With the model's archived replies, people's decisions and the counterparties applied."""
    from recon_dagster.trades.readers.corrections import with_decisions
    from recon_dagster.trades.readers.extraction import Extractor

    with workspace.warehouse.read() as db:
        rows = {row["partition_key"]: row for row in _emails(db, keys)}
        standing = standing_decisions(db, NAME, keys)
        decided = CASES.rows(db, case_id=[decision.case_id for decision in standing.by_case.values()])
    cases = grouped((Case(**row) for row in decided), lambda case: case.partition_key)
    extractor, extractions, fetches = Extractor(workspace), {}, {}
    for key, row in rows.items():
        email = Email(*(row[field.name] for field in fields(Email)))
        extraction = extractor.by_rules(email)
        asked = extractor.questions(email, extraction)
        fetches[key] = [Fetch(key, MODEL, question) for _, question in asked]
        for task, question in asked:
            extraction = extractor.with_reply(email, extraction, workspace.model.recall(task, question))
        decisions = [(case, standing.by_case[key, case.identity]) for case in cases.get(key, ())]
        extractions[key] = with_decisions(extraction, decisions)
    names = (trade[Key.COUNTERPARTY] for extraction in extractions.values() for trade in extraction.trades)
    directory = load_directory(workspace.reference_file(COUNTERPARTIES_FILE), names)
    has_bookings = workspace.reference_file(BOOKED_FILE) is not None
    emails = {}
    for key, extraction in extractions.items():
        is_decided = partial(_is_decided, standing, key)
        found = look_up(extraction, directory, extractor.answers, has_bookings, is_decided)
        findings = [doubt_finding(doubt, rows[key]["file_name"]) for doubt in found.doubts]
        undecided = [doubt for doubt in found.doubts if not is_decided(doubt)]
        emails[key] = ReadEmail(rows[key]["text"], replace(found, doubts=undecided), findings, fetches[key])
    return emails


def _is_decided(standing: Standing, key: str, doubt: Doubt) -> bool:
    return standing.on(key, doubt_finding(doubt, "")) is not None


def _emails(db: Connection, keys: Sequence[str]) -> list[Row]:
    """Those that have not been withdrawn."""
    loaded = [delivery.delivery_id for delivery in loaded_deliveries(db, NAME)]
    return EMAILS.rows(db, partition_key=list(keys), delivery_id=loaded)


def _trade(item: Row, terms: Sequence[Row]) -> Trade:
    stated = tuple(Stated(Term(r["term"]), r["value"], r["currency"], r["rounding"]) for r in terms)
    return Trade(item["trade_id"], {key: Value(item[key]) for key in Key}, item["legal_entity"], stated)


def _spans(trade: Trade, text: str) -> Iterator[Row]:
    for key, value in trade.values.items():
        if value.value is not None:
            start, end = value.span or (None, None)
            source = {"span_start": start, "span_end": end, "source_text": value.span and text[start:end]}
            yield {"trade_id": trade.trade_id, "field": key, "origin": value.origin, **source}
