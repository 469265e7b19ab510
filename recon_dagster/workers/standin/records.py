"""The tenant's data in BoondManager's shapes. Each endpoint cuts its records down in its own way."""

from typing import Any

from recon_dagster.workers.standin.tenant import Delivery, Project, Resource, Time, Timesheet

Json = dict[str, Any]

DICTIONARY = {
    "setting": {
        "currency": [
            {"id": 0, "value": "EUR Euro", "symbol": "€"},
            {"id": 1, "value": "USD Dollar", "symbol": "$"},
        ],
        "state": {"project": [{"id": 1, "value": "En cours"}, {"id": 0, "value": "Archivé"}]},
    }
}
_PRICE = "averageDailyPriceExcludingTax"


def record(type_: str, id_: object, attributes: Json, **relationships: object) -> Json:
    links = {"relationships": {name: {"data": data} for name, data in relationships.items()}}
    return {**link(type_, id_), "attributes": attributes, **(links if relationships else {})}


def link(type_: str, id_: object) -> Json:
    return {"id": str(id_), "type": type_}


def project(own: Project, *, contact: bool = True, state: bool = False) -> Json:
    attributes = {"reference": own.name, "mode": own.mode, "typeOf": own.mode, "currency": own.currency}
    attributes["exchangeRate"] = own.exchange_rate
    people = {"contact": link("contact", own.id)} if contact else {}
    attributes |= {"state": own.state, "workUnitRate": 1} if state else {}
    return record("project", own.id, attributes, company=link("company", own.id), **people)


def company(own: Project) -> Json:
    return record("company", own.id, {"name": f"Client fictif {own.id}"})


def contact(own: Project, *, addresses: bool = False) -> Json:
    return record(
        "contact", own.id, _person("Service", "Comptable", own.contact_email if addresses else None)
    )


def resource(own: Resource, *, addresses: bool = False) -> Json:
    attributes = _person(own.first_name, own.last_name, own.email if addresses else None)
    # The price on a person is not that of any assignment.
    extras = {"reference": f"M{own.id:04}", _PRICE: 999} if addresses else {"workUnitRate": "notUsed"}
    return record("resource", own.id, attributes | extras)


def delivery(own: Delivery, *, price: bool, cost: bool = False, **more: object) -> Json:
    attributes: Json = {
        "title": "",
        "startDate": str(own.start),
        "endDate": str(own.end),
        "numberOfDaysFree": 0,
    }
    if price and own.price is not None:
        attributes[_PRICE] = own.price
    if cost:
        attributes |= {"averageDailyCost": own.internal_cost, "forceAverageDailyPriceExcludingTax": False}
    return record(
        "delivery",
        own.id,
        attributes,
        dependsOn=link("resource", own.resource.id),
        project=link("project", own.project.id),
        groupment=None if own.group_price is None else link("groupment", own.id),
        **more,
    )


def groupment(own: Delivery) -> Json:
    return record("groupment", own.id, {_PRICE: own.group_price})


def productivity(own: Delivery, workers_sheets: list[Timesheet]) -> list[Json]:
    """Over the delivery's whole life, followed by the records that it brings into `included`."""
    sheets = [sheet for sheet in workers_sheets if any(time.delivery is own for time in sheet.times)]
    times = (time for sheet in sheets for time in sheet.times if time.delivery is own)
    days = sum(time.duration for time in times if time.activity == "production")
    item = delivery(own, price=False, timesReports=[link("timesreport", sheet.id) for sheet in sheets])
    item["attributes"] |= {
        "regularTimesProduction": days,
        "turnoverProductionExcludingTax": days * (own.price or 0),
        "costsProductionExcludingTax": round(days * own.internal_cost, 2),
    }
    return [item, resource(own.resource), *(record("timesreport", s.id, {"term": s.term}) for s in sheets)]


def timesheet(own: Timesheet, *, times: bool = False) -> Json:
    attributes: Json = {
        "term": own.term,
        "state": own.state,
        "closed": False,
        "workUnitRate": own.units_per_day,
    }
    if times:
        on_call = [time for time in own.times if time.activity.startswith("exceptional")]
        attributes["regularTimes"] = list(map(_entry, own.times))
        attributes["exceptionalTimes"] = [
            _entry(time) | {"duration": time.duration * 25_200} for time in on_call
        ]
    return record("timesreport", own.id, attributes, resource=link("resource", own.resource.id))


def time_row(sheet: Timesheet, time: Time) -> Json:
    return record(
        "time",
        f"regular_{time.id}",
        {"category": "regular", **_timing(time)},
        timesReport=link("timesreport", sheet.id),
        delivery=time.delivery and link("delivery", time.delivery.id),
        project=time.delivery and link("project", time.delivery.project.id),
    )


def _entry(time: Time) -> Json:
    nothing = None if time.id % 2 else {"data": None}  # the service uses both
    own = time.delivery
    return {
        "id": str(time.id),
        **_timing(time),
        "delivery": {"id": str(own.id), "title": ""} if own else nothing,
        "project": {"id": str(own.project.id), "reference": own.project.name} if own else nothing,
        "batch": nothing,
    }


def _timing(time: Time) -> Json:
    unit = {"reference": 1, "activityType": time.activity, "name": "Normale"}
    return {"startDate": str(time.day), "duration": time.duration, "workUnitType": unit}


def _person(first_name: str, last_name: str, email: str | None) -> Json:
    addresses = {} if email is None else {"email1": email, "email2": "", "email3": ""}
    return {"firstName": first_name, "lastName": last_name, **addresses}
