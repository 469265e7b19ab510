import json
import shutil
from pathlib import Path

import pytest

from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.formats.files import InputFile
from recon_dagster.llm.explain import LABEL
from recon_dagster.workers.commands import keep_example
from recon_dagster.workers.readers.by_model import QuotedStatement, grounded_statements
from recon_dagster_tests.llm.server import REFUSAL, Http, ModelServer
from recon_dagster_tests.support import ROOT
from recon_dagster_tests.workers.support import QUICK, billed, case, decide, deliver, kinds, refresh, status

PROSE = """Bonjour,
Sur Atlas, Anaïs Le Saule a fait 12 jours, soit 7 200 €, et Anselme Cormier en a fait 20, pour 10 000 €.
Zoé Orme : comptez 4 000 € pour ses 10 jours. En tout, 21 200 €."""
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
    office.configure(QUICK)  # the confirmed reading outlives the model
    office.settle()
    assert status(office) == "passed"
    assert server.documents == [PROSE]
    assert "Topinambour" in str(server.requests[0]["messages"])


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (quotes(name="Zoé Tilleul"), "which the e-mail does not hold"),
        (quotes(cost="200 €"), "the total cost is 21,200|does not hold"),
        (quotes(cost="7 200 €"), "the total cost is 21,200"),
        (quotes(project=None), "no project"),
        ({"workers": [], "total": None}, "no worker"),
    ],
)
def test_one_unsound_quotation_spoils_a_reply(reply, problem):
    with pytest.raises(InputError, match=problem):
        grounded_statements(InputFile.at(Path("mail.txt")), PROSE, QuotedStatement(**reply), "2025-10", "")


@pytest.mark.parametrize(
    ("reply", "warning"), [(quotes(cost="4000"), "the model quoted '4000'"), (REFUSAL, "refused")]
)
def test_nothing_ungrounded_gets_through(office, reply, warning):
    with ModelServer(reply) as server:
        send_prose(office, server)
    (opened,) = office.cases()
    assert (opened["kind"], warning in opened["summary"]) == ("unreadable_email", True)
    assert office.sql("FROM worker_claims") == []


def test_a_corrected_reading_becomes_an_example_and_is_not_asked_again(office):
    with ModelServer(quotes(days="12 jours") | {"total": None}) as server:
        send_prose(office, server)
        reading = case(office, "read_by_model")
        with pytest.raises(ReconError, match="Check the model's reading first"):
            keep_example(office.workspace, reading)
        office.decide(case(office, "days_mismatch"), "correct", value="10 4000")
        office.decide(reading)
        saved = office.home / keep_example(office.workspace, reading).document["saved"]
        office.settle()
    example = json.loads(saved.with_suffix(".json").read_bytes())
    assert (example["workers"][-1], example["total"]) == (quotes(days="10")["workers"][-1], "21 200 €")
    assert (saved.read_text("utf-8"), server.documents.count(PROSE)) == (PROSE, 1)
    assert sum(billed(office).values()) == 21200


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
