"""The endpoints, with the real service's quirks: filters that are ignored, and a page size that resets."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from recon_dagster.core.groups import grouped
from recon_dagster.workers.standin import records
from recon_dagster.workers.standin.faults import Fault
from recon_dagster.workers.standin.records import Json
from recon_dagster.workers.standin.tenant import Delivery, Project, Resource, Tenant, Timesheet

_DEFAULT_ROWS, _MOST_ROWS = 30, 500
T = TypeVar("T")
Identified = TypeVar("Identified", Delivery, Project, Resource, Timesheet)


class RefusalError(Exception):
    def __init__(self, status: int, *errors: Json) -> None:
        self.status = status
        self.errors = errors


@dataclass(frozen=True)
class Api:
    """Answers one request."""

    tenant: Tenant
    faults: Collection[Fault]
    query: Mapping[str, str]

    def get(self, path: str) -> Json:
        tenant = self.tenant
        match path.strip("/").split("/"):
            case ["application", "dictionary"]:
                return {"data": records.DICTIONARY}
            case ["application", "current-user"]:
                return {"data": records.record("currentuser", 1, {"login": "demo@consultancy.example"})}
            case ["projects"]:
                return self._projects()
            case ["projects", id_, *tab]:
                return self._project(id_, tab)
            case ["deliveries" | "contracts"]:
                raise RefusalError(405)
            case ["deliveries", id_]:
                return {"data": records.delivery(_one(tenant.deliveries, id_), price=True, cost=True)}
            case ["groupments", id_]:
                return {"data": records.groupment(_one(tenant.deliveries, id_))}
            case ["times"]:
                return self._times()
            case ["times-reports"]:
                return self._timesheets()
            case ["times-reports", id_]:
                sheet = _one(tenant.timesheets.values(), id_)
                return {
                    "data": records.timesheet(sheet, times=True),
                    "included": [records.resource(sheet.resource)],
                }
            case ["resources"]:
                people = self._keyed("COMP", tenant.resources, lambda resource: resource.id)
                return self._page(people, lambda resource: [records.resource(resource, addresses=True)])
            case ["resources", id_, *tab] if tab in ([], ["information"]):
                return {"data": records.resource(_one(tenant.resources, id_), addresses=bool(tab))}
            case ["contacts"]:
                projects = self._keyed("CCON", tenant.projects, lambda project: project.id)
                return self._page(
                    projects, lambda p: [records.contact(p, addresses=True), records.company(p)]
                )
        raise RefusalError(404)

    def _projects(self) -> Json:
        projects = self._keyed("PRJ", self.tenant.projects, lambda project: project.id)
        if not re.match(r"PRJ\d", self._keywords):
            projects = [
                project for project in projects if self._keywords.casefold() in project.name.casefold()
            ]
        if self.query.get("sort") == "reference":
            projects.sort(key=lambda project: project.name, reverse=self.query.get("order") == "desc")
        return self._page(projects, lambda p: [records.project(p), records.contact(p), records.company(p)])

    def _project(self, id_: str, tab: list[str]) -> Json:
        project = _one(self.tenant.projects, id_)
        deliveries = [delivery for delivery in self.tenant.deliveries if delivery.project is project]
        if tab in ([], ["information"]):
            item = records.project(project, contact=bool(tab), state=bool(tab))
            return {
                "data": item,
                "included": [records.company(project), records.contact(project)][: 1 + len(tab)],
            }
        if tab == ["deliveries-groupments"]:
            priced = Fault.NO_BULK_PRICES not in self.faults
            rows = [[records.delivery(d, price=priced), records.resource(d.resource)] for d in deliveries]
            rows += [[records.groupment(d)] for d in deliveries if d.group_price is not None]
        elif tab == ["productivity"]:
            sheets = grouped(self.tenant.timesheets.values(), lambda sheet: sheet.resource.id)
            rows = [records.productivity(delivery, sheets[delivery.resource.id]) for delivery in deliveries]
        else:
            raise RefusalError(404)
        return _listing(rows, len(rows))

    def _times(self) -> Json:
        if Fault.NO_BULK_TIMES in self.faults:
            raise RefusalError(403)
        first, last = "", "9"
        if self.query.get("period") == "inProgress":
            first, last = self.query.get("startDate", first), self.query.get("endDate", last)
        sheets = self._keyed("COMP", self.tenant.timesheets.values(), lambda sheet: sheet.resource.id)
        rows = [
            (sheet, time)
            for sheet in sheets
            if first[:7] <= sheet.term <= last
            for time in sheet.times
            if self.query.get("activityType", time.activity) == time.activity
            and first <= str(time.day) <= last
        ]
        rows = self._keyed("PRJ", rows, lambda row: row[1].delivery.project.id if row[1].delivery else 0)
        return self._page(
            rows,
            lambda row: [
                records.time_row(*row),
                records.timesheet(row[0]),
                records.resource(row[0].resource),
            ],
        )

    def _timesheets(self) -> Json:
        if missing := [name for name in ("startMonth", "endMonth") if name not in self.query]:
            detail = {"code": "1017", "detail": "1017 - Missing required attribute"}
            raise RefusalError(422, *({**detail, "source": {"parameter": name}} for name in missing))
        sheets = self._keyed("TPS", self.tenant.timesheets.values(), lambda sheet: sheet.id)
        sheets = self._keyed("COMP", sheets, lambda sheet: sheet.resource.id)
        sheets = [
            sheet for sheet in sheets if self.query["startMonth"] <= sheet.term <= self.query["endMonth"]
        ]
        return self._page(sheets, lambda sheet: [records.timesheet(sheet), records.resource(sheet.resource)])

    @property
    def _keywords(self) -> str:
        return "" if Fault.KEYWORDS_IGNORED in self.faults else self.query.get("keywords", "")

    def _keyed(self, prefix: str, rows: Iterable[T], id_of: Callable[[T], int]) -> list[T]:
        ids = set(map(int, re.findall(rf"\b{prefix}([0-9]{{1,12}})\b", self._keywords)))
        return [row for row in rows if not ids or id_of(row) in ids]

    def _page(self, rows: Sequence[T], shape: Callable[[T], list[Json]]) -> Json:
        size, page = (self._number(name) for name in ("maxResults", "page"))
        size = size if 0 < size <= _MOST_ROWS else _DEFAULT_ROWS
        start = max(page - 1, 0) * size
        shown = list(rows[start : start + size])
        if start and shown and Fault.ROW_SHIFT in self.faults:
            shown[0] = rows[start - 1]
        return _listing(list(map(shape, shown)), len(rows))

    def _number(self, name: str) -> int:
        value = self.query.get(name, "")
        return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else 0


def _listing(rows: Sequence[list[Json]], total: int) -> Json:
    """Each row is a record, followed by those that it brings into `included`."""
    included = {(item["type"], item["id"]): item for row in rows for item in row[1:]}
    body: Json = {"meta": {"totals": {"rows": total}}, "data": [row[0] for row in rows]}
    return body | {"included": list(included.values())} if included else body


def _one(items: Iterable[Identified], id_: str) -> Identified:
    for item in items:
        if str(item.id) == id_:
            return item
    raise RefusalError(404)
