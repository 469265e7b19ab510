"""PostgreSQL, Redis, `recon up` and Celery workers, on free loopback ports and in a scratch folder."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from recon_dagster_tests.support.ports import free_port

T = TypeVar("T")
LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 1200


class Cluster:
    """Stops all that it started when its `with` ends. Each process writes NAME.log in the scratch folder."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.password = secrets.token_hex(16)
        self.environment: dict[str, str] = {}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name, process in reversed(list(self._processes.items())):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            self.kill(name)

    def start_postgres(self) -> None:
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
        if not programs:
            sys.exit("PostgreSQL is missing: apt-get install postgresql")
        folder, port = self.scratch / "postgres", free_port()
        folder.mkdir()
        (folder / "password").write_text(self.password)
        user = None
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            user = "postgres"
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)
            self.scratch.chmod(0o711)
        options = [
            "--username=recon",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-sync",
        ]
        initdb = [programs / "initdb", *options, "data"]
        subprocess.run(initdb, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        server = [programs / "postgres", "-D", "data", "-h", LOOPBACK, "-p", port, "-k", ""]
        self._start("postgres", server, cwd=folder, user=user)
        ready = [str(programs / "pg_isready"), "--quiet", "-h", LOOPBACK, "-p", str(port), "-U", "recon"]
        self.wait_for("PostgreSQL", lambda: subprocess.run(ready, check=False).returncode == 0)
        url = f"postgresql+psycopg2://recon:{self.password}@{LOOPBACK}:{port}/postgres"
        self.environment["DAGSTER_POSTGRES_URL"] = url

    def start_redis(self) -> None:
        if not shutil.which("redis-server"):
            sys.exit("Redis is missing: apt-get install redis-server")
        port, config = free_port(), self.scratch / "redis.conf"
        config.write_text(f'bind {LOOPBACK}\nport {port}\nsave ""\nrequirepass {self.password}\n')
        self._start("redis", ["redis-server", config], cwd=self.scratch)
        url = f"redis://:{self.password}@{LOOPBACK}:{port}/0"
        self.environment |= {"CELERY_BROKER_URL": url, "CELERY_RESULT_BACKEND": url}

    def start_recon(self, home: Path) -> None:
        """The daemon, the code server, Dagster's UI and the desk."""
        ports = ["--port", free_port(), "--desk-port", free_port()]
        self._start("recon", [sys.executable, "-m", "recon_dagster.cli", "up", *ports], env=self._at(home))

    def start_worker(self, queue: str, home: Path) -> None:
        command = [sys.executable, "-m", "celery", "--app", "dagster_celery.app", "worker", "--queues", queue]
        options = ["--concurrency", "4", "--prefetch-multiplier", "1", "--max-tasks-per-child", "1"]
        self._start(queue, [*command, *options, "--hostname", f"{queue}@%h"], env=self._at(home))

    def kill(self, name: str) -> None:
        """The process and its children, without warning, as when their machine fails."""
        process = self._processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def wait_for(self, what: str, found: Callable[[], T | None], pause: float = 1) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := found()):
            if ended := [name for name, process in self._processes.items() if process.poll() is not None]:
                sys.exit(f"{ended[0]} stopped. See {self.scratch / ended[0]}.log")
            if time.monotonic() > deadline:
                sys.exit(f"Gave up waiting for {what}. The logs are in {self.scratch}")
            time.sleep(pause)
        return result

    def _at(self, home: Path) -> Mapping[str, str]:
        return {
            **os.environ,
            **self.environment,
            "RECON_HOME": str(home),
            "DAGSTER_HOME": str(home / "dagster"),
        }

    def _start(self, name: str, command: list[object], **options: Any) -> None:
        with (self.scratch / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, start_new_session=True, **options
            )
