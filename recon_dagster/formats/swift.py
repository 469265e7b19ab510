"""SWIFT FIN messages as tags, with or without their envelopes. Knows no message type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.formats.files import InputFile

_TAG = re.compile(r":(\d\d[A-Z]?):(.*)")
_KIND = re.compile(r"\{2:[IO](\d{3})")
_QUALIFIED = re.compile(r":(\w{4})/\w*/(.*)", re.DOTALL)


@dataclass
class Tag:
    name: str
    value: str
    line: int
    blocks: tuple[str, ...]  # the sequences that it stands in, outermost first
    opened_at: int  # the line on which the innermost opens

    @property
    def qualifier(self) -> str:
        return match[1] if (match := _QUALIFIED.fullmatch(self.value)) else ""

    @property
    def data(self) -> str:
        """The value after any qualifier."""
        return match[2] if (match := _QUALIFIED.fullmatch(self.value)) else self.value


@dataclass
class Message:
    kind: str  # such as 566; empty without an envelope
    tags: list[Tag] = field(default_factory=list)

    def blocks(self, name: str) -> list[list[Tag]]:
        """The tags of each sequence with this name."""
        inside = (tag for tag in self.tags if tag.blocks[-1:] == (name,))
        return list(grouped(inside, lambda tag: tag.opened_at).values())


def is_swift(file: InputFile) -> bool:
    file.require_size()
    with file.path.open("rb") as stream:
        start = stream.read(4096).replace(b"\0", b"")
    return re.search(rb"(?:^|[\r\n]|\{4:|\xbf):16R:GENL\s", start) is not None


def read_tags(file: InputFile) -> Iterator[Tag]:
    """The tags of messages that have no sequences, such as MT940. A value keeps its line breaks."""
    last: Tag | None = None
    # Some German banks write @@ for a line break.
    for number, line in enumerate(re.split(r"\r\n|[\r\n]|@@(?=[:?-])", file.read_text()), 1):
        text, ends, _ = line.strip("\x01\x03\x1a").rpartition("{4:")[2].partition("-}")
        if tag := _TAG.fullmatch(text.lstrip()):
            yield from [last] if last else []
            last = Tag(tag[1], tag[2], number, (), number)
        elif text.strip() == "-":
            ends = "-"
        elif last and text.strip():
            last.value += f"\n{text}"
        if ends and last:
            yield last
            last = None
    yield from [last] if last else []


def read_messages(file: InputFile) -> Iterator[Message]:
    message, kind, last = Message(""), "", None
    blocks: list[tuple[str, int]] = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not blocks and (header := _KIND.search(line)):
            kind = header[1]
        if not (tag := _TAG.fullmatch(line.rpartition("{4:")[2].strip())):
            if blocks and last and line.strip():
                last.value += f" {line.strip()}"
            continue
        name, value, last = tag[1], tag[2].removesuffix("-}").strip(), None
        if (name, value) == ("16R", "GENL") and not blocks:
            yield from [message] if message.tags else []
            message, kind = Message(kind), ""
        if name == "16R":
            blocks.append((value, number))
        elif name == "16S" and blocks and blocks[-1][0] == value:
            blocks.pop()
        elif not blocks and kind[:1] not in ("", "5"):
            # Only securities messages have sequences. Another is known by its type alone.
            yield from [message] if message.tags else []
            message, kind = Message(kind, [Tag(name, value, number, (), number)]), ""
        elif not blocks and message.kind[:1] not in ("", "5"):
            continue
        elif name == "16S" or not blocks:
            problem = f"{quoted(line.strip())} is outside the sequence that it belongs to"
            raise file.error(problem, place=f"line {number}", cure="Have the message sent again.")
        else:
            message.tags.append(
                last := Tag(name, value, number, tuple(name for name, _ in blocks), blocks[-1][1])
            )
    if blocks:
        problem = f"the sequence {blocks[-1][0]} never ends"
        raise file.error(
            problem, place=f"line {blocks[-1][1]}", cure="The file may be cut short. Copy it again."
        )
    yield from [message] if message.tags else []
