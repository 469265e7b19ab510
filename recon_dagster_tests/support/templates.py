"""Empty storage, made once by the tests' process and then copied. Other processes make their own."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from recon_dagster.warehouse.store import Warehouse

_SCRATCH = cache(TemporaryDirectory)


@cache
def empty_dagster_storage():
    import dagster as dg

    from recon_dagster.engine.defs.internals import load_migrations_once

    load_migrations_once()
    folder = Path(_SCRATCH().name, "dagster")
    folder.mkdir()
    dg.DagsterInstance.from_config(str(folder)).dispose()
    return folder


def copy_new_warehouses(monkeypatch):
    """The first new warehouse of a set of workflows runs every migration, and the others are its copies."""
    migrated, templates = Warehouse._migrated, {}

    def from_template(warehouse):
        if not warehouse.path.exists():
            key = tuple(schema.package for schema in warehouse.schemas)
            if key in templates:
                warehouse.safeguards.before_creating()
                shutil.copyfile(templates[key], warehouse.path)
            else:
                with migrated(warehouse):
                    pass
                templates[key] = shutil.copyfile(warehouse.path, Path(_SCRATCH().name, str(len(templates))))
        return migrated(warehouse)

    monkeypatch.setattr(Warehouse, "_migrated", from_template)
