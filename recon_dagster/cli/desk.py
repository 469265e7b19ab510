"""Commands for the desk, its reports and its accounts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recon_dagster.cli.common import existing_workspace, open_workspace, say
from recon_dagster.core.text import text_table
from recon_dagster.engine.options import Person, operator

if TYPE_CHECKING:
    from recon_dagster.workspace.accounts import Accounts

app = typer.Typer()
user_app = typer.Typer(invoke_without_command=True)
token_app = typer.Typer(no_args_is_help=True, help="Issue and revoke tokens for the API and RECON_TOKEN.")
app.add_typer(user_app, name="user")
app.add_typer(token_app, name="token")

Role = Literal["analyst", "viewer"]
Label = Annotated[str, typer.Option(help="Tells an account's tokens apart.")]
_LOCKED_OUT = "There are no accounts, and sign-in stays on. Add one, or run `recon user sign-in-off`."


@app.command()
def desk(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8000, or the setting.")] = None,
    host: Annotated[str | None, typer.Option(help="Any address but loopback needs sign-in.")] = None,
    dagster_url: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Start the desk alone, until Ctrl+C."""
    from recon_dagster.cli.serve import desk_settings, serve_desk
    from recon_dagster.workspace.layout import lay_out

    workspace = open_workspace()
    workspace.validate()
    settings = desk_settings(workspace, port=port, host=host, dagster_url=dagster_url)
    lay_out(workspace)
    serve_desk(workspace, settings)


@app.command()
def export(
    workflow: str,
    partition: Annotated[
        str | None, typer.Argument(help="One project, household or the like, by its key or label.")
    ] = None,
    kind: Annotated[
        Literal["xlsx", "csv"] | None, typer.Option("--format", help="Default: as --output ends, or xlsx.")
    ] = None,
    table: Annotated[str | None, typer.Option(help="Only this table. Default for CSV: findings.")] = None,
    output: Annotated[Path | None, typer.Option(help="A file or folder. Default: reports/.")] = None,
) -> None:
    """Write a workflow's report: a summary, the findings, the results and the source rows."""
    from recon_dagster.desk.reports.contents import report_name, write_report
    from recon_dagster.desk.work.results import get_workflow

    workspace = existing_workspace()
    kind = kind or ("csv" if output and output.suffix.lower() == ".csv" else "xlsx")
    if output is None or output.is_dir():
        output = (output or workspace.reports) / report_name(workflow, partition, table, kind)
    write_report(workspace, get_workflow(workspace, workflow), partition, table, kind, output)
    say(str(output))


@user_app.callback()
def list_users(context: typer.Context) -> None:
    """List the desk's accounts; add, change or remove one."""
    if not context.invoked_subcommand:
        rows = [[a.name, a.role, "yes" if a.password else "no", ", ".join(a.tokens)] for a in _accounts()]
        nobody = "There are no accounts, so the desk serves the local user alone."
        nobody = _LOCKED_OUT if _accounts().sign_in_is_on else nobody
        say(text_table(("Name", "Role", "Password", "Tokens"), rows) if rows else nobody)


@user_app.command("add")
def add_user(
    name: str,
    role: Annotated[Role, typer.Option(help="Viewers can read but not change anything.")] = "analyst",
    password: Annotated[bool, typer.Option(help="Leave it out for a program or behind a proxy.")] = True,
    by: Person = None,
) -> None:
    """Add an account. From the first one on, everybody signs in, and commands that decide need a token."""
    _accounts().add(name, role, _ask_password() if password else None, _operator(by))
    say(f"Added {name} as {role}.")


@user_app.command("set")
def set_user(
    name: str,
    role: Annotated[Role | None, typer.Option(help="The new role.")] = None,
    password: Annotated[bool, typer.Option("--password", help="Ask for a new password.")] = False,
    by: Person = None,
) -> None:
    """Change an account's role or password."""
    if not role and not password:
        raise typer.BadParameter("Give --role or --password.")
    _accounts().update(name, role, _ask_password() if password else None, _operator(by))
    say(f"Changed {name}.")


@user_app.command("remove")
def remove_user(name: str, by: Person = None) -> None:
    """Remove an account, with its sessions and tokens."""
    _accounts().remove(name, _operator(by))
    say(f"Removed {name}." + ("" if list(_accounts()) else f" {_LOCKED_OUT}"))


@user_app.command("sign-in-off")
def turn_sign_in_off(by: Person = None) -> None:
    """Take names on trust again, once every account is removed."""
    _accounts().turn_sign_in_off(_operator(by))
    say("Sign-in is off. The desk serves its own machine only, and names are taken on trust.")


@token_app.command("add")
def add_token(name: str, label: Label = "default", by: Person = None) -> None:
    """Print a new token that acts as this account. It cannot be shown again."""
    say(_accounts().issue_token(name, label, _operator(by)))


@token_app.command("revoke")
def revoke_token(name: str, label: Label = "default", by: Person = None) -> None:
    """Make a token stop working."""
    _accounts().revoke_token(name, label, _operator(by))
    say(f"Revoked {name}'s token {label}.")


def _accounts() -> "Accounts":
    from recon_dagster.workspace.accounts import Accounts

    return Accounts(existing_workspace())


def _operator(by: str | None) -> str:
    return operator(existing_workspace(), by)


def _ask_password() -> str:
    """Never an argument, which the shell's history and the process list would show."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
