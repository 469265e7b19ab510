"""What a search for cases looks through. It is stored, since reading every case's JSON would be too slow."""

from collections.abc import Iterable, Sequence

from recon_dagster.casebook.models import Case
from recon_dagster.casebook.tables import CASE_WORDS
from recon_dagster.core.money import plain, readable
from recon_dagster.core.text import folded
from recon_dagster.formats.numbers import parse_number
from recon_dagster.warehouse.tables import Connection


def index_cases(db: Connection, changed: Sequence[tuple[Case | None, Case]]) -> None:
    """Takes each case as it was, if it was, and as it is."""
    CASE_WORDS.delete(db, "case_id", [old.case_id for old, _ in changed if old])
    CASE_WORDS.insert(db, [{"case_id": case.case_id, "words": _words(case)} for _, case in changed])


def spellings(word: str) -> list[str]:
    """A case holds the word if its words contain one of these. An amount may be typed in any notation."""
    amounts = {abs(found) for mark in (".", ",") if (found := parse_number(word, mark)) is not None}
    # An exponent, as in the id 12E345678, could make an amount of any length.
    figures = [amount for amount in amounts if abs(amount.adjusted()) < 30]
    return sorted({folded(word), *(s for a in figures for s in (f" {plain(a)} ", f" {readable(a, 2)}"))})


def _words(case: Case) -> str:
    texts = [case.case_id, case.subject, case.summary, case.kind, case.partition_key, case.currency or ""]
    texts += [case.owner or "", "" if case.cash is None else plain(case.cash)]
    _gather((case.figures, case.detail, case.sources), texts)
    return f" {' '.join(folded(text).removeprefix('-') for text in dict.fromkeys(texts))} "


def _gather(values: Iterable[object], texts: list[str]) -> None:
    for value in values:
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, dict | list):
            _gather(value.values() if isinstance(value, dict) else value, texts)
