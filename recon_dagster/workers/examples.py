"""`recon workers save-example`: teaches the model from an e-mail that a person has checked."""

from dataclasses import replace
from typing import Annotated

import typer

from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.models import CaseState
from recon_dagster.casebook.tables import CASES
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.contract import Report, Workspace
from recon_dagster.engine.intake.deliveries import get_delivery
from recon_dagster.formats.mail.reading import read_mail
from recon_dagster.llm.examples import save_example
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workers import statements
from recon_dagster.workers.assistance import READ_STATEMENT, as_quotes
from recon_dagster.workers.findings import READING
from recon_dagster.workers.memory import Memory
from recon_dagster.workers.models import NAME, Claim, Statement
from recon_dagster.workers.rules.roster import master_list
from recon_dagster.workers.rules.workers import claims_digest
from recon_dagster.workers.snapshots import BOONDMANAGER, current_snapshot
from recon_dagster.workers.tables import PROJECTS
from recon_dagster.workspace.pending import answered


def keep_example(
    workspace: Workspace, case_id: Annotated[str, typer.Argument(help="Any of its cases.")]
) -> Report:
    """Save an e-mail that the model read, as people have corrected it, as an example for the model."""
    with workspace.warehouse.read() as db:
        case = get_case(db, case_id)
        projects = PROJECTS.rows(db, partition_key=case.partition_key) if case.workflow == NAME else []
        delivery = get_delivery(db, projects[0]["statement_delivery_id"]) if projects else None
        read = statements.stored(db, delivery.partition_keys, [delivery.delivery_id]) if delivery else []
        if not (delivery and read and read[0].read_by_model):
            raise ReconError(f"Case {case.case_id} is not about an e-mail that the model read.")
        for row in CASES.rows(
            db, workflow=NAME, partition_key=list(delivery.partition_keys), identity=READING
        ):
            if row["state"] == CaseState.OPEN:
                raise ReconError(f"Check the model's reading first, and accept case {row['case_id']}.")
        corrected = [_corrected(workspace, db, statement) for statement in read]
    body = read_mail(workspace.delivered_file(delivery)).body
    reply = as_quotes(body, corrected)
    path = save_example(workspace.reference, READ_STATEMENT, f"delivery-{delivery.delivery_id}", body, reply)
    saved = path.relative_to(workspace.home).as_posix()
    return Report(
        {"saved": saved}, lambda: f"Saved {saved} and its .json. It will be sent with similar e-mails."
    )


def _corrected(workspace: Workspace, db: Connection, statement: Statement) -> Statement:
    key = statement.partition_key
    snapshot = current_snapshot(workspace.archive, answered(db, NAME, [key], BOONDMANAGER))
    remembered = Memory.load(db).about(statement, snapshot)
    claims: list[Claim] = []
    for pairing in master_list(statement, snapshot.consultants, remembered.aliases):
        if figures := remembered.corrections.get((pairing.key, claims_digest(pairing.claims))):
            claims += [replace(claim, days=figures[0], cost=figures[1]) for claim in pairing.claims[:1]]
        else:
            claims += pairing.claims
    return replace(statement, claims=claims)
