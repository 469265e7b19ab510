"""A month's figures as tables in words, for the command, the desk and the pack alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from recon_dagster.casebook.periods.closes import Close
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import in_currency
from recon_dagster.core.text import counted, listed
from recon_dagster.engine.cases.panels import Listing, Shown
from recon_dagster.engine.periods.models import Decided, Reach, RollForward, Summary

_NO_CASH = "No cash"
_MOVEMENTS = {
    "opening": "Open at the start",
    "raised": "+Raised",
    "changed": "±Changed",
    "cured": "−Cured",
    "accepted": "−Accepted",
    "written_off": "−Written off",
    "decided": "−Otherwise decided",
    "closing": "=Open at the end",
}


def headline(summary: Summary) -> str:
    carried = sum(band.carried for band in summary.open)
    files = counted(sum(folder.files for folder in summary.delivered), "file")
    agreed = (
        "Nothing was delivered"
        if not summary.result_count
        else f"{summary.matched:,} of {summary.compared:,} items agree, from {files}"
        if summary.compared
        else f"Nothing could be compared in {files}"
    )
    if short := summary.short_accounts:
        agreed += f". The files of {counted(len(short), 'account')} stop before the month's end"
    if not summary.decided and not summary.open:
        return f"{agreed}." + " No case is open." * bool(summary.result_count)
    decided = counted(sum(own.cases for own in summary.decided), "case")
    return f"{agreed}. {decided} decided, {summary.open_count:,} open, {carried:,} carried forward."


def outcome(closes: Sequence[Close]) -> str:
    """What closing, signing or reopening has done."""
    first, names = closes[0], listed(close.workflow for close in closes)
    if not first.is_current:
        return f"{first.period} is open again for {names}. Close {first.close_id} is kept."
    if first.signed_at:
        return f"{first.period} is closed for {names}, as close {first.close_id}."
    return f"{first.period} is frozen for {names}. It takes effect when a different person signs it."


def figure_listings(summary: Summary) -> list[Listing]:
    """Those that have rows."""
    since = f", after the close of {summary.starts_from}" if summary.starts_from else ""
    listings = [
        Listing(
            "Expected",
            ("Files", "Days due", "Days delivered"),
            [(own.files, own.days_due, own.days_delivered) for own in summary.expected],
        ),
        Listing("Delivered", ("Folder", "Files"), [(own.folder, own.files) for own in summary.delivered]),
        Listing(
            "How far the files reach",
            ("Account", "Ours", "Theirs", "If short of the month's end"),
            [(own.label, own.ours, own.theirs, _shortfall(own)) for own in summary.reach],
        ),
        Listing(
            f"Roll-forward{since}",
            ("Currency", *_MOVEMENTS.values()),
            list(_roll_forward(summary.roll_forward)),
        ),
        Listing(
            "Decided",
            ("Action", "Currency", "Cases", "Cash"),
            [
                (_action(own), own.currency, own.cases, _cash(own.cash, own.currency))
                for own in summary.decided
            ],
        ),
        Listing(
            "Open, by age",
            ("Currency", "Age in days", "Cases", "Carried forward", "Cash"),
            [
                (
                    own.currency or _NO_CASH,
                    own.age_days,
                    own.cases,
                    own.carried,
                    _cash(own.cash, own.currency),
                )
                for own in summary.open
            ],
        ),
    ]
    return [listing for listing in listings if listing.rows]


def results_listing(summary: Summary) -> Listing:
    return Listing(
        _partial("Results", len(summary.results), summary.result_count),
        ("Result", "Date", "Compared", "Agree", "Open cases"),
        [(own.label, own.day, own.compared, own.matched, own.open_cases) for own in summary.results],
    )


def carried_listing(summary: Summary, title: str = "Carried forward") -> Listing:
    return Listing(
        _partial(title, len(summary.open_cases), summary.open_count),
        ("Case", "Date", "Subject", "Cash", "Currency", "Carried by, and why"),
        [
            (
                own.case_id,
                own.day,
                own.subject + f" (put off until {own.put_off_until})" * bool(own.put_off_until),
                *((None, None) if own.cash is None else (in_currency(own.cash, own.currency), own.currency)),
                own.carried_by and f"{own.carried_by}: {own.carried_because}",
            )
            for own in summary.open_cases
        ],
    )


def closes_listing(closes: Sequence[Close]) -> Listing:
    """Workflows that went the same way share a row."""
    alike = grouped(closes, lambda close: replace(close, workflow="", record=""))
    rows = [
        (
            str(close.close_id),
            ", ".join(own.workflow for own in together),
            close.state.replace("_", " "),
            f"{close.closed_by}, {close.closed_at:%Y-%m-%d %H:%M}",
            f"{close.signed_by}, {close.signed_at:%Y-%m-%d %H:%M}"
            if close.signed_by
            else "not needed" * bool(close.signed_at),
            close.reason,
            f"{close.reopened_by}: {close.reopening_reason}" if close.reopened_by else "",
        )
        for close, together in alike.items()
    ]
    headings = ("Close", "Workflows", "State", "Closed (UTC)", "Signed (UTC)", "Reason", "Reopened")
    width = len(headings) - (not any(close.reopened_by for close in closes))
    return Listing("Closes", headings[:width], [row[:width] for row in rows])


def _roll_forward(currencies: Sequence[RollForward]) -> Iterator[Sequence[Shown]]:
    for own in currencies:
        amounts = [getattr(own, name) for name in _MOVEMENTS]
        if any(amount.cash for amount in amounts):
            yield (
                own.currency or "No currency",
                *(in_currency(amount.cash, own.currency) for amount in amounts),
            )
    if currencies:
        yield ("Cases", *(sum(getattr(own, name).cases for own in currencies) for name in _MOVEMENTS))


def _shortfall(reach: Reach) -> str:
    if not reach.is_short:
        return ""
    return f"{reach.carried_by}: {reach.carried_because}" if reach.carried_by else f"Not carried: {reach.id}"


def _action(decided: Decided) -> str:
    action = decided.action.replace("_", " ")
    return f"{action}, by the rule {decided.standing_rule}" if decided.standing_rule else action


def _cash(cash: Decimal, currency: str) -> Decimal | None:
    return in_currency(cash, currency) if cash else None


def _partial(title: str, shown: int, total: int) -> str:
    return title if shown == total else f"{title}: {shown} of {total:,}"
