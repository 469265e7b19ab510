"""What needs a person: the findings of one project's month, with their messages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.casebook.mail.outbox import is_address
from recon_dagster.casebook.models import ACCEPT, Draft, Finding, Severity, Source
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import cash_text, readable
from recon_dagster.core.text import counted, listed, one_line
from recon_dagster.warehouse.tables import Row
from recon_dagster.workers.findings.messages import Templates, write_message
from recon_dagster.workers.models import (
    SAME_PROJECT,
    Band,
    BillingEvent,
    Claim,
    Party,
    ProjectResult,
    ProjectStatus,
    Remembered,
    Status,
    WorkerResult,
)
from recon_dagster.workers.rules.invoice import ACCEPT_CLIENT, LEAVE_OUT, Billable, billable
from recon_dagster.workers.rules.questions import HARMLESS, UNREAD_TEXT
from recon_dagster.workers.rules.timesheets import in_days
from recon_dagster.workers.rules.workers import PENALTIES, claims_digest
from recon_dagster.workers.settings import WorkersSettings

UPDATE, CANCEL, CORRECT, UNLINK_PROJECT = "update", "cancel", "correct", "unlink_project"
LINK_WORKER, LINK_PROJECT, SET_ADDRESS = "link_worker", "link_project", "set_address"
# The identities of a project's own case, of its case about unread text, and of that about a model's reading.
PROJECT, PROSE, READING = "project", "prose", "reading"
EVERY_LINE = "all"
# With one of these our own cost may be the wrong one, so a person reads the client's message first.
_COST_IN_DOUBT = {"other_currency", "not_billed_by_time", "zero_price", "special_terms", "exchange_rate"}
_MISMATCHES = (Status.DAYS_MISMATCH, Status.COST_MISMATCH, Status.FULL_MISMATCH)
_RESERVATIONS_SHOWN = 3
_SEVERITIES = {Band.MINOR: Severity.MINOR, Band.MAJOR: Severity.MODERATE, Band.FAILED: Severity.MAJOR}


@dataclass(frozen=True)
class Casework:
    """Writes the findings of one project's month."""

    result: ProjectResult
    remembered: Remembered
    templates: Templates
    settings: WorkersSettings

    def billable(self, worker: WorkerResult, action: str | None) -> Billable:
        return billable(worker, action, self.result.currency, self.settings.currency)

    def worker_finding(self, worker: WorkerResult) -> Finding | None:
        doubts = sorted({issue.kind for issue in worker.issues} & PENALTIES.keys())
        if not self.result.project or (worker.status == Status.MATCHED and not doubts):
            return None
        offered = [ACCEPT, UPDATE]
        if worker.boondmanager_cost is None and worker.client_cost is None:
            offered.remove(ACCEPT)  # neither side has an amount to invoice
        if worker.status != Status.MATCHED and None not in (worker.client_days, worker.client_cost):
            offered.insert(1, ACCEPT_CLIENT)
        if worker.status != Status.MATCHED and (worker.consultant or worker.status == Status.FAILED):
            offered.append(CORRECT)
        actions: dict[str, Mapping[str, str]] = {name: {} for name in offered}
        if not worker.consultant:
            actions |= {LEAVE_OUT: {}, LINK_WORKER: worker.suggestions}
        deciding = [name for name in (ACCEPT, ACCEPT_CLIENT, LEAVE_OUT) if name in actions]
        effects = {name: f"This invoices {self.billable(worker, name)}." for name in deciding}
        accepting = f" Accepting invoices {self.billable(worker, ACCEPT)}." if ACCEPT in actions else ""
        cash = (worker.client_cost if worker.difference is None else worker.difference) or None
        is_plain = worker.status in _MISMATCHES and not doubts
        return Finding(
            identity=worker.worker_key,
            kind=doubts[0] if worker.status == Status.MATCHED else worker.status.value,
            subject=f"{worker.name} · {self.result.label}",
            severity=_SEVERITIES[worker.band],
            summary=_summary(worker, self.result.currency) + accepting,
            figures={"status": worker.status, **worker.figures, "doubts": doubts},
            cash=cash,
            currency=self.result.currency if cash else None,
            sources=self._sources(worker.claims),
            detail={
                "name": worker.name,
                "resource_id": worker.consultant and worker.consultant.resource_id,
                "claims_digest": claims_digest(worker.claims),
                "effects": effects,
            },
            actions=actions,
            messages=[self._draft(party, worker) for party in worker.notify if self.address(party, worker)],
            # With every issue in it, so that a standing rule covers only what its maker has seen.
            cause=" and ".join([worker.status, *sorted({i.kind for i in worker.issues})]) if is_plain else "",
            difference=worker.difference if is_plain else None,
        )

    def address(self, party: Party, worker: WorkerResult) -> str:
        project, consultant = self.result.project, worker.consultant
        if not project or not consultant:
            return ""
        known = [self.remembered.addresses.get(_addressee(party, worker))]
        if party == Party.WORKER:
            known += consultant.emails
        else:
            own = self.settings.for_project(project.name, self.result.statement.project).client_email
            known = [own] if own else [*known, project.contact_email]
        return next((address for address in known if address and is_address(address)), "")

    def address_findings(self, undecided: Sequence[WorkerResult]) -> Iterator[Finding]:
        missing = {
            _addressee(party, worker): worker.name if party == Party.WORKER else "the client"
            for worker in undecided
            for party in worker.notify
            if not self.address(party, worker)
        }
        for key, who in missing.items():
            yield Finding(
                identity=f"address:{key}",
                kind="missing_address",
                subject=f"Address of {who} · {self.result.label}",
                severity=Severity.MODERATE,
                summary=f"A message is due to {who}, for whom there is no e-mail address.",
                figures={"addressee": key},
                actions={SET_ADDRESS: {}, UPDATE: {}, ACCEPT: {}},
            )

    def reading_finding(self) -> Finding:
        claims = self.result.statement.claims
        return Finding(
            identity=READING,
            kind="read_by_model",
            subject=self.result.label,
            severity=Severity.MODERATE,
            summary="A language model pointed out these figures in the e-mail. Check them against it.",
            figures={"claims": digest([(claim.name, claim.days, claim.cost) for claim in claims])},
            sources=self._sources(claims),
        )

    def prose_finding(self) -> Finding:
        doubts = self.result.statement.doubts
        summary = (
            f"This may change the figures, and was not applied: {quoted_lines(doubts)}. "
            "Drop a corrected statement, accept the figures as they are, or mark a line as harmless."
        )
        lines = {str(number): one_line(line, 200) for number, line in enumerate(doubts, 1)}
        statement = self.result.statement
        return Finding(
            identity=PROSE,
            kind=UNREAD_TEXT,
            subject=self.result.label,
            severity=Severity.MODERATE,
            summary=summary,
            figures={"sentences": list(doubts)},
            detail={"source": statement.source, "period": statement.period, "takes_text": False},
            actions={ACCEPT: {}, HARMLESS: lines | {EVERY_LINE: "All of these lines"}},
        )

    def same_project_finding(self) -> Finding:
        result = self.result
        summary = (
            f"{quoted(result.statement.project)} is linked to {quoted(result.name)}, whose month another "
            "statement covers too. That one counts, and nothing is invoiced from this one. If the "
            "link is wrong, undo it. If it is right, accept: the later of the two statements then counts."
        )
        figures = {"project_id": result.project and result.project.project_id}
        actions: dict[str, Mapping[str, str]] = {UNLINK_PROJECT: {}, ACCEPT: {}}
        return Finding(
            SAME_PROJECT, SAME_PROJECT, result.label, Severity.MAJOR, summary, figures, actions=actions
        )

    def project_finding(self, open_cases: int, invoice: str) -> Finding:
        """It has no cash of its own, which would count its workers' twice. Accepting bills `invoice`."""
        result = self.result
        halted = result.status == ProjectStatus.HALTED
        actions: dict[str, Mapping[str, str]] = {UPDATE: {}, CANCEL: {}}
        actions |= {UNLINK_PROJECT: {}} if self.remembered.is_linked else {}
        if halted:
            kind, summary = "halted", f"Halted, and nothing is sent. {result.problem}"
        elif not result.project:
            kind, summary = "unknown_project", result.problem
            actions = {LINK_PROJECT: result.suggestions, **actions}
        else:
            kind, actions = "awaiting_clarification", {ACCEPT: {}, **actions}
            waits_for = {"case": open_cases, "question": len(result.questions)}
            waiting = listed(counted(number, noun) for noun, number in waits_for.items() if number)
            summary = (
                f"{result.counts[Status.MATCHED]} of {counted(len(result.workers), 'worker')} match. "
                "Where both costs are known, the client's less BoondManager's is "
                f"{cash_text(result.totals['difference'], result.currency)}. "
                f"The invoice waits for {waiting or 'a person to accept it'}. "
                + "".join(f"{issue.detail} " for issue in result.reservations[:_RESERVATIONS_SHOWN])
                + f"Accepting invoices {invoice}."
            )
        figures: dict[str, object] = {"status": kind, **result.totals, "workers": result.figures_digest[:16]}
        if result.reservations:
            figures["reservations"] = sorted({issue.kind for issue in result.reservations})
        return Finding(
            identity=PROJECT,
            kind=kind,
            subject=result.label,
            severity=Severity.MAJOR if halted else Severity.MODERATE,
            summary=summary,
            figures=figures,
            detail={"effects": {ACCEPT: f"This invoices {invoice}."} if ACCEPT in actions else {}},
            actions=actions,
        )

    def _sources(self, claims: Sequence[Claim]) -> list[Source]:
        delivery_id = self.result.statement.delivery_id
        return [Source(delivery_id, row, claim.source_text) for claim in claims for row in claim.source_rows]

    def _draft(self, party: Party, worker: WorkerResult) -> Draft:
        result = self.result
        subject, body = write_message(party, worker, result, self.templates, self.settings)
        # A worker is asked about days alone, so a new price is no reason to ask again.
        about = [worker.client_days, worker.boondmanager_days] if party == Party.WORKER else worker.figures
        project_id = result.project and result.project.project_id
        kinds = {issue.kind for issue in (*worker.issues, *result.issues)}
        is_unsound = party == Party.CLIENT and bool(kinds & _COST_IN_DOUBT)
        are_strangers = 2 * result.counts[Status.UNMATCHED] >= len(result.workers)
        is_link_doubtful = self.remembered.is_linked and are_strangers
        return Draft(
            self.address(party, worker),
            subject,
            body,
            once_per=digest(project_id, result.statement.period, worker.worker_key, party, about),
            needs_approval=is_unsound or is_link_doubtful or result.statement.needs_reading,
        )


