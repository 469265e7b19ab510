"""Cuts X12 text into interchanges, and each into segments by the separators that its own ISA declares."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

BLANKS = " \t\r\n\xa0\ufeff"
NEWLINE = "\n"

_ISA = re.compile(r"I[\r\n]*S[\r\n]*A(?=[^A-Za-z0-9 ])")
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
_ISA_ELEMENTS = 16
_WINDOW = 800  # holds an ISA and a GS, however narrowly they are wrapped
# ISA01 to ISA15 without padding. A name that holds "ISA" is never followed by this.
_ISA_SHAPE = re.compile(r"(?:.{0,2}\n.*\n){4}.*\n.*\n.?\n[0-9]{3,6}\n[0-9]+\n.?\n.?")
_ORDER_SEGMENTS = (
    "GS ST BEG BCH CUR REF PER TAX FOB CTP PAM CSH TC2 SAC ITA ITD DIS INC DTM LDT LIN SI PID MEA PWK PKG "
    "TD1 TD5 TD3 TD4 MAN PCT CTB TXI AMT N9 MSG MTX NTE N1 N2 N3 N4 NX2 LM LQ SPI PO1 PO3 PO4 IT8 SDQ QTY "
    "SCH SLN CN1 POC CTT SE GE IEA"
)


@dataclass(frozen=True)
class Header:
    elements: list[str]  # ISA01 is at index 1
    element_separator: str
    component_separator: str
    terminator: str
    wrap: str  # the line break inside the ISA, if it has one
    start: int
    end: int


@dataclass(frozen=True)
class Interchange:
    header: Header
    before: str  # whatever precedes the file's first ISA
    body: str  # up to the next ISA, without line breaks other than terminators


def interchanges(text: str) -> Iterator[Interchange]:
    headers = [header for match in _ISA.finditer(text) if (header := _header(text, match.start()))]
    for header, following in pairwise([*headers, None]):
        assert header is not None
        body = text[header.end : following.start if following else None]
        before = text[: header.start] if header is headers[0] else ""
        yield Interchange(header, before.strip(BLANKS), _unwrapped(body, header))


def _header(text: str, start: int) -> Header | None:
    """Counts separators, because senders drop the padding that would fix their offsets."""
    window = text[start : start + _WINDOW]
    separator = _without_breaks(window)[3:4]
    if separator.isascii() and separator.isalnum():
        separator = window[3]  # the line break was no wrap
    if not separator or len(parts := window.split(separator, _ISA_ELEMENTS)) <= _ISA_ELEMENTS:
        return None
    *padded, rest = parts
    elements = [_without_breaks(element).strip(BLANKS) for element in padded]
    gap = re.match(r"[\r\n]*.[^A-Za-z0-9]*", rest, re.DOTALL)
    if not gap or elements[0] != "ISA" or not _ISA_SHAPE.fullmatch("\n".join(elements[1:])):
        return None
    component, terminator = _last_separators(gap[0], rest[gap.end() :], separator)
    if terminator == separator or (terminator.isascii() and terminator.isalnum()):
        return None
    wrap = _LINE_BREAK.search("".join(padded))
    end = start + len(window) - len(rest) + (gap[0].find(terminator) + 1 or gap.end())
    return Header(elements, separator, component, terminator, wrap[0] if wrap else "", start, end)


def _last_separators(gap: str, following: str, separator: str) -> tuple[str, str]:
    """ISA16 and the terminator, from the text between ISA15's separator and the next segment."""
    marks = re.sub(r"[\r\n][\r\n\t]*|[ \xa0]", "", gap)
    if len(marks) > 1:
        return marks[0], marks[1]
    # One mark is ISA16 before a newline, unless ISA16 is blank. Then the mark ends the GS too.
    ends_group_header = re.escape(marks) + r"[ \t]*ST" + re.escape(separator)
    own = _without_breaks(following).partition(f"IEA{separator}")[0]
    if marks and (not _LINE_BREAK.search(gap) or re.search(ends_group_header, own)):
        return "", marks
    return marks, NEWLINE


def _unwrapped(body: str, header: Header) -> str:
    if header.element_separator in "\r\n":
        return body
    if header.terminator != NEWLINE:
        return _without_breaks(body)
    if header.wrap and _LINE_BREAK.search(joined := body.replace(header.wrap, "")):
        return _LINE_BREAK.sub(NEWLINE, joined)
    body = _LINE_BREAK.sub(NEWLINE, body)
    if not header.wrap:
        return body
    # One character both wraps and terminates, so only a segment's id shows which. SE's count checks it.
    starts_segment = f"[ \t]*(?:{_ORDER_SEGMENTS.replace(' ', '|')}){re.escape(header.element_separator)}"
    return re.sub(f"\n(?!{starts_segment})", "", body)


def _without_breaks(text: str) -> str:
    return text.replace("\r", "").replace("\n", "")
