"""What each row's status, type and direction mean: by the profile, then an answer, then the usual words."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache

from recon_dagster.engine.cases.table_questions import answered_meaning
from recon_dagster.formats.bank.models import Status
from recon_dagster.formats.tables.profiles import meaning_in, value_key
from recon_dagster.formats.tables.reading import Header, Record, cell_at
from recon_dagster.formats.tables.styles import Unreadable
from recon_dagster.ledgers.models import Origin
from recon_dagster.ledgers.readers.amounts import written
from recon_dagster.ledgers.readers.vocabulary import phrases, words
from recon_dagster.ledgers.settings.definition import CashProfile

STATUSES = {
    "booked": Status.BOOKED,
    "pending": Status.PENDING,
    "ignore": Status.IGNORED,
    None: Status.UNKNOWN,
}
_CODED = ("type", "status", "direction")
_SIGNS = {"debit": -1, "credit": 1, None: None}


def stated_meaning(profile: CashProfile, origin: Origin, field: str, value: str) -> str | None:
    return profile.meaning(field, value) or answered_meaning(origin.answers, origin.source, field, value)


def is_plain_type(kind: str) -> bool:
    return words("type").issuperset(re.findall(r"[^\W_]+", value_key(kind)))


@cache
def _flag() -> re.Pattern[str]:
    """A text that opens with a status, such as DECLINED. It is asked about as a type is."""
    statuses = ("pending", *phrases("status")["ignore"])
    return re.compile(rf"(?i)\W*({'|'.join(statuses)})\b")


class Meanings:
    def __init__(
        self, records: Sequence[Record], header: Header, profile: CashProfile, origin: Origin
    ) -> None:
        self._header, self._profile, self._origin = header, profile, origin
        self.meaning = cache(self._look_up)
        self.unknown_types: dict[str, int] = {}  # each with its first row
        records = [record for record in records if not record.values.keys().isdisjoint(_CODED)]
        self.direction_field = self._field_with_directions(records)
        self._of_both_signs = self._directions_with_both_signs(records)
        # Some tables give a status only to the rows that are not booked.
        statuses = {written(record, "status") for record in records} - {""}
        self._blank_is_booked = all(self.meaning("status", status) != "booked" for status in statuses)

    def sign(self, record: Record) -> int | None:
        return _SIGNS[self.meaning("direction", record.text(self.direction_field) or "")]

    def is_pending_by_date(self, record: Record) -> bool:
        """Some banks write a word such as Pending in place of the date."""
        return isinstance(record.values.get("date"), Unreadable) and (
            self.meaning("status", str(cell_at(record.cells, self._header, "date"))) == "pending"
        )

    def status(self, record: Record) -> Status:
        if self.is_pending_by_date(record):
            return Status.PENDING
        flag = _flag().match(record.text("text") or "")
        if not flag and "type" not in record.values and "status" not in record.values:
            return Status.BOOKED
        kind, status = flag[1] if flag else written(record, "type"), written(record, "status")
        by_type = self.meaning("type", kind) if kind else "booked"
        if (by_type is None or kind in self._of_both_signs) and (flag or self.direction_field != "type"):
            self.unknown_types.setdefault(kind, record.row)
        if flag and by_type not in ("pending", "ignore"):
            by_type = self.meaning("type", written(record, "type"))
        if by_type in ("pending", "ignore"):
            return STATUSES[by_type]
        meaning = self.meaning("status", status)
        return Status.BOOKED if not (meaning or status) and self._blank_is_booked else STATUSES[meaning]

    def _look_up(self, field: str, value: str) -> str | None:
        if meaning := stated_meaning(self._profile, self._origin, field, value):
            return meaning
        if field == "type":
            return "booked" if is_plain_type(value) else None
        paired = meaning_in(phrases("paired_direction"), value) if field == "direction" else None
        return meaning_in(phrases(field), value) or paired

    def _directions_with_both_signs(self, records: Sequence[Record]) -> set[str]:
        """Among signed amounts, a type such as Debit that has both signs contradicts one of them."""
        signs = {
            (written(r, "type"), amount > 0)
            for r in records
            if isinstance(amount := r.values.get("amount"), Decimal) and amount
        }
        return {
            kind
            for kind, is_positive in signs
            if (kind, not is_positive) in signs
            and meaning_in(phrases("direction"), kind)
            and not self._profile.meaning("type", kind)
        }

    def _field_with_directions(self, records: Sequence[Record]) -> str:
        """A Type column gives the direction where no amount has a sign and its words are directions."""
        if not records or "debit" in records[0].values or "credit" in records[0].values:
            return ""
        if "direction" in records[0].values:
            return "direction"
        kinds = {written(record, "type") for record in records} - {""}
        if not kinds or any((record.number("amount") or 0) < 0 for record in records):
            return ""
        has_both = {self.meaning("direction", kind) for kind in kinds} >= {"debit", "credit"}
        return "type" if has_both or all(meaning_in(phrases("direction"), kind) for kind in kinds) else ""
