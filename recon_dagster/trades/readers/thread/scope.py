"""Which legs a mention is about: those that it names, those that it stands with, or all of them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.trades.models import Key, Value, written
from recon_dagster.trades.readers.prose.mentions import IN_SUBJECT, LIKELY, PASSING, Mention, Topic
from recon_dagster.trades.readers.prose.names import could_be_a_client
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.layout import Piece
from recon_dagster.trades.readers.text.legs import Leg
from recon_dagster.trades.rules.lookup import normalised

_ORDINALS = {"first": 0, "1st": 0, "former": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3}
_ORDINALS |= {"last": -1, "latter": -1}
_ORDINAL = re.compile(
    rf"(?i)\b({'|'.join(_ORDINALS)})(?: (?:swap|trade|one|deal|structure|table)\b|(?= only| has| does|\W*$))"
)
_SWAPS = re.compile(r"\b(?i:swaps|trades) ((?:\w\b(?:, | and | & )?)+)")
_ALL = re.compile(
    r"(?i)\b(?:both|all|each|neither|either|every (?:swap|trade|leg)|swaps|trades|these|throughout)\b"
)
_THIS = re.compile(r"(?i)\b(?:this (?:swap|trade|one|deal|structure)|above)\b")
_SOME = re.compile(
    r"(?i)\bonly\b|\bthe (?!same|above|below|following|rpi|inflation|apd|client)[\w-]+ (?:swap|trade|one)\b"
)
_ONE_LEG = re.compile(
    r"(?i)(?<!each )(?<!every )(?<!either )(?<!per )(?<!two-)\bleg\b|\blegs \d"
    r"|\b(?:one|trade|id)s? only\b|\bonly (?:on|to|for)\b"
)
_GAP = re.compile(r"\n[> ]*\n")  # an empty line, quoted or not
_HEADING = re.compile(
    rf"[\W\d]{{0,6}}(?:{words.SWAP.pattern}|(?i:(?:the )?(first|second|third|fourth) (?:swap|trade)))"
)


class Reach(IntEnum):
    """The nearer a mention is to a leg, the more it counts."""

    NAMED = 0
    BLOCK = 1
    ONWARD = 2
    EVERYTHING = 3


@dataclass(frozen=True)
class Claim:
    """A mention, with the trades that it applies to."""

    mention: Mention
    reach: Reach
    trade_ids: frozenset[int] | None  # None for all


@dataclass
class Block:
    """A table, a list, or all that is under one heading such as `Swap 2`."""

    start: int
    end: int
    legs: list[Leg]
    headed: bool

    @property
    def trade_ids(self) -> frozenset[int]:
        return frozenset(leg.trade_id for leg in self.legs)


def find_blocks(legs: Sequence[Leg], lines: Sequence[Piece]) -> list[Block]:
    """Also gives each leg the number of the swap that it is listed under."""
    headings = [
        (line.start, m[1] or str(_ORDINALS[m[2].lower()] + 1))
        for line in lines
        if (m := _HEADING.match(line.text))
    ]
    gaps = [line.start for line in lines if not line.text.strip()]
    blocks: dict[object, Block] = {}
    for leg in sorted(legs, key=lambda leg: leg.span):
        above = bisect_right(headings, leg.span[0], key=lambda heading: heading[0])
        start, swap = headings[above - 1] if above else (0, "")
        leg.swap = leg.swap or swap
        end = max(span[1] for span in (leg.span, *leg.extent))
        if swap and swap == leg.swap:
            block = blocks.setdefault(start, Block(start, end, [], headed=True))
        else:
            start = leg.table[0] if leg.table else leg.span[0]
            block = blocks.setdefault(
                leg.table or (bisect_right(gaps, start),), Block(start, end, [], headed=False)
            )
        block.legs.append(leg)
        block.end = max(block.end, end)
    return list(blocks.values())


class Scope:
    """One message. A reply without legs of its own speaks of `thread`, the blocks that it quotes."""

    def __init__(self, text: str, blocks: Sequence[Block], thread: Sequence[Block]) -> None:
        self._text = text
        self._blocks = blocks
        self._thread = thread
        self._legs = [leg for block in (*blocks, *thread) for leg in block.legs]
        self._ids = {leg.trade_id for leg in self._legs}
        self._by_line: dict[int, list[Leg]] = {}
        self._line_ends = [match.start() for match in re.finditer("\n", text)]
        for leg in (leg for block in blocks for leg in block.legs):
            spans = (range(self._line(start), self._line(end) + 1) for start, end in leg.extent)
            for line in {line for lines in spans for line in lines}:
                self._by_line.setdefault(line, []).append(leg)

    def _line(self, at: int) -> int:
        return bisect_left(self._line_ends, at)

    def named_in(self, piece: Piece) -> frozenset[int] | None:
        """The legs that the words name. None if they name none; empty if those cannot be told."""
        text = piece.text
        if ids := self._ids.intersection(map(int, re.findall(r"(?<![\d,.])\d{3,15}(?![,.]?\d)", text))):
            return frozenset(ids)
        labels = {
            *words.SWAP.findall(text),
            *(n for m in _SWAPS.findall(text) for n in re.findall(r"\b\w\b", m)),
        }
        places = [_ORDINALS[word.lower()] for word in _ORDINAL.findall(text)]
        name = words.leg_name(text) if re.search(r"(?i)\b(?:legs?|pv)\b", text) else ""
        if not (labels or places or name):
            return None
        legs = [leg for leg in self._legs if leg.swap in labels] if labels or places else self._legs
        if places or not legs:
            swaps = self._swaps()
            places += [int(label) - 1 for label in labels if label.isdigit()]
            legs = [leg for at in places if 1 < len(swaps) > at for leg in swaps[at]]
        return frozenset(leg.trade_id for leg in legs if name in ("", leg.name))

    def _swaps(self) -> list[list[Leg]]:
        blocks = self._blocks if len(self._blocks) > 1 or not self._thread else self._thread
        swaps: dict[object, list[Leg]] = {}
        for at, block in enumerate(blocks):
            for leg in block.legs:
                swaps.setdefault(leg.swap or at, []).append(leg)
        return list(swaps.values())

    def claims(self, mentions: Sequence[Mention]) -> dict[Topic, list[Claim]]:
        by_topic = grouped(mentions, lambda mention: mention.topic)
        clients = {m.value.value for m in by_topic.get(Key.COUNTERPARTY, ()) if m.rank < IN_SUBJECT}
        return {topic: list(self._claims(own, len(clients) > 1)) for topic, own in by_topic.items()}

    def _claims(self, mentions: Sequence[Mention], several_clients: bool) -> Iterator[Claim]:
        loose = []
        per_sentence = Counter(mention.sentence.start for mention in mentions)
        for mention in mentions:
            if mention.rank == IN_SUBJECT:
                yield Claim(mention, Reach.EVERYTHING, None)
            elif claims := list(self._by_reference(mention, per_sentence[mention.sentence.start] == 1)):
                yield from claims
            else:
                loose.append(mention)
        starts = [block.start for block in self._blocks]
        slots = {bisect_right(starts, mention.span[0]) for mention in loose}
        for mention in loose:
            yield self._by_position(mention, bisect_right(starts, mention.span[0]), slots, several_clients)

    def _by_reference(self, mention: Mention, alone: bool) -> Iterator[Claim]:
        is_flag = mention.topic is Key.BREAKCLAUSE
        at = mention.span[0]
        nearby = self._by_line.get(self._line(at), ())
        owners = [leg for leg in nearby if any(start <= at < end for start, end in leg.extent)]
        named = self._footnoted(mention) or self.named_in(mention.clause)
        if owners and (named is None or owners[0].table or not named & {leg.trade_id for leg in owners}):
            named = frozenset(leg.trade_id for leg in owners)
        in_sentence = self.named_in(mention.sentence) if alone and not (owners and owners[0].table) else None
        if named is None and not _ALL.search(mention.clause.text):
            named = in_sentence
        if named:
            yield Claim(mention, Reach.NAMED, named)
            # "No break on swap 1, but swap 2 has one" says something of swap 2 as well.
            if is_flag and not owners and (rest := (in_sentence or named) - named):
                tail = mention.sentence.text.replace(mention.clause.text, "")
                if mention.value.value != "Y" or not re.search(r"(?i)\bno(?:t|ne)?\b|n['’]t", tail):
                    yield Claim(_unsure(mention), Reach.NAMED, rest)
        elif is_flag and mention.value.value == "Y" and (named is not None or self._is_about_some(mention)):
            yield Claim(_unsure(mention), Reach.EVERYTHING, None)

    def _footnoted(self, mention: Mention) -> frozenset[int]:
        start = mention.sentence.start
        if not self._text[max(start - 3, 0) : start].rstrip().endswith("\n*"):
            return frozenset()
        ends = ((leg, end) for leg in self._legs for _, end in (leg.span, *leg.extent))
        return frozenset(leg.trade_id for leg, end in ends if self._text.startswith("*", end))

    def _is_about_some(self, mention: Mention) -> bool:
        if len(self._ids) > 1 and _ONE_LEG.search(mention.clause.text):
            return True
        return len(self._ids) > 2 and len(self._blocks) < 2 and bool(_SOME.search(mention.clause.text))

    def _by_position(self, mention: Mention, slot: int, slots: set[int], several_clients: bool) -> Claim:
        """`slot` counts the blocks that start before the mention."""
        blocks, sentence = self._blocks, mention.sentence
        is_flag = mention.topic is Key.BREAKCLAUSE
        everything = Claim(mention, Reach.EVERYTHING, None)
        if is_flag and mention.value.value == "Y" and slot and self._is_amid(mention, blocks[slot - 1]):
            return Claim(_unsure(mention), Reach.BLOCK, blocks[slot - 1].trade_ids)
        if len(blocks) < 2:
            return everything
        if not slot:
            only_first = (
                is_flag and not blocks[0].headed and (several_clients or not _ALL.search(sentence.text))
            )
            if only_first and (several_clients or self._introduces(sentence, blocks[0])):
                return Claim(mention, Reach.BLOCK, blocks[0].trade_ids)
            return everything
        previous = blocks[slot - 1]
        behind = Claim(mention, Reach.BLOCK, previous.trade_ids)
        follows = not _GAP.search(self._text, previous.end, sentence.start)
        if mention.span[0] < previous.end:
            return behind
        if _ALL.search(mention.clause.text) and not self._introduces(
            sentence, blocks[min(slot, len(blocks) - 1)]
        ):
            return everything
        if slot == len(blocks):
            if slots - {0, slot} or _THIS.search(sentence.text) or (follows and (is_flag or 0 in slots)):
                return behind
            is_open = is_flag and mention.value.value == "Y" and (previous.headed or len(previous.legs) > 1)
            return Claim(_unsure(mention), Reach.EVERYTHING, None) if is_open else everything
        following = blocks[slot]
        later = [following] if is_flag else blocks[slot:]
        ahead = Claim(mention, Reach.ONWARD, frozenset().union(*(block.trade_ids for block in later)))
        leads = not _GAP.search(self._text, sentence.end, following.start)
        if self._introduces(sentence, following) or (leads and not follows):
            return ahead
        if following.headed or (follows and not leads) or re.search(r"(?i)\babove\b", sentence.text):
            return ahead if mention.topic is Key.COUNTERPARTY and 0 in slots and not follows else behind
        if (0 in slots) != (len(blocks) in slots):
            return ahead if 0 in slots else behind
        return Claim(_unsure(mention), Reach.BLOCK, previous.trade_ids | following.trade_ids)

    def _is_amid(self, mention: Mention, block: Block) -> bool:
        """Between the lines of a list or at the end of one, it may be about one leg or about all."""
        first, last = (self._line(leg.span[0]) for leg in (block.legs[0], block.legs[-1]))
        is_list = first < last and not block.legs[0].table
        is_inside = block.legs[0].span[0] < mention.span[0] and self._line(mention.span[0]) <= last
        return is_list and is_inside and not _ALL.search(mention.clause.text)

    def _introduces(self, sentence: Piece, block: Block) -> bool:
        rest_of_line = _GAP.split(self._text[sentence.start : block.start], 1)[0].strip("> \n")
        return rest_of_line.endswith(":") or (bool(rest_of_line) and "below" in sentence.text)


def _unsure(mention: Mention) -> Mention:
    value = mention.value
    options = ("Y", "N") if mention.topic is Key.BREAKCLAUSE else (value.value,) if value.value else ()
    problem = f"it is unclear which trades {quoted(mention.sentence.text)} is about"
    return replace(mention, value=Value(None, value.span, problem, options))


def settle(claims: Sequence[Claim], trade_id: int) -> Value | None:
    """What the plainest and nearest of the claims say about a trade."""
    own = [claim for claim in claims if claim.trade_ids is None or trade_id in claim.trade_ids]
    if not own:
        return None

    def weight(claim: Claim) -> tuple[int, int]:
        rank, reach = claim.mention.rank, claim.reach
        # A currency sign in passing yields to "all in EUR". Otherwise nearness comes first.
        return (rank, reach) if claim.mention.topic is Key.DISPLAY_CCY else (reach, rank)

    best = min(map(weight, own))
    tied = [claim for claim in own if weight(claim) == best]
    if tied[0].mention.topic is Key.COUNTERPARTY and best == (Reach.NAMED, PASSING):
        # A name that merely stands in a trade's row may be our own entity.
        tied += [claim for claim in own if claim.trade_ids is None and claim.mention.rank < PASSING]
    elif tied[0].mention.topic is Key.COUNTERPARTY and best == (Reach.EVERYTHING, LIKELY):
        passing = (c for c in own if c.mention.rank == PASSING and not c.mention.stands_alone)
        tied += [claim for claim in passing if could_be_a_client(str(claim.mention.value.value))]
    elif tied[-1].reach is Reach.ONWARD:
        tied = [claim for claim in tied if claim.trade_ids == tied[-1].trade_ids]
    return agreed([claim.mention.value for claim in tied])


def agreed(values: Sequence[Value]) -> Value:
    if unread := [value for value in values if value.value is None]:
        return unread[0]
    distinct = {normalised(v.value) if isinstance(v.value, str) else v.value: v for v in reversed(values)}
    if len(distinct) == 1:
        return max(values, key=lambda value: len(str(value.value)))
    options = tuple(value.value for value in reversed(distinct.values()) if value.value is not None)
    return Value(None, values[0].span, f"the e-mail gives {' and '.join(map(written, options[:4]))}", options)
