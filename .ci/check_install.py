"""Installs recon into a clean environment outside the checkout, and uses it there as a new user would.

With no argument it builds a wheel and installs that. An argument is anything else that pip can install.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
BOOKS = "EventKey,Currency,NetAmount\nE1,USD,100\n"


def main(folder: Path) -> None:
    source = sys.argv[1] if len(sys.argv) > 1 else build_wheel(folder)
    venv.create(folder / "env", with_pip=True)
    pip, recon = folder / "env/bin/pip", folder / "env/bin/recon"
    os.chdir(folder)
    for name in ("PYTHONPATH", "RECON_HOME", "DAGSTER_HOME"):
        os.environ.pop(name, None)
    subprocess.run(
        [pip, "install", "-qqq", "--no-compile", "-c", ROOT / "requirements.txt", source], check=True
    )
    for command in ("demo", "init"):
        subprocess.run([recon, command], check=True)
    Path("data/inbox/dividends/books/books.csv").write_text(BOOKS)
    Path("data/inbox/dividends/custody/custody.csv").write_text(BOOKS.replace("100", "90"))
    subprocess.run([recon, "run"], check=True)
    dagster, desk = free_port(), free_port()
    with subprocess.Popen([recon, "up", "--port", str(dagster), "--desk-port", str(desk)]) as up:
        try:
            wait_for(up, f"http://127.0.0.1:{desk}/api/cases", "amount_mismatch")
            query = "{repositoriesOrError{...on%20RepositoryConnection{nodes{jobs{name}}}}}"
            wait_for(up, f"http://127.0.0.1:{dagster}/graphql?query={query}", "dividends_compare")
        finally:
            up.terminate()
    print("The installed package works.")


def build_wheel(folder: Path) -> Path:
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    return next(folder.glob("*.whl"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(server: subprocess.Popen, url: str, text: str) -> None:
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=30) as answer:
                if text in answer.read().decode():
                    return
        except OSError:
            pass  # not listening yet
        time.sleep(1)
    raise SystemExit(f"{url} never showed {text}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
