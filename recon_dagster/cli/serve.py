"""Serves the desk, alone or beside Dagster.

Dagster runs as it does when deployed: a web server and a daemon that share one code server.
"""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path

import uvicorn
from filelock import Timeout

from recon_dagster.cli.common import say
from recon_dagster.cli.watch import Watcher
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.app import create_app
from recon_dagster.desk.serving.access import is_loopback, require_safe_start
from recon_dagster.desk.serving.runner import Runner
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.workspace.accounts import Accounts
from recon_dagster.workspace.desk_settings import DeskSettings

LOOPBACK = "127.0.0.1"
_LOG_LINES_SHOWN = 15
_MAIL_SECONDS = 15
_RUN = "`recon run`"
# Seconds between the daemon's looks for runs that died, and at the age of the backup.
_DAEMON_INTERVALS = {
    "DAGSTER_EVENT_LOG_CONSUMER_DAEMON_INTERVAL_SECONDS": "30",
    "FRESHNESS_DAEMON_INTERVAL_SECONDS": "120",
}
# The code server is never replaced: if it stops, everything does.
_WATCH_LESS = "from recon_dagster.engine.defs import internals; internals.expect_lasting_code_server()"


def desk_settings(workspace: Workspace, **options: object) -> DeskSettings:
    given = {name: value for name, value in options.items() if value is not None}
    return workspace.settings(DeskSettings).model_copy(update=given)


def serve_desk(workspace: Workspace, settings: DeskSettings) -> None:
    runner = Runner(workspace.home)
    app = create_app(workspace.home, workspace.workflows, settings, runner)
    if not settings.dagster_url:
        threading.Thread(target=_stand_in_for_mail_sensor, args=(workspace, runner), daemon=True).start()
    with _listen(settings.host, settings.port, "--port") as listener, suppress(KeyboardInterrupt):
        say(f"Desk:    {settings.link}")
        if not is_loopback(settings.host) and not settings.link.startswith("https:"):
            say("Passwords and figures cross the network unencrypted unless a proxy in front adds HTTPS.")
        # Forwarding headers stay unread: the proxy is trusted by the address that it really connects from.
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])


def _stand_in_for_mail_sensor(workspace: Workspace, runner: Runner) -> None:
    """Without Dagster, nothing else would send a message that was postponed or approved elsewhere."""
    watcher = Watcher(workspace, [STRAY_FILES])
    while True:
        time.sleep(_MAIL_SECONDS)
        if not runner.is_busy and watcher.sees_new_work():
            runner.wake()


def serve(workspace: Workspace, port: int, desk_port: int | None) -> None:
    settings = desk_settings(workspace, port=desk_port)
    require_safe_start(settings, Accounts(workspace))
    try:
        lock = workspace.lock("up").acquire(timeout=0)
    except Timeout:
        raise ReconError(f"`recon up` is already serving {workspace.home}. Stop that one first.") from None
    environment = {
        **_DAEMON_INTERVALS,
        **os.environ,
        "RECON_HOME": str(workspace.home),
        "RECON_DESK_URL": settings.link,
        "DAGSTER_HOME": str(workspace.home / "dagster"),
        "no_grpc_proxy": LOOPBACK,
    }
    # With a run launcher, as on several machines, every run must go through Dagster's queue.
    runs_here = not re.search(
        r"(?m)^run_launcher:", (workspace.home / "dagster/dagster.yaml").read_text("utf-8")
    )
    if runs_here:
        # The watcher leaves the sensors only the work that has failed.
        environment.setdefault("RECON_SENSOR_SECONDS", "300")
    with lock, _Children(environment, workspace.home / "dagster" / "up.log") as children:
        with (
            _listen(LOOPBACK, port, "--port"),
            _listen(settings.host, settings.port, "--desk-port"),
            _listen(LOOPBACK, 0, "--port") as spare,
        ):
            code_port = spare.getsockname()[1]
        url = f"http://{LOOPBACK}:{port}"
        say(f"Starting. Ctrl+C stops it.\nInbox:   {workspace.inbox}")
        desk = ("-m", "recon_dagster.cli", "desk", "--port", settings.port)
        children.start("The desk", *desk, "--dagster-url", settings.dagster_url or url, logged=False)
        # Each of Dagster's processes creates its tables if they are absent, and two at once spoil them.
        with workspace.lock("dagster"):
            children.finish("Dagster's storage", *_command("dagster"), "instance", "info")
        _start_dagster(children, workspace.home / "dagster" / "up.yaml", port, code_port)
        say(f"Dagster: {url}")
        watcher = Watcher(workspace)
        while True:
            if runs_here and children.has_ended(_RUN) and watcher.sees_new_work():
                children.start(_RUN, "-m", "recon_dagster.cli", "run", "--for-sensors", may_end=True)
            children.require_running()
            time.sleep(1)


