"""The three stages: find the mismatches, run each one's recipe, then decide which orders may be filled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.decisions import Standing as StandingDecisions
from recon_dagster.casebook.decisions import standing_decisions
from recon_dagster.core.canonical import rebuilt
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Outcome, Run
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.orders import tables
from recon_dagster.orders.compare.issuing import Answer, Answered
from recon_dagster.orders.findings import Cases, drafts, file_finding, no_master_finding, withdrawn_finding
from recon_dagster.orders.ingest import line_rows
from recon_dagster.orders.models.labels import Standing, Status
from recon_dagster.orders.models.master import Customer, customer_in
from recon_dagster.orders.models.orders import CHANGE, Mismatch, Order, OrderFile
from recon_dagster.orders.readers.master import read_customers, read_master
from recon_dagster.orders.readers.sheets import MasterTables, profiles_in
from recon_dagster.orders.readers.stored import first_envelopes, load_files, load_order
from recon_dagster.orders.rules.assessment import Assessment, Assessor
from recon_dagster.orders.rules.disposition import REPLACE, Disposition, answer_lines, dispose
from recon_dagster.orders.rules.history import place_orders
from recon_dagster.orders.rules.parties import Receivers
from recon_dagster.orders.rules.questions import Asker
from recon_dagster.orders.rules.routing import route
from recon_dagster.orders.rules.routing.models import Policy, Routed
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.views.report import markdown_report
from recon_dagster.warehouse.tables import Connection, Row, Table, select

_MISMATCHES_TO_ROUTE = """
    SELECT order_mismatches.*, (basis->'policy'->>'max_discount_pct') AS max_discount_pct
    FROM order_mismatches JOIN order_assessments USING (partition_key, order_position)
    WHERE sub_type IS NOT NULL ORDER BY order_mismatches.rowid
"""
_RELEASED_AND_GONE = """
    SELECT order_position
    FROM order_acknowledgements AS answers JOIN order_headers AS own USING (partition_key, order_position)
    WHERE partition_key = ? AND NOT EXISTS (
        FROM order_headers AS other JOIN deliveries USING (delivery_id)
        WHERE state = 'loaded' AND other.order_key = own.order_key
          AND other.content_digest = own.content_digest
    )
    GROUP BY order_position HAVING arg_max(releases, answers.control_number) ORDER BY order_position
"""


def find_mismatches(run: Run) -> dict[str, Outcome]:
    """Places each order among its versions, and compares those that count with the master."""
    workspace = run.workspace
    settings, profiles = workspace.settings(OrdersSettings), profiles_in(workspace.reference)
    sheets = MasterTables(workspace.reference, workspace.settings(ReadingSettings), profiles)
    master = read_master(sheets, settings.currency)
    with run.read() as db:
        stored = load_files(db, run.keys)
        decided = standing_decisions(db, tables.NAME, list(stored.deliveries))
        answered = Answered(db, stored.versions)
        receivers = Receivers(settings.receiver_ids, first_envelopes(db))
        asker = Asker(Answers.load(db, tables.NAME), profiles, stored.deliveries, settings.currency)
    cases = Cases(stored.deliveries, settings.currency)

    def is_chosen_replacement(repeat: Order, earlier: Order) -> bool:
        decision = decided.on(repeat.source, cases.of_repeat(repeat, earlier))
        return decision is not None and decision.action == REPLACE

    places = place_orders(stored.versions, is_chosen_replacement)
    assessor = Assessor(master, settings, places, asker, receivers, answered.basis)
    return {key: Outcome(rows=_assessed(content.orders, assessor)) for key, content in stored.files.items()}


def run_recipes(run: Run) -> dict[str, Outcome]:
    """Routes each mismatch whose sub-type is known, under the discount limit that holds for its order."""
    with run.read() as db:
        rows = select(db, _MISMATCHES_TO_ROUTE)
    for row in rows:
        mismatch = rebuilt(Mismatch, row | {"stated_type": row["sub_type"]})
        row |= route(mismatch, Policy(Decimal(row["max_discount_pct"]))).fields()
    by_file = grouped(rows, lambda row: row["partition_key"])
    return {key: Outcome(rows={tables.RECIPE_LOG: own}) for key, own in by_file.items()}


def decide_statuses(run: Run) -> dict[str, Outcome]:
    """Applies people's decisions, and gives each file's statuses, cases, messages, 855s and 997s."""
    workspace = run.workspace
    currency, profiles = workspace.settings(OrdersSettings).currency, profiles_in(workspace.reference)
    sheets = MasterTables(workspace.reference, workspace.settings(ReadingSettings), profiles, ["customers"])
    customers = read_customers(sheets)
    with run.read() as db:
        stored = load_files(db, run.keys)
        assessments = grouped(_routed_assessments(db, stored.versions), lambda each: each.order.source)
        decider = _Decider(
            Cases(stored.deliveries, currency),
            Asker(Answers.load(db, tables.NAME), profiles, stored.deliveries, currency),
            standing_decisions(db, tables.NAME, run.keys),
            Answered(db, stored.versions),
            customers,
        )
        withdrawn = {
            key: Outcome(
                "withdrawn", findings=[withdrawn_finding(o, currency) for o in _released_only_in(db, key)]
            )
            for key in run.keys
            if key not in stored.files
        }
    return withdrawn | {
        key: decider.outcome(key, stored.file_names[key], content, assessments.get(key, []))
        for key, content in stored.files.items()
    }


def _released_only_in(db: Connection, partition_key: str) -> list[Order]:
    """A withdrawn file's released orders, less those that a file which still counts holds too."""
    positions = db.execute(_RELEASED_AND_GONE, [partition_key]).fetchall()
    return [order for (position,) in positions if (order := load_order(db, partition_key, position))]


