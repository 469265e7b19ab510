"""A project's result as JSON, as text for a terminal and as the summary report."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from recon_dagster.casebook.questions import AskedInCase, Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO, plain, readable, sum_of
from recon_dagster.core.text import counted, markdown_table, markdown_text, one_line, text_table
from recon_dagster.workers.findings.cases import PROJECT, PROSE, quoted_lines
from recon_dagster.workers.findings.review import Review
from recon_dagster.workers.models import Issue, ProjectResult, ProjectStatus, Status, WorkerResult
from recon_dagster.workers.rules.projects import recommend
from recon_dagster.workers.rules.questions import UNREAD_TEXT

FIGURE_HEADINGS = ("Client days", "Boond days", "Client cost", "Boond cost")
_HEADINGS = ("Worker", "Status", *FIGURE_HEADINGS, "Confidence", "Notify")


def project_document(result: ProjectResult) -> dict[str, object]:
    return {
        "project": result.name,
        "period": result.statement.period,
        "status": result.status,
        "confidence": float(result.confidence),
        "recommendation": recommend(result.confidence, result.status),
        "problem": result.problem,
        "suggestions": _suggestions(result.suggestions),
        "currency": result.currency,
        "counts": result.counts,
        **result.totals,
        **{name: float(score) for name, score in result.quality.items()},
        "patterns": list(result.patterns),
        "issues": _issues(result.issues),
        "workers": [
            {
                "name": worker.name,
                "status": worker.status,
                **worker.figures,
                "confidence": float(worker.confidence),
                "band": worker.band,
                "issues": _issues(worker.issues),
                "notify": list(worker.notify),
                "suggestions": _suggestions(worker.suggestions),
            }
            for worker in result.workers
        ],
    }


def open_questions(result: ProjectResult) -> Iterator[Question]:
    """What `recon check` lists under `questions`, each with the id of the case that the inbox would open."""
    key = result.statement.partition_key
    yield from result.questions
    if doubts := result.statement.doubts:
        text = f"Does this change the figures of {result.label}? {quoted_lines(doubts)}"
        yield AskedInCase(key, UNREAD_TEXT, PROSE, text, {})
    if reasons := [issue.detail for issue in result.reservations]:
        text = " ".join([f"May {result.label} be invoiced as it is?", *reasons])
        yield AskedInCase(key, result.reservations[0].kind, PROJECT, one_line(text, 1000), {})
    if result.project:
        for worker in (worker for worker in result.workers if not worker.consultant):
            text = f"Who is {quoted(worker.name)} in BoondManager, on {result.label}?"
            yield AskedInCase(key, "unknown_worker", worker.worker_key, text, worker.suggestions)
    elif result.status != ProjectStatus.HALTED:
        text = f"Which project in BoondManager is {quoted(result.name)}?"
        yield AskedInCase(key, "unknown_project", PROJECT, text, result.suggestions)


def project_text(result: ProjectResult) -> str:
    lines = [f"{one_line(result.label)}: {result.status}", _verdict(result, result.status), _totals(result)]
    lines += map(one_line, (*_left_out(result), *_notes(result)))
    lines += [f"  Perhaps project {id_}: {one_line(label)}" for id_, label in result.suggestions.items()]
    if noted := _noted(result):
        lines += ["", text_table(_HEADINGS, map(_cells, noted), right=_HEADINGS[2:-1]), ""]
        lines += [one_line(f"{worker.name}: {issue.detail}") for worker in noted for issue in worker.issues]
    return "\n".join(lines).rstrip()


def summary_markdown(result: ProjectResult, review: Review, explanations: Mapping[str, str]) -> str:
    status = review.status
    parts = [f"# {markdown_text(result.label)}", f"**Status: {status}.** {_verdict(result, status)}"]
    if review.withheld:
        parts.append(f"Not handed over. {markdown_text(review.withheld)}")
    else:
        total = sum((row["billable_cost"] for row in review.invoice_lines), ZERO)
        parts.append(f"Handed over for invoicing: {readable(total, 2)} {result.currency}.")
    totals = result.totals
    days, costs = (
        [totals[f"{side}_{what}"] for side in ("client", "boondmanager")] for what in ("days", "cost")
    )
    rows = [
        ["Days", *map(plain, (*days, days[0] - days[1]))],
        [f"Cost ({result.currency})", *(readable(cost, 2) for cost in (*costs, totals["difference"]))],
        ["Data quality", *map(plain, result.quality.values()), ""],
    ]
    parts += ["## Totals", markdown_table(["", "Client", "BoondManager", "Difference"], rows)]
    parts += _left_out(result)
    parts.append(markdown_table(list(result.counts), [list(map(str, result.counts.values()))]))
    if notes := [*_notes(result), *filter(None, [explanations.get(PROJECT)])]:
        parts += ["## Patterns and remarks", "\n".join(f"- {markdown_text(note)}" for note in notes)]
    parts += _written_to(review)
    if noted := _noted(result):
        remarks = (
            " ".join([*(i.detail for i in w.issues), explanations.get(w.worker_key, "")]) for w in noted
        )
        table = [[*_cells(worker), remark] for worker, remark in zip(noted, remarks, strict=True)]
        parts += ["## Workers with a difference or an issue", markdown_table([*_HEADINGS, "Issues"], table)]
    return "\n\n".join(parts) + "\n"


def _written_to(review: Review) -> list[str]:
    rows = [
        [f.detail["name"], draft.recipient, draft.subject] for f in review.findings for draft in f.messages
    ]
    if not rows:
        return ["## Written to", "Nobody."]
    table = markdown_table(["About", "To", "Subject"], rows)
    return ["## Written to", table, "`recon outbox --all` shows what became of each message."]


def _verdict(result: ProjectResult, status: ProjectStatus) -> str:
    recommendation = recommend(result.confidence, status)
    matched = f"{result.counts[Status.MATCHED]} of {counted(len(result.workers), 'worker')} match."
    return f"{matched} Confidence {plain(result.confidence)}: {recommendation.replace('_', ' ')}."


def _totals(result: ProjectResult) -> str:
    names = ("client_cost", "boondmanager_cost", "difference")
    stated, own, difference = (readable(result.totals[name], 2) for name in names)
    return f"Client {stated}, BoondManager {own}, difference {difference} {result.currency}."


def _left_out(result: ProjectResult) -> list[str]:
    return left_out([(w.client_cost, w.boondmanager_cost) for w in result.workers if w.difference is None])


def left_out(costs: Sequence[tuple[Decimal | None, Decimal | None]]) -> list[str]:
    """Why the difference is not one total less the other. `costs` are those of the workers it leaves out."""
    if not costs:
        return []
    stated, own = (readable(sum_of(pair[side] for pair in costs), 2) for side in (0, 1))
    return [
        f"The difference leaves out {counted(len(costs), 'worker')} whose cost is unknown on one side: "
        f"{stated} of the client's total and {own} of BoondManager's."
    ]


def _notes(result: ProjectResult) -> list[str]:
    notes = [result.problem] if result.problem else []
    notes += [pattern.detail for pattern in result.patterns] + [issue.detail for issue in result.issues]
    if result.dropped_workers:
        notes.append(f"No longer in the statement: {', '.join(result.dropped_workers)}.")
    return notes


def _noted(result: ProjectResult) -> list[WorkerResult]:
    workers = [w for w in result.workers if w.status != Status.MATCHED or w.issues] if result.project else []
    return sorted(workers, key=lambda worker: list(Status)[::-1].index(worker.status))


def _cells(worker: WorkerResult) -> list[str]:
    def cell(value: Decimal | None, places: int = 0) -> str:
        return "" if value is None else readable(value, places) if places else plain(value)

    days = cell(worker.client_days), cell(worker.boondmanager_days)
    costs = cell(worker.client_cost, 2), cell(worker.boondmanager_cost, 2)
    return [worker.name, worker.status, *days, *costs, cell(worker.confidence), ", ".join(worker.notify)]


def _issues(issues: Sequence[Issue]) -> list[dict[str, str]]:
    return [{"kind": issue.kind, "detail": issue.detail} for issue in issues]


def _suggestions(labels: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"id": id_, "name": label} for id_, label in labels.items()]
