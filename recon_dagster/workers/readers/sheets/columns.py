"""The headings that a statement's columns go by, in English and French and in Fieldglass and Beeline."""

import re
from dataclasses import replace

from recon_dagster.formats.tables.grids import Grid, GridRow
from recon_dagster.formats.tables.reading import Field, Header
from recon_dagster.formats.tables.styles import Kind
from recon_dagster.workers.readers.lines import DAY_UNIT
from recon_dagster.workers.settings import WorkersSettings


def _priced(headings: str) -> str:
    suffixes = ("", " HT", " EUR", " HT EUR", " EUR HT", " euros", " USD", " GBP", " CHF", " excl VAT")
    return "|".join(heading + suffix for suffix in suffixes for heading in headings.split("|"))


_COLUMNS: dict[str, tuple[Kind, str]] = {
    "project": ("text", "project name|projet|nom du projet|nom projet|mission|affaire|project id"),
    "period": ("text", "month|mois|période|billing period|billing month|term"),
    "year": ("text", "année"),
    "last_name": ("text", "surname|family name|worker last name|nom de famille|nom"),
    "first_name": ("text", "given name|worker first name|prénom"),
    "worker": (
        "text",
        "worker name|full name|nom prénom|prénom nom|nom et prénom|nom complet|consultant|consultant name|"
        "contractor|contractor name|Contractor - Last Name, First Name Middle Name|employee|employee name|"
        "resource|resource name|ressource|collaborateur|intervenant|prestataire|salarié|name",
    ),
    "resource_id": ("text", "boondmanager id|boond id"),
    "worker_id": ("text", "employee id|consultant id|contractor id|matricule|Contractor - User Name|id"),
    "email": ("text", "worker email|email address|mail|courriel|adresse email|adresse mail"),
    "date": ("date", "time entry date|work date|entry date|date de travail"),
    "first_day": (
        "date",
        "time sheet start date|week starting|week start date|week beginning|week start|week commencing|"
        "week of|semaine du|début de semaine",
    ),
    "last_day": (
        "date",
        "time sheet end date|week ending date|week ending|week end date|week end|week ended|"
        "semaine au|fin de semaine",
    ),
    "days": (
        "number",
        "days worked|worked days|total days|billable days|number of days|client days|jours|jours travaillés|"
        "nb jours|nb de jours|nombre de jours|total jours|jours facturés|nb jours travaillés|"
        "nb de jours travaillés|nombre de jours travaillés|jours prestés|days billed|billed days|no of days",
    ),
    "hours": (
        "number",
        "time sheet billable hours|billable hours|hours worked|total hours|Operational Timesheets - Units|"
        "heures|heures travaillées|nb heures|nombre d'heures",
    ),
    "cost": (
        "number",
        _priced("total cost|cost|client cost|amount|total amount|billable amount|coût total|coût|montant")
        + "|"
        + _priced("montant total|total|invoice amount|amount invoiced|invoiced amount|amount billed")
        + "|"
        + _priced("billed amount|net amount|line total|montant facturé|montant à facturer"),
    ),
    "daily_rate": ("number", _priced("daily rate|day rate|daily price|TJM|taux journalier|tarif journalier")),
    "hourly_rate": ("number", _priced("hourly rate|taux horaire|tarif horaire")),
    "rate": ("number", _priced("rate|bill rate|Assignment - RT Rate|taux|tarif|unit price|prix unitaire")),
    "overtime_rate": ("number", "Assignment - OT Rate|OT rate"),
    "double_time_rate": ("number", "Assignment - DT Rate|DT rate"),
    "earning_code": ("text", "Earning Code - Code|rate component code"),
    "currency": ("text", "devise|ccy|currency code"),
    "status": (
        "text",
        "time sheet status|Timesheets Status - Name|statut|état|approval status|approved|validation|"
        "statut de validation|validé|approuvé",
    ),
    "timesheet": ("text", "time sheet id|timesheet header id"),
    "revision": ("number", "revision number|time sheet revision"),
}
FIELD_NAMES = tuple(_COLUMNS)
_UNITS = {
    "days": (DAY_UNIT, ""),
    "hours": (r"\s?(?:h|hrs?|hours?|heures?)", ""),
    "cost": (r"\s?euros?(?: HT)?", " EUR"),
}


def statement_fields(settings: WorkersSettings) -> list[Field]:
    own = {str(name): headings for name, headings in settings.columns.items()}
    fields = [
        Field(name, kind, (*own.get(name, ()), *synonyms.split("|")))
        for name, (kind, synonyms) in _COLUMNS.items()
    ]
    # A heading serves the first field that asks for it.
    return sorted(fields, key=lambda field: field.name not in own)


def without_units(grid: Grid, header: Header) -> Grid:
    """People type "12j" or "7.5 h" in a table as they do in an e-mail."""
    units = {
        header.positions[name]: (re.compile(rf"(?<=\d){unit}$", re.IGNORECASE), instead)
        for name, (unit, instead) in _UNITS.items()
        if name in header.positions
    }
    rows = []
    for row in grid.rows:
        cells = list(row.cells)
        for at, (unit, instead) in units.items():
            if at < len(cells) and isinstance(cell := cells[at], str):
                cells[at] = unit.sub(instead, cell)
        rows.append(GridRow(row.number, cells))
    return replace(grid, rows=rows)
