"""The text that no value, request, courtesy or signature accounts for."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from recon_dagster.core.text import folded, one_line
from recon_dagster.formats.mail.courtesy import Courtesy
from recon_dagster.formats.settings import DecimalMark
from recon_dagster.trades.models import Email, Passage, Trade
from recon_dagster.trades.readers.text.layout import Piece, blanked, sentences, unwrapped, without
from recon_dagster.trades.readers.text.legs import Cell
from recon_dagster.trades.readers.thread.messages import Reading
from recon_dagster.trades.readers.unread import wording
from recon_dagster.trades.readers.unread.accounts import Account, Accounts
from recon_dagster.trades.readers.unread.spelling import Speller, without_list_mark

_EITHER = (wording.REQUEST, wording.LABELS)
_CLAUSE = re.compile(r"(?:(?! - )[^,;:!.])+")


def unread_passages(
    email: Email,
    thread: Sequence[Reading],
    trades: Sequence[Trade],
    own_names: Collection[str],
    mark: DecimalMark | None,
) -> list[Passage]:
    """In the order of the text, and each wording once."""
    accounts = Accounts(email.text, thread, trades, mark)
    senders = [email.sender or "", *(reading.message.sender for reading in thread)]
    courtesy = Courtesy([*senders, *own_names], knows_sender=any(senders))
    passages: list[Passage] = []
    for reading, account in zip(thread, accounts.by_message, strict=True):
        speller = Speller(account, trades, accounts.replaced, own_names)
        passages += _Message(account, speller, courtesy, reading.message.subject).unread(reading)
    first = {passage.wording: passage for passage in sorted(passages, key=lambda p: p.span, reverse=True)}
    return sorted(first.values(), key=lambda passage: passage.span)


@dataclass(frozen=True)
class _Message:
    account: Account
    speller: Speller
    courtesy: Courtesy
    subject: Piece | None

    def unread(self, reading: Reading) -> Iterator[Passage]:
        cells = reading.found.cells
        yield from filter(None, (self._unread_cell(cell) for cell in cells if cell.piece.text))
        # A column is judged with its cells, so a blank one raises nothing.
        judged = [piece.span for c in cells for piece in (c.piece, *c.headings[0 if c.piece.text else -1 :])]
        lines = unwrapped(without(reading.message.lines, judged))
        said = [None if self._topics(line) or line.text == "|" else line.text.strip() for line in lines]
        unknown = {*self.courtesy.unread(said), *(at for at, text in enumerate(said) if text is None)}
        opening = next((line.start for line in lines if line.text.strip()), 0)
        for line in (*filter(None, [self.subject]), *(lines[at] for at in sorted(unknown))):
            for sentence in sentences(without_list_mark(line)):
                if not self._is_accounted_for(sentence, opens=line.start == opening):
                    text = one_line(sentence.text)
                    yield Passage(text, sentence.span, folded(text))

    def _unread_cell(self, cell: Cell) -> Passage | None:
        pieces = (*cell.headings, cell.piece)
        topics = {topic for piece in pieces for topic in self._topics(piece)}
        own = self.speller.words(cell.piece)
        words = (*(word for h in cell.headings for word in self.speller.heading(h)), *own)
        sections = {wording.CELLS, wording.LABELS, wording.SWAP_TERMS, *topics} - {wording.LINKING}
        if not own or wording.is_listed(words, frozenset(sections)):
            return None
        heading = " ".join(heading.text for heading in cell.headings) or "without a heading"
        # A column's figures differ each day, so its wording is what it has besides them.
        return Passage(one_line(f"{heading}: {cell.piece.text}"), cell.piece.span, " ".join(words))

    def _is_accounted_for(self, sentence: Piece, *, opens: bool) -> bool:
        if self._is_listed(sentence):
            return True
        if not self._topics(sentence) and self.courtesy.covers(sentence.text):
            return True
        polite = [
            sentence.at(clause)
            for clause in _CLAUSE.finditer(sentence.text)
            if not self._topics(sentence.part(*clause.span()))
            and clause[0].strip()
            and (self.courtesy.covers(clause[0]) or (opens and self._addresses(sentence, clause)))
        ]
        return bool(polite) and self._is_listed(blanked(sentence, polite))

    def _addresses(self, sentence: Piece, clause: re.Match[str]) -> bool:
        """A message may open with a bare name and a comma."""
        is_first = not clause.start() and sentence.text.startswith((",", " -"), clause.end())
        return is_first and self.courtesy.covers(f"Hi {clause[0]}")

    def _is_listed(self, sentence: Piece) -> bool:
        topics = self._topics(sentence)
        words = self.speller.words(sentence)
        applies = {
            wording.SWAP_TERMS: True,
            wording.CORRECTION: self.account.corrects,
            wording.SUBJECT: self.subject and self.subject.start <= sentence.start < self.subject.end,
            wording.QUESTIONS: "?" in words and wording.asks(words),
        }
        anywhere = [section for section, does in applies.items() if does]
        if topics:
            return wording.is_listed(words, frozenset({*_EITHER, wording.LINKING, *anywhere, *topics}))
        # "Please price" and "coupon leg" are each harmless, but together they leave the other leg out.
        return any(wording.is_listed(words, frozenset({section, *anywhere})) for section in _EITHER)

    def _topics(self, piece: Piece) -> set[str]:
        """The sections of the values that were read from it."""
        topics = self.account.topics
        first, beyond = (bisect_left(topics, (at, "")) for at in piece.span)
        return {topic for _, topic in topics[first:beyond]}
