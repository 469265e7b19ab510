"""Uses the desk's pages as a browser would, in this process."""

import copy

import lxml.html
from fastapi.datastructures import State
from fastapi.testclient import TestClient

from recon_dagster.desk.app import create_app
from recon_dagster.desk.serving.access import Gate, require_safe_start
from recon_dagster.desk.serving.runner import Runner
from recon_dagster.desk.serving.visit import Desk
from recon_dagster.workspace.accounts import Accounts
from recon_dagster.workspace.desk_settings import DeskSettings

HEADER = "account,ours,theirs\n"
PASSWORD = "correct horse battery"
_APPS = {}  # by the upload limit, which is the one setting that is built into the routes


class IdleRunner(Runner):
    """`recon run` does not know the tests' toy workflow, so a test settles the work itself."""

    wakes = 0

    def wake(self):
        self.wakes += 1


def desk_app(office, runner):
    """A new desk on routes that were built before, which spares each test over half a second."""
    settings = office.workspace.settings(DeskSettings)
    require_safe_start(settings, Accounts(office.workspace))
    if settings.max_upload_mb not in _APPS:
        _APPS[settings.max_upload_mb] = create_app(office.home, office.workflows, settings)
    app = copy.copy(_APPS[settings.max_upload_mb])
    app.state = State({"desk": Desk(office.home, office.workflows, settings, Gate(settings), runner)})
    return app


class Page:
    def __init__(self, response):
        self.response = response
        self.status = response.status_code
        self.tree = lxml.html.fromstring(response.text)
        self.text = words(self.tree)

    def texts(self, xpath):
        return [words(element) for element in self.tree.xpath(xpath)]

    @property
    def subjects(self):
        return self.texts("//a[@class='subject']")

    def form(self, xpath):
        """The address and the fields that a browser would send."""
        (form,) = self.tree.xpath(xpath)
        return form.action, dict(form.form_values())


def words(element):
    return " ".join(" ".join(element.itertext()).split())


class Visitor(TestClient):
    def __init__(self, office, app=None, peer="127.0.0.1"):
        app = app or desk_app(office, IdleRunner(office.home))
        super().__init__(app, base_url="http://127.0.0.1:8000", client=(peer, 50000))
        self.runner = app.state.desk.runner

    def open(self, address):
        return Page(self.get(address))

    def submit(self, address, files=None, **fields):
        token = self.open("/sign-in").tree.xpath("//*[@name='form_token']/@value")
        token = token or self.open("/uploads").tree.xpath("//*[@name='form_token']/@value")
        return Page(self.post(address, data={"form_token": token[0], **fields}, files=files))

    def decide(self, case_id, action, **fields):
        address, sent = self.open(f"/cases/{case_id}").form(f"//form[input[@value='{action}']]")
        return Page(self.post(address, data=sent | fields))

    def sign_in(self, name, password=PASSWORD, **fields):
        return self.submit("/sign-in", name=name, password=password, **fields)


def add_account(office, name, role="analyst", password=PASSWORD):
    Accounts(office.workspace).add(name, role, password, "admin")


def bearer(office, name, role="analyst"):
    add_account(office, name, role, password=None)
    return {"Authorization": f"Bearer {Accounts(office.workspace).issue_token(name, 'test', 'admin')}"}
