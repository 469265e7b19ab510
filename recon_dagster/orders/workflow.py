from recon_dagster.orders import answers, storage
from recon_dagster.orders.actions import ACTIONS
from recon_dagster.orders.checks import CHECKS
from recon_dagster.orders.commands import check
from recon_dagster.orders.compare import compare
from recon_dagster.orders.panel import panel
from recon_dagster.orders.profiles import PROFILE_FILES
from recon_dagster.orders.readers.master_tables import FILE_PATTERNS
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.tables import ASSETS, NAME, RESULTS, SCHEMA, SOURCES
from recon_dagster.pipeline.contract import Workflow

WORKFLOW = Workflow(
    name=NAME,
    title="Orders",
    description="Compares purchase orders (X12 850) with the master record, and answers the buyer.",
    partition_noun="file",
    folders=(NAME,),
    settings=OrdersSettings,
    schema=SCHEMA,
    sources=SOURCES,
    results=RESULTS,
    assets=ASSETS,
    read=storage.read_delivery,
    compare=compare,
    check=check,
    checks=CHECKS,
    actions=ACTIONS,
    panel=panel,
    rules_version=2,
    reference=(*FILE_PATTERNS, PROFILE_FILES),
    affected=storage.affected_partitions,
    save=answers.save_answers,
    staged=answers.staged_files,
)
