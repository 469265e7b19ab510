"""What each row's status, type and direction mean: by the profile, then an answer, then the usual words."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from recon_dagster.engine.cases.table_questions import answered_meaning
from recon_dagster.formats.bank.models import Status
from recon_dagster.formats.tables.profiles import meaning_in, value_key
from recon_dagster.formats.tables.reading import Record
from recon_dagster.ledgers.models import Origin
from recon_dagster.ledgers.readers.amounts import written
from recon_dagster.ledgers.readers.vocabulary import DIRECTIONS, PAIRED_DIRECTIONS, STATUSES, TYPE_WORDS
from recon_dagster.ledgers.settings.definition import CashProfile

_STATUSES = {
    "booked": Status.BOOKED,
    "pending": Status.PENDING,
    "ignore": Status.IGNORED,
    None: Status.UNKNOWN,
}
_SIGNS = {"debit": -1, "credit": 1, None: None}
_ALL_DIRECTIONS = {name: (*DIRECTIONS[name], *PAIRED_DIRECTIONS[name]) for name in DIRECTIONS}


class Meanings:
    def __init__(self, records: Sequence[Record], profile: CashProfile, origin: Origin) -> None:
        self._profile, self._origin = profile, origin
        self._meaning = cache(self._look_up)
        self.unknown_types: dict[str, int] = {}  # each with its first row
        self.direction_field = self._field_with_directions(records)
        # Some tables give a status only to the rows that are not booked.
        statuses = {written(record, "status") for record in records} - {""}
        self._blank_is_booked = all(self._meaning("status", status) != "booked" for status in statuses)

    def sign(self, record: Record) -> int | None:
        return _SIGNS[self._meaning("direction", record.text(self.direction_field) or "")]

    def status(self, record: Record) -> Status:
        kind, status = written(record, "type"), written(record, "status")
        by_type = self._meaning("type", kind) if kind else "booked"
        if by_type is None and self.direction_field != "type":
            self.unknown_types.setdefault(kind, record.row)
        if by_type in ("pending", "ignore"):
            return _STATUSES[by_type]
        meaning = self._meaning("status", status)
        return Status.BOOKED if not (meaning or status) and self._blank_is_booked else _STATUSES[meaning]

    def _look_up(self, field: str, value: str) -> str | None:
        origin = self._origin
        stated = self._profile.meaning(field, value)
        if meaning := stated or answered_meaning(origin.answers, origin.source, field, value):
            return meaning
        if field == "type":
            return "booked" if TYPE_WORDS.issuperset(re.findall(r"[^\W_]+", value_key(value))) else None
        usual: Mapping[str, Sequence[str]] = STATUSES if field == "status" else _ALL_DIRECTIONS
        return meaning_in(usual, value)

    def _field_with_directions(self, records: Sequence[Record]) -> str:
        """A Type column gives the direction where no amount has a sign and its words are directions."""
        if not records or "debit" in records[0].values or "credit" in records[0].values:
            return ""
        if "direction" in records[0].values:
            return "direction"
        kinds = {written(record, "type") for record in records} - {""}
        if not kinds or any((record.number("amount") or 0) < 0 for record in records):
            return ""
        has_both = {self._meaning("direction", kind) for kind in kinds} >= {"debit", "credit"}
        return "type" if has_both or all(meaning_in(DIRECTIONS, kind) for kind in kinds) else ""
