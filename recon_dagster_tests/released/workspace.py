"""A workspace that the first release wrote: every workflow, cases in every state, messages and 855s."""

import tarfile
from pathlib import Path

import duckdb

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.support import Office

LAST_USED = "2025-11-06T09:00"


def unpack(home, name="b7d791b"):
    """Nothing has opened its warehouse yet."""
    office = Office(home, WORKFLOWS)
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has none
        archive.extractall(home)
    return office


def stored_rows(warehouse, *queries):
    """Reads the file as it is, without migrating it."""
    with duckdb.connect(warehouse, read_only=True) as db:
        return [set(db.execute(query).fetchall()) for query in queries]
