"""Legs in sentences and lists: which numbers are Murex ids, which are PVs, and which belong together."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby

from recon_dagster.trades.models import Key, Value
from recon_dagster.trades.readers.prose.surroundings import in_context, not_called_a_pv, unlabelled
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import Amount, currency_in, find_amounts, scale_in
from recon_dagster.trades.readers.text.layout import Piece, blanked, sentences
from recon_dagster.trades.readers.text.legs import Figure, Found, Leg
from recon_dagster.trades.readers.text.values import DATE

_NOT_AMOUNTS = re.compile(
    rf"{DATE.pattern}|{words.SWAP.pattern}|\d[\d.]{{0,9}} ?(?:%|(?i:bps?|y|yrs?|years?|am|pm|st|nd|rd|th)\b)"
    r"|\d\d?:\d\d(?!\d|[,.]\d)|\+\d\d?[ (][\d ()-]{8,20}|\b0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|\S{1,99}@\S+"
    r"|https?:\S+|\b(?i:[pd]v ?01|mx\.?3\b|t-1|leg \d\b|no\. ?\d{1,3}\b)|^\s*\(?\d{1,2}[.)] "
    r"|(?<![\d,.'’])[£$€]?['’]?000s?\b(?<! 000)"
    rf"|\b(?!(?i:mx|murex|id|pv|npv)|[A-Z]{{3}}\d[\d,.]*(?:[kKmM]|bn)?\b)[A-Za-z]+\d\w*"
)
_BARE_ID = re.compile(r"[1-9]\d{4,11}")
_ODD_ID = re.compile(r"(?!20\d\d$)\d{3,12}")  # short or padded, so it needs the plainest label
_MUREX_LABEL = re.compile(rf"(?:{words.MUREX.pattern})(?: id| no| ref)?\W*$", re.I)
_SOMEONE_ELSES = re.compile(
    r"(?i)\b(?:tel|phone|mob(?:ile)?|fax|call|ext|dial|account|a/c|registered|company|vat|frn|fca|invoice"
    r"|meeting"
    r"|passcode|pin|ticket|case|request id|date|(?:your|client|their|external) (?:ref\w*|id))\b\D{0,25}$"
)
_ID_LABEL = re.compile(rf"(?:{words.MUREX.pattern}|{words.OTHER_ID.pattern})[^\d£$€]{{0,30}}$", re.I)
_JOINS = re.compile(r"(?i)(?:\s|[,/&|;]|and|\([a-z ]*\))*")
_PV_JUST_BEFORE = re.compile(rf"(?:{words.PV.pattern})(?:\W|is|of|at|now|should|be|read|\([^)]*\))*$", re.I)
_NOT_PV_AFTER = re.compile(
    rf"\s*(?:of |in )?(?:{words.NOT_PV.pattern}|swaps?\b|facility|loan)(?!\W{{0,3}}[\w ]{{0,4}}[\d£$€])", re.I
)


class _Role(Enum):
    ID = auto()
    PV = auto()
    UNLABELLED = auto()
    TOTAL = auto()
    OTHER = auto()
    STRAY = auto()


@dataclass(frozen=True)
class _Number:
    role: _Role
    amount: Amount
    label: Piece  # the words since the number before
    sentence: Piece
    paragraph: int


def read_prose(lines: Sequence[Piece], known_ids: Collection[int]) -> Found:
    """`known_ids` were found elsewhere in the thread, and need no label here."""
    numbers = list(_numbers(lines, known_ids))
    text = " ".join(line.text for line in lines)
    if words.NOT_PV.search(text) and not words.PV.search(text) and not known_ids:
        numbers = [
            replace(n, amount=not_called_a_pv(n.amount)) if n.role is _Role.UNLABELLED else n for n in numbers
        ]
    legs = {n: _leg(n) for n in numbers if n.role is _Role.ID}
    left = [n for n in numbers if n.role in (_Role.ID, _Role.PV, _Role.UNLABELLED)]
    left = [n for _, run in groupby(left, lambda n: n.sentence) for n in _pair(list(run), legs)]
    if known_ids and not words.NOT_PV.search(text):
        left = [replace(n, role=_Role.PV) if _restates_a_leg(n) else n for n in left]
    # Beyond its own sentence, an amount must say that it is a PV, or be all that its line says.
    left = [
        n for n in left if n.role is not _Role.UNLABELLED or len(n.sentence.text) < len(n.amount.text) + 5
    ]
    left = [n for _, run in groupby(left, lambda n: n.paragraph) for n in _pair(list(run), legs)]
    priced = {leg.trade_id for leg in legs.values() if leg.amount} | set(known_ids)
    left = _pair([n for n in left if n not in legs or legs[n].trade_id not in priced], legs)
    _mark_extents(legs)
    return Found(
        list(legs.values()),
        [Figure(n.amount, n.sentence, scale_in(n.label)) for n in numbers if n.role is _Role.TOTAL],
        [Figure(n.amount, n.sentence, scale_in(n.label)) for n in left if n.role is _Role.PV],
    )


def _restates_a_leg(number: _Number) -> bool:
    """As in a reply that says only `Coupon leg: £75,000`."""
    is_plain = number.role is _Role.UNLABELLED and not number.amount.problem
    return is_plain and bool(words.leg_name(number.label.text))


def _numbers(lines: Sequence[Piece], known_ids: Collection[int]) -> Iterator[_Number]:
    paragraph = 0
    dashed = any(re.search(r"\S +- +\d{6}", line.text) for line in lines)
    for line in lines:
        paragraph += not line.text.strip()
        for sentence in sentences(line) if re.search(r"\d", line.text) else ():
            bare = blanked(sentence, [sentence.at(match) for match in _NOT_AMOUNTS.finditer(sentence.text)])
            amounts = list(find_amounts(bare))
            has_money = any(amount.looks_like_money for amount in amounts)
            at, last = 0, None
            for amount in amounts:
                start, end = (edge - sentence.start for edge in amount.span)
                label, after = sentence.part(at, start), sentence.text[end : end + 60]
                role = _id_role(amount, label.text, last, sentence, has_money, known_ids)
                role = role or _amount_role(amount, label.text, after, last)
                if role is not _Role.OTHER or not words.SUPERSEDED.search(label.text):
                    at, last = end, role
                if role is not _Role.ID:
                    before = sentence.text[max(start - 200, 0) : start]
                    amount = in_context(amount, before, label.text[-200:], after, dashed=dashed)
                if role is _Role.UNLABELLED:
                    amount = unlabelled(amount, label.text[-200:], after)
                yield _Number(role, amount, label, sentence, paragraph)


def _id_role(
    amount: Amount,
    label: str,
    last: _Role | None,
    sentence: Piece,
    has_money: bool,
    known_ids: Collection[int],
) -> _Role | None:
    if amount.zeros or amount.text[0].isalpha() or amount.text[0] in "£$€":
        return None
    if not _BARE_ID.fullmatch(amount.digits):
        is_odd_id = (
            has_money and _ODD_ID.fullmatch(amount.text.lstrip("- ")) and _MUREX_LABEL.search(label[-20:])
        )
        return _Role.ID if is_odd_id else None
    if int(amount.digits) in known_ids:
        return _Role.ID
    label = label[-80:]
    if _PV_JUST_BEFORE.search(label):
        return None
    labelled = _ID_LABEL.search(label)
    if (
        labelled
        and words.MUREX.match(labelled[0])
        and not any(p.search(labelled[0]) for p in (words.NOT_PV, _SOMEONE_ELSES))
    ):
        return _Role.ID
    if _SOMEONE_ELSES.search(label) or words.NOT_PV.search(label[-15:]):
        return _Role.OTHER
    if last is _Role.ID and _JOINS.fullmatch(label) and len(amount.digits) > 5 and not amount.negative:
        return _Role.ID if has_money or label else None
    if words.MUREX.search(sentence.text[:400]) and words.REFERENCE.search(label[-12:]):
        return _Role.OTHER
    if labelled:
        return _Role.ID
    if last is _Role.ID and not re.search(r"[A-Za-z]{2}", label):
        return None
    about_trades = words.LEG.search(label) or re.search(r"(?i)\b(?:leg|swap|trade|deal)s?\b", label)
    is_priced = has_money or words.PV.search(sentence.text[:400])
    return _Role.ID if len(amount.digits) > 5 and (about_trades or is_priced) else _Role.STRAY


def _amount_role(amount: Amount, label: str, after: str, last: _Role | None) -> _Role:
    label = label[-200:]
    if words.SUPERSEDED.search(label.rstrip("( ")) and (
        last or words.AMENDS.search(label + after) or " to " in after
    ):
        return _Role.OTHER
    if _NOT_PV_AFTER.match(after) or re.search(r"(?i)\b(?:by|up|down)$", label):
        return _Role.OTHER
    plausible = amount.looks_like_money or len(amount.digits) > 4 or amount.negative
    if last in (_Role.PV, _Role.OTHER, _Role.TOTAL) and _JOINS.fullmatch(label) and plausible:
        return last
    pv, other = (max((m.end() for m in p.finditer(label)), default=0) for p in (words.PV, words.NOT_PV))
    if other > pv or not (plausible or _PV_JUST_BEFORE.search(label)):
        return _Role.OTHER
    if words.TOTAL.search(label) and not (last is _Role.ID and re.search(r"(?i)\bnet\b", label)):
        return _Role.TOTAL
    return _Role.PV if pv else _Role.UNLABELLED


def _id_start(number: _Number) -> int:
    return number.amount.span[0] + number.amount.text.index(number.amount.digits)


def _leg(number: _Number) -> Leg:
    start, sentence = _id_start(number), number.sentence
    end = start + len(number.amount.digits)
    after = sentence.text[end - sentence.start :][:25]
    swap = words.SWAP.search(number.label.text)
    return Leg(
        int(number.amount.digits),
        (start, end),
        [],
        name=words.leg_name(number.label.text) or words.leg_name(after),
        swap=swap[1] if swap else "",
        amends=words.amends(sentence.text),
    )


def _pair(numbers: list[_Number], legs: dict[_Number, Leg]) -> list[_Number]:
    """Gives the ids their amounts. Returns the numbers that found no partner."""
    ids = [n for n in numbers if n.role is _Role.ID]
    if len(numbers) - len(ids) != len(ids) and any(n.role is _Role.PV for n in numbers):
        numbers = [n for n in numbers if n.role is not _Role.UNLABELLED]
    runs = [list(run) for _, run in groupby(numbers, lambda n: n.role is _Role.ID)]
    if len(runs) < 2:
        return numbers
    # `£5 for 123456` puts the amount first. An odd one out at the start is not such a list.
    left = runs.pop(0) if len(runs) % 2 and runs[0][0].role is not _Role.ID else []
    for one, other in zip(runs[::2], runs[1::2], strict=False):
        own_ids, amounts = (one, other) if one[0].role is _Role.ID else (other, one)
        if len(own_ids) > len(amounts) and own_ids[-1].sentence != own_ids[0].sentence:
            left += [n for n in own_ids if n.sentence != own_ids[-1].sentence]
            own_ids = [n for n in own_ids if n.sentence == own_ids[-1].sentence]
        is_in_step = len(own_ids) == len(amounts) and own_ids[0].sentence == own_ids[-1].sentence
        if is_in_step and not _is_crossed(amounts[-1], own_ids[0], legs):
            for number, amount in zip(_by_name(own_ids, amounts, legs), amounts, strict=True):
                _give(legs[number], amount)
            continue
        options = tuple(v for n in amounts if (v := n.amount.value(None).value) is not None)
        for number in own_ids:
            legs[number].own[Key.PV] = Value(
                None, amounts[0].amount.span, "it is unclear which amount is its own", options
            )
    return left + (runs[-1] if len(runs) % 2 else [])


def _is_crossed(amount: _Number, number: _Number, legs: dict[_Number, Leg]) -> bool:
    """Whether an amount would have to reach forward, past another id, to this one."""
    start, end = amount.amount.span[0], number.amount.span[0]
    return (
        start < end
        and amount.sentence != number.sentence
        and any(start < leg.span[0] < end for leg in legs.values())
    )


def _by_name(ids: list[_Number], amounts: list[_Number], legs: dict[_Number, Leg]) -> list[_Number]:
    """In the order of the amounts, if each of those names its leg."""
    named = {legs[number].name: number for number in ids}
    wanted = [words.leg_name(amount.label.text) for amount in amounts]
    return [named[name] for name in wanted] if all(wanted) and sorted(wanted) == sorted(named) else ids


def _give(leg: Leg, number: _Number) -> None:
    leg.amount = number.amount
    leg.extent.append(number.amount.span)
    leg.amends = leg.amends or words.amends(number.sentence.text)
    if pv := words.PV.search(number.label.text):
        heading = number.label.part(pv.start())
        leg.zeros = scale_in(heading)
        if currency := currency_in(heading):
            leg.own[Key.DISPLAY_CCY] = currency


def _mark_extents(legs: dict[_Number, Leg]) -> None:
    """A leg's words run from its id to the end of the sentence, or to the next id."""
    numbers = list(legs)
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        leg = legs[number]
        end = (
            following.amount.span[0]
            if following and following.sentence == number.sentence
            else number.sentence.end
        )
        leg.extent = [(leg.span[0], max([end, *(span[1] for span in leg.extent)]))]
