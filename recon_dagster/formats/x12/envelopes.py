"""Finds the transaction sets in an interchange, and checks the counts and control numbers around them."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import quoted
from recon_dagster.core.text import counted
from recon_dagster.formats.x12.interchanges import BLANKS, Interchange, interchanges
from recon_dagster.formats.x12.records import Envelope, Fault, FaultKind, Group, ReceivedSet

_SEGMENT_ID = re.compile(r"[A-Z][A-Z0-9]{1,2}")
_ENVELOPE_IDS = frozenset(("ISA", "GS", "ST", "SE", "GE", "IEA"))
_CONTROL_CHARACTERS = {*map(chr, range(32)), *map(chr, range(0x7F, 0xA0))} - {"\t"}
_LEADING_JUNK = re.compile(r"\A[^A-Za-z0-9]+")

# A 997's codes for a missing trailer, control numbers that differ and a wrong count.
_SET_ERRORS, _GROUP_ERRORS = ("2", "3", "4"), ("3", "4", "5")


@dataclass
class Scope:
    """An interchange, a group or a set. A fault of one is a fault of every set inside it."""

    header: Sequence[str]
    members: int = 0
    trailer: Sequence[str] = ()
    faults: list[Fault] = field(default_factory=list)

    def report(self, kind: FaultKind, message: str) -> None:
        """One stray byte or lost segment is seldom alone, and the first shows where to look."""
        once = kind in (FaultKind.STRAY_BYTES, FaultKind.NOT_READ)
        if not (once and any(fault.kind == kind for fault in self.faults)):
            self.faults.append(Fault(kind, message))

    def errors(self, control_at: int, codes: Sequence[str]) -> list[str]:
        if not self.trailer:
            return [codes[0]]
        pairs = ((2, element(self.header, control_at)), (1, str(self.members)))
        return [
            code
            for code, (at, actual) in zip(codes[1:], pairs, strict=True)
            if not same_number(element(self.trailer, at), actual)
        ]


@dataclass
class TransactionSet:
    envelope: Envelope
    scopes: tuple[Scope, Scope, Scope]  # its interchange, its group and itself
    first_segment: int  # the number in the file of the segment after ST
    segments: list[str] = field(default_factory=list)  # between ST and SE
    whole: bool = False

    @property
    def type(self) -> str:
        return element(self.scopes[2].header, 1)

    @property
    def faults(self) -> list[Fault]:
        return [fault for scope in reversed(self.scopes) for fault in scope.faults]

    @cached_property
    def content_digest(self) -> str:
        separator, terminator = self.envelope.element_separator, self.envelope.terminator
        # The purpose code (BEG01, BCH01) is left out, since a sender may mark a retransmission there.
        content = terminator.join(
            [s.split(separator, 2)[-1] if s[:3] in ("BEG", "BCH") else s for s in self.segments]
        )
        usual = {separator: "*", self.envelope.component_separator or separator: "*", terminator: "~"}
        return hashlib.sha256(content.translate(str.maketrans(usual)).encode()).hexdigest()


def element(elements: Sequence[str], position: int) -> str:
    return elements[position].strip(BLANKS) if position < len(elements) else ""


def same_number(one: str, other: str) -> bool:
    return one.lstrip("0") == other.lstrip("0") and bool(one) == bool(other)


class EnvelopeReader:
    """Reads a file's text. Segments are numbered through the whole file, from 1."""

    def __init__(self, text: str) -> None:
        self.sets: list[TransactionSet] = []
        self.scopes: list[Scope] = []
        self._groups: list[tuple[Scope, Scope, Envelope, list[TransactionSet]]] = []
        self._number = 0
        self._group: Scope | None = None
        self._set: TransactionSet | None = None
        for interchange in interchanges(text):
            self._read(interchange)

    def groups(self) -> list[Group]:
        return [_group(*received) for received in self._groups]

    def _read(self, interchange: Interchange) -> None:
        self._header = interchange.header
        self._interchange = self._open(self._header.elements)
        self._number += 1
        if interchange.before:
            self._stray(interchange.before, "before the ISA")
        segments = self._segments(interchange)
        for segment_id, segment in segments:
            if self._set and segment_id not in _ENVELOPE_IDS:
                self._set.segments.append(segment)
            elif segment_id in ("IEA", "ISA"):
                self._end_interchange(segment, [later for _, later in segments])
                return
            else:
                self._follow(segment.split(self._header.element_separator))
        self._end_interchange("", [])

    def _segments(self, interchange: Interchange) -> Iterator[tuple[str, str]]:
        header, separator = interchange.header, interchange.header.element_separator
        controls = _CONTROL_CHARACTERS - {separator, header.component_separator, header.terminator}
        controls -= {header.elements[11]}  # the repetition separator
        stray = re.compile(f"[{re.escape(''.join(sorted(controls)))}]")
        has_strays = stray.search(interchange.body)
        good_ids: set[str] = set()
        for piece in interchange.body.split(header.terminator):
            if not (segment := piece.strip(BLANKS).rstrip(separator)):
                continue
            self._number += 1
            segment_id = segment.partition(separator)[0]
            if segment_id not in good_ids or (has_strays and stray.search(segment)):
                cleaned = _LEADING_JUNK.sub("", stray.sub("", segment))
                segment_id = cleaned.partition(separator)[0]
                if _SEGMENT_ID.fullmatch(segment_id):
                    good_ids.add(segment_id)
                if cleaned != segment or segment_id not in good_ids:
                    self._stray(segment, f"in segment {self._number}")
                if not (segment := cleaned):
                    self._number -= 1
                    continue
            yield segment_id, segment

    def _follow(self, elements: list[str]) -> None:
        match elements[0]:
            case "GS":
                self._end_group(None)
                self._group = self._open_group(elements)
                self._interchange.members += 1
            case "ST":
                self._begin_set(elements)
            case "SE" if self._set:
                scope, self._set.whole = self._set.scopes[2], True
                scope.members = len(self._set.segments) + 2
                _check_trailer(scope, elements, "ST", 2, "segment")
                self._set = None
            case "GE" if self._group:
                self._end_group(elements)
            case "TA1" | "ISB" | "ISE":
                pass  # these belong to the interchange itself
            case segment_id if _SEGMENT_ID.fullmatch(segment_id):
                message = f"Segment {self._number} ({segment_id}) is outside any set, and was not read."
                self._interchange.report(FaultKind.NOT_READ, message)

    def _begin_set(self, elements: list[str]) -> None:
        if not self._group:
            self._open_group([]).report(FaultKind.ENVELOPE, "The set has no GS before it.")
        interchange, group, envelope, sets = self._groups[-1]
        group.members += 1
        self._set = TransactionSet(envelope, (interchange, group, self._open(elements)), self._number + 1)
        sets.append(self._set)
        self.sets.append(self._set)

    def _open_group(self, header: list[str]) -> Scope:
        group, isa = self._open(header), self._header.elements
        envelope = Envelope(
            sender_qualifier=isa[5],
            sender=isa[6],
            receiver_qualifier=isa[7],
            receiver=isa[8],
            interchange_version=isa[12],
            usage=isa[15],
            group_sender=element(group.header, 2) or isa[6],
            group_receiver=element(group.header, 3) or isa[8],
            version=element(group.header, 8) or f"{isa[12]}0",
            element_separator=self._header.element_separator,
            component_separator=self._header.component_separator,
            terminator=self._header.terminator,
            sent_on=element(group.header, 4),
            sent_at=element(group.header, 5),
        )
        self._groups.append((self._interchange, group, envelope, []))
        return group

    def _end_group(self, trailer: list[str] | None) -> None:
        if self._group and trailer:
            _check_trailer(self._group, trailer, "GS", 6, "set")
        elif self._group:
            self._group.report(FaultKind.ENVELOPE, "The group has no GE, so orders may be missing.")
        self._group = self._set = None

    def _end_interchange(self, last: str, rest: list[str]) -> None:
        self._end_group(None)
        if last.startswith("IEA"):
            _check_trailer(self._interchange, last.split(self._header.element_separator), "ISA", 13, "group")
        else:
            message = "The interchange has no IEA, so orders may be missing."
            self._interchange.report(FaultKind.ENVELOPE, message)
            rest = [last, *rest] if last else rest
        if rest:
            message = (
                f"{counted(len(rest), 'segment')} after the interchange could not be read for lack of "
                f"a sound ISA, from {quoted(rest[0])} on."
            )
            self._interchange.faults.append(Fault(FaultKind.NOT_READ, message))

    def _open(self, header: Sequence[str]) -> Scope:
        self.scopes.append(Scope(header))
        return self.scopes[-1]

    def _stray(self, text: str, place: str) -> None:
        scope = self._set.scopes[2] if self._set else self._interchange
        scope.report(FaultKind.STRAY_BYTES, f"There are stray bytes {place}: {quoted(text)}.")


