"""Starts the long-running processes together, and stops them together."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import uvicorn

from recon_dagster.cli.common import say
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import shipped
from recon_dagster.desk.access import is_loopback, require_safe_start
from recon_dagster.desk.accounts import Accounts
from recon_dagster.desk.app import create_app
from recon_dagster.pipeline.desk_settings import DeskSettings
from recon_dagster.pipeline.workspace import Workspace

LOOPBACK = "127.0.0.1"


def desk_settings(workspace: Workspace, **options: object) -> DeskSettings:
    given = {name: value for name, value in options.items() if value is not None}
    return workspace.settings(DeskSettings).model_copy(update=given)


def serve_desk(workspace: Workspace, settings: DeskSettings) -> None:
    app = create_app(workspace.home, workspace.workflows, settings)
    with _listen(settings.host, settings.port, "--port") as listener, suppress(KeyboardInterrupt):
        say(f"Desk:    {settings.link}")
        if not is_loopback(settings.host) and not settings.link.startswith("https:"):
            say("Passwords and figures cross the network unencrypted unless a proxy in front adds HTTPS.")
        # Forwarding headers stay unread: the proxy is trusted by the address that it really connects from.
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])


def serve(workspace: Workspace, port: int, desk_port: int | None) -> None:
    settings = desk_settings(workspace, port=desk_port)
    require_safe_start(settings, Accounts(workspace))
    with _listen(LOOPBACK, port, "--port"), _listen(settings.host, settings.port, "--desk-port"):
        pass  # a taken port is better reported now than from among Dagster's output
    environment = {
        **os.environ,
        "RECON_HOME": str(workspace.home),
        "RECON_DESK_URL": settings.link,
        "DAGSTER_HOME": str(workspace.home / "dagster"),
    }
    locations, dagster_url = str(shipped("workspace.yaml")), f"http://{LOOPBACK}:{port}"
    quiet = ["--log-level", "warning", "--code-server-log-level", "warning"]
    dagster = ["-m", "dagster", "dev", "-w", locations, "--host", LOOPBACK, "--port", str(port), *quiet]
    desk = ["-m", "recon_dagster.cli", "desk", "--port", str(settings.port)]
    desk += ["--dagster-url", settings.dagster_url or dagster_url]
    say(f"Starting; Ctrl+C stops it.\nInbox:   {workspace.inbox}\nDagster: {dagster_url}")
    _supervise({"Dagster": dagster, "The desk": desk}, environment)


def _supervise(commands: Mapping[str, Sequence[str]], environment: Mapping[str, str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    children = {
        name: subprocess.Popen([sys.executable, *words], env=environment) for name, words in commands.items()
    }
    try:
        while not (ended := [name for name, child in children.items() if child.poll() is not None]):
            time.sleep(0.2)
        raise ReconError(f"{ended[0]} stopped; its output above says why.")
    except KeyboardInterrupt:
        say("Stopping.")
    finally:
        for child in children.values():
            child.terminate()
        for child in children.values():
            child.wait()


def _listen(host: str, port: int, option: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ReconError(
            f"Port {port} on {host} cannot be used ({error.strerror}). Choose another with {option}."
        ) from error
