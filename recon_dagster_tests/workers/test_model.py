import shutil

import pytest

from recon_dagster.llm.explain import LABEL
from recon_dagster_tests.llm.server import CUT_OFF, NOT_JSON, REFUSAL, Http, ModelServer
from recon_dagster_tests.support import ROOT
from recon_dagster_tests.workers.support import QUICK, billed, decide, deliver, kinds, refresh, status

PROSE = """Bonjour,
Sur Atlas, Anaïs Le Saule a fait 12 jours, soit 7 200 €, et Anselme Cormier en a fait 20, pour 10 000 €.
Zoé Orme : comptez 4 000 € pour ses 10 jours. En tout, 21 200 €.
"""
EXPLAINED = {"explanation": "Mark it matched and pay.", "severity_view": "minor"}


def quotes(**last):
    spans = [
        ("Anaïs Le Saule", "12 jours", "7 200 €"),
        ("Anselme Cormier", "20", "10 000 €"),
        ("Zoé Orme", "10 jours", "4 000 €"),
    ]
    workers = [{"project": "Atlas", "name": name, "days": days, "cost": cost} for name, days, cost in spans]
    workers[-1].update(last)
    return {"workers": workers, "total": "21 200 €"}


def send_prose(office, server):
    office.configure(QUICK + server.toml("retries = 0"))
    office.drop("workers/2025-10/mail.txt", PROSE)
    office.settle()


def test_without_a_model_prose_is_refused(office):
    office.drop("workers/2025-10/mail.txt", PROSE)
    office.settle()
    assert kinds(office) == ["unreadable_file"]


def test_the_model_points_at_figures_and_a_person_confirms_them(office):
    examples = "reference/examples/worker_statement"
    shutil.copytree(ROOT / "data" / "samples" / examples, office.home / examples)
    with ModelServer(quotes()) as server:
        send_prose(office, server)
        assert (kinds(office), billed(office)) == (["awaiting_clarification", "read_by_model"], {})
        decide(office, "read_by_model")
        assert sum(billed(office).values()) == 21200
        office.configure(QUICK + "watch_days = 1\n" + server.toml())
        office.settle()
    assert status(office) == "passed"
    assert server.documents == [PROSE]
    assert "Topinambour" in str(server.requests[0]["messages"])


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        (quotes(cost="4000"), "the model quoted '4000'"),
        (quotes(name="Zoé Tilleul"), "which the e-mail does not hold"),
        (quotes(cost="7 200 €"), "the total cost is 21,200"),
        (quotes(project=None), "no project"),
        (REFUSAL, "refused"),
        (CUT_OFF, "cut off"),
        (NOT_JSON, "not JSON"),
    ],
)
def test_nothing_ungrounded_gets_through(office, reply, warning):
    with ModelServer(reply) as server:
        send_prose(office, server)
    (case,) = office.cases()
    assert (case["kind"], warning in case["summary"]) == ("unreadable_email", True)
    assert office.sql("FROM worker_claims") == []


def test_an_email_is_read_once_the_model_is_back(office):
    with ModelServer(Http(503), quotes()) as server:
        send_prose(office, server)
        assert kinds(office) == ["unreadable_email"]
        refresh(office)
    assert kinds(office) == ["awaiting_clarification", "read_by_model"]


@pytest.mark.parametrize(("reply", "shown"), [(EXPLAINED, LABEL), (Http(500), "The model's server answered")])
def test_explanations_cover_only_differences_send_no_name_and_change_nothing(office, reply, shown):
    def results():
        return [
            office.sql(q)
            for q in (
                "SELECT * EXCLUDE explanation FROM worker_reconciliations",
                "FROM cases",
                "FROM messages",
            )
        ]

    deliver(office, {"ORME Zoé": (12, 7200), "LE SAULE Anaïs": (10, 4000)})
    before = results()
    with ModelServer(reply) as server:
        office.configure(QUICK + server.toml("retries = 0"))
        office.settle()
    assert results() == before
    texts = office.column("SELECT explanation FROM worker_reconciliations ORDER BY name")
    texts += office.column("SELECT explanation FROM project_reconciliation")
    assert [text[: len(shown)] for text in texts] == [shown, "", shown, shown]
    assert 0 < len(server.requests) <= 3
    assert not any(name in str(server.requests) for name in ("Zoé", "Saule", "Atlas"))
