"""An e-mail that the rules cannot read. A language model quotes its figures, and never sets one."""

import re
from collections.abc import Sequence
from decimal import Decimal

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import ZERO, readable, sum_of
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.numbers import parse_number
from recon_dagster.llm.grounding import locate, occurrences
from recon_dagster.llm.tasks import Shape, Task
from recon_dagster.workers.models import Statement
from recon_dagster.workers.readers.emails import statements_from
from recon_dagster.workers.readers.lines import Line

_AMOUNT = re.compile(r"[€£$]?\d+(?:[.,'’ \u00a0\u202f]\d{3}(?!\d))*(?:[.,]\d+)?(?:\s?[€£$])?")


class QuotedWorker(Shape):
    project: str | None
    name: str
    days: str
    cost: str


class QuotedStatement(Shape):
    workers: list[QuotedWorker]
    total: str | None


READ_STATEMENT = Task(
    "worker_statement",
    "The document is a client's e-mail that says how many days each worker did on a project, and what that "
    "costs. List every worker. Copy the project, the name, the days, the cost and any grand total of the "
    "costs exactly as the document writes them. Never calculate or reword. Use null for what is not there.",
    QuotedStatement,
    max_reply_tokens=4000,
)


def grounded_statements(
    file: InputFile, body: str, reply: QuotedStatement, period: str, project: str
) -> list[Statement]:
    """One invented span spoils the whole reply, since a statement replaces a month."""

    def place(quote: str) -> tuple[int, int]:
        if span := locate(body, quote):
            return span
        raise file.error(f"the model quoted {quoted(quote)}, which the e-mail does not hold")

    def line(spans: Sequence[tuple[int, int]], *values: str) -> Line:
        start = body.rfind("\n", 0, min(spans)[0]) + 1
        end = f"{body}\n".index("\n", max(spans)[1])
        return Line(body.count("\n", 0, start) + 1, body[start:end].strip(), *values)

    lines = []
    for worker in reply.workers:
        for quote in filter(None, (worker.project, worker.name, worker.days, worker.cost)):
            place(quote)
        if not (worker.project or project) or not (worker.name and worker.days and worker.cost):
            raise file.error(f"the model found no project, days or cost for {quoted(worker.name)}")
        cost = place(worker.cost)
        name = min(
            occurrences(body, worker.name) or [place(worker.name)], key=lambda at: abs(at[0] - cost[0])
        )
        lines.append(line([name, cost], worker.project or project, worker.name, worker.days, worker.cost))
    if not lines:
        raise file.error("the model found no worker in it")
    if reply.total:
        lines.append(line([place(reply.total)], "", "", "", reply.total))
    return statements_from(file, lines, period, ["A language model pointed out the figures."], by_model=True)


def as_quotes(body: str, statements: Sequence[Statement]) -> QuotedStatement:
    """The reply that would have given these statements."""

    def spelling(value: Decimal | None, near: int) -> str | None:
        found = [
            m for m in _AMOUNT.finditer(body) if value in (parse_number(m[0], "."), parse_number(m[0], ","))
        ]
        return min(found, key=lambda m: abs(m.start() - near))[0] if found and value is not None else None

    workers = []
    for statement in statements:
        for claim in statement.claims:
            name = locate(body, claim.name)
            days, cost = (name and spelling(value, name[1]) for value in (claim.days, claim.cost))
            if not (isinstance(days, str) and isinstance(cost, str)):
                figures = " and ".join(readable(value or ZERO) for value in (claim.days, claim.cost))
                raise ReconError(
                    f"The e-mail does not hold {quoted(claim.name)} with {figures}, so it is no example."
                )
            project = statement.project if locate(body, statement.project) else None
            workers.append(QuotedWorker(project=project, name=claim.name, days=days, cost=cost))
    total = sum_of(claim.cost for statement in statements for claim in statement.claims)
    return QuotedStatement(workers=workers, total=spelling(total, len(body)) if len(workers) > 1 else None)
