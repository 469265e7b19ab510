"""What Dagster loads."""

from recon_dagster.pipeline.defs import build_definitions
from recon_dagster.pipeline.workspace import default_home
from recon_dagster.registry import WORKFLOWS

defs = build_definitions(default_home(), WORKFLOWS)
