"""Adding up a reader's tallies for the mapping page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.engine.cases.table_questions import value_kind
from recon_dagster.engine.sources.contract import Placement, Preview, RowState, Tally
from recon_dagster.engine.sources.editing import Draft
from recon_dagster.formats.tables.profiles import as_written, value_key


@dataclass(frozen=True)
class Sum:
    rows: int
    cash: Mapping[str, Decimal]


@dataclass(frozen=True)
class Value:
    """A type, status or code, with the rows that have it."""

    field: str
    entry: str
    total: Sum
    read_as: Sequence[str]  # empty if nothing lists it
    chosen: str  # the meaning that the profile itself gives it


def by_state(preview: Preview) -> dict[RowState, Sum]:
    return {state: _sum(own for own in preview.tallies if own.state is state) for state in RowState}


def values_of(preview: Preview, placement: Placement, draft: Draft) -> Iterator[Value]:
    """Field by field: the unknown ones, the known ones, and those that only the profile has."""
    for field in placement.meanings:
        lists = draft.meanings(placement.within, field).items()
        own = {value_key(entry): (entry, meaning) for meaning, entries in lists for entry in entries}
        met = [(stated, t) for t in preview.tallies for stated in t.stated if stated.field == field]
        found = {
            key: Value(
                field,
                same[0][0].entry,
                _sum(tally for _, tally in same),
                sorted({s.meaning or "" for s, _ in same}) if all(s.meaning for s, _ in same) else (),
                own.get(key, ("", ""))[1],
            )
            for key, same in grouped(met, lambda pair: value_key(pair[0].entry)).items()
        }
        for question in preview.questions:
            if question.kind == value_kind(field) and question.thing not in found:
                entry, total = as_written(question.thing), Sum(question.row_count, question.cash)
                found.setdefault(entry, Value(field, entry, total, (), ""))
        yield from sorted(
            found.values(), key=lambda v: (bool(v.read_as and not v.chosen), value_key(v.entry))
        )
        for key, (entry, meaning) in own.items():
            if key not in found and meaning in placement.meanings[field]:
                yield Value(field, entry, Sum(0, {}), [meaning], meaning)


def _sum(tallies: Iterable[Tally]) -> Sum:
    by_currency = grouped(tallies, lambda tally: tally.currency)
    cash = {code: sum((own.cash for own in by_currency[code]), ZERO) for code in sorted(by_currency)}
    rows = sum(tally.rows for own in by_currency.values() for tally in own)
    return Sum(rows, {code: amount for code, amount in cash.items() if amount})
