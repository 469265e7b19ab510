"""The fork server imports this, so that the processes which it starts have no modules left to load."""

import gc
from importlib import import_module

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.support.templates import empty_dagster_storage

for name in ("recon_dagster.cli.main", "recon_dagster.cli.launch", "recon_dagster_tests.faults.state"):
    import_module(name)
for name in WORKFLOWS:
    import_module(f"recon_dagster.{name}.workflow")
    import_module(f"recon_dagster.{name}.defs")
empty_dagster_storage()  # loads Dagster's storage classes and its migrations

# Otherwise each process's garbage collector would touch every page, and so copy it.
gc.freeze()