def quoted_lines(lines: Sequence[str]) -> str:
    return listed((quoted(line, 300) for line in lines), 5)


def change_finding(label: str, closing: Row, figures_digest: str) -> Finding:
    """`closing` is the hand-over or cancellation that was made on other figures."""
    on, total = closing["happened_at"].date(), closing["billable_cost"]
    if closing["event"] == BillingEvent.CANCELLED:
        kind = "changed_after_cancellation"
        summary = f"The invoice was cancelled on {on}, and the data has changed since. Accept to revive it."
    else:
        kind = "changed_after_handover"
        summary = (
            f"The figures have changed since {readable(total, 2)} was handed over on {on}, so the hand-over "
            "is withdrawn. See whether an invoice has gone out, then accept."
        )
    figures = {"before": closing["figures_digest"][:16], "after": figures_digest[:16]}
    return Finding("changed", kind, label, Severity.MAJOR, summary, figures)


def _addressee(party: Party, worker: WorkerResult) -> str:
    return worker.worker_key if party == Party.WORKER else party.value


def _summary(worker: WorkerResult, currency: str) -> str:
    def side(days: Decimal | None, cost: Decimal | None) -> str:
        amount = "an unknown cost" if cost is None else cash_text(cost, currency)
        return "nothing" if days is None else f"{in_days(days)} for {amount}"

    if worker.status == Status.FAILED:
        return worker.error
    stated = side(worker.client_days, worker.client_cost)
    own = side(worker.boondmanager_days, worker.boondmanager_cost)
    return " ".join(
        [f"The client states {stated}, and BoondManager has {own}.", *(i.detail for i in worker.issues)]
    )
