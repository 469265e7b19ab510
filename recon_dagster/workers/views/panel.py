"""A case as the desk shows it: one worker's two sides, or a project's workers and patterns."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.casebook.models import Case
from recon_dagster.core.money import in_currency, plain
from recon_dagster.engine.cases.panels import Block, Facts, Listing, Note, Pair, SideBySide
from recon_dagster.engine.contract import Workspace
from recon_dagster.llm.explain import LABEL
from recon_dagster.warehouse.tables import Connection, Row
from recon_dagster.workers.models import FIGURES, Status
from recon_dagster.workers.tables import PROJECTS, WORKERS
from recon_dagster.workers.views.report import FIGURE_HEADINGS, left_out

_COSTS = ("client_cost", "boondmanager_cost", "difference")


def panel(_: Workspace, db: Connection, case: Case) -> list[Block]:
    projects = PROJECTS.rows(db, partition_key=case.partition_key)
    if not projects:
        return []
    workers = WORKERS.rows(db, partition_key=case.partition_key)
    for row in (*projects, *workers):
        row |= {n: in_currency(row[n], projects[0]["currency"]) for n in _COSTS if row[n] is not None}
    if worker := next((row for row in workers if row["worker_key"] == case.identity), None):
        return [*_case_blocks(case), *_worker_blocks(worker, projects[0])]
    return [*_case_blocks(case), *_project_blocks(projects[0], workers)]


def _case_blocks(case: Case) -> Iterator[Block]:
    if lines := case.figures.get("sentences"):
        yield Listing("Unread text", ["Line", "Text"], list(enumerate(lines, 1)))
    if effects := case.detail.get("effects"):
        yield Listing(
            "What each decision invoices", ["Action", "Effect"], [[_words(n), e] for n, e in effects.items()]
        )


def _worker_blocks(worker: Row, project: Row) -> Iterator[Block]:
    yield _sides("Days and cost", worker, project["currency"])
    facts = [
        ("Status", _words(worker["status"])),
        ("Confidence", f"{plain(worker['confidence'])} (band: {worker['band']})"),
        ("To be written to", ", ".join(worker["notify"]) or "nobody"),
        ("BoondManager id", worker["resource_id"]),
        ("Project", f"{project['project']}, {project['period']}: {_words(project['status'])}"),
    ]
    yield Facts("Worker", facts)
    if worker["prices"]:
        rows = [
            [
                p["delivery_id"],
                Decimal(p["days"]),
                p["price"] and in_currency(Decimal(p["price"]), project["currency"]),
            ]
            for p in worker["prices"]
        ]
        yield Listing("Deliveries in BoondManager", ["Delivery", "Days", "Daily selling price"], rows)
    yield from _kinds("Issues", worker["issues"])
    yield from _kinds("Patterns", [p for p in project["patterns"] if worker["name"] in p["workers"]])
    yield from _explanation(worker)


def _project_blocks(project: Row, workers: Sequence[Row]) -> Iterator[Block]:
    counts = ", ".join(f"{project[status]} {_words(status)}" for status in Status if project[status])
    facts = [
        ("Status", _words(project["status"])),
        ("Confidence", plain(project["confidence"])),
        ("Recommendation", _words(project["recommendation"])),
        ("Workers", counts),
        (f"Difference where both costs are known ({project['currency']})", project["difference"]),
    ]
    yield Facts("Project", facts)
    yield _sides("Totals", project, project["currency"])
    unknown = [(row["client_cost"], row["boondmanager_cost"]) for row in workers if row["difference"] is None]
    yield from (Note("Not compared", text) for text in left_out(unknown))
    yield from _kinds("Patterns", project["patterns"])
    yield from _explanation(project)
    yield from _kinds("Issues", project["issues"])
    if project["dropped_workers"]:
        yield Note("No longer in the statement", ", ".join(project["dropped_workers"]))
    ordered = sorted(workers, key=lambda row: (row["confidence"], not row["issues"]))
    rows = [
        [r["name"], _words(r["status"]), *(r[name] for name in (*FIGURES, "difference")), _issue_kinds(r)]
        for r in ordered
    ]
    marked = frozenset(at for at, row in enumerate(ordered) if row["confidence"] < 1)
    yield Listing("Workers", ["Worker", "Status", *FIGURE_HEADINGS, "Difference", "Issues"], rows, marked)


def _issue_kinds(worker: Row) -> str:
    return ", ".join(_words(issue["kind"]) for issue in worker["issues"])


def _sides(title: str, row: Row, currency: str) -> SideBySide:
    pairs = []
    for label, name in (("Days", "days"), (f"Cost ({currency})", "cost"), ("Data quality", "quality")):
        stated, own = row[f"client_{name}"], row[f"boondmanager_{name}"]
        pairs.append(Pair(label, own, stated, stated != own and name != "quality"))
    return SideBySide(title, "BoondManager", "Client", pairs)


def _kinds(title: str, found: Sequence[Row]) -> Iterator[Block]:
    if found:
        yield Listing(title, ["Kind", "Detail"], [[_words(each["kind"]), each["detail"]] for each in found])


def _explanation(row: Row) -> Iterator[Block]:
    if text := row["explanation"]:
        yield Note("Explanation", text, by_model=text.startswith(LABEL))


def _words(label: str) -> str:
    return label.replace("_", " ")
