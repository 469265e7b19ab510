"""Differences that several workers share, and so probably one cause."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.money import plain
from recon_dagster.workers.models import MISMATCHES, Pattern, WorkerResult
from recon_dagster.workers.rules.timesheets import in_days

_MANY = 3
_VAT_PERCENT = ("5.5", "8.1", "10", "17", "19", "20", "21", "22", "23", "25")


@dataclass(frozen=True)
class _Gap:
    name: str
    days: tuple[Decimal, Decimal]  # the client's, then BoondManager's
    costs: tuple[Decimal | None, Decimal | None]


def find_patterns(workers: Sequence[WorkerResult]) -> list[Pattern]:
    gaps = [
        _Gap(w.name, (w.client_days, w.boondmanager_days), (w.client_cost, w.boondmanager_cost))
        for w in workers
        if w.status in MISMATCHES and w.client_days is not None and w.boondmanager_days is not None
    ]
    swaps = list(_swaps(gaps))
    swapped = {name for swap in swaps for name in swap.workers}
    others = [gap for gap in gaps if gap.name not in swapped]
    many = max(2, min(_MANY, len(workers)))
    return [*_same_days(others, many), *_same_ratio(others, many), *swaps]


def _same_days(gaps: Sequence[_Gap], many: int) -> Iterator[Pattern]:
    groups: dict[Decimal, list[str]] = defaultdict(list)
    for gap in gaps:
        groups[gap.days[0] - gap.days[1]].append(gap.name)
    for days, names in sorted(groups.items()):
        if days and len(names) >= many:
            direction = "more" if days > 0 else "less"
            detail = f"The client counts {in_days(abs(days))} {direction} for each of {len(names)} workers."
            yield Pattern(
                "same_day_difference", f"{detail} Look for a holiday, a closure or a cut-off date.", names
            )


def _same_ratio(gaps: Sequence[_Gap], many: int) -> Iterator[Pattern]:
    groups: dict[Decimal, list[str]] = defaultdict(list)
    for gap in gaps:
        stated, own = gap.costs
        if stated and own and all(gap.days):
            groups[round(stated * gap.days[1] / (own * gap.days[0]), 3)].append(gap.name)
    for ratio, names in sorted(groups.items()):
        if ratio != 1 and len(names) >= many:
            detail = (
                f"The client's daily rate is {plain(ratio)} times BoondManager's for {len(names)} workers."
            )
            if (percent := plain((ratio - 1) * 100)) in _VAT_PERCENT:
                detail += f" That is what VAT at {percent}% would add."
            yield Pattern("same_rate_ratio", detail, names)


def _swaps(gaps: Sequence[_Gap]) -> Iterator[Pattern]:
    """Only where one worker alone mirrors another: in a large project, opposite slips are common."""
    taken: set[str] = set()
    for what in ("costs", "days"):
        groups: dict[tuple[Decimal | None, ...], list[str]] = defaultdict(list)
        for gap in gaps:
            if gap.name not in taken and None not in (pair := getattr(gap, what)):
                groups[pair].append(gap.name)
        for (stated, own), names in groups.items():
            mirrored = groups.get((own, stated), [])
            if len(names) == len(mirrored) == 1 and names[0] < mirrored[0]:
                taken.update(names + mirrored)
                detail = f"{names[0]} and {mirrored[0]} each have the other's figures."
                yield Pattern("swapped_workers", detail, names + mirrored)
