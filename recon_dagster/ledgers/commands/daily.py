"""`recon ledgers …` on the stored accounts: all that the desk's matching pages do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

import typer

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import amount_text
from recon_dagster.core.text import counted, listed, one_line, text_table
from recon_dagster.engine.bench import BenchItem, Group, Groups, Search
from recon_dagster.engine.contract import Report, Step, Workspace
from recon_dagster.engine.options import Person, Reason, person
from recon_dagster.ledgers import actions
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.tables.queries import accounts_where, get_account
from recon_dagster.ledgers.views import bench, offers
from recon_dagster.ledgers.views.statement import statement_text
from recon_dagster.warehouse.tables import Connection

Account = Annotated[
    str, typer.Argument(help="Its partition key, or its reconciliation's name if that has no other.")
]
Words = Annotated[str, typer.Option("--search", help="Words of a name, reference, amount or date.")]
Limit = Annotated[int, typer.Option(min=1, max=10_000_000, help="The most to list.")]
Ids = Annotated[list[str] | None, typer.Option(help="An open item's id. Repeat for more.")]
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], help="Default: the last day that their files reach."),
]
_THEN_RUN = "`recon run` brings the cases in step."


def open_items(workspace: Workspace, account: Account, search: Words = "", limit: Limit = 200) -> Report:
    """List an account's open items on both sides, and the suggestions for them."""
    with _reading(workspace, account) as (db, key):
        sides = {
            side.value: bench.open_items(db, key, side.value, Search(search, limit), ()) for side in Side
        }
        suggestions = bench.suggestions(db, key, Search(search, limit))
        currency = get_account(db, key).currency

    def text() -> str:
        parts = [
            f"Open in {side}: {counted(own.count, 'item')} of {amount_text(own.total, currency)}\n"
            + _items_table(own.items, currency)
            for side, own in sides.items()
            if own.items
        ]
        parts += [f"Suggestions\n{_groups_table(suggestions, currency)}"] * bool(suggestions.groups)
        return "\n\n".join(parts) or f"No open item{' was found' * bool(search)}."

    return Report({**sides, "suggestions": suggestions}, text)


def matches(workspace: Workspace, account: Account, search: Words = "", limit: Limit = 50) -> Report:
    """List an account's matches, the newest first."""
    with _reading(workspace, account) as (db, key):
        found, currency = bench.matches(db, key, Search(search, limit)), get_account(db, key).currency
    return Report(found, lambda: _groups_table(found, currency) if found.groups else "No match was found.")


def match(
    workspace: Workspace,
    account: Account,
    ours: Ids = None,
    theirs: Ids = None,
    suggestion: Annotated[str | None, typer.Option(help="A suggestion's id, in place of its items.")] = None,
    reason: Reason = "",
    by: Person = None,
) -> Report:
    """Match open items, or accept a suggestion. A difference needs a reason."""
    with _changing(workspace, account, by) as (step, key):
        if suggestion:
            offered = bench.suggestions(step.db, key, Search(limit=10_000_000)).groups
            chosen = next((group for group in offered if group.id == suggestion.strip().upper()), None)
            if chosen is None or ours or theirs:
                raise ReconError(
                    "Give the id of a suggestion that `recon ledgers open` lists, or else items."
                )
            ours, theirs = [item.id for item in chosen.ours], [item.id for item in chosen.theirs]
        made = actions.match(step, key, ours or (), theirs or (), reason)
    waits = f"Not matched yet: a second person must confirm case {made.awaits_case}."
    return Report(made, lambda: waits if made.awaits_case else f"Made match {made.id}. {_THEN_RUN}")


def unmatch(
    workspace: Workspace,
    account: Account,
    match_id: Annotated[
        str, typer.Argument(metavar="ID", help="The match's id, or that of one of its items.")
    ],
    reason: Reason = "",
    by: Person = None,
) -> Report:
    """Break a match. No rule joins its items again."""
    with _changing(workspace, account, by) as (step, key):
        broken = actions.unmatch(step, key, match_id, reason)
    return Report(broken, lambda: f"Broke match {broken.id}. {_THEN_RUN}")


def rules(workspace: Workspace, account: Account) -> Report:
    """List the rules that people's matches suggest, with what each would have matched."""
    with _reading(workspace, account) as (db, key):
        found, currency = offers.offers(workspace, db, key), get_account(db, key).currency

    def text() -> Iterator[str]:
        for offer in found:
            table = _groups_table(Groups(offer.would_match, len(offer.would_match)), currency)
            yield f"{offer.id} ({offer.state}): {one_line(offer.text)}" + f"\n{table}" * bool(
                offer.would_match
            )

    return Report(found, lambda: "\n\n".join(text()) or "No rule is on offer.")


