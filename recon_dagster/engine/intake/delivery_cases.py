"""Cases about deliveries themselves: a file that was refused or is faulty, and one that has not come."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from fnmatch import fnmatchcase
from typing import get_args

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import sync_cases
from recon_dagster.casebook.models import Finding, Severity
from recon_dagster.casebook.settings import CasebookSettings, ExpectedDelivery, MailSettings, Weekday
from recon_dagster.core import clock
from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.engine.contract import Step, Workflow, Workspace
from recon_dagster.warehouse.tables import Connection, scalar, select
from recon_dagster.workspace.tables import Delivery, DeliveryState

# No slug starts with a tilde, so these are never a workflow's own partitions.
DELIVERY_CASES = "~deliveries"
REFERENCE_CASES = "~reference"


def file_findings(step: Step, workflow: str, partition_key: str, findings: list[Finding]) -> None:
    settings, mail = step.workspace.settings(CasebookSettings), step.workspace.settings(MailSettings)
    sync_cases(step.db, workflow, {partition_key: findings}, settings, mail)


def sync_delivery_cases(step: Step, workflow: str) -> None:
    file_findings(step, workflow, DELIVERY_CASES, delivery_findings(step.workspace, step.db, workflow))


@contextmanager
def reporting_reference_faults(workspace: Workspace, workflow: str) -> Iterator[None]:
    """A delivery that cannot be read is refused, so a file's fault that gets this far is a reference file's.

    It opens a case, because analysts do not watch Dagster.
    """
    try:
        yield
    except ReconError as raised:
        # A reader passes it on as the cause of another error, or the delivery in hand would be refused.
        error = raised if isinstance(raised, InputError) else raised.__cause__
        if not isinstance(error, InputError):
            raise
        summary = f"Nothing is compared until this is mended. {error}"
        finding = Finding(
            "reference", "unreadable_file", error.file, Severity.MAJOR, summary, {"reason": summary}
        )
        with workspace.acting(audit.SYSTEM) as step:
            file_findings(step, workflow, REFERENCE_CASES, [finding])
        raise


def delivery_findings(workspace: Workspace, db: Connection, workflow: str) -> list[Finding]:
    faulty: list[Finding] = []
    # Every plan asks this, and few workflows have a faulty file, so a quick query spares two slow ones.
    any_fault = "SELECT 1 FROM deliveries WHERE workflow = ? AND (state = 'refused' OR note != '')"
    if scalar(db, any_fault, [workflow]):
        faulty += map(_fault, (*standing_refusals(db, workflow), *_standing_warnings(db, workflow)))
    rules = dict.fromkeys(workspace.settings(CasebookSettings).expected)
    own_rules = [rule for rule in rules if rule.folder.partition("/")[0] == workflow]
    return faulty + [
        finding for rule in own_rules for finding in _late(db, workspace.workflows[workflow], rule)
    ]


def standing_refusals(db: Connection, workflow: str) -> list[Delivery]:
    """Refused files that no later one has replaced: by having its name, or by being read with its bytes."""
    rows = select(
        db,
        """
        FROM deliveries WHERE workflow = ?
        QUALIFY state = ? AND row_number() OVER (PARTITION BY folder, file_name ORDER BY delivery_id DESC) = 1
            AND delivery_id > max(if(state = 'loaded', delivery_id, 0)) OVER (PARTITION BY sha256)
        ORDER BY delivery_id
        """,
        [workflow, DeliveryState.REFUSED.value],
    )
    return [Delivery(**row) for row in rows]


def _standing_warnings(db: Connection, workflow: str) -> list[Delivery]:
    """Files that were loaded with a fault, until a later one has the same name or covers their partitions."""
    rows = select(
        db,
        """
        WITH loaded AS (FROM deliveries WHERE workflow = ? AND state = 'loaded')
        FROM loaded AS faulty
        WHERE note != '' AND NOT EXISTS (
            FROM loaded AS later
            WHERE later.folder = faulty.folder AND later.delivery_id > faulty.delivery_id AND (
                later.file_name = faulty.file_name
                OR (faulty.partition_keys != [] AND list_has_all(later.partition_keys, faulty.partition_keys))
            )
        )
        ORDER BY delivery_id
        """,
        [workflow],
    )
    return [Delivery(**row) for row in rows]


def _fault(delivery: Delivery) -> Finding:
    place = f"{delivery.folder}/{delivery.file_name}".removeprefix("./")
    return Finding(
        identity=f"{delivery.state}:{place}",
        kind="unreadable_file" if delivery.state == DeliveryState.REFUSED else "faulty_file",
        subject=place,
        severity=Severity.MAJOR,
        summary=delivery.note,
        figures={"sha256": delivery.sha256, "reason": delivery.note},
        detail={"delivery_id": delivery.delivery_id},
        source=delivery.folder,
    )


def _late(db: Connection, workflow: Workflow, rule: ExpectedDelivery) -> Iterator[Finding]:
    now = clock.now().replace(tzinfo=UTC).astimezone(rule.timezone)
    recent_days = (now.date() - timedelta(days=back) for back in range(8))
    due_on = next(
        day
        for day in recent_days
        if get_args(Weekday)[day.weekday()] in rule.days and datetime.combine(day, rule.by, now.tzinfo) <= now
    )
    since = datetime.combine(due_on, time.min, now.tzinfo).astimezone(UTC).replace(tzinfo=None)
    folder = rule.folder.strip("/")
    came = db.execute(
        "SELECT delivery_id, file_name FROM deliveries WHERE starts_with(folder || '/', ?) "
        "AND received_at >= ? AND state IN ?",
        [f"{folder}/", since, [DeliveryState.LOADED.value, DeliveryState.DUPLICATE.value]],
    )
    fitting = [id_ for id_, name in came.fetchall() if fnmatchcase(name.casefold(), rule.pattern.casefold())]
    if not set(fitting).difference(
        workflow.intake.without_news(db, fitting) if workflow.intake.without_news and fitting else ()
    ):
        yield Finding(
            identity=f"late:{folder}/{rule.pattern}@{rule.by}:{','.join(rule.days)}",
            kind="late_delivery",
            subject=f"{folder}/{rule.pattern}",
            severity=Severity.MODERATE,
            summary=f"A file was expected by {rule.by:%H:%M} on {due_on}, and none has come.",
            figures={"due_on": due_on},
            source=folder,
        )
