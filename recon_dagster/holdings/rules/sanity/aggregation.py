"""A return should be the start-weighted return of its parts, and not the work of one of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, sum_of
from recon_dagster.core.text import listed
from recon_dagster.holdings.models import CheckName, Level, Return, match_key
from recon_dagster.holdings.models.reviews import CheckResult, Flag, Household, Position, total_value
from recon_dagster.holdings.rules.phrases import money, percent
from recon_dagster.holdings.settings import AggregationSettings

# Start values are often rounded, so parts that reach this much of the whole are all of it.
_WHOLE = Decimal("0.99")
_PERIOD = re.compile(r"(\d{1,3})[- ]?(?:(y|yrs?|years?)|m|mos?|months?)")


@dataclass(frozen=True)
class _Whole:
    """A sleeve's or the household's return for one period, with the returns below it."""

    stated: Return
    held: Sequence[Position]
    sleeves: Sequence[Return]
    positions: Sequence[Return]

    @property
    def scope(self) -> str:
        return "household" if self.stated.level == Level.HOUSEHOLD else f"{self.stated.name} sleeve"

    @property
    def figure(self) -> str:
        return f"the {self.scope} {self.stated.period} return".replace("  ", " ")

    @cached_property
    def parts(self) -> Sequence[Return]:
        """Its sleeves, else its positions. Nothing, if more than cash is absent: they need not add up."""
        start = self.stated.start_value
        for parts in (self.sleeves, self.positions):
            if parts and (
                all(position.is_cash for position in self._outside(parts))
                or (start and _start(parts) >= start * _WHOLE)
                or self.share_outside(parts) <= 1 - _WHOLE
            ):
                return parts
        return ()

    def share_outside(self, parts: Sequence[Return]) -> Decimal:
        whole = sum(abs(position.market_value or ZERO) for position in self.held)
        return abs(total_value(self._outside(parts))) / whole if whole else ZERO

    def _outside(self, parts: Sequence[Return]) -> list[Position]:
        names, by_sleeve = {match_key(part.name) for part in parts}, parts[0].level == Level.SLEEVE
        return [
            position
            for position in self.held
            if position.market_value
            and names.isdisjoint([match_key(position.sleeve)] if by_sleeve else position.keys)
        ]


def check_aggregation(household: Household, settings: AggregationSettings) -> CheckResult:
    wholes = list(_wholes(household)) if household.returns else []
    if not wholes:
        lacked = "a sleeve or household return" if household.returns else "returns"
        return CheckResult(CheckName.AGGREGATION, ran=False, lacked=lacked)
    flags = [flag for whole in wholes for flag in _at_odds(whole, settings)]
    flags += [*_drivers(wholes, settings), *_beyond_ruin(wholes)]
    unjudged = [whole.figure for whole in wholes if _weighted(whole.parts) is None]
    lacked = f"the return and start_value of each part of {listed(unjudged, 3)}" if unjudged else ""
    return CheckResult(CheckName.AGGREGATION, flags, ran=len(unjudged) < len(wholes), lacked=lacked)


def _wholes(household: Household) -> Iterator[_Whole]:
    sleeve_of = {key: position.sleeve for position in household.positions for key in position.keys}
    below = grouped(household.returns, lambda entry: (entry.level, _period(entry)))
    for stated in household.returns:
        period, name = _period(stated), match_key(stated.name)
        positions = below.get((Level.POSITION, period), [])
        if stated.level == Level.HOUSEHOLD:
            yield _Whole(stated, household.positions, below.get((Level.SLEEVE, period), []), positions)
        elif stated.level == Level.SLEEVE:
            held = [position for position in household.positions if match_key(position.sleeve) == name]
            own = [p for p in positions if match_key(p.sleeve or sleeve_of.get(match_key(p.name))) == name]
            yield _Whole(stated, held, (), own)


def _period(entry: Return) -> str:
    """1y, 1 Yr, 1-year and 12m are one period."""
    spelt = _PERIOD.fullmatch(match_key(entry.period))
    return f"{int(spelt[1]) * (12 if spelt[2] else 1)}m" if spelt else match_key(entry.period)


def _start(parts: Sequence[Return]) -> Decimal:
    return sum_of(part.start_value for part in parts)


def _weighted(parts: Sequence[Return]) -> Decimal | None:
    if len(parts) == 1:
        return parts[0].percent
    if any(part.start_value is None for part in parts) or _start(parts) <= 0:
        return None
    return sum((part.percent * (part.start_value or ZERO) for part in parts), ZERO) / _start(parts)


def _at_odds(whole: _Whole, settings: AggregationSettings) -> Iterator[Flag]:
    parts, stated = whole.parts, whole.stated.percent
    if not parts:
        return
    noun = f"{parts[0].level}s"
    if (weighted := _weighted(parts)) is not None:
        bounds = [weighted]
        found = f"its {noun}, weighted by start value, give {percent(weighted)}"
    else:
        # Whatever the weights are, the whole lies between its worst part and its best.
        bounds = [part.percent for part in parts]
        found = f"its {noun} all returned between {percent(min(bounds))} and {percent(max(bounds))}"
    start = whole.stated.start_value
    outside = max(1 - _start(parts) / start, ZERO) if start and weighted else whole.share_outside(parts)
    if outside > 1 - _WHOLE and whole.share_outside(parts):
        # Cash with no return of its own pulls the whole towards zero, by no more than its weight.
        bounds += [bound * (1 - outside) for bound in bounds]
        found += " before cash"
    expected = min(max(stated, min(bounds)), max(bounds))
    if abs(stated - expected) > settings.tolerance_points:
        yield Flag(
            CheckName.AGGREGATION,
            f"parts/{match_key(whole.figure)}",
            whole.scope,
            f"The return is stated as {percent(stated)}, but {found}: "
            f"{money(abs(stated - expected))} points apart.",
            whole.figure,
            {"stated": stated, "expected": expected},
            whole.held if whole.stated.level == Level.SLEEVE else (),
        )


def _beyond_ruin(wholes: Sequence[_Whole]) -> Iterator[Flag]:
    """Only what is borrowed or held short can lose more than it was worth."""
    for whole in wholes:
        if whole.stated.percent < -100 and all(total_value([position]) >= 0 for position in whole.held):
            yield Flag(
                CheckName.AGGREGATION,
                f"loss/{match_key(whole.figure)}",
                whole.scope,
                f"The return is stated as {percent(whole.stated.percent)}, a loss of more than everything.",
                whole.figure,
                {"stated": whole.stated.percent},
            )


def _drivers(wholes: Sequence[_Whole], settings: AggregationSettings) -> Iterator[Flag]:
    """One flag for a position and period, however many returns it drives."""
    driven: dict[Return, list[tuple[_Whole, str]]] = {}
    for whole in wholes:
        start = whole.stated.start_value or _start(whole.parts)
        for part in whole.positions if start > 0 else ():
            if effect := _driving_effect(part, whole, start, settings):
                driven.setdefault(part, []).append((whole, effect))
    for part, effects in driven.items():
        name = match_key(part.name)
        yield Flag(
            CheckName.AGGREGATION,
            f"driver/{name}/{match_key(part.period)}",
            part.name,
            f"One position drives it all: {part.name} returned {percent(part.percent)}. "
            + " ".join(effect for _, effect in effects),
            listed(whole.figure for whole, _ in effects),
            {"return": part.percent, "start_value": part.start_value},
            [position for position in effects[0][0].held if name in position.keys],
        )


def _driving_effect(part: Return, whole: _Whole, start: Decimal, settings: AggregationSettings) -> str:
    stated, weight = whole.stated.percent, (part.start_value or ZERO) / start
    if not stated or not 0 < weight < 1:
        return ""
    contribution = part.percent * weight
    rest = (stated - contribution) / (1 - weight)
    # A position that is most of the money supplies most of any return, so it must stand out further.
    lead = settings.driver_lead_points * (2 if weight * 2 > 1 else 1)
    drives = (
        contribution / stated * 100 >= settings.driver_share_pct
        and abs(part.percent - rest) >= lead
        and abs(stated - rest) > settings.tolerance_points
    )
    effect = f"From {percent(weight * 100)} of the start value it supplies {money(contribution)} points"
    return f"{effect} of {whole.figure} of {percent(stated)}." if drives else ""
