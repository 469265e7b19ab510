from contextlib import closing

from recon_dagster.engine.intake.taking import take_in
from recon_dagster.workers.models.boond import Lookup
from recon_dagster.workers.readers.boond.chains import read_snapshot
from recon_dagster.workers.readers.boond.client import Client, Credentials
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.standin.tenant import Tenant, weekdays

PERIOD = "2025-10"
DAYS = weekdays(PERIOD)
QUICK = "[workers]\nretry_seconds = 0\n"
AGREED = {"LE SAULE Anaïs": (12, 7200), "CORMIER Anselme": (20, 10000), "ORME Zoé": (10, 4000)}


def small_tenant():
    tenant = Tenant()
    project = tenant.add_project("Atlas")
    for first, last, price, days in (
        ("Anaïs", "Le Saule", 600, 12),
        ("Anselme", "Cormier", 500, 20),
        ("Zoé", "Orme", 400, 10),
    ):
        tenant.enter(tenant.assign(tenant.hire(first, last), project, price), DAYS[:days])
    return tenant


def add_workers(tenant, count, days=23):
    for n in range(count):
        tenant.enter(tenant.assign(tenant.hire("Filler", f"Number{n}"), tenant.projects[0], 100), DAYS[:days])


def statement(changes=(), project="Atlas"):
    """The figures that agree, but for `changes`. None drops a worker."""
    rows = {name: figures for name, figures in (AGREED | dict(changes)).items() if figures}
    return "project,worker,days,cost\n" + "".join(f"{project},{n},{d},{c}\n" for n, (d, c) in rows.items())


def client(**settings):
    return closing(
        Client(Credentials.from_environment(), WorkersSettings(**{"retry_seconds": 0, **settings}))
    )


def snapshot(project="Atlas", period=PERIOD, **question):
    with client() as own:
        return read_snapshot(own, Lookup(project, period, **question))


def deliver(office, changes=(), project="Atlas", period=PERIOD):
    office.drop(f"workers/{period}/statement.csv", statement(changes, project))
    office.settle()


def refresh(office):
    take_in(office.workspace, office.workflows["workers"], refresh=True)
    office.settle()


def case(office, kind, include_settled=False):
    (found,) = [case["id"] for case in office.cases(include_settled) if case["kind"] == kind]
    return found


def decide(office, kind, action="accept", **more):
    office.decide(case(office, kind, include_settled=action == "reopen"), action, **more)
    office.settle()


def kinds(office):
    return sorted(case["kind"] for case in office.cases())


def status(office):
    (found,) = office.column("SELECT status FROM project_reconciliation")
    return found


def billed(office):
    return {row["name"]: row["billable_cost"] for row in office.sql("FROM billing_handover")}
