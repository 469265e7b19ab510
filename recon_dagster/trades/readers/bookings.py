"""The booked trades, and the questions that their file raises."""

from dataclasses import replace

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import can_mean, mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.engine.cases.table_questions import given_meaning, unused_columns_question, value_question
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import heading_key, read_with_profile
from recon_dagster.formats.tables.profiles import Profile, is_listed, profile_named, read_profiles
from recon_dagster.formats.tables.reading import Field, Header, Record, Sheet, cell_at
from recon_dagster.trades.models import NAME, Booked, Booking, Key, Plain
from recon_dagster.trades.readers.text.values import typed_value
from recon_dagster.trades.settings import PROFILES
from recon_dagster.workspace.home import Home

SOURCE = "booked_trades"
BOOKING_FIELDS = (
    Field("trade_id", synonyms=("murex id", "murex", "trade number", "id"), required=True),
    Field("counterparty", synonyms=("cpty", "client", "legal_entity"), required=True),
    Field("currency", synonyms=("ccy", "display_ccy"), required=True),
    Field("pv", "number", ("npv", "present value", "mtm"), required=True),
    Field("valuedate", "date", ("valuation date",), required=True),
    Field("breakclause", synonyms=("break",), required=True),
    Field("status", synonyms=("trade status", "state")),
)
_LIVE, CANCELLED = "live", "cancelled"
STATUSES = {_LIVE: "The trade stands as booked.", CANCELLED: "The row is no booking."}
_LIVE_STATUSES = ("", "live", "active", "booked", "open", "confirmed", "verified", "validated")
# Headings that only describe a trade.
_HARMLESS = frozenset(
    map(
        heading_key,
        (
            *("book", "portfolio", "desk", "trader", "sales", "product", "instrument", "leg", "leg type"),
            *("notional", "nominal", "rate", "fixed rate", "index", "pv01", "dv01", "lei", "uti"),
            *("trade date", "start date", "effective date", "end date", "maturity", "maturity date"),
        ),
    )
)


class BookingsProfile(Profile):
    FIELDS = tuple(field.name for field in BOOKING_FIELDS)
    MEANINGS = {"status": tuple(STATUSES)}  # noqa: RUF012


def load_profiles(workspace: Home) -> dict[str, BookingsProfile]:
    return read_profiles(BookingsProfile, workspace.reference.glob(PROFILES))


def load_bookings(workspace: Home, file: InputFile) -> Booked:
    profiles = load_profiles(workspace)
    profile = profiles.get(profile_named(profiles, file.name, SOURCE) or "", BookingsProfile())
    return read_bookings(file, profile, workspace.answers(NAME))


def read_booked_table(file: InputFile, profile: BookingsProfile) -> tuple[Sheet, list[str]]:
    # Dates in this workflow are day first, unless the file or the settings show otherwise.
    order = file.settings.date_order or "day-first"
    file = replace(file, settings=file.settings.model_copy(update={"date_order": order}))
    return read_with_profile(file, BOOKING_FIELDS, profile)


def read_bookings(file: InputFile, profile: BookingsProfile, answers: Answers) -> Booked:
    """A trade may have a row for each value date."""
    sheet, unused = read_booked_table(file, profile)
    by_id: dict[int, list[Booking]] = {}
    questions: dict[int | None, list[Question]] = {}
    unknown = [heading for heading in unused if heading_key(heading) not in _HARMLESS]
    if question := unused_columns_question(SOURCE, unknown, answers):
        questions[None] = [question]
    for record in sheet.records:
        booking, status = _booking(record, sheet.header), record.text("status") or ""
        if (meaning := status_meaning(profile, answers, status)) == CANCELLED:
            continue
        if not meaning:
            question = value_question(SOURCE, "status", status, STATUSES)
            questions.setdefault(booking.trade_id, []).append(question)
        for other in by_id.setdefault(booking.trade_id, []):
            is_same_day = other.values[Key.VALUEDATE] == booking.values[Key.VALUEDATE]
            if is_same_day and other.values != booking.values and booking.trade_id not in questions:
                problem = f"trade {booking.trade_id} differs from row {other.row}"
                raise record.error(problem, "Keep one of them.")
        by_id[booking.trade_id].append(booking)
    return Booked(by_id, questions)


def status_meaning(profile: BookingsProfile, answers: Answers, status: str) -> str | None:
    stated = given_meaning(profile, answers, SOURCE, "status", status)
    return stated or (_LIVE if is_listed(status, _LIVE_STATUSES) else None)


def _booking(record: Record, header: Header) -> Booking:
    def typed(key: Key, column: str) -> Plain | None:
        text = record.text(column)
        value = typed_value(key, text) if text else None
        if text and value is None:
            raise record.error(f"{quoted(text)} is not a {key.label}")
        return value

    if not isinstance(trade_id := typed(Key.TRADE_ID, "trade_id"), int):
        raise record.error("trade_id is empty")
    values = {
        Key.COUNTERPARTY: record.text("counterparty"),
        Key.DISPLAY_CCY: typed(Key.DISPLAY_CCY, "currency"),
        Key.PV: record.number("pv"),
        Key.VALUEDATE: record.date("valuedate"),
        Key.BREAKCLAUSE: typed(Key.BREAKCLAUSE, "breakclause") or "N",
    }
    currency, mark = values[Key.DISPLAY_CCY], mark_in(str(cell_at(record.cells, header, "pv")))
    if currency and not can_mean(mark, str(currency)):
        raise record.error(f"the PV is in {mark}, but the currency is {currency}")
    return Booking(trade_id, record.row, values)
