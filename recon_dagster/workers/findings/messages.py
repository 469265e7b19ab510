"""The messages to workers and clients, from templates. A template can name only the values given here."""

import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import get_args

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, plain, readable
from recon_dagster.core.text import one_line
from recon_dagster.formats.files import InputFile
from recon_dagster.workers.models import Party, ProjectResult, WorkerResult
from recon_dagster.workers.settings import Language, WorkersSettings

FOLDER = "templates/workers"
PLACEHOLDERS = (
    "worker_name", "project_name", "period", "client_days", "boondmanager_days", "days_difference",
    "days_line", "client_cost", "boondmanager_cost", "cost_difference", "currency", "client_currency",
)  # fmt: skip
_PLACEHOLDER = re.compile(r"\{([^{}\n]*)\}")
_LAYOUT = re.compile(r"\s*(?:subject|objet)\s?:[ \t]*(\S[^\n]*)\n\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_DAYS_LINES = {
    "en": ("Agreed days: {0}", "Days:        {0} on your statement, {1} on ours"),
    "fr": ("Jours convenus : {0}", "Jours :       {0} sur votre relevé, {1} sur le nôtre"),
}
_FRENCH_MARKS = str.maketrans({",": " ", ".": ","})


Templates = Mapping[tuple[Party, Language], tuple[str, str]]  # each a subject and a body


def load_templates(reference: Path) -> Templates:
    """A file in reference/templates/workers/ takes the place of the shipped one of its name."""
    names = {(party, lang): f"{party}.{lang}.txt" for party in Party for lang in get_args(Language)}
    own = {path.name: path for path in (reference / FOLDER).glob("*.txt")}
    if stray := sorted(own.keys() - names.values()):
        raise InputError(stray[0], "no template has this name", cure=f"They are {', '.join(names.values())}.")
    shipped = Path(__file__).parent / "templates"
    return {key: _template(InputFile.at(own.get(name, shipped / name))) for key, name in names.items()}


def write_message(
    party: Party, worker: WorkerResult, result: ProjectResult, templates: Templates, settings: WorkersSettings
) -> tuple[str, str]:
    """The subject and the body."""
    language = settings.for_project(result.name, result.statement.project).language or settings.language

    def figure(value: Decimal | None, *, money: bool = False) -> str:
        text = "?" if value is None else readable(value, 2) if money else plain(value)
        return text.translate(_FRENCH_MARKS) if language == "fr" else text

    days = figure(worker.client_days), figure(worker.boondmanager_days)
    values = {
        "worker_name": one_line(worker.name),
        "project_name": one_line(result.name),
        "period": result.statement.period,
        "client_days": days[0],
        "boondmanager_days": days[1],
        "days_difference": figure(abs((worker.client_days or ZERO) - (worker.boondmanager_days or ZERO))),
        "days_line": _DAYS_LINES[language][days[0] != days[1]].format(*days),
        "client_cost": figure(worker.client_cost, money=True),
        "boondmanager_cost": figure(worker.boondmanager_cost, money=True),
        "cost_difference": figure(worker.difference and abs(worker.difference), money=True),
        "currency": result.currency,
        "client_currency": worker.claims[0].currency or settings.currency,
    }
    subject, body = (_PLACEHOLDER.sub(lambda m: values[m[1]], t) for t in templates[party, language])
    return subject, body


def _template(file: InputFile) -> tuple[str, str]:
    text = file.read_text().replace("\r\n", "\n")
    if not (parts := _LAYOUT.fullmatch(text)):
        raise file.error("it lacks a subject or a body", cure='Start it with "Subject: …" and an empty line.')
    if unknown := [name for name in _PLACEHOLDER.findall(text) if name not in PLACEHOLDERS]:
        raise file.error(
            f"there is no value {quoted(unknown[0])}", cure=f"They are {', '.join(PLACEHOLDERS)}."
        )
    return parts[1], parts[2]
