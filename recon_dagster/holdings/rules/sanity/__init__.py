"""The seven checks. Each is a function of one household and the settings, and changes nothing."""

from recon_dagster.holdings.models.reviews import Household, Review
from recon_dagster.holdings.rules.sanity.aggregation import check_aggregation
from recon_dagster.holdings.rules.sanity.completeness import check_completeness
from recon_dagster.holdings.rules.sanity.duplication import check_duplication
from recon_dagster.holdings.rules.sanity.magnitude import check_magnitude
from recon_dagster.holdings.rules.sanity.reconciliation import check_reconciliation, reconcile
from recon_dagster.holdings.rules.sanity.staleness import check_staleness
from recon_dagster.holdings.rules.sanity.temporal import Fundings, check_temporal
from recon_dagster.holdings.settings import HoldingsSettings


def review(household: Household, settings: HoldingsSettings) -> Review:
    fundings = Fundings(household)
    checks = [
        check_temporal(household, fundings),
        check_magnitude(household, fundings, settings.magnitude),
        check_aggregation(household, settings.aggregation),
        check_reconciliation(household, settings.reconciliation),
        check_completeness(household, settings.completeness),
        check_staleness(household, settings.staleness),
        check_duplication(household),
    ]
    return Review(household, reconcile(household), checks)
