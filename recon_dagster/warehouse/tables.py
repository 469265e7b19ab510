"""A table is described once. Its DDL, asset metadata, shape checks and dictionary entry come from that."""

import builtins
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from recon_dagster.core.canonical import to_json

__all__ = ["Column", "Connection", "Row", "Schema", "Table", "literal", "scalar", "select"]

TEXT = "VARCHAR"
TEXTS = "VARCHAR[]"
INTEGER = "BIGINT"
DECIMAL = "DECIMAL(38,10)"
BOOLEAN = "BOOLEAN"
DATE = "DATE"
TIMESTAMP = "TIMESTAMP"
JSON = "JSON"

Row = dict[str, Any]
_ENCODERS: dict[str, Callable[[Any], object]] = {
    JSON: to_json,
    DECIMAL: str,  # DuckDB takes text more than twice as fast
    TEXTS: lambda items: [str(item) for item in items],
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    nullable: bool = False
    # Held by a blocking check and not by the DDL, because DuckDB must rebuild a table to alter a constraint.
    values: builtins.type[Enum] | None = None

    @property
    def allowed(self) -> list[str]:
        return [member.value for member in self.values or ()]


PARTITION_KEY = Column("partition_key", TEXT, "The Dagster partition that the row belongs to.")
DELIVERY_ID = Column("delivery_id", INTEGER, "The delivered file that the row came from; see `deliveries`.")


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    view: str = ""  # the query, for a view that only reads other tables
    is_behind_view: bool = False  # a view shows its rows, so pages and workbooks leave it out

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def order(self) -> str:
        """For ORDER BY: the order of insertion, which a view lacks, or else its key."""
        return _identifiers(self.key or self.names) if self.view else "rowid"

    def ddl(self) -> str:
        if self.view:
            return f"CREATE VIEW {self.name} AS\n{self.view};\n"
        lines = [f'"{c.name}" {c.type}{"" if c.nullable else " NOT NULL"}' for c in self.columns]
        if self.key:
            lines.append(f"PRIMARY KEY ({_identifiers(self.key)})")
        return f"CREATE TABLE {self.name} (\n    " + ",\n    ".join(lines) + "\n);\n"

    def insert(self, db: Connection, rows: Iterable[object], **shared: object) -> None:
        """Appends mappings or objects that have every column, except those that `shared` gives for all."""
        self._append(db, [(tuple(shared.values()), rows)], list(shared))

    def insert_groups(self, db: Connection, column: str, groups: Mapping[Any, Iterable[object]]) -> None:
        """Appends each group of rows with its key in `column`."""
        self._append(db, (((key,), rows) for key, rows in groups.items()), [column])

    def upsert(self, db: Connection, rows: Iterable[object], **shared: object) -> None:
        self._append(db, [(tuple(shared.values()), rows)], list(shared), action="upsert")

    def delete(self, db: Connection, column: str, values: Collection[object]) -> None:
        if values:
            db.execute(f'DELETE FROM {self.name} WHERE "{column}" IN (SELECT unnest(?))', [list(values)])

    def rows(self, db: Connection, **filters: object) -> list[Row]:
        """The rows where each named column equals its value, or one of a list. In key or insertion order."""
        tests = [
            f'"{name}" IN (SELECT unnest(${name}))' if isinstance(value, list) else f'"{name}" = ${name}'
            for name, value in filters.items()
        ]
        order = _identifiers(self.key) or self.order
        query = f"FROM {self.name} WHERE {' AND '.join(tests) or 'true'} ORDER BY {order}"
        return [] if [] in filters.values() else select(db, query, filters)

    def schema_faults(self, db: Connection) -> list[str]:
        stored = db.execute(
            "SELECT column_name, data_type, is_nullable FROM duckdb_columns() "
            "WHERE table_name = ? AND database_name = current_database()",
            [self.name],
        ).fetchall()
        # DuckDB gives every column of a view as nullable.
        defined = {(column.name, column.type, column.nullable or bool(self.view)) for column in self.columns}
        differing = sorted({name for name, _, _ in defined.symmetric_difference(stored)})
        return [f"{self.name}.{name} differs from its definition" for name in differing]

    def enum_faults(self, db: Connection, partition_keys: Sequence[str]) -> list[str]:
        return [
            f"{self.name}.{column.name} holds {value!r}"
            for column in self.columns
            if column.values
            for (value,) in db.execute(
                f'SELECT DISTINCT "{column.name}" FROM {self.name} WHERE partition_key IN (SELECT unnest(?))',
                [list(partition_keys)],
            ).fetchall()
            for item in (value if isinstance(value, list) else [value])
            if item is not None and item not in column.allowed
        ]

    def _append(
        self,
        db: Connection,
        groups: Iterable[tuple[Sequence[object], Iterable[Any]]],
        shared: Sequence[str],
        **options: Any,
    ) -> None:
        """Each group is the values of the `shared` columns, and its rows."""
        own = [name for name in self.names if name not in shared]
        names, types = [*own, *shared], {column.name: column.type for column in self.columns}
        encoders = [(at, _ENCODERS[types[name]]) for at, name in enumerate(names) if types[name] in _ENCODERS]

        @cache
        def reader(kind: type) -> Callable[[Any], Any]:
            getter = itemgetter if issubclass(kind, Mapping) else attrgetter
            return getter(*own) if len(own) > 1 else lambda row: [getter(name)(row) for name in own]

        def encoded(row: Any, shared_values: Sequence[object]) -> list[object]:
            values = [*reader(row.__class__)(row), *shared_values]
            for at, encode in encoders:
                if values[at] is not None:
                    values[at] = encode(values[at])
            return values

        new_rows = (encoded(row, values) for values, rows in groups for row in rows)
        # Opening an appender takes a millisecond, and most calls have no rows.
        if first := next(new_rows, None):
            with db.appender(self.name, columns=names, **options) as appender:
                appender.append_rows(chain([first], new_rows))


@dataclass(frozen=True, eq=False)  # it is a cache key at every opening, and hashing all its columns is slow
class Schema:
    """The tables that one package owns. Its `migrations` folder creates them."""

    package: str
    tables: tuple[Table, ...]
    stored_as: str = ""  # its name in `schema_migrations`, if that is not the package's

    @property
    def name(self) -> str:
        return self.stored_as or self.package.rpartition(".")[2]


def select(db: Connection, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Row]:
    """A query's rows as dictionaries, with JSON columns parsed."""
    result = db.execute(query, values)
    names = [column[0] for column in result.description]
    json_names = [column[0] for column in result.description if str(column[1]) == JSON]
    rows = [dict(zip(names, row, strict=True)) for row in result.fetchall()]
    for name in json_names:
        for row in rows:
            row[name] = None if row[name] is None else json.loads(row[name])
    return rows


def streamed(db: Connection, query: str, values: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
    """For more rows than memory holds. The query runs when the first is asked for."""
    result = db.execute(query, values)
    while batch := result.fetchmany(5000):
        yield from batch


def scalar(db: Connection, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> Any:
    """The first value of the first row, or None if there is no row."""
    rows = db.execute(query, values).fetchall()
    return rows[0][0] if rows else None


def literal(text: str) -> str:
    """For the few places where DuckDB takes no bound value: ATTACH, views and table options."""
    return "'" + text.replace("'", "''") + "'"


def _identifiers(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
