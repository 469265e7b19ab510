"""The headings that a statement's columns go by, in English and French and in Fieldglass and Beeline."""

from recon_dagster.intake.styles import Kind
from recon_dagster.intake.tables import Field
from recon_dagster.workers.settings import WorkersSettings


def _priced(headings: str) -> str:
    suffixes = ("", " HT", " EUR", " HT EUR", " EUR HT", " euros", " USD", " GBP", " CHF", " excl VAT")
    return "|".join(heading + suffix for suffix in suffixes for heading in headings.split("|"))


_COLUMNS: dict[str, tuple[Kind, str]] = {
    "project": ("text", "project name|projet|nom du projet|nom projet|mission|affaire|project id"),
    "period": ("text", "month|mois|période|billing period|billing month|term"),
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
    "days": (
        "number",
        "days worked|worked days|total days|billable days|number of days|client days|jours|jours travaillés|"
        "nb jours|nb de jours|nombre de jours|total jours|jours facturés",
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
        + _priced("montant total|total"),
    ),
    "daily_rate": ("number", _priced("daily rate|day rate|TJM|taux journalier|tarif journalier")),
    "rate": ("number", _priced("rate|bill rate|hourly rate|Assignment - RT Rate|taux horaire|taux")),
    "overtime_rate": ("number", "Assignment - OT Rate|OT rate"),
    "double_time_rate": ("number", "Assignment - DT Rate|DT rate"),
    "earning_code": ("text", "Earning Code - Code|rate component code"),
    "currency": ("text", "devise|ccy|currency code"),
    "status": ("text", "time sheet status|Timesheets Status - Name|statut|état"),
    "timesheet": ("text", "time sheet id|timesheet header id"),
    "revision": ("number", "revision number|time sheet revision"),
}


def statement_fields(settings: WorkersSettings) -> list[Field]:
    own = {str(name): headings for name, headings in settings.columns.items()}
    fields = [
        Field(name, kind, (*own.get(name, ()), *synonyms.split("|")))
        for name, (kind, synonyms) in _COLUMNS.items()
    ]
    # A heading serves the first field that asks for it.
    return sorted(fields, key=lambda field: field.name not in own)
