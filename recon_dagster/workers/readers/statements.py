"""Reads a client's statement, whatever its form, into one `Statement` for each project and month."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from recon_dagster.core.errors import quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.reading import SUFFIXES, Mail, read_mail
from recon_dagster.formats.months import periods_in
from recon_dagster.formats.tables.grids import read_grids
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.workers.models import Statement
from recon_dagster.workers.models.names import spelling, words
from recon_dagster.workers.readers.emails import read_email_statements, subjects_of
from recon_dagster.workers.readers.profiles import Given, no_month
from recon_dagster.workers.readers.prose import file_name_doubts
from recon_dagster.workers.readers.sheets.table import read_sheet_statements
from recon_dagster.workers.settings import WorkersSettings


def read_statements(file: InputFile, given: Given, settings: WorkersSettings) -> list[Statement]:
    profile_name = profile_named(given.profiles, file.name, given.project)
    given = replace(given, profile_name=profile_name, currency=settings.currency)
    mail = read_mail(file) if file.suffix in SUFFIXES else None
    given = replace(given, period=month_of(file, given, mail))
    if mail:
        statements = read_email_statements(file, mail, given, settings)
    else:
        statements = read_sheet_statements(file, read_grids(file), given, settings)
    astray = _other_project(given, statements)
    return [replace(s, doubts=[*s.doubts, *file_name_doubts(file.name, s), *astray]) for s in statements]


def _other_project(given: Given, statements: Sequence[Statement]) -> list[str]:
    """A folder may be named for a profile, or with a shorter or a longer form of a project's name."""
    own = set(words(given.project))
    names = (set(words(statement.project)) for statement in statements)
    is_profile = given.project.casefold() == (given.profile_name or "").casefold()
    if is_profile or any(own <= name or name <= own for name in names):
        return []
    return [f"It was given as {quoted(given.project, 200)}, which is not a project that it names."]


def given_by_folder(folder: str) -> Given:
    """Below `workers/`, a folder that is only a month gives the month, and another gives the project."""
    given = Given()
    for part in PurePosixPath(re.sub(r"/(20\d\d)/(?=\d\d(?:/|$))", r"/\1-", folder)).parts[1:]:
        months = periods_in(part)
        is_month = len(months) == 1 and len(words(part)) <= 2
        given = replace(given, period=months.pop()) if is_month else replace(given, project=part)
    return given


def month_of(file: InputFile, given: Given, mail: Mail | None) -> str:
    stem = PurePosixPath(file.name).stem
    subject = next(iter(subjects_of(mail)), "") if mail else ""
    # A mail program names a saved message after its subject, which is often a month off.
    if given.period or (spelling(subject) and spelling(subject) in spelling(stem)):
        return given.period
    if len(months := periods_in(stem)) > 1:
        raise no_month(file, f"its name has the months {' and '.join(sorted(months))}")
    return months.pop() if months else ""
