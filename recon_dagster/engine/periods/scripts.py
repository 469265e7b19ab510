"""The SQL in `sql/`, which leaves its results in temporary tables of the connection."""

import re
from functools import cache
from importlib.resources import files

from recon_dagster.warehouse.tables import Connection


def run_script(db: Connection, name: str, **values: object) -> None:
    for statement in _statements(name):
        db.execute(statement, used_by(statement, **values))


def used_by(statement: str, **values: object) -> dict[str, object]:
    """DuckDB refuses a value that the statement does not name."""
    return {name: values[name] for name in re.findall(r"\$([a-z_]+)", statement)}


@cache
def _statements(name: str) -> list[str]:
    text = (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    return [statement for statement in text.split(";\n") if statement.strip()]
