"""Puts the commands together. Exit 0: all agrees. 1: findings, or a run failed. 2: could not run."""

import atexit
import gc
import io
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated

import duckdb
import typer

from recon_dagster.cli import casebook, desk, operate, period, routine, storage
from recon_dagster.cli.workflows import CheckGroup, RootGroup
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import printable

app = typer.Typer(
    cls=RootGroup,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(operate.app)
app.add_typer(
    typer.Typer(cls=CheckGroup, no_args_is_help=True),
    name="check",
    help="Compare files at once, storing and sending nothing. Exit 0: agrees. 1: findings. 2: could not run.",
)
app.add_typer(desk.app)
app.add_typer(casebook.app)
app.add_typer(routine.app)
app.add_typer(period.app, name="period")
app.add_typer(storage.app)


@app.callback()
def options(
    home: Annotated[Path | None, typer.Option(help="The workspace. Default: RECON_HOME, or ./data.")] = None,
) -> None:
    """Two records should agree. recon finds where they don't, says why, and keeps the evidence."""
    if home:
        os.environ["RECON_HOME"] = str(home)


def main() -> None:
    # Most objects are imported modules and rows, and Python would look through them again and again.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="recon")
    except (ReconError, OSError, duckdb.OperationalError) as error:  # the last is memory or disk
        print(printable(f"recon: {error}"), file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Python would exit with 1, which scripts would take for findings.
        traceback.print_exc()
        sys.exit(2)
