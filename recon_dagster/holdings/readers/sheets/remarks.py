"""What titles, section lines and footers say about the rows near them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import GridRow, cell_text
from recon_dagster.formats.tables.styles import Unreadable, read_values
from recon_dagster.holdings.readers.sheets.columns import heading_keys
from recon_dagster.holdings.readers.sheets.sections import Content, Section, filled
from recon_dagster.holdings.rules.prose import DATE

# A valuation date outranks the moment of export, which is all that some brokers give.
_DATED = (
    re.compile(rf"\b(?:as[ _]of|as at|valuation date|statement date)\b.{{0,30}}?\b({DATE})", re.I),
    re.compile(
        rf"(?:^(?:report )?date\W*|\b(?:holdings|positions|portfolio|valued) (?:at|on) )({DATE})", re.I
    ),
    re.compile(rf"^(?:date downloaded|generated at|exported on:)\W+({DATE})", re.I),
)
_TITLED_ACCOUNT = re.compile(
    r"(?:positions|holdings) for account (.+?)(?: as of\b.*)?"
    r"|(?:selected )?account(?:(?:\(s\)| number| no\.?| name)? ?[:#]+ ?| number )(.+)",
    re.I,
)
_ACCOUNT_NUMBER = re.compile(
    r".{0,60}(?:\.\.\.|…|XXXX-?|\*\*\*)\w{2,}|[A-Z]{0,3}\d[\d-]{5,}|(?i:account) \S*\d\S*"
)
_ACCOUNT_KIND = re.compile(
    r"\b(?:ira|roth|40[13]\W?[kb]|529|hsa|brokerage|joint|taxable|individual account|sipp|isa)\b", re.I
)
# A name may end in a full stop or hold a date, as Example Inc. and a bond do.
_REMARK = re.compile(
    rf"^[#*(]|(?: \S+){{3}} [a-z]{{4,}}\.$|.{{70}}|: |^(?:{DATE})$"
    r"|\b(?:generated|exported|printed|downloaded|prepared|page \d+|end of|confidential|rows|as of|as at)\b",
    re.I,
)
_CURRENCY = re.compile(r"(?i:(?:base |reporting )?currency:?|(?:all )?(?:values|amounts) in) ([A-Z]{3})\W*")
_HOUSEHOLD = re.compile(r"household(?: name)? ?: ?(.+)", re.I)
_SCHWAB_TITLE = re.compile(r"Positions for .{1,40} as of [\d:]+ [AP]M ET, [\d/]+")
_US_HEADINGS = (
    {"cobdate"},
    {"assetstrategy"},
    {"priceasofdate", "timezone"},
    {"currentvalue", "lastprice", "accountnumber"},
    {"pricepaid", "lastprice"},
)
_US_REMARK = re.compile(r"(?i:^positions for .* as of|^date downloaded)|[AP]M ET\b")


def text_of(row: GridRow) -> str:
    return " ".join(map(cell_text, filled(row)))[:300]


def is_remark(text: str) -> bool:
    return _REMARK.search(text) is not None


def named_account(text: str) -> str | None:
    if titled := _TITLED_ACCOUNT.fullmatch(text):
        return titled[1] or titled[2]
    return re.sub(r"(?i)^account ", "", text) if _ACCOUNT_NUMBER.fullmatch(text) else None


def is_kind_of_account(text: str) -> bool:
    return _ACCOUNT_KIND.search(text) is not None


def named_household(text: str) -> str | None:
    return found[1] if (found := _HOUSEHOLD.fullmatch(text)) else None


def states_a_fact(text: str) -> bool:
    named = named_account(text) or named_household(text)
    return bool(named or stated_currency([text]) or _SCHWAB_TITLE.fullmatch(text))


def stated_currency(remarks: Iterable[str]) -> str | None:
    return next((found[1] for line in remarks if (found := _CURRENCY.fullmatch(line))), None)


def loose_rows(sections: Sequence[Section]) -> list[GridRow]:
    return [r for s in sections for r in s.rows if s.content is Content.REMARKS or stands_alone(r)]


def is_from_us_broker(sections: Sequence[Section], remarks: Iterable[str]) -> bool:
    headings = [set(heading_keys(section.header.row)) for section in sections if section.header]
    known_layout = any(marks <= keys for marks in _US_HEADINGS for keys in headings)
    return known_layout or any(map(_US_REMARK.search, remarks))


def in_us_style(file: InputFile) -> InputFile:
    """A US broker's 02/04/2023 is in February, whatever the user's own files are set to."""
    style = {"date_order": "month-first", "decimal_mark": "."}
    return replace(file, settings=file.settings.model_copy(update=style))


def written_date(remarks: Sequence[str]) -> str | None:
    return next((found[1] for pattern in _DATED for line in remarks if (found := pattern.search(line))), None)


def stated_date(file: InputFile, remarks: Sequence[str], other_dates: Iterable[str] = ()) -> date | None:
    """`other_dates` from the same file may show its order of day and month."""
    text = written_date(remarks)
    if text is None:
        return None
    dates = read_values({"own": ("date", [text]), "others": ("date", other_dates)}, file.settings)
    if isinstance(value := dates["own"][text], Unreadable):
        raise file.error(value.problem, place="the date of the file", cure=value.cure)
    return value if isinstance(value, date) else None


def stands_alone(row: GridRow) -> bool:
    return len(row.cells) - row.cells.count("") == 1
