"""Writes a set in an envelope that answers a received one, and the 997 for a functional group."""

from collections.abc import Sequence
from datetime import datetime

from recon_dagster.formats.x12.records import Envelope, Group

Segment = list[str]

# Enough for any value that was read, since reading removes all but two control characters.
_SPARE_SEPARATORS = "|^:\x1c\x1d\x1e\x1f\x15\x16"


def write_997(group: Group, control_number: int, written_at: datetime) -> str:
    """A 997 judges the envelope alone. A set with a wrong count is taken, with its error noted."""
    body = [["AK1", group.function, group.control_number]]
    for found in group.sets:
        code = "R" if not found.taken else "E" if found.errors else "A"
        body += [["AK2", found.type, found.control_number], ["AK5", code, *found.errors]]
    taken = sum(found.taken for found in group.sets)
    if taken < len(group.sets):
        code = "P" if taken else "R"
    else:
        code = "E" if group.errors or any(found.errors for found in group.sets) else "A"
    body.append(["AK9", code, *map(str, (group.stated_sets, len(group.sets), taken)), *group.errors])
    return write_interchange(group.envelope, "FA", "997", body, control_number, written_at)


def write_day(envelope: Envelope, written_at: datetime) -> str:
    """Years have had four digits since version 4010."""
    return written_at.strftime("%Y%m%d" if envelope.version >= "004010" else "%y%m%d")


def write_interchange(
    envelope: Envelope,
    function: str,
    set_type: str,
    body: Sequence[Segment],
    control_number: int,
    written_at: datetime,
) -> str:
    """From the receiver of `envelope` to its sender. ISA13, GS06 and ST02 all hold `control_number`."""
    sender, receiver, day = envelope.group_receiver, envelope.group_sender, write_day(envelope, written_at)
    group_control, set_control = str(control_number), f"{control_number:04}"
    segments = [
        ["GS", function, sender, receiver, day, f"{written_at:%H%M}", group_control, "X", envelope.version],
        ["ST", set_type, set_control],
        *body,
        ["SE", str(len(body) + 2), set_control],
        ["GE", "1", group_control],
        ["IEA", "1", f"{control_number:09}"],
    ]
    element, component, terminator, repetition = _separators(envelope, segments)
    header = _interchange_header(envelope, control_number, written_at, component, repetition)
    ending = terminator if terminator == "\n" else f"{terminator}\n"
    return "".join(element.join(segment).rstrip(element) + ending for segment in [header, *segments])


def written_segments(interchange: str) -> list[list[str]]:
    """Of what `write_interchange` wrote. ISA16 is one character, and the terminator follows it."""
    element = interchange[3]
    terminator = interchange.split(element, 16)[16][1]
    return [text.split(element) for part in interchange.split(terminator) if (text := part.strip("\n"))]


def _interchange_header(
    envelope: Envelope, control_number: int, written_at: datetime, component: str, repetition: str
) -> Segment:
    version = envelope.interchange_version.zfill(5)
    return [
        "ISA",
        *["00", " " * 10] * 2,
        envelope.receiver_qualifier or "ZZ",
        envelope.receiver.ljust(15),
        envelope.sender_qualifier or "ZZ",
        envelope.sender.ljust(15),
        f"{written_at:%y%m%d}",
        f"{written_at:%H%M}",
        repetition if version >= "00402" else "U",
        version,
        f"{control_number:09}",
        "0",
        envelope.usage or "P",
        component,
    ]


def _separators(envelope: Envelope, segments: Sequence[Segment]) -> list[str]:
    """The received ones where they are ASCII and occur in no value, since X12 has no way to escape one."""
    taken = {" ", "\r", *envelope.sender, *envelope.receiver, *"".join(map("".join, segments))}
    chosen = []
    for wishes in (
        envelope.element_separator.replace("\n", "") + "*",
        envelope.component_separator + ">",
        envelope.terminator + "~",
        "^",
    ):
        mark = next(
            c for c in wishes + _SPARE_SEPARATORS if c.isascii() and not c.isalnum() and c not in taken
        )
        chosen.append(mark)
        taken.add(mark)
    return chosen
