"""Starts the long-running processes together, and stops them together."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

from recon_dagster.cli.common import say
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import shipped
from recon_dagster.pipeline.workspace import Workspace

LOOPBACK = "127.0.0.1"


def serve(workspace: Workspace, port: int) -> None:
    _require_free(port, "--port")
    environment = {
        **os.environ,
        "RECON_HOME": str(workspace.home),
        "DAGSTER_HOME": str(workspace.home / "dagster"),
    }
    locations = str(shipped("workspace.yaml"))
    quiet = ["--log-level", "warning", "--code-server-log-level", "warning"]
    dagster = ["-m", "dagster", "dev", "-w", locations, "--host", LOOPBACK, "--port", str(port), *quiet]
    say(f"Dagster: http://{LOOPBACK}:{port}\nInbox:   {workspace.inbox}\nCtrl+C stops it.")
    _supervise({"Dagster": dagster}, environment)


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


def _require_free(port: int, option: str) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise ReconError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with {option}."
        ) from error
