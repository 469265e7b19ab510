"""Marks the text that gave each trade its values. A value that was found but not used stays unmarked."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from recon_dagster.formats.settings import DecimalMark
from recon_dagster.trades.models import Key, Span, Trade, Value
from recon_dagster.trades.readers.prose.mentions import IN_SUBJECT, PASSING, PLAIN, SCALE, Mention
from recon_dagster.trades.readers.prose.names import name_proper
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.layout import Piece, blanked
from recon_dagster.trades.readers.text.legs import Leg
from recon_dagster.trades.readers.thread.messages import Reading
from recon_dagster.trades.readers.thread.scope import Claim, Reach
from recon_dagster.trades.readers.thread.totals import explained_figures
from recon_dagster.trades.readers.unread.wording import GRANTED, LINKING, REQUEST, TOTAL, is_listed
from recon_dagster.trades.rules.lookup import normalised

_WORDS: dict[str, str] = {
    Key.VALUEDATE: "date",
    Key.COUNTERPARTY: "name",
    Key.DISPLAY_CCY: "ccy",
    Key.PV: "pv",
    SCALE: "scale",
}
_ONE_SWAP = re.compile(r"(?i)\b(?:the|this|one) (?:\S+ ){0,2}(?:swap|trade|deal|hedge|one)\b")


@dataclass
class Account:
    """What was used of one message."""

    words: dict[Span, str] = field(default_factory=dict)  # what stands for each value, as in wording.toml
    topics: list[tuple[int, str]] = field(default_factory=list)  # where each was read, with its section
    currencies: set[object] = field(default_factory=set)  # the trades' own, which it may name freely
    corrects: bool = False

    def use(self, span: Span | None, topic: str, word: str = "") -> None:
        if span:
            self.topics.append((span[0], topic))
            if word := word or _WORDS.get(topic, ""):
                self.words[span] = f"_{word}"


class Accounts:
    def __init__(
        self, text: str, thread: Sequence[Reading], trades: Sequence[Trade], mark: DecimalMark | None
    ) -> None:
        self._text, self._thread, self._mark = text, thread, mark
        self._trades = {trade.trade_id: trade for trade in trades}
        self._ages = sorted((line.start, age) for age, r in enumerate(thread) for line in r.message.lines)
        legs = [leg for reading in thread for own in reading.legs.values() for leg in own]
        self._times_named = Counter(leg.trade_id for leg in legs)
        self._leg_names = {leg.trade_id: leg.name for leg in legs if leg.name}
        self.replaced: set[object] = set()  # the values that a later message corrected
        self.by_message = [self._account(age, reading) for age, reading in enumerate(thread)]

    def _account(self, age: int, reading: Reading) -> Account:
        account = Account()
        for topic, claims in reading.claims.items():
            for claim in claims:
                span = claim.mention.value.span
                if self._is_followed(claim, age):
                    self._use(account, topic, claim.mention.value)
                    account.words |= dict.fromkeys(_ids_named(claim), "_id")
                    account.corrects |= reading.quotes_legs and claim.mention.rank < IN_SUBJECT
                elif span and topic != Key.BREAKCLAUSE:
                    account.words.setdefault(span, f"_any{_WORDS[topic]}")
        for leg in (leg for legs in reading.legs.values() for leg in legs if leg.trade_id in self._trades):
            self._add_leg(account, leg, age)
            account.corrects |= bool(leg.amount) and (reading.quotes_legs or leg.amends)
        for figure in explained_figures(reading, list(self._trades.values()), self._mark):
            account.use(figure.amount.span, TOTAL, "total")
            account.use(figure.zeros.span if figure.zeros else None, SCALE)
        currencies = [trade.values[Key.DISPLAY_CCY] for trade in self._trades.values()]
        account.currencies = {None if self._is_newer(value, age) else value.value for value in currencies}
        account.topics.sort()
        return account

    def _add_leg(self, account: Account, leg: Leg, age: int) -> None:
        trade = self._trades[leg.trade_id]
        # An id that is merely named again is no label of anything.
        if leg.extent and (leg.amount or leg.table or leg.own or self._times_named[leg.trade_id] == 1):
            account.use(leg.span, LINKING, "id")
        pv = trade.values[Key.PV]
        if leg.amount and (not leg.amount.problem or pv.value is None):
            account.use(leg.amount.span, Key.PV)
            account.use(leg.zeros.span if leg.zeros else None, SCALE)
            if pv.span != leg.amount.span:
                self.replaced.add(leg.amount.value(self._mark).value)
        for key, value in leg.own.items():
            if self._holds(value, trade.values[key], age):
                self._use(account, key, value)

    def _use(self, account: Account, topic: str, value: Value) -> None:
        span = value.span
        if span and topic == Key.COUNTERPARTY:
            # A cell or a label gives its whole text as the name, though a remark may follow that.
            span = name_proper(Piece(self._text[slice(*span)], span[0])).span
        account.use(span, topic)
        account.use(span if value.value == "Y" else None, GRANTED)

    def _is_followed(self, claim: Claim, age: int) -> bool:
        mention, reading = claim.mention, self._thread[age]
        reached = self._trades.keys() if claim.trade_ids is None else claim.trade_ids & self._trades.keys()
        if self._goes_too_far(claim, reading, reached) or _has_unclear_start(mention):
            return False
        if not isinstance(mention.topic, Key):
            legs = [leg for i in reached for leg in reading.legs.get(i, ()) if leg.amount]
            return any(_takes_scale(leg, mention.value) for leg in legs)
        if mention.rank == IN_SUBJECT and reading.quotes_legs:
            age = len(self._thread)  # a reply keeps the subject of the first message
        holding = (self._holds(mention.value, self._trades[i].values[mention.topic], age) for i in reached)
        # A name or a date may give way to a nearer one. "All in euros" above a figure in pounds may not.
        is_strict = claim.reach is Reach.NAMED or (
            mention.topic is Key.DISPLAY_CCY and mention.rank == PLAIN and _is_alone(claim, reading)
        )
        return bool(reached) and (all(holding) if is_strict else any(holding))

    def _goes_too_far(self, claim: Claim, reading: Reading, reached: Set[int]) -> bool:
        """Whether it was said of one leg or swap, and applied to others too."""
        mention = claim.mention
        if claim.reach is Reach.NAMED or mention.value.value is None or len(reached) < 2:
            return False
        clause = blanked(mention.clause, [mention.span] if mention.topic is Key.COUNTERPARTY else [])
        if (named := reading.scope.named_in(clause)) is not None and reached - named:
            return True
        names = [self._leg_names.get(trade_id, "") for trade_id in reached]
        if (name := words.leg_name(clause.text)) in ("coupon", "apd", *filter(None, names)):
            return set(names) != {name}
        is_one_swap = len(set(names) - {""}) == len(names) == 2
        one = None if is_one_swap or claim.trade_ids else _ONE_SWAP.search(clause.text)
        # "The swap" may be all of the legs. Only a break clause is too costly to spread on that guess.
        return one is not None and (mention.value.value == "Y" or bool(re.search(r"\d", one[0])))

    def _holds(self, said: Value, final: Value, age: int) -> bool:
        """Whether the trade has this value, or a case about it, or a later message's."""
        if final.value is None or final.value == said.value:
            return True
        if f"{normalised(str(final.value))} ".startswith(f"{normalised(str(said.value))} "):
            return True  # a short form of the name
        if is_replaced := self._is_newer(final, age):
            self.replaced.add(said.value)
        return is_replaced

    def _is_newer(self, value: Value, age: int) -> bool:
        """Whether it comes from a later message than the one of this age, where the newest is 0."""
        above = bisect_right(self._ages, value.span[0], key=lambda line: line[0]) if value.span else 0
        return above > 0 and self._ages[above - 1][1] < age


