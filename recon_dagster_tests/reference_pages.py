"""Writes the pages under docs/ that are made from the table and settings definitions."""

from recon_dagster.engine.contract import Workspace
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
    }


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
