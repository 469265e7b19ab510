"""Clients' tables on the mapping page."""

from dataclasses import replace

from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources.contract import (
    Mapper,
    Placement,
    Preview,
    Proof,
    Sources,
    first_rows,
    row_tally,
)
from recon_dagster.formats.mail.reading import SUFFIXES
from recon_dagster.formats.tables.grids import read_grids
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.workers.models import IGNORE, MEANINGS, NAME
from recon_dagster.workers.readers.profiles import Given, load_profiles
from recon_dagster.workers.readers.sheets.cells import Meanings
from recon_dagster.workers.readers.sheets.columns import statement_fields
from recon_dagster.workers.readers.sheets.layout import read_layout, with_profile_of
from recon_dagster.workers.readers.sheets.rows import figure
from recon_dagster.workers.readers.statements import given_by_folder, month_of, read_statements
from recon_dagster.workers.rules.questions import statement_questions, with_answers
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workspace.home import Home


def _given(workspace: Home, incoming: Incoming) -> Given:
    profiles, given = load_profiles(workspace.reference), given_by_folder(incoming.folder)
    named = profile_named(profiles, incoming.file.name, given.project)
    return replace(given, profiles=profiles, answers=incoming.answers, profile_name=named)


def _place(workspace: Home, incoming: Incoming) -> Placement | None:
    if incoming.file.suffix in SUFFIXES:
        return None
    given = with_profile_of(read_grids(incoming.file), _given(workspace, incoming))
    path = f"{NAME}/{given.profile_name}.toml" if given.profile_name else ""
    fields = statement_fields(workspace.settings(WorkersSettings))
    return Placement(path, given.profile, fields, MEANINGS, scope={})


def _preview(workspace: Home, incoming: Incoming) -> Preview:
    file, settings, given = incoming.file, workspace.settings(WorkersSettings), _given(workspace, incoming)
    statements = [with_answers(own, incoming.answers) for own in read_statements(file, given, settings)]
    grids = read_grids(file)
    given = replace(with_profile_of(grids, given), period=month_of(file, given, None))
    layout = read_layout(file, grids, given, settings)
    meanings = Meanings(given, layout.name, settings, layout.sheet.records)
    tallies = [
        row_tally(
            ((field, record.text(field) or "", meaning) for field, meaning in meanings.of(record).items()),
            figure(record, "cost"),
            record.text("currency") or settings.currency,
            IGNORE,
        )
        for record in layout.sheet.records
    ]
    claims = [
        {"project": own.project, "month": own.period, "worker": claim.name, **vars(claim)}
        for own in statements
        for claim in own.claims
    ]
    proofs = [Proof(remark, holds=None) for own in statements for remark in own.remarks]
    proofs += [
        Proof(f"A person must read this: {doubt}", holds=False) for s in statements for doubt in s.doubts
    ]
    return Preview(
        tallies,
        [question for own in statements for question in statement_questions(own, settings.currency)],
        list(dict.fromkeys(proofs)),
        first_rows(claims, ("project", "month", "worker", "days", "cost", "problem")),
    )


SOURCES = Sources(
    Mapper(_place, _preview), query="SELECT delivery_id, source FROM worker_statements WHERE source != ''"
)
