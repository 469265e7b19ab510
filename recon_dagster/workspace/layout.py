"""Lays out a workspace, with a `recon.toml` that is written from the settings' own descriptions."""

import ast
import inspect
import json
import shutil
import textwrap
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache
from itertools import pairwise

from recon_dagster.core.canonical import to_json
from recon_dagster.core.files import shipped, write_whole
from recon_dagster.core.settings import Section
from recon_dagster.workspace.home import Home

_HEADING = """\
# recon's settings. Remove the # before a line to change it. Lines show the default unless marked as an
# example. Secrets never go here: they come from the environment.
"""


def lay_out(workspace: Home) -> None:
    """Creates the missing folders and settings files. Of existing ones, only the permissions change."""
    workspace.home.mkdir(parents=True, exist_ok=True)
    workspace.keep_private()
    inboxes = ["replies", *(folder for w in workspace.workflows.values() for folder in w.intake.folders)]
    others = (workspace.reference, workspace.outbox, workspace.reports, workspace.archive.root)
    for folder in (*(workspace.inbox / name for name in inboxes), *others):
        folder.mkdir(parents=True, exist_ok=True)
    if not workspace.settings_file.exists():
        write_whole(workspace.settings_file, settings_template(workspace.sections).encode())
    if not (instance_file := workspace.home / "dagster" / "dagster.yaml").exists():
        write_whole(instance_file, shipped("dagster.yaml").read_bytes())


def copy_samples(workspace: Home) -> None:
    """Copies them in order of name, so that their modification times make them apply in that order."""
    samples = shipped("data/samples")
    for sample in sorted(path for path in samples.rglob("*") if path.is_file()):
        target = workspace.home / sample.relative_to(samples)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sample, target)


def settings_template(sections: Mapping[str, type[Section]]) -> str:
    return _HEADING + "".join(
        f"{line}\n" for name, section in sections.items() for line in _lines(name, section)
    )


def _lines(name: str, section: type[Section]) -> Iterator[str]:
    yield f"\n[{name}]"
    nested, comments = {}, _comments(section)
    for key, field in section.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if isinstance(default, Section):
            nested[f"{name}.{key}"] = type(default)
            continue
        description = " ".join(comments.get(key, "").split()) + (" Example:" if field.examples else "")
        yield from textwrap.wrap(description, 108, initial_indent="# ", subsequent_indent="# ")
        yield f"#{key} = {_toml_value(field.examples[0] if field.examples else default)}"
    for nested_name, nested_section in nested.items():
        yield from _lines(nested_name, nested_section)


@cache
def _comments(section: type[Section]) -> dict[str, str]:
    """The docstring under each field. Pydantic can read them too, but then does so whenever recon starts."""
    classes = (ast.parse(inspect.getsource(own)) for own in section.__mro__[::-1] if issubclass(own, Section))
    return {
        ast.unparse(field.target): ast.literal_eval(below.value)
        for module in classes
        for field, below in pairwise(ast.iter_child_nodes(module.body[0]))
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _toml_value(value: object) -> str:
    if isinstance(value, Section):
        return _toml_value(value.model_dump(exclude_none=True))
    if isinstance(value, Mapping):
        keys = (key if str(key).isidentifier() else _toml_value(key) for key in value)
        pairs = (f"{key} = {_toml_value(own)}" for key, own in zip(keys, value.values(), strict=True))
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml_value, value))}]"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return str(value) if isinstance(value, Decimal) else to_json(value)
