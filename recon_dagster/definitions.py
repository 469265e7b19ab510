"""What Dagster loads."""

from recon_dagster.desk.defs import with_desk
from recon_dagster.engine.defs import build_definitions
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workspace.home import default_home

defs = with_desk(build_definitions(default_home(), WORKFLOWS), default_home(), WORKFLOWS)
