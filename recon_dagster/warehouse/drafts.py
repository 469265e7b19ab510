"""Rows that a run has computed and not yet committed, in tables named as those that they will go into."""

import uuid
from collections.abc import Iterable, Mapping, Sequence

from recon_dagster.warehouse.tables import Connection, Table


class Drafts:
    """They lie in a database in memory, so no lock is held between one stage and the next."""

    def __init__(self, engine: Connection) -> None:
        self._name = f"drafts_{uuid.uuid4().hex}"
        self._db = engine.cursor()
        self._db.execute(f"ATTACH ':memory:' AS {self._name}; USE {self._name}")
        self._tables: set[str] = set()

    def add(self, table: Table, rows_by_partition: Mapping[str, Iterable[object]]) -> None:
        self._create(table)
        table.insert_groups(self._db, "partition_key", rows_by_partition)

    def fill(
        self, db: Connection, table: Table, query: str, values: Sequence[object] | Mapping[str, object] = ()
    ) -> None:
        """Adds a query's rows, which must name every column of the table, `partition_key` too."""
        self._create(table)
        db.execute(f"INSERT INTO {self._name}.{table.name} BY NAME {query}", values)

    def show_in(self, db: Connection) -> None:
        """A table's name then means its draft, if it has one. `warehouse.NAME` is still the stored table."""
        db.execute(f"SET search_path = '{self._name}.main,warehouse.main'")

    def store(self, db: Connection, table: Table, keys: Sequence[str]) -> None:
        table.delete(db, "partition_key", keys)
        db.execute(
            f"INSERT INTO {table.name} BY NAME FROM {self._name}.{table.name} "
            "WHERE partition_key IN (SELECT unnest(?))",
            [list(keys)],
        )

    def close(self) -> None:
        with self._db:
            self._db.execute(f"USE memory; DETACH {self._name}")

    def _create(self, table: Table) -> None:
        if table.name not in self._tables:
            self._db.execute(table.ddl())
            self._tables.add(table.name)
