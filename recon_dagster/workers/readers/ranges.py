"""Ranges of days within a month, as people write them: "du 1er au 15 octobre", "Oct 1 - Oct 31, 2025"."""

import re
from datetime import date

from recon_dagster.core.text import folded, one_line
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.months import period_of

Span = tuple[date, date]

DATE = r"\d{1,4}[-./]\d{1,2}[-./]\d{1,4}"
DAY = r"\d{1,2}(?:er|st|nd|rd|th)?"
_MONTH = r"[^\W\d_]{3,9}\.?"
SPELT = rf"{DAY} {_MONTH}(?: 20\d\d)?"
_FROM = r"(?i)(?:\b(?:du|from) )?"
_DAY_FIRST = re.compile(
    rf"{_FROM}(?<![\d./-])(?P<first>{DATE}|{SPELT}|{DAY}(?= au | to | ?[-–] ?\d\d? [a-z]))"
    rf"(?: au | to |[^\w]{{1,5}})(?P<last>{DATE}|{SPELT})(?!\d)"
)
# After a day, as in "1 Oct 25 - 31 Oct 25", the number that follows the month is a year.
_MONTH_FIRST = re.compile(
    rf"{_FROM}(?<!\b\d )(?<!\b\d\d )\b(?P<month>{_MONTH}) (?P<first>{DAY})(?:,? (?P<year>20\d\d))?"
    rf"(?: to | through | ?[-–] ?)(?:(?P<last_month>{_MONTH}) )?(?P<last>{DAY})\b"
    r"(?:,? (?P<last_year>20\d\d))?"
)


def spans_in(text: str, period: str) -> list[Span]:
    matches = (match for form in (_DAY_FIRST, _MONTH_FIRST) for match in form.finditer(one_line(text)))
    return [span for match in matches if (span := _span(match, period))]


def without_spans(text: str, period: str) -> str:
    """With the word `month` for each range that `spans_in` reads."""
    if spans_in(text, period):
        for form in (_DAY_FIRST, _MONTH_FIRST):
            text = form.sub(lambda match: "month" if _span(match, period) else match[0], one_line(text))
    return text


def _span(match: re.Match[str], period: str) -> Span | None:
    ends = [match["first"], match["last"]]
    if match.re is _MONTH_FIRST:
        ends[0] += f" {match['month']} {match['year'] or ''}"
        ends[1] += f" {match['last_month'] or match['month']} {match['last_year'] or ''}"
    first, last = (_day(folded(end).strip(), period) for end in ends)
    return (first, last) if first and last and first <= last else None


def _day(text: str, period: str) -> date | None:
    """A day of this month, with or without its month and its year."""
    bare = f"{period}-{text.rstrip('erstndh')}"
    readings = (
        parse_date(t, o) for t in (text, f"{text} {period[:4]}", bare) for o in ("day-first", "month-first")
    )
    return next((day for day in readings if day and period_of(day) == period), None)
