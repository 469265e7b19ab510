"""Uses the desk's pages as a browser would, in this process."""

import lxml.html
from fastapi.testclient import TestClient

from recon_dagster.desk.app import create_app
from recon_dagster.desk.serving.runner import Runner
from recon_dagster.workspace.accounts import Accounts
from recon_dagster.workspace.desk_settings import DeskSettings

HEADER = "account,ours,theirs\n"
PASSWORD = "correct horse battery"


class IdleRunner(Runner):
    """`recon run` does not know the tests' toy workflow, so a test settles the work itself."""

    wakes = 0

    def wake(self):
        self.wakes += 1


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
        settings = office.workspace.settings(DeskSettings)
        app = app or create_app(office.home, office.workflows, settings, IdleRunner(office.home))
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
