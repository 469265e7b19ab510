"""Where the titles of two tables contradict each other: in their period, their account or a labelled name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import product
from typing import NamedTuple

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.text import folded
from recon_dagster.formats.dates import month_number
from recon_dagster.formats.months import next_period, periods_in
from recon_dagster.formats.tables.grids import GridRow, cell_text
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.ledgers.readers import vocabulary
from recon_dagster.ledgers.readers.days import YEAR, days_and_rest, days_in
from recon_dagster.ledgers.readers.keyed.layout import Layout
from recon_dagster.ledgers.readers.lines import account_named
from recon_dagster.ledgers.settings.definition import account_key

# What follows says when the file was made, and not what it is of.
_MADE_ON = re.compile(
    r"(?i)\b(?:created|downloaded|exported|generated|prepared|printed|produced|run|erstellt|exportiert)\b"
    r".*?(?=\bas (?:of|at)\b|$)"
)
_QUARTER_OR_YEAR = re.compile(
    r"(?i)(?:\bq([1-4])\W*|\bfy\W?|(?<![\w/-]))(20[1-3]\d)(?:\W*q([1-4]))?(?![\w/-])"
)
_MONTH_TO_MONTH = re.compile(r"(?i)\b([a-z]{3,9}) ?(?:-|–|to|bis) ?([a-z]{3,9}) (20\d\d)\b")
_NUMBERED = re.compile(r"([a-z]+)[-.' ]?(\d{1,9}(?:/\d{1,4})?)(?![\d:])")
# Other numbers in a sheet's name count exports or sheets, as in Table1.
_PERIOD_IN_SHEET = re.compile(r"(?i)\b(?:(?:fy|p|period) ?\d{1,4}|[a-z]{3}[-']\d\d)\b")
_LAST_WEEK = timedelta(days=7)  # a month's last business day lies within it
_Numbers = dict[str, dict[tuple[int, ...], str]]  # by the word before them, each with its line


class _Period(NamedTuple):
    """The readings of its first day and its last. A single day has no first."""

    starts: set[date]
    ends: set[date]

    def fits(self, other: "_Period") -> bool:
        if self.starts and other.starts:
            return bool(self.starts & other.starts and self.ends & other.ends)
        span, day = (self, other) if self.starts else (other, self)
        slack = _LAST_WEEK if span.starts else timedelta()
        return any(end - slack <= own <= end for end, own in product(span.ends, day.ends))

    def __str__(self) -> str:
        return f"{min(self.starts)} to {max(self.ends)}" if self.starts else str(max(self.ends))


def contradictions(ours: Layout, theirs: Layout) -> Iterator[tuple[str, str, str]]:
    """What differs, and what each side gives."""
    titles = [_titles(ours), _titles(theirs)]
    sheets = [ours.grid.sheet, theirs.grid.sheet]
    first, second = _periods(ours, titles[0]), _periods(theirs, titles[1])
    first, second = first or _periods(ours, sheets[:1]), second or _periods(theirs, sheets[1:])
    if first and second and not any(one.fits(other) for one, other in product(first, second)):
        yield "dates", str(first[-1]), str(second[-1])
    elif numbered := _other_numbers(_numbers(ours, titles[0]), _numbers(theirs, titles[1])):
        yield "titles", *numbered
    elif not (first and second) and len({month_number(sheet) for sheet in sheets} - {None}) > 1:
        yield "months", sheets[0], sheets[1]
    if len(set(filter(is_currency, sheets))) > 1:
        yield "currencies", sheets[0], sheets[1]
    one, other = (next(filter(None, map(account_named, own)), "") for own in titles)
    short, long = sorted((account_key(one).lstrip("0"), account_key(other).lstrip("0")), key=len)
    if not long.endswith(short):  # an IBAN ends with the account's number
        yield "accounts", one, other
    our_names, their_names = _labelled(ours), _labelled(theirs)
    for label in (label for label in our_names if label in their_names):
        words, other_words = _words(our_names[label]), _words(their_names[label])
        if not (words <= other_words or other_words <= words):
            yield "titles", our_names[label], their_names[label]


def heads_both_sides(title: GridRow, layouts: Sequence[Layout]) -> bool:
    """Words above every file, such as `Fixed assets`, set none apart. A number may count missing rows."""
    line = folded(line_of(title))
    undated = re.sub(rf"\b{YEAR}\b", "", days_and_rest(line, None)[1])
    return (
        len({layout.origin.side for layout in layouts}) > 1
        and not any(map(str.isdigit, undated))
        and all(line in (folded(line_of(row)) for row in layout.titles) for layout in layouts)
    )


def _titles(layout: Layout) -> list[str]:
    """With a workbook's page headers."""
    return [*map(line_of, layout.titles), *layout.appearance.notes]


def _numbers(layout: Layout, lines: Sequence[str]) -> _Numbers:
    """However a period is spelt, as P03, FY24 or Mar-25, it is a number after a word."""
    found: _Numbers = defaultdict(dict)
    sheet = [layout.grid.sheet] * bool(_PERIOD_IN_SHEET.search(layout.grid.sheet))
    for line in (line for line in (*lines, *sheet) if not account_named(line)):
        _, rest = days_and_rest(_MADE_ON.sub("", line), layout.file.settings.date_order)
        for word, number in _NUMBERED.findall(rest):
            if (month := month_number(word)) or word not in vocabulary.words("of_the_export"):
                figures = tuple(int(re.sub(r"^20(?=\d\d$)", "", part)) for part in number.split("/"))
                found["month" if month else word][month or 0, *figures] = line
    return found


def _other_numbers(ours: _Numbers, theirs: _Numbers) -> tuple[str, str] | None:
    for word in (word for word in ours if word in theirs and ours[word].keys().isdisjoint(theirs[word])):
        return min(ours[word].values()), min(theirs[word].values())
    return None


def _periods(layout: Layout, lines: Sequence[str]) -> list[_Period]:
    found = []
    for line in (_MADE_ON.sub("", line) for line in lines):
        if days := sorted(days_in(line, layout.file.settings.date_order), key=min):
            found.append(_Period(days[0] if days[0] != days[-1] else set(), days[-1]))
        elif months := sorted(
            periods_in(_MONTH_TO_MONTH.sub(r"\1 \3, \2 \3", line)) or _ends_of_quarters(line)
        ):
            start, after = (date.fromisoformat(f"{own}-01") for own in (months[0], next_period(months[-1])))
            found.append(_Period({start}, {after - timedelta(days=1)}))
    return found


def _ends_of_quarters(line: str) -> Iterator[str]:
    """The first and the last month of each quarter or year that it names."""
    for before, year, after in _QUARTER_OR_YEAR.findall(line):
        last = 3 * int(before or after or 4)
        yield from (f"{year}-{month:02}" for month in (last - 2 if before or after else 1, last))


def _labelled(layout: Layout) -> dict[str, str]:
    """Each line such as `Fund: Alder Bonds`, by its label. Dates and accounts are compared as such."""
    found = {}
    for row in layout.titles:
        cells, line = [cell_text(cell) for cell in row.cells if cell != ""], line_of(row)
        label, *value = cells if len(cells) > 1 else cells[0].split(":", 1)
        is_of_the_export = _MADE_ON.search(label) or _words(label) & vocabulary.words("of_the_export")
        if value and not (is_of_the_export or account_named(line) or _periods(layout, [line])):
            found[folded(label).strip(": ")] = line
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", folded(text)))
