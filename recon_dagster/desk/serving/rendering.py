"""What the templates need in order to show figures, tables and charts. Everything they print is escaped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from recon_dagster.core import clock
from recon_dagster.core.money import Figure, cash_text, in_currency, readable
from recon_dagster.core.text import counted, printable
from recon_dagster.desk.work.overview import match_rate
from recon_dagster.engine.cases.panels import Highlighted, Pair, Waterfall, shown
from recon_dagster.engine.cases.story import event_line

_ACRONYM = re.compile(r"\b(?:fx|isin|nbim|po|pv|sku|uom|upc)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Bar:
    """A step of a waterfall. Positions are in percent of the chart's width."""

    label: str
    amount: Decimal
    left: Decimal
    width: Decimal
    end: Decimal  # where the next bar starts
    is_total: bool


def words(label: object) -> str:
    """A stored label, such as `amount_mismatch` or `SKU_MISMATCH`, as people write it."""
    sentence = str(label or "").removeprefix("coac_").replace("_", " ")
    sentence = re.sub("(break|value)(clause|date)", r"\1 \2", sentence).capitalize()
    return _ACRONYM.sub(lambda found: found[0].upper(), sentence)


def difference(pair: Pair) -> str:
    """The right side less the left, where that can be worked out."""
    left, right = pair.left, pair.right
    if isinstance(left, Decimal) and isinstance(right, Decimal) and left != right:
        return "+" * (right > left) + text(right - left, decimal_places([left, right]) or 0)
    if type(left) is date and type(right) is date and left != right:
        return ("+" if right > left else "-") + counted(abs((right - left).days), "day")
    return "differs"


def money(amount: Decimal | None, currency: str | None) -> str:
    return "" if amount is None else readable(in_currency(amount, currency))


def text(value: object, places: int = 0) -> str:
    """Whole numbers get no thousands marks, because they are as often ids as counts."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Decimal):
        return readable(value, 0 if isinstance(value, Figure) else places)
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {text(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return "; ".join(map(text, value))
    return printable(shown(value))


def is_figure(value: object) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def decimal_places(values: Sequence[object]) -> int | None:
    """How many decimals line these values up, or None unless they are all figures."""
    given = [value for value in values if value is not None and value != ""]
    if not given or not all(map(is_figure, given)):
        return None
    return min(max(len(text(value).partition(".")[2]) for value in given), 4)


def column_places(rows: Sequence[Sequence[object]], width: int) -> list[int | None]:
    return [decimal_places([row[column] for row in rows if column < len(row)]) for column in range(width)]


def waterfall_bars(chart: Waterfall) -> list[Bar]:
    """The scale spans the steps alone: from zero, a break would be too thin to see beside its totals."""
    levels = list(accumulate((amount for _, amount in chart.steps), initial=chart.start[1]))
    low, high = min(*levels, chart.end[1]), max(*levels, chart.end[1])

    def bar(label: str, amount: Decimal, before: Decimal, after: Decimal, is_total: bool) -> Bar:
        start, end = (round(100 * (level - low) / (high - low or 1), 2) for level in (before, after))
        return Bar(label, amount, min(start, end), abs(end - start), end, is_total)

    first, last = (bar(label, total, total, total, True) for label, total in (chart.start, chart.end))
    steps = [bar(*step, *span, False) for step, span in zip(chart.steps, pairwise(levels), strict=True)]
    return [first, *steps, last]


def segments(block: Highlighted) -> Iterator[tuple[str, str]]:
    """The text in pieces, each with the labels of the spans over it. Spans may overlap."""
    edges = sorted({0, len(block.text), *(edge for start, end, _ in block.spans for edge in (start, end))})
    for begin, finish in pairwise(edges):
        labels = dict.fromkeys(label for start, end, label in block.spans if start <= begin and finish <= end)
        yield printable(block.text[begin:finish]), ", ".join(labels)


def markdown(source: str) -> Markup:
    """A workflow's report. Without rules for HTML, links and images, these stay text."""
    parser = MarkdownIt("zero").enable(["heading", "table", "list", "emphasis", "backticks", "escape", "hr"])
    untitled = re.sub(r"\A#+ .*", "", source)  # the page has the title already
    # The page's policy forbids inline styles.
    return Markup(parser.render(untitled).replace(' style="text-align:right">', ' class="figure">'))


TEMPLATES = Environment(
    loader=PackageLoader("recon_dagster.desk"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "words": words,
    "money": money,
    "cash_text": cash_text,
    "difference": difference,
    "markdown": markdown,
    "text": text,
    "counted": counted,
    "thousands": "{:,}".format,
    "event_line": event_line,
    "block_kind": lambda block: type(block).__name__,
}
TEMPLATES.tests["figure"] = is_figure
TEMPLATES.globals |= {
    "column_places": column_places,
    "decimal_places": decimal_places,
    "match_rate": match_rate,
    "segments": segments,
    "today": clock.today,
    "waterfall_bars": waterfall_bars,
    "zip": zip,
}
