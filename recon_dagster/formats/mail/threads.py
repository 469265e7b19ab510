"""An e-mail's text as the messages of its thread."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_QUOTE_MARKS = re.compile(r"(?: {0,3}>)+ ?")
_HEADER = re.compile(
    r"\W{0,4}(?:(?P<sender>from|von|de)|(?P<subject>subject|objet|betreff)"
    r"|sent|date|to|cc|bcc|reply-to|importance|gesendet|an|envoyé|à)[\s*]*:\**",
    re.I,
)
_DIVIDER = re.compile(
    r"\W*(?:original message|(?:begin )?forwarded (?:message|by .*)|message (?:d.origine|transféré))\W*$"
    r"|\s*(?:On|Le|Am) (?=.*\d).{5,200}(?:wrote|écrit|schrieb.{0,80}) ?:\s*$",
    re.I,
)


class Line(NamedTuple):
    text: str  # without quotation marks
    start: int  # its offset in the whole text
    number: int  # from 1


@dataclass
class Message:
    subject: Line | None = None
    sender: str = ""  # as its header has it
    lines: list[Line] = field(default_factory=list)


def split_thread(text: str) -> list[Message]:
    """Newest first, without headers. A reply between quoted lines does not cut the quoted message in two."""
    messages: dict[tuple[int, int], Message] = {}
    dividers: dict[int, int] = {}
    lines = _lines(text)
    in_headers, skipped = False, 0
    for at, (depth, line) in enumerate(lines):
        if skipped:
            skipped -= 1
            continue
        header = _HEADER.match(line.text)
        following = [later.text for _, later in lines[at + 1 : at + 3]]
        opens = header and header["sender"] and ("@" in line.text or any(map(_HEADER.match, following)))
        divider = _DIVIDER.match(line.text[:400])
        if not divider and following and re.search(r"\d:\d\d", line.text):  # wrapped for its length
            divider = _DIVIDER.match(f"{line.text} {following[0]}"[:400])
            skipped = int(bool(divider))
        # Below a quotation in `>` marks, the unmarked text is still the newest message.
        below = lines[at + skipped + 1 : at + skipped + 4]
        quotes_next = next((deeper > depth for deeper, later in below if later.text or deeper > depth), False)
        if (opens and not in_headers) or (divider and not quotes_next):
            dividers[depth] = dividers.get(depth, 0) + 1
        message = messages.setdefault((depth, dividers.get(depth, 0)), Message())
        is_gap = not line.text.strip() and not message.subject and not message.lines  # between two headers
        in_headers = bool(opens or divider or (in_headers and (header or is_gap)))
        if header and header["subject"] and message.subject is None:
            subject = line.text[header.end() :].lstrip()
            message.subject = Line(subject, line.start + len(line.text) - len(subject), line.number)
        elif header and opens:
            message.sender = line.text[header.end() :].strip()
        elif not in_headers:
            message.lines.append(line)
    return [messages[age] for age in sorted(messages)]


def _lines(text: str) -> list[tuple[int, Line]]:
    """Each with the depth to which it is quoted."""
    lines, start = [], 0
    for number, raw in enumerate(text.split("\n"), 1):
        marks = match[0] if (match := _QUOTE_MARKS.match(raw)) else ""
        lines.append((marks.count(">"), Line(raw[len(marks) :], start + len(marks), number)))
        start += len(raw) + 1
    return lines
