"""The booked trades, and the questions that their file raises."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import can_mean, is_currency, mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import plain
from recon_dagster.engine.cases.table_questions import given_meaning, unused_columns_question, value_question
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import read_with_profile, styled
from recon_dagster.formats.tables.grids import Grid, cell_text, read_grids
from recon_dagster.formats.tables.profiles import Profile, meaning_in, profile_named, read_profiles
from recon_dagster.formats.tables.reading import Header, Record, Sheet, cell_at
from recon_dagster.trades.models import CANCELLED, LIVE, NAME, Booked, Booking, Key, Plain, Stated, Term
from recon_dagster.trades.readers.booked.columns import (
    BOOKING_FIELDS,
    SOURCE,
    fields_for,
    only_describes,
    pv_units,
    units_of,
)
from recon_dagster.trades.readers.booked.leftovers import Leftovers
from recon_dagster.trades.readers.booked.totals import total_question
from recon_dagster.trades.readers.text.layout import Piece
from recon_dagster.trades.readers.text.terms import DATED, dated, read_term
from recon_dagster.trades.readers.text.values import typed_value
from recon_dagster.trades.settings import PROFILES
from recon_dagster.workspace.home import Home

# A question suggests the first. Taken up in error, that one makes a break, and the other a false agreement.
STATUSES = {CANCELLED: "The row is no booking.", LIVE: "The trade stands as booked."}
_KNOWN_STATUSES = {
    LIVE: ("", "live", "active", "booked", "open", "confirmed", "verified", "validated"),
    CANCELLED: ("cancelled", "canceled"),
}


class BookingsProfile(Profile):
    FIELDS = tuple(field.name for field in BOOKING_FIELDS)
    MEANINGS = {"status": tuple(STATUSES)}  # noqa: RUF012


def load_profiles(workspace: Home) -> dict[str, BookingsProfile]:
    return read_profiles(BookingsProfile, workspace.reference.glob(PROFILES))


def load_bookings(workspace: Home, file: InputFile) -> Booked:
    profiles = load_profiles(workspace)
    profile = profiles.get(profile_named(profiles, file.name, SOURCE) or "", BookingsProfile())
    return read_bookings(file, profile, workspace.answers(NAME))


def read_booked_table(
    file: InputFile, profile: BookingsProfile, grids: Sequence[Grid] = ()
) -> tuple[Sheet, list[str]]:
    # Dates in this workflow are day first, unless the file or the settings show otherwise.
    order = file.settings.date_order or "day-first"
    file = replace(file, settings=file.settings.model_copy(update={"date_order": order}))
    grids = grids or read_grids(file)
    return read_with_profile(file, fields_for(grids), profile, grids)


def read_bookings(file: InputFile, profile: BookingsProfile, answers: Answers) -> Booked:
    """A trade may have a row for each value date."""
    grids = read_grids(file)
    sheet, unused = read_booked_table(file, profile, grids)
    rows = _Rows(sheet.header, profile, answers)
    bookings = [rows.booking(record) for record in sheet.records]
    leftovers = Leftovers(styled(file, profile), sheet, bookings, profile, answers)
    total = total_question(file, sheet, bookings)
    of_the_file = (
        unused_columns_question(SOURCE, (name for name in unused if not only_describes(name)), answers),
        leftovers.text_question(grids),
        leftovers.date_question(),
        None if total is None or total.is_answered(answers) else total,
    )
    questions: dict[int | None, list[Question]] = {}
    for held, question in (*((None, q) for q in of_the_file), *rows.questions, *leftovers.mark_questions()):
        if question:
            questions.setdefault(held, []).append(question)
    cancelled = grouped((b for b in bookings if b.status == CANCELLED), lambda booking: booking.trade_id)
    return Booked(_by_id(sheet.records, bookings), questions, cancelled)


def status_meaning(profile: BookingsProfile, answers: Answers, status: str) -> str | None:
    return given_meaning(profile, answers, SOURCE, "status", status) or meaning_in(_KNOWN_STATUSES, status)


def _by_id(records: Sequence[Record], bookings: Sequence[Booking]) -> dict[int, list[Booking]]:
    by_id: dict[int, list[Booking]] = {}
    for record, booking in zip(records, bookings, strict=True):
        if booking.status == CANCELLED:
            continue
        for other in by_id.setdefault(booking.trade_id, []):
            if booking.repeats(other) and other.values != booking.values:
                problem = f"trade {booking.trade_id} differs from row {other.row}"
                raise record.error(problem, "Keep one of them.")
        by_id[booking.trade_id].append(booking)
    return by_id


class _Rows:
    def __init__(self, header: Header, profile: BookingsProfile, answers: Answers) -> None:
        self._header, self._profile, self._answers = header, profile, answers
        self._units, self._headings = pv_units(header), header.columns
        self._notional_units = units_of(self._headings.get(Term.NOTIONAL, ""))
        self._meanings: dict[str, str | None] = {}
        self.questions: list[tuple[int, Question]] = []  # each with the trade that it holds

    def booking(self, record: Record) -> Booking:
        if not isinstance(trade_id := _typed(record, Key.TRADE_ID, "trade_id"), int):
            raise record.error("trade_id is empty")
        status, pv = record.text("status") or "", record.number("pv")
        if status not in self._meanings:
            self._meanings[status] = status_meaning(self._profile, self._answers, status)
        if not (meaning := self._meanings[status]):
            self.questions.append((trade_id, value_question(SOURCE, "status", status, STATUSES)))
        values = {
            Key.COUNTERPARTY: record.text("counterparty"),
            Key.DISPLAY_CCY: self._currency(record, trade_id),
            Key.PV: pv and pv * 10**self._units.zeros,
            Key.VALUEDATE: record.date("valuedate"),
            Key.BREAKCLAUSE: _typed(record, Key.BREAKCLAUSE, "breakclause") or "N",
        }
        return Booking(trade_id, record.row, values, tuple(self._terms(record)), meaning)

    def _currency(self, record: Record, trade_id: int) -> Plain | None:
        headed = self._units.mark
        currency = _typed(record, Key.DISPLAY_CCY, "currency") or (headed if is_currency(headed) else None)
        if currency and not can_mean(headed, str(currency)):
            question = _currency_question(self._headings["pv"], headed)
            answer = self._answers.to(SOURCE, question.kind, question.thing)
            self.questions += [] if answer else [(trade_id, question)]
            currency = headed if answer == "heading" else currency
        mark = mark_in(str(cell_at(record.cells, self._header, "pv")))
        if currency and not can_mean(mark, str(currency)):
            raise record.error(f"the PV is in {mark}, but the currency is {currency}")
        return currency

    def _terms(self, record: Record) -> Iterator[Stated]:
        """A cell that is no plain number or date, such as `50m` or `2045`, is read as an e-mail's is."""
        for term in Term:
            if (value := record.values.get(term)) is None:
                continue
            text = cell_text(cell_at(record.cells, self._header, term)) or str(value)
            if term is Term.NOTIONAL and isinstance(value, Decimal):
                units, mark = self._notional_units, units_of(text).mark if mark_in(text) else ""
                code = next(filter(is_currency, (mark, units.mark)), None)
                yield Stated(term, plain(abs(value) * 10**units.zeros), code)
            elif term in DATED and isinstance(value, date):
                yield dated(term, value.isoformat())
            else:
                yield from read_term(term, Piece(text, 0), self._headings.get(term, ""))


def _currency_question(heading: str, mark: str) -> Question:
    """The column may hold the trade's currency, beside PVs that are all reported in one."""
    choices = {"heading": f"Every PV is in {mark}."} if is_currency(mark) else {}
    return Question(
        SOURCE,
        "pv_currency",
        heading,
        f"The booked PVs are headed {quoted(heading)}, but a row has another currency. Which is the PV's?",
        choices | {"row": "Each PV is in its row's currency."},
    )


def _typed(record: Record, key: Key, column: str) -> Plain | None:
    text = record.text(column)
    value = typed_value(key, text) if text else None
    if text and value is None:
        raise record.error(f"{quoted(text)} is not a {key.label}")
    return value
