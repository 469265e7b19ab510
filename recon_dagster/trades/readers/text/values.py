"""A value that stands alone: in a cell, in the model's quotation, or typed by a person."""

import re

from recon_dagster.core.errors import quoted
from recon_dagster.formats.dates import parse_date
from recon_dagster.trades.models import Key, Plain, Value
from recon_dagster.trades.readers.text.amounts import currency_in, whole_amount
from recon_dagster.trades.readers.text.layout import Piece, plainer

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = r"\d{1,2}(?i: ?(?:st|nd|rd|th))?"
_YEAR = r"(?:\d{4}|'?\d\d(?![:,.]\d))"
DATE = re.compile(
    rf"(?<![\d,.])(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:\d{{4}}|\d\d)"
    rf"|{_DAY}(?: +of)?[-/ ]*{_MONTH}(?:[-/, ]*{_YEAR})?|\b{_MONTH} +{_DAY}(?:,? +\d{{4}})?|\d\d?/\d\d?"
    r"(?![/,.]\d))(?!\d)"
)
_ID = re.compile(r"(?i)(?:murex|mx)?[ #:-]*(?P<id>\d{3,15}|\d{1,3}(?:[, ]\d{3}){1,4})(?:\.0+)?(?: ?\(\D*\))?")
_YES = re.compile(
    r"(?i)(?:y|yes|true|1$|✓|✔|mutual|mandatory|optional|annual\w*|every|applies|applicable|included)(?!\w)"
)
_NO = re.compile(r"(?i)(?:n|no|none|nil|false|0$|n/?a|not|without|✗|-+$)(?!\w)")
_OPEN = re.compile(r"(?i)not (?:yet|sure|known|confirmed)|y(?:es)? ?/ ?n|\?|tb[cd]|expired|lapsed|removed")
_YEAR_OR_TENOR = re.compile(r"(?i)\b20\d\d\b|\b\d+ ?(?:y|yrs?|years?)\b|\b(?:year|yr|y) ?\d")


def read_id(piece: Piece) -> Value | None:
    match = _ID.fullmatch(piece.text)
    return Value(int(re.sub(r"\D", "", match["id"])), piece.at(match, "id")) if match else None


def read_date(piece: Piece) -> Value:
    match = DATE.search(piece.text)
    found = piece.part(*match.span()) if match else piece
    text = re.sub(r"(?i)(?<=\d) (?=st|nd|rd|th)|'", "", " ".join(found.text.split()))
    if (match or len(text) in (5, 8)) and (day := parse_date(text, "day-first")):
        return Value(day, found.span)
    other = parse_date(text, "month-first") if match else None
    problem = f"{quoted(found.text)} is not a whole date with the day first"
    return Value(None, found.span, problem, (other,) if other else ())


def read_flag(piece: Piece) -> Value:
    """What follows the label `Break clause`. A date or a tenor says when the break is."""
    if not _OPEN.search(piece.text):
        if _NO.match(piece.text):
            return Value("N", piece.span)
        if _YES.match(piece.text) or _YEAR_OR_TENOR.search(piece.text) or DATE.match(piece.text):
            return Value("Y", piece.span)
    return Value(None, piece.span, f"{quoted(piece.text)} is neither yes nor no", ("Y", "N"))


def read_currency(piece: Piece) -> Value:
    if found := currency_in(piece):
        return found
    if re.fullmatch(r"(?!TB[ACD])[A-Z]{3}", piece.text.upper()):
        return Value(piece.text.upper(), piece.span)
    return Value(None, piece.span, f"{quoted(piece.text)} is not a currency")


def read_value(key: Key, piece: Piece) -> Value:
    unreadable = Value(None, piece.span, f"{quoted(piece.text)} is not a {key.label}")
    match key:
        case Key.TRADE_ID:
            return read_id(piece) or unreadable
        case Key.PV:
            return amount.value(None) if (amount := whole_amount(piece)) else unreadable
        case Key.VALUEDATE:
            return read_date(piece)
        case Key.DISPLAY_CCY:
            return read_currency(piece)
        case Key.BREAKCLAUSE:
            return read_flag(piece)
        case Key.COUNTERPARTY:
            is_name = re.search(r"[^\W\d]{2}", piece.text) and not re.match(
                r"(?i)(tb[acd]|n/a)\b", piece.text
            )
            return Value(" ".join(piece.text.split()), piece.span) if is_name else unreadable


def typed_value(key: Key, text: str) -> Plain | None:
    return read_value(key, Piece(text if key is Key.COUNTERPARTY else plainer(text), 0).part(0)).value
