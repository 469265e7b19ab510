"""What a rule cannot settle by itself. `rules.questions` looks for an answer to it, or asks."""

from dataclasses import dataclass

from recon_dagster.orders.models.orders import Clause, Line, Mismatch, Problem

UNKNOWN_CODE = "unknown_code"
NOTE = "note"


@dataclass(frozen=True)
class Doubt:
    """Something in an order that nothing lists. It is asked about once for each customer, kind and thing."""

    kind: str
    thing: str
    described: str  # completes "The order has ..."
    clause: Clause | None = None
    line: Line | None = None


@dataclass(slots=True)
class StatusOf:
    """The status that a file of the master gives an ordered item, or the customer."""

    file: str
    subject: str
    status: str
    line: Line | None = None


@dataclass(frozen=True)
class PricedFor:
    """A name in prices.csv that may be the sender's, mistyped, with a price for an ordered item."""

    customer: str


Unsettled = Doubt | StatusOf | PricedFor
Noticed = Mismatch | Problem | Unsettled
