"""How many fields a reading has right, and whether each wrong one was flagged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recon_dagster.core.text import counted, text_table
from recon_dagster.formats.trade_items import ExtractionResult
from recon_dagster.trades.models import Extraction, Key, extraction_result


@dataclass(frozen=True)
class Miss:
    email: str
    trade_id: int
    field: Key
    expected: object
    read: object
    flagged: bool


@dataclass(frozen=True)
class Score:
    emails: int
    fields: int
    right: int
    unflagged: int
    emails_flagged_needlessly: int
    emails_passed: int  # with no case
    share_passed: float
    misses: Sequence[Miss]

    def text(self) -> str:
        share = self.right / self.fields if self.fields else 1
        headline = (
            f"{counted(self.emails, 'e-mail')}: {self.right:,} of {self.fields:,} fields right "
            f"({share:.1%}), {self.unflagged:,} wrong without a flag. "
            f"{self.emails_flagged_needlessly:,} read right but flagged. "
            f"{self.emails_passed:,} pass with no case ({self.share_passed:.1%})."
        )
        rows = [
            [m.email, str(m.trade_id), m.field, str(m.expected), str(m.read), "yes" if m.flagged else "NO"]
            for m in self.misses
        ]
        headings = ("E-mail", "Murex id", "Field", "Expected", "Read", "Flagged")
        return f"{text_table(headings, rows)}\n\n{headline}" if rows else headline


def score(examples: Sequence[tuple[str, ExtractionResult, Extraction]]) -> Score:
    """A trade that is missed or made up has all its fields wrong. `legal_entity` is not the reading's."""
    fields = needless = 0
    misses: list[Miss] = []
    for name, expected, extraction in examples:
        ids = {item.trade_id for item in expected.items} | {trade.trade_id for trade in extraction.trades}
        fields += len(ids) * len(Key)
        own = list(_misses(name, expected, extraction))
        is_whole = all(getattr(item, key) is not None for item in expected.items for key in Key)
        needless += bool(extraction.doubts) and is_whole and not own
        misses += own
    unflagged = sum(not miss.flagged for miss in misses)
    passed = sum(not extraction.doubts for _, _, extraction in examples)
    share = round(passed / len(examples), 4)
    return Score(len(examples), fields, fields - len(misses), unflagged, needless, passed, share, misses)


def _misses(name: str, expected: ExtractionResult, extraction: Extraction) -> Iterator[Miss]:
    wanted = {item.trade_id: item for item in expected.items}
    read = {item.trade_id: item for item in extraction_result(extraction.trades).items}
    for trade_id in wanted | read:
        for key in Key:
            should, got = (getattr(items.get(trade_id), key, None) for items in (wanted, read))
            if should != got or (trade_id in wanted) != (trade_id in read):
                flagged = any(
                    not doubt.trade_ids
                    or (trade_id in doubt.trade_ids and (doubt.key in (None, key) or trade_id not in wanted))
                    for doubt in extraction.doubts
                )
                yield Miss(name, trade_id, key, should, got, flagged)
