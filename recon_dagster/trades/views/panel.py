"""A case's page: the e-mail with each value marked, its trades, and what the case is about."""

from recon_dagster.casebook.models import Case
from recon_dagster.core.money import in_currency
from recon_dagster.core.text import capitalised
from recon_dagster.engine.cases.panels import Block, Highlighted, Listing, Note, Pair, Shown, SideBySide
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.numbers import parse_number
from recon_dagster.trades.models import BreakKind, Fix, Key, Origin, written
from recon_dagster.trades.tables import BREAKS, EMAILS, ITEMS, SPANS, WARNINGS
from recon_dagster.warehouse.tables import Connection, Row

_HEADINGS = ("Value date", "Counterparty", "Legal entity", "Murex id", "Currency", "PV", "Break clause")
_NOTED = {Origin.MODEL: ", pointed to by a model", Origin.PERSON: ", as typed by a person"}


def panel(_: Workspace, db: Connection, case: Case) -> list[Block]:
    key, own_ids = case.partition_key, case.detail.get("trade_ids", [])
    blocks: list[Block] = [Note("Warning", row["warning"]) for row in WARNINGS.rows(db, partition_key=key)]
    items = ITEMS.rows(db, partition_key=key)
    if reading := case.figures.get("reading"):
        blocks.append(Note("Proposed reading of the unread text", reading.replace("; ", "\n"), by_model=True))
    if compared := case.detail.get("pairs"):
        differing = {row["kind"] for row in BREAKS.rows(db, partition_key=key, trade_id=own_ids)}
        currency = next((item["display_ccy"] for item in items if item["trade_id"] in own_ids), None)
        pairs = [
            Pair(
                capitalised(label),
                _typed(booked, kind, currency),
                _typed(stated, kind, currency),
                kind in differing,
            )
            for label, stated, booked, kind in compared
        ]
        blocks.append(SideBySide(f"Trade {own_ids[0]}", "Booked", "E-mail", pairs))
    if suggested := case.actions.get(Fix.CHOOSE_ENTITY):
        blocks.append(
            Listing("Legal entities with a similar name", ("Code", "Name"), list(suggested.items()))
        )
    if items:
        for item in (item for item in items if item["pv"] is not None):
            item["pv"] = in_currency(item["pv"], item["display_ccy"])
        rows = [
            [i[name] if name in ("pv", "valuedate") else written(i[name]) for name in ITEMS.names[1:]]
            for i in items
        ]
        marked = frozenset(at for at, item in enumerate(items) if item["trade_id"] in own_ids)
        blocks.append(Listing("Trades in this e-mail", _HEADINGS, rows, marked))
    for email in EMAILS.rows(db, partition_key=key)[:1]:
        blocks.append(
            Highlighted(email["file_name"], email["text"], _marks(case, SPANS.rows(db, partition_key=key)))
        )
    return blocks


def _typed(value: str | None, kind: str, currency: str | None) -> Shown:
    figure = parse_number(value, ".") if value and kind == BreakKind.PV else None
    return value if figure is None else in_currency(figure, currency)


def _marks(case: Case, spans: list[Row]) -> list[tuple[int, int, str]]:
    """In order and without overlaps, so a currency sign inside its amount has no mark of its own."""
    marks = {
        (row["span_start"], row["span_end"]): Key(row["field"]).label + _NOTED.get(row["origin"], "")
        for row in spans
        if row["source_text"]
    }
    unread = [passage["span"] for passage in case.detail.get("passages", ())]
    for start, end in filter(None, unread or [case.detail.get("span")]):
        if start < end:
            marks.setdefault((start, end), "not read" if unread else "in question")
    kept: list[tuple[int, int, str]] = []
    for start, end in sorted(marks, key=lambda span: (span[0], -span[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end, marks[start, end]))
    return kept
