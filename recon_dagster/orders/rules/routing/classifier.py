"""The first step: what a mismatch asks for."""

from recon_dagster.orders.models.labels import Intent, SubType
from recon_dagster.orders.models.orders import Mismatch
from recon_dagster.orders.rules.routing.models import Classified


def classify(mismatch: Mismatch) -> Classified | None:
    if not (sub_type := mismatch.sub_type):
        return None
    intent = Intent.CONTRACTUAL_CORRECTION if sub_type is SubType.PRICE else Intent.EDI_MISMATCH
    return Classified(mismatch, sub_type, intent)
