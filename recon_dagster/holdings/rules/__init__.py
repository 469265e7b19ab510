"""The seven checks. Each is a function of one household and the settings, and changes nothing."""

from recon_dagster.holdings.reviews import Household, Review
from recon_dagster.holdings.rules.aggregation import check_aggregation
from recon_dagster.holdings.rules.completeness import check_completeness
from recon_dagster.holdings.rules.duplication import check_duplication
from recon_dagster.holdings.rules.funding import Fundings
from recon_dagster.holdings.rules.magnitude import check_magnitude
from recon_dagster.holdings.rules.reconciliation import check_reconciliation, reconcile
from recon_dagster.holdings.rules.staleness import check_staleness
from recon_dagster.holdings.rules.temporal import check_temporal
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
