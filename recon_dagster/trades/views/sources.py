"""The booked trades and the counterparties, as they are uploaded and mapped on the desk."""

from recon_dagster.casebook.questions import merged
from recon_dagster.engine.sources.contract import (
    Placement,
    Preview,
    ReferenceFile,
    Sources,
    counted_rows,
    first_rows,
    row_tally,
)
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.trades.models import CANCELLED, NAME
from recon_dagster.trades.readers import bookings
from recon_dagster.trades.readers.booked.columns import BOOKING_FIELDS, SOURCE, pv_units
from recon_dagster.trades.readers.bookings import BookingsProfile
from recon_dagster.trades.readers.entities import ENTITY_FIELDS, count_entities
from recon_dagster.trades.settings import BOOKED_FILE, COUNTERPARTIES_FILE
from recon_dagster.workspace.home import Home


def _profile(workspace: Home) -> tuple[str, BookingsProfile]:
    profiles = bookings.load_profiles(workspace)
    file = workspace.reference_file(BOOKED_FILE)
    name = profile_named(profiles, file.name if file else "", SOURCE) or SOURCE
    return name, profiles.get(name, BookingsProfile())


def _place(workspace: Home) -> Placement:
    name, profile = _profile(workspace)
    return Placement(f"{NAME}/{name}.toml", profile, BOOKING_FIELDS, {"status": bookings.STATUSES})


def _check_bookings(workspace: Home) -> Preview:
    file, answers = workspace.reference_file(BOOKED_FILE), workspace.answers(NAME)
    assert file is not None
    booked, (_, profile) = bookings.load_bookings(workspace, file), _profile(workspace)
    sheet, _ = bookings.read_booked_table(file, profile)
    tallies, units = [], pv_units(sheet.header)
    for record in sheet.records:
        status = record.text("status")
        stated = [("status", status, bookings.status_meaning(profile, answers, status))] if status else []
        pv, currency = record.number("pv"), record.text("currency") or units.mark or None
        tallies.append(row_tally(stated, pv and pv * 10**units.zeros, currency, CANCELLED))
    return Preview(
        tallies,
        merged(question for own in booked.questions.values() for question in own),
        first_rows=first_rows([own.values for own in sheet.records], [own.name for own in BOOKING_FIELDS]),
    )


def _check_counterparties(workspace: Home) -> Preview:
    file = workspace.reference_file(COUNTERPARTIES_FILE)
    return counted_rows(count_entities(file) if file else 0)


SOURCES = Sources(
    reference=(
        ReferenceFile(
            "booked_trades",
            "Booked trades",
            "What the e-mails' trades are compared with.",
            BOOKING_FIELDS,
            BOOKED_FILE,
            _check_bookings,
            _place,
        ),
        ReferenceFile(
            "counterparties",
            "Counterparties",
            "Legal entities with their names, or GLEIF's golden copy.",
            ENTITY_FIELDS[:3],
            COUNTERPARTIES_FILE,
            _check_counterparties,
        ),
    )
)
