"""Which edits of a definition may let a difference pass. A trial on today's files cannot price those."""

from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.settings.definition import CashDefinition, Compared, Definition, KeyedDefinition

# These say how the files are read, and the trial measures that as it does for any profile.
_READING = {"title", "signs", "currency", "ours", "theirs", "decimal_mark", "date_order"}
_STRICTER_WHEN_LOWER = {"tolerance", "percent", "grace_days"}


def loosened(before: Definition, after: Definition) -> list[str]:
    """The settings and compared columns that have changed in a way that is not known to be harmless."""
    if type(before) is not type(after):
        return ["the way of comparing"]
    if isinstance(before, KeyedDefinition) and isinstance(after, KeyedDefinition):
        return _loosened_by_key(before, after)
    old, new = dict(before), dict(after)
    return [
        name
        for name in old
        if name not in _READING
        and (new[name] > old[name] if name in _STRICTER_WHEN_LOWER else new[name] != old[name])
    ]


def strictest_like(new: Definition) -> Definition:
    """What the definition of a new reconciliation is set against."""
    if isinstance(new, CashDefinition):
        return CashDefinition(accounts=new.accounts, calendar=new.calendar)
    return new.model_copy(update={"compare": tuple(own.column for own in new.compared)})


def _loosened_by_key(before: KeyedDefinition, after: KeyedDefinition) -> list[str]:
    """Its cases carry no cash, so the trial measures nothing here."""
    found = ["key"] * (set(map(heading_key, before.key)) != set(map(heading_key, after.key)))
    found += ["compare"] * (bool(before.compare) != bool(after.compare))
    still = {heading_key(own.column): own for own in after.compared}
    found += [
        own.column for own in before.compared if not _is_as_strict(own, still.get(heading_key(own.column)))
    ]
    # A list of compared columns leaves the others out already.
    harmless = _READING | ({"ignore_columns"} if before.compare else set())
    in_use = {heading_key(name) for name in (*before.key, *(own.column for own in before.compared))}
    for side in Side:
        old, new = dict(before.profile(side)), dict(after.profile(side))
        if before.compare:
            moved = old.pop("columns").items() ^ new.pop("columns").items()
            found += sorted(name for name, _ in moved if heading_key(name) in in_use)
        found += [f"{side}.{name}" for name in old if name not in harmless and old[name] != new[name]]
    return list(dict.fromkeys(found))


def _is_as_strict(old: Compared, new: Compared | None) -> bool:
    if new is None:
        return False
    return not new.tolerance or (new.is_percent == old.is_percent and new.tolerance <= old.tolerance)
