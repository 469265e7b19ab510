"""What a household's latest delivery replaced, and the transactions between the two."""

from collections.abc import Sequence
from decimal import Decimal

from recon_dagster.holdings.models import BalanceKind, Document, Transaction, match_key
from recon_dagster.holdings.models.reviews import Position, Renewal
from recon_dagster.holdings.rules.household.positions import PositionMaker
from recon_dagster.holdings.rules.household.snapshots import History, Snapshot


def renewal_of(
    history: History,
    held: dict[Snapshot, list[Position]],
    maker: PositionMaker,
    entries: Sequence[tuple[Document, Transaction]],
    reported: Sequence[Document],
) -> Renewal | None:
    """`reported` are all the files of reported values, or none if the newest is outdated."""
    baselines = {new: _baseline(new) for new in held if new.replaced}
    renewed = {new: old for new, old in baselines.items() if not _corrects_to_known_value(new, old, reported)}
    if not renewed:
        return None
    # Money that moves to an account which the same export gains or loses has not left the household.
    files = {new.document for new in renewed}
    old_files = {snapshot.document for old in renewed.values() for snapshot in old}
    before = [
        *(s for old in renewed.values() for s in old),
        *(s for s in history.closed if s.document in old_files),
    ]
    after = [new for new in held if new in renewed or (new.document in files and not new.replaced)]
    unchanged = {match_key(snapshot.account) for snapshot in held if snapshot not in after} - {""}

    def lies_between(document: Document, entry: Transaction) -> bool:
        own = [new for new in renewed if match_key(new.account) == match_key(entry.account)]
        return (bool(own) or match_key(entry.account) not in unchanged) and any(
            old.as_of < entry.traded_on <= new.as_of
            if old.as_of and new.as_of
            else document.round > old.document.round
            for new in own or renewed
            for old in renewed[new]
        )

    return Renewal(
        [position for snapshot in before for position in maker.positions(snapshot.document, snapshot.lines)],
        [position for snapshot in after for position in held[snapshot]],
        [entry for document, entry in entries if lies_between(document, entry)],
    )


def _baseline(snapshot: Snapshot) -> list[Snapshot]:
    """A correction is compared with what the corrected file was compared with."""
    old = snapshot.replaced
    while all(map(snapshot.is_same_day, old)) and (older := [each for s in old for each in s.replaced]):
        old = older
    return old


def _corrects_to_known_value(new: Snapshot, old: Sequence[Snapshot], reported: Sequence[Document]) -> bool:
    """Whether it corrects the same day's file, with a total known beforehand. Reconciliation checks that."""

    def totals(snapshot: Snapshot) -> list[Decimal]:
        return [b.amount for b in snapshot.document.contents.balances if b.kind == BalanceKind.TOTAL]

    if any(map(new.is_dated_apart, old)):
        return False
    is_restated = sum(document.round >= old[0].document.round for document in reported) > 1
    is_reported = bool(reported) and reported[-1].round < new.document.round and not is_restated
    return is_reported or (bool(totals(new)) and totals(new) == totals(old[0]))
