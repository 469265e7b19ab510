"""A review as Markdown for people, and as JSON for scripts."""

from collections.abc import Iterator
from dataclasses import asdict
from decimal import Decimal

from recon_dagster.core.text import counted, markdown_table, markdown_text
from recon_dagster.holdings.models import Status, Verdict
from recon_dagster.holdings.models.reviews import Review
from recon_dagster.holdings.rules.phrases import money, percent
from recon_dagster.warehouse.tables import Row

FLAG_HEADINGS = ("#", "Check", "Position / scope", "What was found", "Contaminates")
_POSITION_KEYS = (
    *("account", "symbol", "name", "quantity", "price", "market_value", "cost_basis", "sleeve", "asset_type"),
    *("as_of", "acquired", "parent", "source", "currency", "identifier", "fx_rate", "lot"),
)
_ADVICE = {
    Verdict.CLEAN: "nothing was found.",
    Verdict.FLAGS: "the positions can be used, with {} attached.",
    Verdict.BLOCKING: "the drift table would be wrong, so do not compute it. {} in all.",
}


def flag_cells(row: Row) -> list[str]:
    check = row["check_name"] + " (blocking)" * row["blocking"]
    return [str(row["number"]), check, row["scope"], row["finding"], row["contaminates"]]


def document(review: Review) -> dict[str, object]:
    return {
        "verdict": review.verdict,
        "reconciliation": {
            name: None if value is None else f"{value or Decimal(0):.2f}"
            for name, value in asdict(review.reconciliation).items()
        },
        "checks": {check.name.value: check.status for check in review.checks},
        "lacked": {check.name.value: check.lacked for check in review.checks if check.lacked},
        "flags": [flag.fields() for flag in review.flags],
        "notes": list(review.household.notes),
        "positions": [{key: getattr(p, key) for key in _POSITION_KEYS} for p in review.household.positions],
    }


def markdown(name: str, review: Review, *, with_questions: bool = True) -> str:
    asked = [f"**Question:** {markdown_text(q.wording)}" for q in review.questions if with_questions]
    return "\n\n".join([*_paragraphs(name, review), *asked]) + "\n"


def _paragraphs(name: str, review: Review) -> Iterator[str]:
    flags = review.flags
    yield f"# Data sanity — {markdown_text(name)}"
    yield _totals(review)
    found = [
        counted(len(each), noun) for noun, each in (("flag", flags), ("question", review.questions)) if each
    ]
    advice = _ADVICE[review.verdict].format(" and ".join(found))
    yield f"**Verdict: {review.verdict}** — {review.checks_run} of {len(review.checks)} checks ran; {advice}"
    yield markdown_table(FLAG_HEADINGS, list(map(flag_cells, review.flag_rows)))
    passed = [
        check.name + (f" (lacked {markdown_text(check.lacked)})" if check.lacked else "")
        for check in review.checks
        if check.status is Status.PASSED
    ]
    yield f"**Passed:** {', '.join(passed) or 'none'}."
    not_run = [check for check in review.checks if check.status is Status.NOT_CHECKED]
    reasons = "".join(f"\n- {check.name}: lacked {markdown_text(check.lacked)}." for check in not_run)
    yield f"**Could not run:**\n{reasons}" if not_run else "**Could not run:** none."
    yield from map(markdown_text, review.household.notes)


def _totals(review: Review) -> str:
    figures = review.reconciliation
    stated = next((position.currency for position in review.household.positions if position.currency), "")
    unit = f" {markdown_text(stated)}" if stated else ""

    def shown(amount: Decimal | None, otherwise: str) -> str:
        return otherwise if amount is None else money(amount) + unit

    share = "" if figures.difference_pct is None else f" ({percent(figures.difference_pct)})"
    return (
        f"- Holdings total: {shown(figures.holdings_total, 'none, because the currencies differ')}\n"
        f"- Reported value: {shown(figures.reported_value, 'none')}\n"
        f"- Difference: {shown(figures.difference, 'not known')}{share}"
    )