def learn(
    workspace: Workspace,
    account: Account,
    rule_id: Annotated[str, typer.Argument(metavar="ID", help="From `recon ledgers rules`.")],
    decline: Annotated[
        bool, typer.Option("--decline", help="Say no. This undoes a learnt rule's matches.")
    ] = False,
    by: Person = None,
) -> Report:
    """Say yes to a rule that is on offer."""
    with _changing(workspace, account, by) as (step, key):
        offer = actions.answer_offer(step, key, rule_id, not decline)
    return Report(offer, lambda: f"The rule is {offer.state}. `recon run` applies that.")


def statement(workspace: Workspace, account: Account, day: Day = None) -> Report:
    """Show the reconciliation statement. Exit 1 while something keeps it from being signed."""
    with _reading(workspace, account) as (db, key):
        shown = bench.statement(workspace, db, key, day.date() if day else None)
    return Report(shown, lambda: statement_text(shown), not shown.obstacles)


def balance(
    workspace: Workspace,
    account: Account,
    amount: Annotated[str, typer.Option(help="As the statement shows it: an overdraft is negative.")],
    day: Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], help="It is the balance at this day's end.")],
    side: Annotated[Side, typer.Option(help="Whose balance it is.")] = Side.OURS,
    by: Person = None,
) -> Report:
    """Enter a balance that a side's files do not state."""
    with _changing(workspace, account, by) as (step, key):
        shown = actions.enter_balance(step, key, side.value, day.date(), amount)
    return Report(shown, lambda: statement_text(shown))


def sign(
    workspace: Workspace,
    account: Account,
    day: Day = None,
    fingerprint: Annotated[
        str | None, typer.Option(help="Refuse unless the statement still has this one.")
    ] = None,
    by: Person = None,
) -> Report:
    """Sign the statement. Nothing may be unexplained."""
    with _changing(workspace, account, by) as (step, key):
        signed = actions.sign(step, key, day.date() if day else None, fingerprint)
    return Report(signed, lambda: statement_text(signed))


@contextmanager
def _reading(workspace: Workspace, account: str) -> Iterator[tuple[Connection, str]]:
    _require_warehouse(workspace)
    with workspace.warehouse.read() as db:
        yield db, _key(db, account)


@contextmanager
def _changing(workspace: Workspace, account: str, by: str | None) -> Iterator[tuple[Step, str]]:
    _require_warehouse(workspace)
    with workspace.acting(person(workspace, by)) as step:
        yield step, _key(step.db, account)


def _require_warehouse(workspace: Workspace) -> None:
    if not workspace.warehouse_file.exists():
        raise ReconError(
            f"Nothing is stored at {workspace.home}. Set RECON_HOME, or drop files and `recon run`."
        )


def _key(db: Connection, typed: str) -> str:
    accounts, wanted = accounts_where(db, is_keyed=False), typed.strip().lower()
    for name in ("partition_key", "label", "reconciliation"):
        if len(found := [own for own in accounts if getattr(own, name).lower() == wanted]) == 1:
            return found[0].partition_key
    known = listed((own.partition_key for own in accounts), 40) or "none yet"
    raise ReconError(f"{quoted(typed)} is not one account of cash entries. They are: {known}.")


def _items_table(items: Sequence[BenchItem], currency: str) -> str:
    rows = (
        [
            item.id,
            str(item.day),
            amount_text(item.amount, currency),
            one_line(item.reference, 30),
            _name(item, 60),
        ]
        for item in items
    )
    return text_table(("Id", "Date", "Amount", "Reference", "Text"), rows, right=["Amount"])


def _groups_table(found: Groups, currency: str) -> str:
    def side(items: Sequence[BenchItem]) -> str:
        if len(items) != 1:
            return counted(len(items), "item")
        return f"{items[0].day} {amount_text(items[0].amount, currency)} {_name(items[0], 24)}"

    def why(group: Group) -> str:
        waits = group.awaits_case and f"awaits case {group.awaits_case}"
        return ", ".join(filter(None, (group.why, group.made_by, group.reason, waits)))

    rows = (
        [g.id, side(g.ours), side(g.theirs), amount_text(g.difference, currency), why(g)]
        for g in found.groups
    )
    table = text_table(("Id", "Ours", "Theirs", "Difference", "Why"), rows, right=["Difference"])
    return table + f"\n… and {found.count - len(found.groups):,} more." * (found.count > len(found.groups))


def _name(item: BenchItem, limit: int) -> str:
    return one_line(f"{item.counterparty} {item.text}", limit)


COMMANDS: dict[str, Callable[..., Report]] = {
    "open": open_items,
    "matches": matches,
    "match": match,
    "unmatch": unmatch,
    "rules": rules,
    "learn": learn,
    "statement": statement,
    "balance": balance,
    "sign": sign,
}
