"""Command-line options that recon's own commands and the workflows' share."""

import getpass
import os
from typing import TYPE_CHECKING, Annotated

import typer

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import folded, one_line

if TYPE_CHECKING:
    from recon_dagster.engine.contract import Workspace

Person = Annotated[
    str | None,
    typer.Option("--by", help="Your name, where sign-in is off. Default: RECON_USER, or your login."),
]
Reason = Annotated[str, typer.Option(help="Why. It goes into the audit trail.")]
ReasonCode = Annotated[str, typer.Option("--code", help="One of reason_codes in the settings.")]


def person(workspace: "Workspace", given: str | None = None) -> str:
    """Who decides, answers or approves: with sign-in, the analyst whose token is in RECON_TOKEN."""
    from recon_dagster.workspace.accounts import Accounts

    accounts = Accounts(workspace)
    if not accounts.sign_in_is_on:
        return claimed_name(given)
    if not (token := os.environ.get("RECON_TOKEN", "").strip()):
        raise ReconError(
            "Sign-in is on, so this needs an analyst's token in RECON_TOKEN. See `recon token add`."
        )
    account = accounts.with_token(token)
    if account is None:
        raise ReconError("RECON_TOKEN is not a token of this workspace, or has been revoked.")
    if account.role != "analyst":
        raise ReconError(f"RECON_TOKEN is {account.name}'s, who is a viewer. This needs an analyst.")
    return account.verified_name


def operator(workspace: "Workspace", given: str | None = None) -> str:
    """Who manages accounts or restores. That must work without a token, or nobody could make the first."""
    from recon_dagster.workspace.accounts import Accounts

    has_token = os.environ.get("RECON_TOKEN") and list(Accounts(workspace))
    return person(workspace, given) if has_token else claimed_name(given)


def claimed_name(given: str | None = None) -> str:
    """A name that is taken on trust. The audit trail marks it as unverified."""
    from recon_dagster.casebook.audit import SYSTEM

    name = one_line(given or os.environ.get("RECON_USER") or "")
    if folded(name) == SYSTEM:
        raise ReconError(f"{quoted(name)} is the name under which recon itself acts. Give your own.")
    login = "" if name else getpass.getuser()
    return name or (f"{login} (login)" if login == SYSTEM else login)
