"""Finding cases: the filters that the queue page, its CSV and the API share."""

from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, Field, model_validator

from recon_dagster.casebook.cases import HOW_DECIDED, IS_PUT_OFF
from recon_dagster.casebook.models import Severity
from recon_dagster.casebook.search import spellings
from recon_dagster.casebook.settings import CasebookSettings, SecondPerson
from recon_dagster.core import clock
from recon_dagster.core.money import plain
from recon_dagster.engine.contract import Workspace
from recon_dagster.warehouse.tables import Connection, Row, literal, scalar, select

NOBODY = "-"
State = Literal["open", "put_off", "awaiting_confirmation", "accepted", "decided", "closed", "all"]
Sort = Literal["due", "severity", "cash", "age", "subject", "kind", "workflow", "owner", "state"]

_RANK = "list_position(['major', 'moderate', 'minor'], severity)"
_ORDERS = {
    "due": f"closed_at IS NOT NULL, due_on {{up}}, {_RANK}, workflow, subject",
    "severity": f"{_RANK} {{up}}, due_on",
    # Amounts in different currencies are ranked against each other only through a rate.
    "cash": "cash IS NULL, {worth} {down} NULLS LAST, currency, cash {down}",
    "age": "age_days {down}",
    **{name: f"{name} {{up}}, due_on" for name in ("subject", "kind", "workflow", "owner", "state")},
}


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str = Field("", max_length=200, description="Words, codes or amounts that the case holds.")
    state: State = Field(
        "open", description="`open` includes cases that await a second person, and none that is put off."
    )
    workflow: str = Field("", description="A workflow's name.")
    partition: str = Field("", description="A partition's key.")
    kind: str = Field("", description="A finding's type.")
    source: str = Field("", description="Whose figures they are, such as a custodian.")
    cause: str = Field("", description="Why they differ.")
    rule: int | None = Field(None, ge=1, lt=2**63, description="Cases that this standing rule has accepted.")
    severity: Severity | None = Field(None, description="Only this severity.")
    owner: str = Field("", description=f"An owner's name, or `{NOBODY}` for cases that have none.")
    currency: str = Field("", description="The currency of the cash at stake.")
    overdue: bool = Field(False, description="Only open cases past their due date.")
    sort: Sort = Field(
        "due",
        description="The most pressing come first. `cash` goes by worth where rates are set.",
    )
    reverse: bool = Field(False, description="Turns the order round.")
    page: int = Field(1, ge=1, le=10_000_000, description="Counts from 1.")
    size: int = Field(50, ge=1, le=500, description="Cases on a page.")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, object]) -> dict[str, object]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if value != ""}

    def but(self, **changes: object) -> Self:
        return self.model_copy(update={"page": 1, **changes})

    @property
    def chosen(self) -> dict[str, object]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def query(self) -> str:
        return f"?{urlencode(self.chosen)}" if self.chosen else ""


@dataclass(frozen=True)
class Found:
    cases: list[Row]
    total: int


def base_currency(workspace: Workspace) -> SecondPerson | None:
    """The only exchange rates that recon is given are those of the rule for a second person."""
    return workspace.settings(CasebookSettings).second_person


def find_cases(db: Connection, filters: Filters, base: SecondPerson | None = None) -> Found:
    query, values = matching_cases(filters, base)
    page = {"size": filters.size, "skipped": (filters.page - 1) * filters.size}
    cases = select(db, f"{query} LIMIT $size OFFSET $skipped", values | page)
    if filters.page == 1 and len(cases) < filters.size:
        return Found(cases, len(cases))  # counting would repeat the search
    where, values = _conditions(filters)
    return Found(cases, scalar(db, f"SELECT count(*) FROM cases WHERE {where}", values))


def matching_cases(filters: Filters, base: SecondPerson | None) -> tuple[str, dict[str, object]]:
    """The query for every match, in order, and its values."""
    where, values = _conditions(filters)
    up, down = ("DESC", "ASC") if filters.reverse else ("ASC", "DESC")
    rates = base.all_rates.items() if base else ()
    # A product of two wide decimals would overflow, and this one only gives the order.
    worths = "".join(f" WHEN {literal(code)} THEN cash::DOUBLE * {plain(rate)}" for code, rate in rates)
    worth = f"CASE currency{worths} END" if worths else "NULL::DOUBLE"
    order = _ORDERS[filters.sort].format(up=up, down=down, worth=worth)
    query = f"""
        SELECT case_id AS id, workflow, partition_key, subject, kind, severity, state, summary, cash,
               currency, owner, date_sub('day', opened_at, coalesce(closed_at, $now)) AS age_days, due_on,
               revision, source, cause, if({IS_PUT_OFF}, put_off_until, NULL) AS put_off_until, action, rule
        FROM cases LEFT JOIN {HOW_DECIDED} USING (decision_id) WHERE {where} ORDER BY {order}, case_id
    """
    return query, values | {"now": clock.now(), "today": clock.today()}


def choices(db: Connection, workflow: str) -> Row:
    """The values that there are to filter by."""
    lists = ", ".join(
        f"coalesce(list_sort(list(DISTINCT {name}) FILTER ({name} IS NOT NULL)), []) AS {name}"
        for name in ("kind", "owner", "currency")
    )
    distinct = "SELECT DISTINCT kind, owner, currency FROM cases WHERE $1 IN ('', workflow)"
    return select(db, f"SELECT {lists} FROM ({distinct})", [workflow])[0]


def _conditions(filters: Filters) -> tuple[str, dict[str, object]]:
    equal = {
        "workflow": filters.workflow,
        "kind": filters.kind,
        "source": filters.source,
        "cause": filters.cause,
        "severity": filters.severity and filters.severity.value,
        "currency": filters.currency,
        "owner": "" if filters.owner == NOBODY else filters.owner,
        "state": "" if filters.state in ("open", "put_off", "all") else filters.state,
    }
    values: dict[str, object] = {name: value for name, value in equal.items() if value}
    tests = [f"{name} = ${name}" for name in values]
    if filters.partition:
        questions = "SELECT case_id FROM raised_questions WHERE place = $partition"
        tests.append(f"(partition_key = $partition OR case_id IN ({questions}))")
        values["partition"] = filters.partition
    if filters.state == "open" or filters.overdue:
        tests.append("closed_at IS NULL")
    # What holds a result is listed with it, put off or not.
    if filters.state == "put_off" or filters.overdue or (filters.state == "open" and not filters.partition):
        tests.append(IS_PUT_OFF if filters.state == "put_off" else f"NOT {IS_PUT_OFF}")
        values["today"] = clock.today()
    if filters.rule:
        tests.append("case_id IN (SELECT case_id FROM decisions WHERE rule_id = $rule)")
        values["rule"] = filters.rule
    if filters.owner == NOBODY:
        tests.append("owner IS NULL")
    if filters.overdue:
        tests.append("due_on < $today")
    held = []
    for number, word in enumerate(filters.q.split()):
        ways = {f"word{number}_{way}": spelt for way, spelt in enumerate(spellings(word))}
        held.append(f"({' OR '.join(f'contains(words, ${name})' for name in ways)})")
        values |= ways
    if held:
        tests.append(f"case_id IN (SELECT case_id FROM case_words WHERE {' AND '.join(held)})")
    return " AND ".join(tests) or "true", values
