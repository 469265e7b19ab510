"""Tables of positions on the mapping page, and the list of households."""

from collections.abc import Iterator
from dataclasses import replace

from recon_dagster.casebook.answers import Answers
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources.contract import (
    Mapper,
    Placement,
    Preview,
    Proof,
    ReferenceFile,
    RowState,
    Setting,
    Sources,
    Tally,
    counted_rows,
    first_rows,
    row_tally,
)
from recon_dagster.formats.tables.columns import profile_recognised
from recon_dagster.formats.tables.grids import read_grids
from recon_dagster.formats.tables.profiles import profile_named, read_profiles
from recon_dagster.formats.tables.reading import header_key
from recon_dagster.holdings.models import Document, Line, Role
from recon_dagster.holdings.models.known import MEANINGS, NO_PROFILE, HoldingsProfile
from recon_dagster.holdings.readers import companions, ibkr_activity, read_file, reference, structured_format
from recon_dagster.holdings.readers.sheets.columns import POSITION_FIELDS, plain_heading
from recon_dagster.holdings.rules import questions
from recon_dagster.holdings.rules.asset_types import is_known_type
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.workspace.home import Home

_CONTENTS = {role.value: role.replace("_", " ").capitalize() for role in Role if role is not Role.IGNORE}
_POSITION_FIELDS = [
    replace(field, key_of=lambda heading: header_key(plain_heading(heading))) for field in POSITION_FIELDS
]
_SHOWN = ("row", "account", "symbol", "identifier", "name", "quantity", "price", "market_value", "currency")


def _profiles(workspace: Home) -> dict[str, HoldingsProfile]:
    return read_profiles(HoldingsProfile, workspace.reference.glob(reference.PROFILES))


def _subfolder(incoming: Incoming) -> str:
    return "".join(incoming.folder.split("/")[1:][-1:])


def _place(workspace: Home, incoming: Incoming) -> Placement | None:
    file, profiles = incoming.file, _profiles(workspace)
    if structured_format(file) or any(
        map(ibkr_activity.is_activity_statement, (grids := read_grids(file))[:1])
    ):
        return None
    name = profile_recognised(profiles, grids, profile_named(profiles, file.name, _subfolder(incoming)))
    profile = profiles[name] if name else NO_PROFILE
    fields = companions.FIELDS.get(profile.content or Role.POSITIONS, _POSITION_FIELDS)
    return Placement(
        f"holdings/{name}.toml" if name else "",
        profile,
        [field for field in fields if field.name in HoldingsProfile.FIELDS],
        MEANINGS,
        settings=[Setting(("content",), "Such files hold", _CONTENTS)],
        scope={},
    )


def _preview(workspace: Home, incoming: Incoming) -> Preview:
    file, answers, profiles = incoming.file, incoming.answers, _profiles(workspace)
    settings = workspace.settings(HoldingsSettings)

    def answered_role(source: str) -> Role | None:
        answer = answers.to(source, questions.FILE_CONTENT, incoming.sha256)
        return Role(answer) if answer else None

    reading = read_file(file, _subfolder(incoming), settings, profiles, answered_role)
    contents, profile = reading.contents, profiles.get(reading.profile or "", NO_PROFILE)
    document = Document(file.name, reading.role, contents, reading.source, profile, sha256=incoming.sha256)
    tallies = [
        row_tally(_values(document, line, answers), line.market_value, line.currency, "ignore")
        for line in contents.lines
    ]
    for entry in contents.transactions:
        meaning = entry.type and questions.meaning_of(document, "type", entry.type, answers)
        stated = [("type", entry.type, meaning)] if entry.type else []
        tallies.append(row_tally(stated, entry.amount, "", "ignore"))
    balances = contents.balances if reading.role is Role.REPORTED_VALUE else ()
    tallies += [row_tally((), balance.amount, balance.currency) for balance in balances]
    tallies.append(Tally(RowState.COUNTED, rows=len(contents.sleeves) + len(contents.returns)))
    taken_for = (
        [Proof(f"It is read as {reading.role.replace('_', ' ')}.", holds=None)] if reading.role else []
    )
    return Preview(
        tallies,
        [doubt.question for doubt in questions.about_file(document, answers)],
        taken_for,
        first_rows(contents.lines, _SHOWN) if contents.lines else None,
    )


def _values(document: Document, line: Line, answers: Answers) -> Iterator[tuple[str, str, str | None]]:
    if status := line.status:
        yield "status", status, questions.meaning_of(document, "status", status, answers)
    if kind := line.asset_type:
        meaning = questions.meaning_of(document, "asset_type", kind, answers)
        yield "asset_type", kind, meaning or (kind if is_known_type(kind) else None)


SOURCES = Sources(
    Mapper(_place, _preview),
    reference=(
        ReferenceFile(
            "households",
            "Households",
            "The household of each account, for exports of the whole firm.",
            reference.HOUSEHOLDS_FIELDS,
            reference.HOUSEHOLDS,
            lambda workspace: counted_rows(len(reference.read_households(workspace))),
        ),
    ),
    query="SELECT delivery_id, source FROM holdings_files",
)
