"""What an interchange's envelopes say, and what is wrong with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class FaultKind(StrEnum):
    ENVELOPE = "envelope"
    WRONG_COUNT = "wrong_count"
    STRAY_BYTES = "stray_bytes"
    NOT_READ = "not_read"


@dataclass(frozen=True, slots=True)
class Fault:
    kind: FaultKind
    message: str


@dataclass(frozen=True, slots=True)
class Envelope:
    """The ids, versions and separators of an ISA and a GS."""

    sender_qualifier: str
    sender: str
    receiver_qualifier: str
    receiver: str
    interchange_version: str
    usage: str
    group_sender: str
    group_receiver: str
    version: str
    element_separator: str
    component_separator: str
    terminator: str
    sent_on: str = ""  # GS04
    sent_at: str = ""  # GS05


@dataclass(frozen=True, slots=True)
class ReceivedSet:
    type: str
    control_number: str
    segment: int
    taken: bool
    errors: Sequence[str]  # as a 997 codes them


@dataclass(frozen=True, slots=True)
class Group:
    """A functional group, with what its 997 says."""

    group_key: str  # the same only for this group sent again under the same control numbers
    envelope: Envelope
    function: str
    control_number: str
    sent_on: str
    stated_sets: int
    sets: Sequence[ReceivedSet]
    errors: Sequence[str]
