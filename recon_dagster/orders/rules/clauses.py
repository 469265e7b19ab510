"""Accounts for every segment of an order: a rule compares it, codes.toml lists it, or it is in doubt."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby

from recon_dagster.core.errors import quoted
from recon_dagster.formats.tables.profiles import value_key
from recon_dagster.orders.models.codes import HARMLESS_WORDS, ITEM_IDS, SEGMENTS
from recon_dagster.orders.models.doubts import NOTE, UNKNOWN_CODE, Doubt
from recon_dagster.orders.models.orders import Clause, Line, Order

# Other rules compare these.
_COMPARED = ("SAC", "ITD", "SDQ")
# Their figures are money or goods, so an answer about one says nothing of another.
_BY_CONTENT = {"DIS": "allowance", "INC": "payment_terms", "ITA": "allowance", "SLN": "sub_line"}
_NOTE_STARTS = {"MSG": 1, "NTE": 2, "MTX": 2}
_FREE_TEXT_AT = {"PKG": 5, "TD1": 5, "TD5": 5}
_WORDS = re.compile(r"[^\W\d]{2}\S*\s+\S|\S\s+[^\W\d]{2}|^[^\W\d]{4,}\W*$")
_QUALIFIER = re.compile(r"[A-Z][A-Z0-9]{0,2}|[0-9][A-Z]")
_NOTE_SHOWN = 600


def check_clauses(order: Order) -> Iterator[Doubt]:
    if order.envelope and (usage := order.envelope.usage.upper()) not in ("", "P", "T", "I"):
        yield _unknown_code("ISA15", usage, None, None)
    yield from _item_qualifiers(order)
    names = " ".join(clause.value(2) for clause in order.clauses if clause.id == "N1")
    known = {*_words(names), *_words(order.sender)}
    for line, clauses in order.clauses_by_line():
        yield from _notes(line, clauses)
        yield from _instructions(line, clauses, known)
        for clause in clauses:
            if clause.id not in _COMPARED and clause.id not in _NOTE_STARTS:
                yield from _unknown_in(clause, line)


def content_of(clause: Clause, skipping: Sequence[int] = ()) -> str:
    """Such as `SAC01=A SAC07=2`, which has no `*` for a profile to take as a wildcard."""
    values = [(at, value.upper()) for at, value in enumerate(clause.elements) if at and at not in skipping]
    return " ".join(f"{clause.id}{at:02}={value}" for at, value in values if value) or clause.id


def _item_qualifiers(order: Order) -> Iterator[Doubt]:
    used = {qualifier for line in order.lines for qualifier, _ in line.item_ids}
    for qualifier in sorted(used - ITEM_IDS.keys()):
        line = next(line for line in order.lines if qualifier in dict(line.item_ids))
        described = f"an item id of the kind {quoted(qualifier)}" if qualifier else "an item id of no kind"
        yield Doubt(UNKNOWN_CODE, f"item id {qualifier}".strip(), described, None, line)


def _unknown_in(clause: Clause, line: Line | None) -> Iterator[Doubt]:
    # A price in the header is a discount on every line.
    if kind := "allowance" if clause.id == "CTP" and not line else _BY_CONTENT.get(clause.id):
        thing = content_of(clause, skipping=[1] if clause.id == "SLN" else [])  # SLN01 only numbers it
        yield Doubt(kind, thing, f"the {kind.replace('_', ' ')} {thing}", clause, line)
    elif clause.id not in SEGMENTS or (clause.id == "SCH" and not line):
        thing = f"{clause.id}01={clause.code(1)}" if _QUALIFIER.fullmatch(clause.code(1)) else clause.id
        yield Doubt(UNKNOWN_CODE, thing, f"the segment {thing}, which is not read", clause, line)
    elif not _wording(clause, line):
        for at, known in SEGMENTS[clause.id].items():
            if (code := clause.code(at)) not in known:
                yield _unknown_code(f"{clause.id}{at:02}", code, clause, line)


def _unknown_code(element: str, code: str, clause: Clause | None, line: Line | None) -> Doubt:
    return Doubt(UNKNOWN_CODE, f"{element}={code}", f"the code {quoted(code)} in {element}", clause, line)


def _notes(line: Line | None, clauses: Sequence[Clause]) -> Iterator[Doubt]:
    """A long note is cut into several segments, so those that follow each other are one."""
    for is_note, run in groupby(clauses, lambda clause: bool(_wording(clause, line))):
        if is_note:
            parts = list(run)
            wording = " ".join(_wording(part, line) for part in parts)
            yield Doubt(NOTE, value_key(wording), f"the note {quoted(wording, _NOTE_SHOWN)}", parts[0], line)


def _instructions(line: Line | None, clauses: Sequence[Clause], names: Set[str]) -> Iterator[Doubt]:
    """Buyers put holds and costly services in the free text on the carrier and the packing."""
    for clause in (clause for clause in clauses if clause.id in _FREE_TEXT_AT):
        text = clause.value(_FREE_TEXT_AT[clause.id])
        if _words(text) - HARMLESS_WORDS - names:
            yield Doubt(NOTE, value_key(text), f"the note {quoted(text, _NOTE_SHOWN)}", clause, line)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _wording(clause: Clause, line: Line | None) -> str:
    """A note's text. A reference is a note too where it holds words and is of no known kind, or a letter."""
    if start := _NOTE_STARTS.get(clause.id):
        return " ".join(filter(None, clause.elements[start:])) or clause.value(1)
    if clause.id == "PID" and not line:
        return clause.value(5)  # it describes no item
    if clause.id in ("REF", "N9") and (clause.code(1) == "L1" or clause.code(1) not in SEGMENTS["REF"][1]):
        return " ".join(text for text in clause.elements[2:4] if _WORDS.search(text))
    return ""
