"""What is invoiced for a worker, under each decision that a person can make."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, cash_text
from recon_dagster.core.text import listed
from recon_dagster.workers.models import Side, WorkerResult
from recon_dagster.workers.rules.timesheets import in_days

ACCEPT_CLIENT, LEAVE_OUT = "accept_client", "leave_out"


@dataclass(frozen=True)
class Billable:
    side: Side
    days: Decimal
    cost: Decimal
    currency: str

    def __str__(self) -> str:
        if not (self.days or self.cost):
            return "nothing"
        whose = "the client's" if self.side == Side.CLIENT else "BoondManager's"
        return f"{whose} {in_days(self.days)} for {cash_text(self.cost, self.currency)}"


def billable(worker: WorkerResult, action: str | None, currency: str, default_currency: str) -> Billable:
    """BoondManager's figures, unless a person chose otherwise or it has no cost to give."""
    if action != LEAVE_OUT and (action == ACCEPT_CLIENT or worker.boondmanager_cost is None):
        stated = (worker.claims and worker.claims[0].currency) or default_currency
        return Billable(Side.CLIENT, worker.client_days or ZERO, worker.client_cost or ZERO, stated)
    days, cost = worker.boondmanager_days or ZERO, worker.boondmanager_cost or ZERO
    return Billable(Side.BOONDMANAGER, days, cost, currency)


def invoice_total(amounts: Iterable[Billable]) -> str:
    by_currency = grouped(amounts, lambda amount: amount.currency).items()
    return listed(cash_text(sum((a.cost for a in own), ZERO), code) for code, own in by_currency)
