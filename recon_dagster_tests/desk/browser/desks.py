"""A real desk process, the runs that it starts, and Chromium."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from unittest.mock import patch

import uvicorn

from recon_dagster.desk.serving.runner import Runner
from recon_dagster_tests.desk.visitor import Visitor, desk_app
from recon_dagster_tests.support import ROOT
from recon_dagster_tests.support.ports import free_port

RUN_MS = 180_000
# Only a delivered table, or a listing as wide as one, may scroll sideways.
CUT_OFF = """() => [...document.querySelectorAll("html, .card, .scroll:not(:has(> .grid)), .tabs")]
    .filter((box) => !box.matches(".report") && box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.innerText.slice(0, 60))"""


@contextmanager
def desk_page(browser, office):
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "recon_dagster.cli", "desk", "--port", str(port)]
    environment = {**os.environ, "RECON_HOME": str(office.home), "RECON_USER": "ada"}
    with (
        subprocess.Popen(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server,
        browser.new_context(base_url=address) as context,
    ):
        try:
            assert address in server.stdout.readline()
            page, faults = context.new_page(), []
            page.on("pageerror", faults.append)
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
            page.goto("/")
            yield page
            assert faults == []
        finally:
            server.terminate()


@contextmanager
def working_desk_page(browser, office):
    """A desk in this process. Its runs go without Dagster, which spares each one seconds of imports."""
    with patch.dict(os.environ, RECON_USER="ada"):
        app = desk_app(office, Settler(office))
        with idle_desk_page(browser, office, app) as page:
            page.goto("/")
            yield page


class Settler(Runner):
    def __init__(self, office):
        super().__init__(office.home)
        self.office = office

    def wake(self):
        self.office.settle()


@contextmanager
def idle_desk_page(browser, office, app=None, **device):
    """A desk in this process, which starts no runs."""
    server = uvicorn.Server(uvicorn.Config(app or Visitor(office).app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving = threading.Thread(target=server.run, args=([listener],))
        serving.start()
        try:
            with browser.new_context(base_url=address, **device) as context:
                page, faults = context.new_page(), []
                page.on("pageerror", faults.append)
                yield page
                assert faults == []
        finally:
            server.should_exit = True
            serving.join()
