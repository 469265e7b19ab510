"""The fictional consultancy that the shipped statements are compared with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from recon_dagster.workers.standin.server import StandIn
from recon_dagster.workers.standin.tenant import Delivery, Tenant, weekdays

PERIOD = "2025-10"
_FIRST_NAMES = ("Aglaé", "Barnabé", "Célestin", "Domitille", "Éloi", "Fantine", "Gédéon")
_LAST_NAMES = ("Ajonc", "Bruyère", "Chardon", "Des Fougères", "Églantier", "Fusain", "Genêt-Houx", "Lierre")


def demo_tenant() -> Tenant:
    tenant = Tenant()
    names = ("Portail Citrouille - Lot 2", "Socle Potiron - Tps partiel", "Audit Navet", "Support Rutabaga")
    portal, platform, audit, support = map(tenant.add_project, names)
    days = weekdays(PERIOD)
    people = [tenant.hire(_FIRST_NAMES[n % 7], _LAST_NAMES[n % 8]) for n in range(49)]
    own = [tenant.assign(person, portal, 500 + 25 * (n % 9)) for n, person in enumerate(people)]
    for delivery in own:
        tenant.enter(delivery, weekdays("2025-09")[:5])
    for n, delivery in enumerate(own[4:], 4):
        tenant.enter(delivery, days[: 23 - n % 4])
    _add_oddities(tenant, own)

    tenant.assign(tenant.hire("Hortense", "Partie"), portal, 600, end="2025-09-30")
    tenant.enter(tenant.assign(people[2], platform, 658), days[12:19])
    tenant.enter(tenant.assign(tenant.hire("Isidore", "Myrtille"), platform, 700), days[:10])
    for first_name, price in (("Joséphine", 820), ("Léandre", 760)):
        tenant.enter(tenant.assign(tenant.hire(first_name, "Noisette"), audit, price), days[:15])
    for count in (18, 12):
        tenant.enter(tenant.assign(tenant.hire("Marius", "Ortie"), support, 450), days[:count])
    return tenant


def _add_oddities(tenant: Tenant, own: list[Delivery]) -> None:
    days = weekdays(PERIOD)
    repriced, half_days, part_time, in_hours = own[:4]
    repriced.end = days[10]
    tenant.enter(repriced, days[:11])
    tenant.enter(tenant.assign(repriced.resource, repriced.project, 540.5, start=str(days[11])), days[11:])
    tenant.enter(half_days, days[:20])
    tenant.enter(half_days, days[20:], 0.5)
    tenant.enter(half_days.resource, days[20:], 0.5, "internal")
    tenant.enter(part_time, days[:12])
    tenant.enter(in_hours, days[:20], 7)
    tenant.timesheet(in_hours.resource, PERIOD).units_per_day = 7
    tenant.enter(own[4], days[3:4], 0.25, "exceptionalTime")
    tenant.enter(own[6].resource, days[21:], 1, "absence")
    for delivery, state in zip(
        own[7:], ("savedAndNoValidation", "waitingForValidation", "rejected"), strict=False
    ):
        tenant.timesheet(delivery.resource, PERIOD).state = state
    own[10].price = None
    own[11].resource.email = ""


@contextmanager
def demo_service() -> Iterator[StandIn]:
    """The stand-in takes the place of any real tenant, for this process and those that it starts."""
    with StandIn(demo_tenant()) as server, patch.dict(os.environ, server.environment):
        yield server