def _has_unclear_start(mention: Mention) -> bool:
    """With no `for` or label before a name, `Trade` may be the start of it, and `Verify` may not."""
    if mention.topic is not Key.COUNTERPARTY or mention.rank != PASSING or not mention.value.value:
        return False
    before = mention.sentence.text[: max(mention.span[0] - mention.sentence.start, 0)]
    first = str(mention.value.value).split()[0].lower()
    is_request = first != "the" and is_listed((first,), frozenset([REQUEST]))
    return is_request or bool(re.search(r"\b(?!R[eE] )[A-Z]\w* $", before[-30:]))


def _ids_named(claim: Claim) -> list[Span]:
    """The places in its sentence where the trades that it reaches are cited."""
    sentence, ids = claim.mention.sentence, claim.trade_ids or ()
    return [sentence.at(m) for m in re.finditer(r"\d{5,15}", sentence.text) if int(m[0]) in ids]


def _takes_scale(leg: Leg, scale: Value) -> bool:
    own = leg.amount.zeros if leg.amount and leg.amount.zeros is not None else leg.zeros and leg.zeros.value
    return own in (None, scale.value)


def _is_alone(claim: Claim, reading: Reading) -> bool:
    others = reading.claims[claim.mention.topic]
    return all(c.mention.value.value == claim.mention.value.value for c in others if c.mention.rank == PLAIN)
