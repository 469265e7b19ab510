"""Which calls make a snapshot: the bulk chain, or one timesheet at a time where that fails."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, partial

from recon_dagster.core.currencies import SHARED_SIGNS, SIGNS, can_mean, is_currency
from recon_dagster.formats.months import bounds
from recon_dagster.workers.models.boond import Assignment, Consultant, Lookup, Project, Snapshot
from recon_dagster.workers.models.names import project_key, ranked, words
from recon_dagster.workers.readers.boond import documents as doc
from recon_dagster.workers.readers.boond.client import Client, UnsteadyListError, concurrently
from recon_dagster.workers.readers.boond.documents import BoondError, Document, Item
from recon_dagster.workers.readers.boond.roster import PRICE, Roster, assignment_of

_IDS_PER_CALL = 50
_SUGGESTIONS = 8
_WITHHELD = (403, 404)  # this user may never read it, whereas any other fault may be temporary
# What reading a reply raises if BoondManager sends it in an undocumented shape.
_MISSHAPEN = (AttributeError, TypeError, LookupError, ValueError)


def read_snapshot(client: Client, question: Lookup) -> Snapshot:
    """Never raises: what went wrong is part of the snapshot."""
    try:
        project_id = question.project_id
        if not project_id:
            project_id, candidates = _find_project(client, question.project)
            if not project_id:
                return Snapshot(candidates=candidates)
        return _Reading(client, project_id, question).snapshot()
    except BoondError as error:
        return Snapshot(error=str(error))
    except _MISSHAPEN as error:
        return Snapshot(error=f"BoondManager's answer has an unexpected shape ({type(error).__name__}).")


def _find_project(client: Client, name: str) -> tuple[str, dict[str, str]]:
    """How BoondManager matches free text is undocumented, so names are compared here."""
    key, by_id = project_key(name), re.fullmatch(r"PRJ([0-9]+)", name.upper())
    for query in ({"keywords": name}, {}):
        found = client.get_all("/projects", sort="reference", **query)
        names = {doc.id_of(item): doc.text(item, "reference") for item in found.items}
        same = [id_ for id_, other in names.items() if project_key(other) == key]
        same = same or [id_ for id_ in names if by_id and id_ == by_id[1]]
        if len(same) > 1:
            same = [id_ for id_ in same if words(names[id_]) == words(name)] or same
        if same:
            break
    if len(same) == 1:
        return same[0], {}
    clients = {doc.id_of(item): doc.text(found.related(item, "company"), "name") for item in found.items}
    likely = same or ranked(name, names, least=0)[:_SUGGESTIONS]
    return "", {id_: f"{names[id_]} ({clients[id_] or 'no client'})" for id_ in likely}


@dataclass
class _Reading:
    client: Client
    project_id: str
    question: Lookup
    remarks: list[str] = field(default_factory=list)
    is_partial: bool = False

    def snapshot(self) -> Snapshot:
        information = self.client.get(f"/projects/{self.project_id}/information")
        consultants = self._with_other_months(self._consultants())
        contact_id = doc.id_of(doc.link(information.item, "contact"))
        with ThreadPoolExecutor() as pool:
            currency = pool.submit(self._currency, information.item)
            contact = pool.submit(self._optional, "the client's address", partial(self._contact, contact_id))
            addresses = pool.submit(self._add_addresses, consultants)
            self._add_prices(consultants)
            addresses.result()
        content, company = doc.attributes(information.item), information.related(information.item, "company")
        state, mode = (doc.number(content.get(name)) for name in ("state", "mode"))
        project = Project(
            project_id=self.project_id,
            name=doc.text(information.item, "reference") or self.question.project,
            state=None if state is None else int(state),
            mode=None if mode is None else int(mode),
            currency=currency.result(),
            company_id=doc.id_of(company),
            company=doc.text(company, "name"),
            contact_id=contact_id,
            contact_email=next(
                (address for item in contact.result().items for address in doc.emails(item)), ""
            ),
            exchange_rate=doc.number(content.get("exchangeRate")),
        )
        return Snapshot(project, consultants, remarks=sorted(self.remarks), is_partial=self.is_partial)

    def _consultants(self) -> list[Consultant]:
        return [c for c in self._roster().consultants if self.question.resource_id in ("", c.resource_id)]

    def _with_other_months(self, consultants: Sequence[Consultant]) -> list[Consultant]:
        by_id = {consultant.resource_id: consultant for consultant in consultants}
        for period in self.question.other_periods:
            reading = _Reading(self.client, self.project_id, replace(self.question, period=period))
            others = reading._consultants()
            self._add_prices(others)
            for other in others:
                own = by_id.setdefault(other.resource_id, Consultant(other.resource_id, other.name))
                own.other_months.append(other)
        return list(by_id.values())

    def _roster(self) -> Roster:
        if self.question.resource_id:
            return self._by_timesheet(Document())
        path = f"/projects/{self.project_id}/deliveries-groupments"
        calls: list[Callable[[], Document]] = [partial(self.client.get, path), self._project_times]
        deliveries, times = concurrently(_attempt, calls)
        try:
            if isinstance(deliveries, BoondError):
                raise deliveries
            if isinstance(times, BoondError):
                raise times
            return self._in_bulk(deliveries, times)
        except BoondError as error:
            if error.status in (401, 429):
                raise  # hundreds of further calls would only make it worse
            self.remarks.append(f"Timesheets were read one by one. {error}")
            return self._by_timesheet(deliveries if isinstance(deliveries, Document) else Document())

    def _in_bulk(self, deliveries: Document, times: Document) -> Roster:
        if (deliveries.total or 0) > len(deliveries.items):
            deliveries = self.client.get_all(f"/projects/{self.project_id}/deliveries-groupments")
        roster = Roster(self.project_id, self.question.period)
        roster.add_deliveries(deliveries)
        roster.add_times(times)
        ids = [consultant.resource_id for consultant in roster.consultants]
        # Leave has no project. For a large roster, everybody's leave takes fewer calls than asking by name.
        filters = [{"keywords": k} for k in _keywords("COMP", ids)] if len(ids) <= 2 * _IDS_PER_CALL else [{}]
        month = bounds(self.question.period)

        def leave() -> Document:
            return Document.joined(
                concurrently(lambda f: self._times(month, activityType="absence", **f), filters)
            )

        roster.add_times(self._optional("leave", leave), leave_only=True)
        return roster

    def _project_times(self) -> Document:
        return self._times(bounds(self.question.period), keywords=f"PRJ{self.project_id}")

    def _times(self, days: tuple[date, date], /, **query: str) -> Document:
        first, last = days
        try:
            # Without this period, BoondManager ignores the dates.
            window = {"period": "inProgress", "startDate": str(first), "endDate": str(last)}
            return self.client.get_all("/times", **window, **query)
        except UnsteadyListError:
            if first == last:
                raise
        # The list has no unique order, so only an answer that fits one page is safe from shifting.
        middle = first + (last - first) // 2
        halves = [(first, middle), (middle + timedelta(1), last)]
        return Document.joined(self._times(half, **query) for half in halves)

    def _by_timesheet(self, deliveries: Document) -> Roster:
        """Productivity covers a delivery's whole life, so it serves only to find the month's timesheets."""
        productivity = self.client.get(f"/projects/{self.project_id}/productivity")
        roster = Roster(self.project_id, self.question.period)
        roster.add_deliveries(deliveries)
        roster.add_deliveries(productivity)
        sheets = {}
        for delivery in productivity.items:
            resource = productivity.related(delivery, "dependsOn")
            is_wanted = self.question.resource_id in ("", doc.id_of(resource))
            if resource.get("type") != "resource" or not is_wanted:
                continue
            for sheet_id in map(doc.id_of, doc.links(delivery, "timesReports")):
                term = doc.text(productivity.included.get(("timesreport", sheet_id), {}), "term")
                if term in ("", self.question.period):
                    sheets[sheet_id] = roster.consultant(resource)
        calls = [partial(self.client.get, f"/times-reports/{sheet_id}") for sheet_id in sheets]
        for consultant, answer in zip(sheets.values(), concurrently(_attempt, calls), strict=True):
            try:
                if isinstance(answer, BoondError):
                    raise answer
                roster.add_timesheet(consultant, answer.item)
            except (BoondError, *_MISSHAPEN) as error:
                known = isinstance(error, BoondError)
                consultant.error = str(error) if known else "The timesheet has an unexpected shape."
        return roster

    def _add_prices(self, consultants: Sequence[Consultant]) -> None:
        group = cache(lambda group_id: self.client.get(f"/groupments/{group_id}").item)

        def add(consultant: Consultant) -> None:
            for delivery_id in sorted({entry.delivery_id for entry in consultant.production} - {""}):
                if consultant.assignments.get(delivery_id, Assignment("")).price is not None:
                    continue
                try:
                    delivery = self.client.get(f"/deliveries/{delivery_id}").item
                    assignment = assignment_of(delivery)
                    if assignment.price is None and (group_id := doc.id_of(doc.link(delivery, "groupment"))):
                        assignment = replace(
                            assignment, price=doc.number(doc.attributes(group(group_id)).get(PRICE))
                        )
                    consultant.assignments[delivery_id] = assignment
                except BoondError as error:
                    if error.status not in _WITHHELD:
                        consultant.error = str(error)

        concurrently(add, consultants)

    def _add_addresses(self, consultants: Sequence[Consultant]) -> None:
        by_id = {consultant.resource_id: consultant for consultant in consultants}
        people = self._optional("workers' addresses", partial(self._resources, list(by_id)))
        for item in people.items:
            consultant = by_id[doc.id_of(item)]
            consultant.name = doc.person_name(item) or consultant.name
            consultant.reference, consultant.emails = doc.text(item, "reference"), doc.emails(item)

    def _resources(self, ids: Sequence[str]) -> Document:
        batches = concurrently(
            lambda k: self.client.get_all("/resources", keywords=k), _keywords("COMP", ids)
        )
        items = Document.joined(batches).items
        missing = sorted(set(ids) - set(map(doc.id_of, items)))
        calls = [partial(self.client.get, f"/resources/{id_}/information") for id_ in missing]
        items += [one.item for one in concurrently(_attempt, calls) if isinstance(one, Document)]
        return Document([item for item in items if doc.id_of(item) in ids])

    def _contact(self, contact_id: str) -> Document:
        found = self.client.get_all("/contacts", keywords=f"CCON{contact_id}").items if contact_id else []
        return Document([item for item in found if doc.id_of(item) == contact_id])

    def _currency(self, project: Item) -> str:
        """A project's currency is a key into the tenant's own list, which has no ISO codes."""
        try:
            dictionary = self.client.get("/application/dictionary")
        except BoondError as error:
            if error.status not in _WITHHELD:
                raise
            self.remarks.append(f"Could not read the currency. {error}")
            return ""
        listed = [c for item in dictionary.items for c in (item.get("setting") or {}).get("currency") or ()]
        key = str(doc.attributes(project).get("currency"))
        for currency in (currency for currency in listed if str(currency.get("id")) == key):
            return currency_code(str(currency.get("value")), str(currency.get("symbol")))
        return ""

    def _optional(self, what: str, call: Callable[[], Document]) -> Document:
        if isinstance(answer := _attempt(call), BoondError):
            self.remarks.append(f"Could not read {what}. {answer}")
            self.is_partial |= answer.status not in _WITHHELD
            return Document()
        return answer


def currency_code(label: str, symbol: str) -> str:
    """Empty unless the label and the symbol settle it between them."""
    code = found[0] if (found := re.match(r"[A-Z]{3}\b", label)) else ""
    if is_currency(code):
        return code if symbol not in SIGNS or can_mean(symbol, code) else ""
    meant = SIGNS.get(symbol, "")
    # A sign that several currencies share needs the label's letters, which one tenant mistypes as GPB.
    return meant if symbol not in SHARED_SIGNS or sorted(code) == sorted(meant) else ""


def _attempt(call: Callable[[], Document]) -> Document | BoondError:
    try:
        return call()
    except BoondError as error:
        return error


def _keywords(prefix: str, ids: Sequence[str]) -> list[str]:
    batches = (ids[start : start + _IDS_PER_CALL] for start in range(0, len(ids), _IDS_PER_CALL))
    return [" ".join(prefix + id_ for id_ in batch) for batch in batches]
