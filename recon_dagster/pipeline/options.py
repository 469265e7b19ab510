"""Command-line options that recon's own commands and the workflows' share."""

import getpass
import os
from typing import Annotated

import typer

Person = Annotated[
    str | None,
    typer.Option("--by", help="Your name, for the audit trail. Default: RECON_USER, or your login."),
]
Reason = Annotated[str, typer.Option(help="Why. It goes into the audit trail.")]


def person(given: str | None = None) -> str:
    return given or os.environ.get("RECON_USER") or getpass.getuser()