def _assessed(orders: Sequence[Order], assessor: Assessor) -> dict[Table, list[Row]]:
    rows: dict[Table, list[Row]] = {tables.ASSESSMENTS: [], tables.MISMATCHES: [], tables.CHANGED_LINES: []}
    for delivered in orders:
        assessment = assessor.assess(delivered)
        order, names = assessment.order, _names(delivered)
        changed = None if order is delivered else order
        rows[tables.ASSESSMENTS].append(vars(assessment) | names | {"changed": changed})
        rows[tables.MISMATCHES] += [names | mismatch.fields() for mismatch in assessment.mismatches]
        if changed and changed.set_type == CHANGE:
            rows[tables.CHANGED_LINES] += line_rows([changed])
    return rows


def _routed_assessments(db: Connection, orders: Sequence[Order]) -> list[Assessment]:
    """This run's assessments, each mismatch with the route that the log has for it."""
    delivered = {order.address: order for order in orders}
    log = {
        (row["partition_key"], row["order_position"], row["position"], row["sub_type"]): row | {"result": row}
        for row in tables.RECIPE_LOG.rows(db)
    }
    assessments = []
    for row in tables.ASSESSMENTS.rows(db):
        # A file that was withdrawn during this run has no orders any more.
        if order := delivered.get((row["partition_key"], row["order_position"])):
            assessment = rebuilt(Assessment, row | {"order": row["changed"] or order})
            routed = [
                rebuilt(Routed, {"mismatch": m, **log.get((*order.address, m.position, m.sub_type), {})})
                for m in assessment.mismatches
            ]
            assessments.append(replace(assessment, routed=routed))
    return assessments


@dataclass(frozen=True)
class _Decider:
    cases: Cases
    asker: Asker
    decided: StandingDecisions
    answered: Answered
    customers: Mapping[str, Customer]

    def outcome(self, key: str, name: str, content: OrderFile, assessments: Sequence[Assessment]) -> Outcome:
        problems, questions = self.asker.about_file(key, content)
        findings = [file_finding(name, problems)] if problems else []
        judged, answers = [], []
        for assessment in assessments:
            order = assessment.order
            own = list(self.cases.of_order(assessment, was_released=self.answered.was_released(order)))
            decisions = {f.identity: decision for f in own if (decision := self.decided.on(key, f))}
            messages = drafts(assessment, decisions, customer_in(self.customers, order.sender).email)
            findings += [
                replace(f, messages=[messages[f.identity]]) if f.identity in messages else f for f in own
            ]
            disposition = dispose(assessment, decisions)
            questions += () if disposition.decided else assessment.questions
            judged.append((assessment, disposition))
            if disposition.decided and assessment.basis and order.lines and order.po_number:
                lines = answer_lines(assessment, decisions)
                answers.append(Answer(order, assessment.basis, lines, disposition.status is Status.RELEASED))
        if any(assessment.lacks_master for assessment in assessments):
            findings.append(no_master_finding(name))
        tallies = list(map(_tally, assessments))
        statuses = [_status_row(*pair) for pair in judged]
        return Outcome(
            verdict=_verdict(judged, bool(questions)),
            compared=sum(compared for compared, _ in tallies),
            matched=sum(matched for _, matched in tallies),
            rows={
                tables.STATUSES: statuses,
                tables.ACKNOWLEDGEMENTS: answers,
                tables.RECEIPTS: content.groups,
            },
            findings=findings,
            report=markdown_report(name, judged),
            questions=questions,
        )


def _tally(assessment: Assessment) -> tuple[int, int]:
    """How many lines were compared, and how many agree."""
    if assessment.basis is None:
        return 0, 0
    lines = len(assessment.order.lines)
    faulty = {mismatch.position for mismatch in assessment.mismatches}
    faulty |= {problem.position for problem in assessment.basis.detection.problems}
    agreeing = 0 if 0 in faulty or assessment.questions else lines - len(faulty)
    return lines or len(faulty), max(agreeing, 0)


def _verdict(judged: Sequence[tuple[Assessment, Disposition]], asks: bool) -> str:
    """The worst status among the orders that count or await a decision."""
    statuses = {
        d.status
        for a, d in judged
        if (a.standing is Standing.CURRENT and not a.filled_by) or d.status is Status.HELD
    } | ({Status.HELD} if asks else set())
    return next((status for status in reversed(Status) if status in statuses), "nothing_to_fill")


def _names(order: Order) -> Row:
    return {"order_position": order.position, "sender": order.sender, "po_number": order.po_number}


def _status_row(assessment: Assessment, disposition: Disposition) -> Row:
    order = assessment.order
    counts = {"lines": len(order.lines), "mismatches": len(assessment.mismatches)}
    return (
        _names(order) | vars(disposition) | counts | {"origin": order.origin, "standing": assessment.standing}
    )
