"""Runs each package's `migrations/NNNN_name.sql` once, in order. A released migration is never edited."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import duckdb

from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.warehouse.tables import INTEGER, TEXT, TIMESTAMP, Column, Connection, Schema, Table

SCHEMA_MIGRATIONS = Table(
    "schema_migrations",
    "The migrations that this warehouse has had.",
    (
        Column("package", TEXT, "The package that owns the migration."),
        Column("version", INTEGER, "Its number within that package."),
        Column("applied_at", TIMESTAMP, "When it ran (UTC)."),
    ),
    key=("package", "version"),
)
SCHEMA = Schema("recon_dagster.warehouse", (SCHEMA_MIGRATIONS,))


@dataclass(frozen=True)
class Migration:
    package: str
    version: int
    sql: str


@cache
def migrations_of(schema: Schema) -> tuple[Migration, ...]:
    scripts = sorted((files(schema.package) / "migrations").iterdir(), key=lambda script: script.name)
    return tuple(
        Migration(schema.name, int(script.name.partition("_")[0]), script.read_text(encoding="utf-8"))
        for script in scripts
        if script.name.endswith(".sql")
    )


def outstanding(db: Connection, schemas: Sequence[Schema]) -> list[Migration]:
    """The migrations still to run. Refuses a warehouse that a later release has written."""
    known = [migration for schema in schemas for migration in migrations_of(schema)]
    try:
        applied = set(db.execute("SELECT package, version FROM schema_migrations").fetchall())
    except duckdb.CatalogException:
        return known
    if unknown := sorted(applied - {(migration.package, migration.version) for migration in known}):
        package, version = unknown[-1]
        raise ReconError(
            f"This warehouse was written by a newer recon ({package} schema {version}). "
            "Upgrade recon to open it; nothing was changed."
        )
    return [migration for migration in known if (migration.package, migration.version) not in applied]


def migrate(db: Connection, schemas: Sequence[Schema]) -> None:
    """All in one transaction, so that an upgrade that is cut short leaves the old schema whole."""
    if migrations := outstanding(db, schemas):
        db.begin()
        for migration in migrations:
            db.execute(migration.sql)
        SCHEMA_MIGRATIONS.insert(db, migrations, applied_at=clock.now())
        db.commit()
