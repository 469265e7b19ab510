"""The ledgers workflow."""

from recon_dagster.engine.contract import Bench, Intake, Stage, Workflow, Writes
from recon_dagster.formats.looks import Form, Look
from recon_dagster.ledgers import actions, ingest, tables
from recon_dagster.ledgers.checks import CHECKS
from recon_dagster.ledgers.commands import daily, files
from recon_dagster.ledgers.compare import carry, judge, keeping, keyed
from recon_dagster.ledgers.models import NAME
from recon_dagster.ledgers.readers import vocabulary
from recon_dagster.ledgers.readers.asking import READS_WITH
from recon_dagster.ledgers.readers.definitions import PATTERN, read_definition
from recon_dagster.ledgers.settings import LedgersSettings
from recon_dagster.ledgers.tables.queries import booked_write_offs
from recon_dagster.ledgers.views import bench, offers
from recon_dagster.ledgers.views.months import DATING
from recon_dagster.ledgers.views.panel import panel
from recon_dagster.ledgers.views.sources import SOURCES

WORKFLOW = Workflow(
    name=NAME,
    title="Ledgers",
    description="Reconciles any two ledgers: cash entries by rules, or tables by key.",
    partition_noun="account",
    settings=LedgersSettings,
    schema=tables.SCHEMA,
    intake=Intake(
        folders=(NAME,),
        subfolder="Reconciliation",
        within={
            f"{NAME}/*/ours": "Ours: the books",
            f"{NAME}/*/theirs": "Theirs: the bank",
            f"{NAME}/*/ours/{ingest.OPENING}": "Our items open at the start",
            f"{NAME}/*/theirs/{ingest.OPENING}": "Their items open at the start",
        },
        tables=(tables.STATEMENTS, tables.ENTRIES),
        read=ingest.read,
        reference=(PATTERN,),
        looks=(
            Look("a bank statement", Form.STATEMENT),
            Look(
                "a ledger",
                fields=vocabulary.fields,
                needs=(("date",), ("debit", "balance"), ("credit", "amount")),
            ),
        ),
        profiles=lambda workspace: list(map(read_definition, sorted(workspace.reference.glob(PATTERN)))),
        answer_kinds=READS_WITH,
    ),
    stages=(
        Stage(tables.DIFFERENCES, keyed.differences),
        Stage(tables.OPEN_ITEMS, carry.open_items, details=(tables.SUGGESTIONS, tables.SIDES)),
        Stage(tables.RECONCILIATION, judge.reconciliation),
    ),
    commands={"check": files.check, "read": files.read, "new": files.new, **daily.COMMANDS},
    checks=CHECKS,
    actions=actions.ACTIONS,
    panel=panel,
    dating=DATING,
    sources=SOURCES,
    bench=Bench(
        bench.serves,
        bench.open_items,
        bench.suggestions,
        bench.matches,
        offers.offers,
        bench.statement,
        actions.match,
        actions.unmatch,
        actions.answer_offer,
        actions.enter_balance,
        actions.sign,
        tables=(tables.ITEMS, *tables.BY_PEOPLE),
    ),
    booked_write_offs=booked_write_offs,
    writes=Writes(
        after_deliveries=ingest.place_accounts,
        after_answer=lambda step, _: ingest.place_accounts(step),
        after_results=keeping.keep_changes,
    ),
    rules_version=2,
)
