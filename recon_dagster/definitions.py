"""What Dagster loads."""

from recon_dagster.desk.defs import with_desk
from recon_dagster.pipeline.defs import build_definitions
from recon_dagster.pipeline.workspace import default_home
from recon_dagster.registry import WORKFLOWS

defs = with_desk(build_definitions(default_home(), WORKFLOWS), default_home(), WORKFLOWS)
