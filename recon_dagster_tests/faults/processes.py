"""Real processes that start at once: each is forked from one that has imported recon and Dagster."""

import multiprocessing
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["recon_dagster_tests.faults.preloaded"])


@dataclass(frozen=True)
class Ended:
    code: int
    output: str


def start(function, *arguments):
    """Calls the function in a process of its own, with the environment as it is now."""
    process = FORKS.Process(target=_call, args=(dict(os.environ), function, arguments))
    process.start()
    return process


def finish(process):
    process.join(600)
    process.kill()
    return process.exitcode


def recon(home, *words, before=None):
    """Runs a command to its end. `before` is called first, in the command's process."""
    with TemporaryDirectory() as folder:
        output = Path(folder, "output")
        return Ended(finish(start(command, home, words, output, before)), output.read_text())


def command(home, words, output, before=None):
    from recon_dagster.cli.main import main

    with output.open("a") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    sys.argv = ["recon", "--home", str(home), *map(str, words)]
    if before:
        before()
    main()


def until_closed(reader):
    while True:
        try:
            yield reader.recv()
        except EOFError:
            return


def _call(environment, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)
