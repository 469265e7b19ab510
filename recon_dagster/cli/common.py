"""What the commands share: the workspace, and printing."""

import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recon_dagster.core.canonical import RawJson, to_json
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import one_line, printable, text_table
from recon_dagster.engine.cases.panels import shown
from recon_dagster.engine.options import person

if TYPE_CHECKING:
    from recon_dagster.engine.contract import Step, Workspace

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def open_workspace(*, restoring: bool = False) -> "Workspace":
    from recon_dagster.engine.contract import Workspace
    from recon_dagster.registry import WORKFLOWS
    from recon_dagster.workspace.home import default_home

    workspace = Workspace(default_home(), WORKFLOWS)
    if workspace.settings_file.exists() or workspace.warehouse_file.exists():
        workspace.keep_private()
    if not restoring:
        workspace.require_warehouse()
    return workspace


def existing_workspace() -> "Workspace":
    """Refuses a folder that is no workspace, where a command would wrongly report no open cases."""
    workspace = open_workspace()
    if not workspace.settings_file.exists() and not workspace.warehouse.path.exists():
        demo = workspace.home / "demo"
        hint = f" For the demo's, run `recon --home {demo} …`." if demo.is_dir() else ""
        raise ReconError(
            f"There is no workspace at {workspace.home}. Set RECON_HOME, or run `recon init`.{hint}"
        )
    return workspace


def acting(by: str | None) -> AbstractContextManager["Step"]:
    workspace = existing_workspace()
    return workspace.acting(person(workspace, by))


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def say_json(document: object) -> None:
    # Indenting is ten times slower, and only people need it.
    indent = 2 if sys.stdout.isatty() else None
    if isinstance(document, dict) and any(isinstance(own, RawJson) for own in document.values()):
        for at, (name, own) in enumerate(document.items()):
            print(", " if at else "{", to_json(name), ": ", sep="", end="")
            sys.stdout.writelines(own.pieces if isinstance(own, RawJson) else [to_json(own, indent=indent)])
        print("}")
    else:
        print(to_json(document, indent=indent))


def say_table(rows: list[dict[str, Any]], columns: str, if_empty: str, widest: int = 70) -> None:
    headings = [column.replace("_", " ").capitalize() for column in columns.split()]
    cells = [[one_line(shown(row[column]), widest) for column in columns.split()] for row in rows]
    say(text_table(headings, cells, right=["Cash"]) if rows else if_empty)
