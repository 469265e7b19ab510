"""Gives each account of a stored reconciliation its partition, and keeps that when the account is renamed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

from recon_dagster.core.canonical import slug
from recon_dagster.ledgers.models import Sent, Side
from recon_dagster.ledgers.models.stored import StoredAccount


def with_account(opening: Sent, others: Sequence[Sent]) -> Sent:
    """A list of the items open at the start often names no account. It is then of its side's only one."""
    side, statement = opening.file.origin.side, opening.statement
    names = {other.statement.account for other in others if other.file.origin.side is side}
    if statement.account or len(names) != 1:
        return opening
    return replace(opening, statement=replace(statement, account=names.pop()))


def with_keys(
    accounts: Sequence[StoredAccount], known: Sequence[StoredAccount], taken: Collection[str]
) -> list[StoredAccount]:
    """People's matches and signatures belong to a key, so an account keeps the one that held its files.

    Their side decides first. `taken` are all the keys in use, also in other reconciliations.
    """
    keys: dict[int, str] = {}
    holders = {sender: old.partition_key for old in known for sender in old.senders}
    for side in (Side.THEIRS, Side.OURS):
        for at, account in enumerate(accounts):
            held = (holders.get(sender) for sender in account.senders if sender.startswith(side))
            if at not in keys and (key := next((k for k in held if k and k not in keys.values()), None)):
                keys[at] = key
    is_keyed = any(account.is_keyed for account in accounts)
    by_name = {_name(old): old.partition_key for old in known if old.is_keyed == is_keyed}
    for at, account in enumerate(accounts):
        if at not in keys:
            keys[at] = _new_key(account, by_name, set(keys.values()), taken)
    return [replace(account, partition_key=keys[at]) for at, account in enumerate(accounts)]


def _new_key(
    account: StoredAccount, by_name: Mapping[str, str], given: set[str], taken: Collection[str]
) -> str:
    if (key := by_name.get(_name(account))) and key not in given:
        return key
    name = _name(account)
    keys = (slug(f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(key for key in keys if key not in given and key not in taken)


def _name(account: StoredAccount) -> str:
    return "-".join(filter(None, (account.reconciliation, account.name.replace(" ", ""), account.currency)))
