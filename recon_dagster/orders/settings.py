from decimal import Decimal

from pydantic import Field

from recon_dagster.casebook.settings import CurrencyCode
from recon_dagster.core.settings import Section


class OrdersSettings(Section):
    max_discount_pct: Decimal = Field(Decimal(0), ge=0, le=100)
    """A buyer's price that is at most this many percent below the master's is accepted without a case."""
    currency: CurrencyCode = "USD"
    """The currency of the prices in items.csv, and of an order that names none."""
    receiver_ids: tuple[str, ...] = ()
    """Your ids in ISA08. Without any, a customer's orders are held against the one in its first order."""
    first_control_number: int = Field(1, ge=1, le=999_999_999)
    """No new 855 or 997 gets a lower control number. Set it above those that another system has used."""
