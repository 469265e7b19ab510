"""An e-mail's text as the messages of its thread, and their lines as cells. Every offset is kept."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from recon_dagster.formats.mail.threads import split_thread
from recon_dagster.trades.models import Span
from recon_dagster.trades.readers.text import words

_PLAINER = str.maketrans(dict.fromkeys("−‐‑‒–—―﹣－˗⁻₋➖", "-") | {"*": " ", "（": "(", "）": ")", "│": "|"})
_STARTS_AFRESH = re.compile(
    r"\s*(?:[-•·o] |\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)] |[\w /]{2,25}:|(?:swap|trade) \w\b)", re.I
)
_LONG_NUMBER = re.compile(r"\d{6}")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\bNo)(?<!\bSt)(?<!\bCo)(?<!\bvs)(?<!\.)[.!?] +(?!(?:Yes|No)\W*$)(?=[A-Z])"
)
_CLAUSE_END = re.compile(
    r"(?i)[;|]|,(?!\d{3})| - |\b(?:but|while|whereas|however)\b"
    r"|\band (?=(?:swap|trade|the|no|a|there|it|has|have|is|are|includes?|contains?)\b)"
)
_LABEL_ALONE = re.compile(
    rf"\s*(?:{words.BREAK.pattern}|{words.VALUE_DATE.pattern}|{words.COUNTERPARTY.pattern}"
    rf"|{words.MUREX.pattern}|pv|currency|notional)"
    r"(?: name| id| \(y/n\))?\s*[:?]?\s*",
    re.I,
)
_WRAPS_AT = range(66, 81)


@dataclass(frozen=True, slots=True)
class Piece:
    """A line, a sentence or a cell."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def span(self) -> Span:
        return self.start, self.end

    def part(self, start: int, end: int | None = None) -> "Piece":
        """Without the white space around it. The offsets are within this piece."""
        text = self.text[start:end]
        return Piece(text.strip(), self.start + start + len(text) - len(text.lstrip()))

    def at(self, match: re.Match[str], group: int | str = 0) -> Span:
        return self.start + match.start(group), self.start + match.end(group)


Row = list[Piece]


@dataclass(frozen=True)
class Message:
    subject: Piece | None
    sender: str
    lines: list[Piece]


def plainer(text: str) -> str:
    """As long as before, but with every kind of dash as a hyphen, and no asterisks for emphasis."""
    return text.translate(_PLAINER)


def messages_of(text: str) -> list[Message]:
    """Newest first, without headers and quotation marks."""
    return [
        Message(
            Piece(message.subject.text, message.subject.start) if message.subject else None,
            message.sender,
            [Piece(line.text, line.start) for line in message.lines],
        )
        for message in split_thread(plainer(text))
    ]


def unwrapped(lines: Iterable[Piece]) -> list[Piece]:
    """Joins lines that a mail program broke for their length, and a label with the value below it."""
    joined: list[Piece] = []
    last = Piece("", 0)
    for line in lines:
        is_answer = _answers(last, line)
        if is_answer or _runs_on(last, line):
            gap = ("\t" if is_answer else " ") * (line.start - joined[-1].end)
            joined[-1] = Piece(joined[-1].text + gap + line.text, joined[-1].start)
        else:
            joined.append(line)
        last = line
    return joined


def _answers(label: Piece, line: Piece) -> bool:
    is_value = line.text.strip(" |") and not re.search(r"[|:]", line.text) and len(line.text) < 120
    return bool(is_value and _LABEL_ALONE.fullmatch(label.text) and not _LABEL_ALONE.fullmatch(line.text))


def _runs_on(line: Piece, following: Piece) -> bool:
    rest = following.text.split()
    if not rest or not line.text.strip() or following.start - line.end > 12 or len(line.text) > _WRAPS_AT[-1]:
        return False
    if line.text.endswith((".", ":", "!", "?")) or _STARTS_AFRESH.match(following.text):
        return False
    if any(mark in piece.text.strip() for piece in (line, following) for mark in ("|", "\t", "   ")):
        return False
    if _LONG_NUMBER.search(line.text) and _LONG_NUMBER.search(following.text):
        return (rest[0].islower() or rest[0].startswith("(")) and line.text[-1].isalpha()
    return len(line.text) + len(rest[0]) >= _WRAPS_AT[0] or (rest[0].islower() and len(line.text) > 45)


def sentences(line: Piece) -> list[Piece]:
    ends = [match.end() for match in _SENTENCE_END.finditer(line.text)]
    return [line.part(start, end) for start, end in zip([0, *ends], [*ends, len(line.text)], strict=True)]


def clause_of(sentence: Piece, span: Span) -> Piece:
    start, end = span[0] - sentence.start, span[1] - sentence.start
    near = max(start - 300, 0)
    ends = (match.end() for match in _CLAUSE_END.finditer(sentence.text, near, max(start, 0) + 8))
    right = _CLAUSE_END.search(sentence.text, end, end + 300)
    return sentence.part(
        max((at for at in ends if at <= start), default=near), right.start() if right else end + 300
    )


def blanked(piece: Piece, spans: Iterable[Span]) -> Piece:
    text = piece.text
    for start, end in spans:
        start, end = max(start - piece.start, 0), min(end - piece.start, len(text))
        if start < end:
            text = text[:start] + " " * (end - start) + text[end:]
    return Piece(text, piece.start)


def without(lines: Iterable[Piece], spans: Iterable[Span]) -> list[Piece]:
    """A row that is used up keeps a mark, so that it does not pass for an empty line."""
    left = sorted(set(spans), reverse=True)
    result = []
    for line in lines:
        own = []
        while left and left[-1][0] <= line.end:
            own.append(left.pop())
        rest = blanked(line, own)
        result.append(rest if rest.text.strip() or not own else Piece("|", line.start))
    return result
