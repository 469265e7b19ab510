"""Installs recon into a clean environment outside the checkout, and uses it there as a new user would.

With no argument it builds a wheel and installs that. An argument is anything else that uv can install.
The tests cover what recon does. This finds a file or a dependency that the package leaves out.
"""

import ast
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
BOOKS = "EventKey,Currency,NetAmount\nE1,USD,100\n"
FIND_MODULES = """
import importlib.util, sys
if missing := [name for name in sys.argv[1:] if not importlib.util.find_spec(name)]:
    sys.exit(f"pyproject.toml has no dependency that provides {missing}")
"""


def main(folder: Path) -> None:
    source = sys.argv[1] if len(sys.argv) > 1 else build_wheel(folder)
    os.chdir(folder)
    for name in ("PYTHONPATH", "RECON_HOME", "DAGSTER_HOME"):
        os.environ.pop(name, None)
    uv = (sys.executable, "-m", "uv", "--quiet")
    run(*uv, "venv", "--python", sys.executable, "env")
    run(*uv, "pip", "install", "--python", "env", "--constraint", ROOT / "requirements.txt", source)
    (package,) = folder.glob("env/lib/*/site-packages/recon_dagster")
    require_every_file(package)
    # `recon up` starts Dagster's web server as a program, so no import names it.
    run("env/bin/python", "-c", FIND_MODULES, "dagster_webserver", *imported_by(package))
    reconcile_and_serve("env/bin/recon")
    print("The installed package works.")


def run(*words: str | Path) -> None:
    subprocess.run(words, check=True)


def build_wheel(folder: Path) -> Path:
    os.chdir(ROOT)
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    return next(folder.glob("*.whl"))


def require_every_file(package: Path) -> None:
    copies = {"recon_dagster": package, "data/samples": package / "_shipped/data/samples"}
    for source, copy in copies.items():
        for path in (ROOT / source).rglob("[!.]*"):
            is_source = path.is_file() and path.suffix != ".pyc"
            if is_source and not (copy / path.relative_to(ROOT / source)).exists():
                raise SystemExit(f"The package lacks {path.relative_to(ROOT)}")


def imported_by(package: Path) -> set[str]:
    """Other people's packages, also where a function imports one only when it is called."""
    modules = []
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.append(node.module)
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names


def reconcile_and_serve(recon: str) -> None:
    run(recon, "init")
    Path("data/inbox/dividends/books/books.csv").write_text(BOOKS)
    Path("data/inbox/dividends/custody/custody.csv").write_text(BOOKS.replace("100", "90"))
    run(recon, "run")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([recon, "desk", f"--port={port}"], stdout=subprocess.PIPE) as desk:
        try:
            desk.stdout.readline()  # it names its address once it listens
            with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/cases", timeout=120) as page:
                if "Amount mismatch" not in page.read().decode():
                    raise SystemExit("The desk does not show the case.")
        finally:
            desk.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
