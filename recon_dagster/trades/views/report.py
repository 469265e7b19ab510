"""A review as JSON, as text for a terminal, and as Markdown."""

from collections.abc import Collection

from recon_dagster.core.text import counted, markdown_table, markdown_text, one_line, text_table
from recon_dagster.trades.findings import QUESTIONS, break_finding, break_summary, doubt_finding
from recon_dagster.trades.models import DoubtKind, Key, extraction_result, written
from recon_dagster.trades.rules.review import Review

_SHOWN = (Key.TRADE_ID, Key.COUNTERPARTY, Key.VALUEDATE, Key.DISPLAY_CCY, Key.PV, Key.BREAKCLAUSE)
_HEADINGS = ("Murex id", "Counterparty", "Value date", "Currency", "PV", "Break", "Legal entity")


def document(review: Review, text: str) -> dict[str, object]:
    findings = [
        *(doubt_finding(d, "") for d in review.open_doubts),
        *(break_finding(b, "") for b in review.breaks),
    ]
    return {
        "verdict": review.verdict,
        "extraction": extraction_result(review.trades).model_dump(),
        "findings": [
            {"trade_id": trade_id, "kind": f.kind, "field": f.detail["field"], "summary": f.summary}
            for f in findings
            for trade_id in f.detail["trade_ids"] or [None]
        ],
        "sources": [
            {
                "trade_id": trade.trade_id,
                "field": key,
                "origin": value.origin,
                "text": text[slice(*value.span)],
            }
            for trade in review.trades
            for key, value in trade.values.items()
            if value.span and value.value is not None
        ],
        "warnings": list(review.warnings),
    }


def as_text(review: Review) -> str:
    """Without the questions, which `recon check` lists after it."""
    table = [text_table(_HEADINGS, _rows(review), right=["PV"])] if review.trades else []
    remarks = "\n".join(f"- {one_line(remark)}" for remark in _remarks(review, QUESTIONS))
    return "\n\n".join(filter(None, [_headline(review), *table, remarks]))


def as_markdown(review: Review, label: str) -> str:
    table = [markdown_table(_HEADINGS, _rows(review))] if review.trades else []
    remarks = "\n".join(f"- {markdown_text(remark)}" for remark in _remarks(review))
    return "\n\n".join(filter(None, [f"## {markdown_text(label)}", _headline(review), *table, remarks]))


def _headline(review: Review) -> str:
    trades, doubts = counted(len(review.trades), "trade"), f"{len(review.open_doubts)} to look at"
    if review.is_compared:
        return f"{trades}, {doubts}, {counted(len(review.breaks), 'break')}."
    return f"{trades} extracted, {doubts}, no booked trades to compare with."


def _rows(review: Review) -> list[list[str]]:
    return [[*(written(t[key]) or "?" for key in _SHOWN), t.legal_entity or ""] for t in review.trades]


def _remarks(review: Review, without: Collection[DoubtKind] = ()) -> list[str]:
    doubts = [doubt.summary for doubt in review.open_doubts if doubt.kind not in without]
    return [*doubts, *map(break_summary, review.breaks), *review.warnings]