def _group(interchange: Scope, group: Scope, envelope: Envelope, sets: Sequence[TransactionSet]) -> Group:
    received = [
        ReceivedSet(s.type, element(own.header, 2), s.first_segment - 1, s.whole, own.errors(2, _SET_ERRORS))
        for s in sets
        for own in s.scopes[2:]
    ]
    errors, stated = group.errors(6, _GROUP_ERRORS), element(group.trailer, 1)
    said = [(s.type, s.control_number, s.errors) for s in received]
    content = [(s.segments[:1], s.content_digest) for s in sets]
    return Group(
        group_key=digest(interchange.header[5:], group.header, errors, said, content),
        envelope=envelope,
        function=element(group.header, 1),
        control_number=element(group.header, 6),
        sent_on=element(group.header, 4),
        stated_sets=int(stated) if re.fullmatch("[0-9]{1,6}", stated) else len(sets),
        sets=received,
        errors=errors,
    )


def _check_trailer(scope: Scope, trailer: Sequence[str], opener: str, control_at: int, noun: str) -> None:
    scope.trailer = trailer
    if not same_number(stated := element(trailer, 1), str(scope.members)):
        message = f"{trailer[0]}01 says {quoted(stated)}, but the count is {counted(scope.members, noun)}."
        scope.report(FaultKind.WRONG_COUNT, message)
    opening, closing = element(scope.header, control_at), element(trailer, 2)
    if not same_number(opening, closing):
        message = f"{trailer[0]}02 is {quoted(closing)}, but {opener}{control_at:02} is {quoted(opening)}."
        scope.report(FaultKind.ENVELOPE, message)
