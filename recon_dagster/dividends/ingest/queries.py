"""What the steps of settling share: their SQL files, and ways to change rows without copying them."""

from collections.abc import Iterable, Sequence
from functools import partial

from recon_dagster.warehouse import scripts
from recon_dagster.warehouse.tables import Connection, scalar

script = partial(scripts.script, __package__)


def append(db: Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    with db.appender(table) as appender:
        appender.append_rows(rows)


def lay_over(db: Connection, rows: str, changes: str, columns: Sequence[str]) -> str:
    """The name of a view of `rows` in which each row that `changes` lists has these columns from there.

    Few rows change, and often none, so the rows themselves are never copied.
    """
    if not scalar(db, f"SELECT count(*) FROM {changes}"):
        return rows
    replaced = ", ".join(f'if(changed."row" IS NULL, own.{c}, changed.{c}) AS {c}' for c in columns)
    db.execute(
        f"CREATE OR REPLACE TEMP VIEW with_{changes} AS SELECT own.* REPLACE ({replaced}) "
        f'FROM {rows} AS own LEFT JOIN {changes} AS changed USING (delivery_id, "row")'
    )
    return f"with_{changes}"