def _start_dagster(children: "_Children", locations: Path, port: int, code_port: int) -> None:
    # Named as in workspace.yaml, so that sensors keep their state however Dagster is started.
    location = {"host": LOOPBACK, "port": code_port, "location_name": "recon"}
    locations.write_text(json.dumps({"load_from": [{"grpc_server": location}]}))
    code = ("--module-name", "recon_dagster.definitions", "--host", LOOPBACK, "--port", code_port)
    children.start("Dagster's code server", *_command("dagster"), "api", "grpc", *code)
    children.await_port(code_port)
    shared = ("--workspace", locations, "--log-level", "warning")
    children.start("Dagster's daemon", *_command("dagster-daemon", _WATCH_LESS), "run", *shared)
    address = ("--host", LOOPBACK, "--port", port)
    children.start("Dagster's UI", *_command("dagster-webserver", _WATCH_LESS), *shared, *address)
    children.await_port(port)


def _command(name: str, first: str = "") -> tuple[str, str]:
    """Python's arguments for an installed command. PATH may lack it, or find another environment's."""
    entry = entry_points(group="console_scripts")[name]
    return "-c", f"{first}\nimport sys, {entry.module}; sys.exit({entry.module}.{entry.attr}())"


class _Children:
    """Python programs, each in its own process. If a server stops, or a signal comes, all are stopped."""

    def __init__(self, environment: Mapping[str, str], log: Path) -> None:
        self._environment = environment
        self._log = log
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._needed: set[str] = set()

    def __enter__(self) -> "_Children":
        # SIGINT too: a background job starts with it ignored, and Dagster would then ignore SIGTERM.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        self._log.write_bytes(b"")
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        with suppress(KeyboardInterrupt):
            for child in self._running.values():
                child.terminate()
            if kind is KeyboardInterrupt:
                with suppress(OSError):  # Ctrl+C also ends a `tee` that was reading the output
                    say("Stopping, once any run has ended. Ctrl+C again stops at once.")
            for child in self._running.values():
                child.wait()
        for child in self._running.values():
            child.kill()
            child.wait()
        return kind is KeyboardInterrupt

    def start(self, name: str, *words: object, logged: bool = True, may_end: bool = False) -> None:
        if not may_end:
            self._needed.add(name)
        with self._log.open("ab") as log:
            self._running[name] = subprocess.Popen(
                [sys.executable, *map(str, words)],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log if logged else None,
                stderr=log if logged else None,
            )

    def finish(self, name: str, *words: object) -> None:
        self.start(name, *words)
        if self._running[name].wait() == 0:
            self._needed.remove(name)
        self.require_running()

    def has_ended(self, name: str) -> bool:
        return name not in self._running or self._running[name].poll() is not None

    def await_port(self, port: int) -> None:
        while not _answers(port):
            self.require_running()
            time.sleep(0.2)

    def require_running(self) -> None:
        for name in filter(self.has_ended, self._needed):
            last_lines = self._log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES_SHOWN:]
            raise ReconError("\n".join([f"{name} stopped. {self._log} ends with:", *last_lines]))


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _listen(host: str, port: int, option: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ReconError(
            f"Port {port} on {host} cannot be used: {reason}. Choose another with {option}."
        ) from error
