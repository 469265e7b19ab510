"""`recon check WORKFLOW` and `recon WORKFLOW COMMAND`, built from a workflow's functions when asked for."""

import gc
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperGroup

from recon_dagster.cli.common import AsJson, open_workspace, say, say_json
from recon_dagster.registry import WORKFLOWS

if TYPE_CHECKING:
    from recon_dagster.engine.contract import Report


class CheckGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(WORKFLOWS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in WORKFLOWS:
            return None
        # A check builds millions of objects and then exits. Looking for cycles among them doubles its time.
        gc.disable()
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(cmd_name)(_command(WORKFLOWS[cmd_name].commands["check"], checks=cmd_name))
        return typer.main.get_command(app)


class RootGroup(TyperGroup):
    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in WORKFLOWS:
            return super().get_command(ctx, cmd_name)
        workflow = WORKFLOWS[cmd_name]
        app = typer.Typer(
            name=cmd_name, help=workflow.description, no_args_is_help=True, rich_markup_mode=None
        )
        for name, function in workflow.commands.items():
            if name != "check":
                app.command(name)(_command(function))
        return typer.main.get_group(app)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        formatter.write_paragraph()
        names = ", ".join(WORKFLOWS)
        formatter.write_text(f"The workflows are {names}. `recon WORKFLOW --help` lists any commands of one.")


def _command(function: Callable[..., "Report"], checks: str = "") -> Callable[..., None]:
    """The function as Typer should see it: without its workspace, and with `--json`.

    `checks` names the workflow if the function is its check.
    """

    def command(as_json: bool, **arguments: object) -> None:
        from recon_dagster.engine.cases.answering import with_questions

        report = function(open_workspace(), **arguments)
        report = with_questions(checks, report) if checks else report
        if as_json:
            say_json(report.document)
        else:
            say(report.text())
        raise typer.Exit(0 if report.agrees else 1)

    _, *parameters = inspect.signature(function, eval_str=True).parameters.values()
    parameters.append(
        inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=AsJson)
    )
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = function.__doc__
    return command
