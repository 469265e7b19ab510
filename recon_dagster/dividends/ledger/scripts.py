"""The SQL files, and the views that lay one step's changes over the rows before it."""

from collections.abc import Sequence
from importlib.resources import files

from recon_dagster.warehouse.tables import Connection, scalar


def script(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def lay_over(db: Connection, rows: str, changes: str, columns: Sequence[str]) -> str:
    """The name of a view of `rows` in which each row that `changes` lists has these columns from there.

    Few rows change, and often none, so the rows themselves are never copied.
    """
    if not scalar(db, f"SELECT count(*) FROM {changes}"):
        return rows
    replaced = ", ".join(
        f'if(changed."row" IS NULL, own.{name}, changed.{name}) AS {name}' for name in columns
    )
    db.execute(
        f"CREATE OR REPLACE TEMP VIEW with_{changes} AS SELECT own.* REPLACE ({replaced}) "
        f'FROM {rows} AS own LEFT JOIN {changes} AS changed USING (delivery_id, "row")'
    )
    return f"with_{changes}"
