"""A passage as the words of `wording.toml`, with one word for each figure or name."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence

from recon_dagster.core.groups import grouped
from recon_dagster.core.text import folded
from recon_dagster.trades.models import Key, Span, Trade
from recon_dagster.trades.readers.text.amounts import CURRENCY, currency_code, find_amounts
from recon_dagster.trades.readers.text.layout import Piece
from recon_dagster.trades.readers.text.values import DATE, read_date
from recon_dagster.trades.readers.unread.accounts import Account

_Finder = Callable[[Piece], Iterator[tuple[Span, str]]]

_NO_AMOUNTS = re.compile(
    rf"(?P<_anydate>{DATE.pattern})|(?P<_rate>\d[\d.,]{{0,9}} ?(?:%|(?i:bps?)\b))"
    r"|(?P<_tenor>\b\d\d?[ -]?(?i:y|yrs?|years?)\b)|(?P<_time>\b\d\d?(?:(?:[:.]\d\d)? ?(?i:[ap]m)\b|:\d\d\b))"
    r"|(?P<_anyscale>(?<![\d,.] )(?<![\d,.])000s?\b)|(?P<risk>\b(?i:pv|dv|ie)01\b|\bm2m\b)"
    r"|(?P<_code>\b(?!(?:[A-Z]{3})\d)[A-Za-z]+\d\w*)"
)
# Any other sign, such as an arrow or a cross, is a word that nothing lists.
_WORD = re.compile(r"[^\W_]+|[^\w\s.,;:!'’‘\"“”()\[\]/&=|¦•·…#←↑─┼├┤-]")
_DIGIT = re.compile(r"\d")
_RULED_LINE = re.compile(r"[\s|+:=_─┼├┤-]*")
_LIST_MARK = re.compile(r"\s*(?:\(?(?:\d\d?|[a-h]|[ivx]{1,4})[.)]|o)(?: |$)")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTED = re.compile(
    rf"(?i)\b({'|'.join(_NUMBERS)}|\d\d?)"
    r"(?:(?= (?:[a-z-]+ ){0,3}?(?:(legs?)|swaps?|trades?|deals?|hedges?)\b)|(?<=all three|.all four))"
)


class Speller:
    """Spells one message's passages. `replaced` are the values that a later message corrected."""

    def __init__(
        self,
        account: Account,
        trades: Sequence[Trade],
        replaced: Collection[object],
        own_names: Collection[str],
    ) -> None:
        self._account, self._replaced = account, replaced
        self._ids = {str(trade.trade_id) for trade in trades}
        self._spans: list[Span] = []
        for span in sorted(account.words, key=lambda span: (span[0], -span[1])):
            is_inside = self._spans and span[0] < self._spans[-1][1]
            self._spans += [] if is_inside else [span]
        self._headings: dict[Piece, tuple[str, ...]] = {}
        clients = {str(name).removeprefix("The ") for trade in trades if (name := trade[Key.COUNTERPARTY])}
        names = [(_any_start_of(name), "_name", name) for name in sorted(clients)]
        names += [(re.escape(name), "_us", name) for name in own_names]
        self._names = grouped(names, lambda each: _first_word(each[2]))

    def heading(self, piece: Piece) -> tuple[str, ...]:
        """Spelt once for all the cells below it."""
        if piece not in self._headings:
            self._headings[piece] = self.words(piece)
        return self._headings[piece]

    def words(self, piece: Piece) -> tuple[str, ...]:
        if _RULED_LINE.fullmatch(piece.text):
            return ()
        finders = (self._used, self._named, self._no_amounts, self._counts, self._amounts, self._currencies)
        return tuple(_spelt(piece, finders))

    def _used(self, piece: Piece) -> Iterator[tuple[Span, str]]:
        first = bisect_right(self._spans, piece.start, key=lambda span: span[1])
        for at in range(first, bisect_right(self._spans, piece.end - 1, key=lambda span: span[0])):
            # A currency or a scale that was not used may belong to a notional, so it is spelt with that.
            word = self._account.words[span := self._spans[at]]
            around = piece.text[max(span[0] - piece.start - 2, 0) : span[1] - piece.start + 3]
            if not (word.endswith("ccy") and re.search(r"(?<!\d)[1-9]|\d $|^\d", around)):
                yield span, word

    def _named(self, piece: Piece) -> Iterator[tuple[Span, str]]:
        found = [
            (piece.at(match), word)
            for first in set(re.findall(r"\w+", piece.text.lower()))
            for pattern, word, _ in self._names.get(first, ())
            for match in re.finditer(pattern, piece.text, re.I)
        ]
        yield from sorted(found, key=lambda each: (each[0][0], -each[0][1], each[1]))

    def _no_amounts(self, piece: Piece) -> Iterator[tuple[Span, str]]:
        for match in _NO_AMOUNTS.finditer(piece.text) if _DIGIT.search(piece.text) else ():
            is_old = (
                match["_anydate"] and (read_date(piece.part(*match.span())).value or "") in self._replaced
            )
            yield piece.at(match), "_old" if is_old else match["risk"] or str(match.lastgroup)

    def _counts(self, piece: Piece) -> Iterator[tuple[Span, str]]:
        """A swap is booked as one Murex id or as two."""
        for match in _COUNTED.finditer(piece.text):
            number = int(match[1]) if match[1].isdigit() else _NUMBERS.index(match[1].lower()) + 1
            is_label = re.search(r"(?i)(?:swap|trade|deal|leg) ?#?$", piece.text[: match.start()][-8:])
            if not is_label and len(self._ids) in (number, number if match[2] else 2 * number):
                yield piece.at(match), "_count"

    def _amounts(self, piece: Piece) -> Iterator[tuple[Span, str]]:
        for amount in find_amounts(piece) if _DIGIT.search(piece.text) else ():
            bare = "" if amount.currency or amount.zeros else amount.digits
            if bare in self._ids:
                yield amount.span, "_anyid"
            elif re.fullmatch(r"\d\d?|(?:19|20)\d\d", bare):
                yield amount.span, "_n" if len(bare) < 3 else "_year"
            else:
                yield amount.span, "_old" if (amount.value(None).value or "") in self._replaced else "_amount"

    def _currencies(self, piece: Piece) -> Iterator[tuple[Span, str]]:
        known = self._account.currencies
        for match in CURRENCY.finditer(piece.text):
            code = currency_code(match[0])
            is_dollar = match[0] == "$" and any(str(other).endswith("D") for other in known)
            is_known = is_dollar or code in known or None in known
            yield piece.at(match), "_ccy" if is_known else "_old" if code in self._replaced else "_anyccy"


def without_list_mark(line: Piece) -> Piece:
    return line.part(mark.end()) if (mark := _LIST_MARK.match(line.text)) else line


def _spelt(piece: Piece, finders: Sequence[_Finder]) -> list[str]:
    """Each finder looks at what those before it have left."""
    for depth, finder in enumerate(finders if piece.text else (), 1):
        words: list[str] = []
        at = 0
        for (start, end), word in finder(piece):
            if start - piece.start >= at or not words:
                words += [*_spelt(piece.part(at, max(start - piece.start, 0)), finders[depth:]), word.lower()]
                at = end - piece.start
        if words:
            return [*words, *_spelt(piece.part(at), finders[depth:])]
    return _WORD.findall(folded(piece.text))


def _first_word(name: str) -> str:
    return "".join(re.findall(r"\w+", name.lower())[:1])


def _any_start_of(name: str) -> str:
    """As a pattern. People shorten Marlowe Quay Energy plc to Marlowe Quay, or to Marlowe."""
    first, *others = map(re.escape, name.split()[:12])
    return rf"\b{first}{''.join(f'(?: +{word}' for word in others)}{')?' * len(others)}(?!\w)"
