"""Differences that several workers share, and so probably one cause."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from operator import attrgetter

from recon_dagster.core.groups import Key, grouped
from recon_dagster.core.money import ZERO, plain
from recon_dagster.workers.models import MISMATCHES, Pattern, WorkerResult
from recon_dagster.workers.rules.timesheets import in_days

_MANY = 3
_VAT_PERCENT = ("5.5", "8.1", "10", "17", "19", "20", "21", "22", "23", "25")


def find_patterns(workers: Sequence[WorkerResult]) -> list[Pattern]:
    differing = [worker for worker in workers if worker.status in MISMATCHES]
    swaps = list(_swaps(differing))
    swapped = {name for swap in swaps for name in swap.workers}
    others = [worker for worker in differing if worker.name not in swapped]
    many = max(2, min(_MANY, len(workers)))
    return [*_same_days(others, many), *_same_ratio(others, many), *swaps]


def _names_by(workers: Iterable[WorkerResult], key: Callable[[WorkerResult], Key]) -> dict[Key, list[str]]:
    return {value: [worker.name for worker in own] for value, own in grouped(workers, key).items()}


def _same_days(workers: Sequence[WorkerResult], many: int) -> Iterator[Pattern]:
    groups = _names_by(workers, lambda w: (w.client_days or ZERO) - (w.boondmanager_days or ZERO))
    for days, names in sorted(groups.items()):
        if days and len(names) >= many:
            direction = "more" if days > 0 else "less"
            detail = f"The client counts {in_days(abs(days))} {direction} for each of {len(names)} workers."
            detail += " Look for a holiday, a closure or a cut-off date."
            yield Pattern("same_day_difference", detail, names)


def _rate_ratio(w: WorkerResult) -> Decimal:
    if not (w.client_cost and w.client_days and w.boondmanager_cost and w.boondmanager_days):
        return Decimal(1)
    return round(w.client_cost * w.boondmanager_days / (w.boondmanager_cost * w.client_days), 3)


def _same_ratio(workers: Sequence[WorkerResult], many: int) -> Iterator[Pattern]:
    for ratio, names in sorted(_names_by(workers, _rate_ratio).items()):
        if ratio != 1 and len(names) >= many:
            detail = (
                f"The client's daily rate is {plain(ratio)} times BoondManager's for {len(names)} workers."
            )
            if (percent := plain((ratio - 1) * 100)) in _VAT_PERCENT:
                detail += f" That is what VAT at {percent}% would add."
            yield Pattern("same_rate_ratio", detail, names)


def _swaps(workers: Sequence[WorkerResult]) -> Iterator[Pattern]:
    """Only where one worker alone mirrors another: in a large project, opposite slips are common."""
    taken: set[str] = set()
    for what in ("cost", "days"):
        sides = attrgetter(f"client_{what}", f"boondmanager_{what}")
        groups = _names_by((w for w in workers if w.name not in taken and None not in sides(w)), sides)
        for (stated, own), names in groups.items():
            mirrored = groups.get((own, stated), [])
            if len(names) == len(mirrored) == 1 and names[0] < mirrored[0]:
                taken.update(names + mirrored)
                detail = f"{names[0]} and {mirrored[0]} each have the other's figures."
                yield Pattern("swapped_workers", detail, names + mirrored)
