"""Writes the pages under docs/ that are made from the table, settings and asset definitions."""

import re

from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.defs import graph_of
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workspace.layout import settings_template
from recon_dagster_tests.support import ROOT

SETTINGS = """\
# Settings

`recon init` writes this file as `recon.toml` in the workspace. A misspelt setting is an error. After a change
to a workflow's section or to `[reading]`, the next run reads its archived files again and compares them.
[Operating](operating.md#environment) lists the environment variables. `make docs` rewrites this page.

```toml
{}```
"""
DICTIONARY = """\
# Data dictionary

The warehouse's tables, for `recon sql` and BI tools. Times are UTC. A `?` marks a column that may be null.
`make docs` rewrites this page.
"""


def pages():
    workspace = Workspace(ROOT, WORKFLOWS)
    sections = [line for schema in workspace.schemas for line in schema_lines(schema)]
    return {
        ROOT / "docs/settings.md": SETTINGS.format(settings_template(workspace.sections)),
        ROOT / "docs/data-dictionary.md": "\n".join([DICTIONARY, *sections]),
        ROOT / "docs/architecture.md": with_graphs((ROOT / "docs/architecture.md").read_text("utf-8")),
    }


def with_graphs(page):
    pictures = "\n".join(line for workflow in WORKFLOWS.values() for line in graph_lines(graph_of(workflow)))
    return re.sub(r"(?s)(?<=<!-- graphs -->\n).*(?=<!-- end -->)", lambda _: pictures, page)


def graph_lines(graph):
    yield f"```mermaid\n---\ntitle: {graph.workflow.name}\n---\nflowchart LR"
    yield "  " + " & ".join(f"{name}([{name}])" for name, node in graph.nodes.items() if node.version)
    for name, node in graph.nodes.items():
        if upstream := [dep.asset_key.path[0] for dep in node.spec.deps]:
            yield f"  {' & '.join(upstream)} --> {name}"
    yield f"  {' & '.join(node.spec.key.path[0] for node in graph.raising_cases)} --> open_cases\n```\n"


def schema_lines(schema):
    yield f"## {schema.name.capitalize()}\n"
    for table in schema.tables:
        key = f" Key: {codes(table.key)}." if table.key else ""
        yield f"### `{table.name}`\n\n{table.description}{key}\n\n| Column | Type | Meaning |\n|---|---|---|"
        for column in table.columns:
            values = f" One of {codes(column.allowed)}." if column.allowed else ""
            meaning = f"{column.description}{values}".replace("|", "\\|")
            yield f"| `{column.name}` | {column.type}{'?' * column.nullable} | {meaning} |"
        yield ""


def codes(names):
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
