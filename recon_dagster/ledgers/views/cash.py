"""A file of cash entries, and the result of matching two sides, as JSON and as text."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice

from recon_dagster.core.canonical import RawJson, to_json
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, amount_text, cash_text
from recon_dagster.core.text import counted, listed, one_line, text_table
from recon_dagster.formats.bank.models import Entry, Statement, Status
from recon_dagster.ledgers.models import Fault, Item, Reading, Sent, Side
from recon_dagster.ledgers.rules.counting import Counted
from recon_dagster.ledgers.rules.reconcile import Matched, Result
from recon_dagster.matching import Match, Suggestion

MOST_SHOWN = 50
_MATCHES_AT_ONCE = 10_000
Json = dict[str, object]


def shortened(
    headings: Sequence[str], rows: Iterable[Sequence[str]], count: int, right: Sequence[str] = ()
) -> str:
    table = text_table(headings, islice(rows, MOST_SHOWN), right=right)
    return table + f"\n… and {count - MOST_SHOWN:,} more, which --json lists." * (count > MOST_SHOWN)


def faults_json(faults: Iterable[Fault]) -> list[Json]:
    return [{"kind": f.kind, "side": f.side, "text": f.text, "amount": f.amount} for f in faults]


def reading_json(file: Reading, statements: Sequence[Sent], faults: Sequence[Fault]) -> Json:
    entries = [
        {"item": item.number, "statement": number, **_entry_json(item.entry), "details": item.entry.details}
        | {"account": sent.statement.account, "currency": sent.statement.currency}
        for number, sent in enumerate(statements, 1)
        for item in sent.items
    ]
    return {
        "file": file.name,
        "format": statements[0].statement.format if statements else None,
        "statements": [_statement_json(sent.statement) for sent in statements],
        "entries": sorted(entries, key=lambda entry: entry["item"]),  # type: ignore[arg-type, return-value]
        "faults": faults_json(faults),
    }


def reading_text(statements: Sequence[Sent], faults: Sequence[Fault]) -> str:
    parts = []
    for sent in statements:
        own = sent.statement
        figures = [
            f"opening {amount_text(own.opening.amount, own.currency)}" if own.opening else "",
            f"{counted(len(own.booked), 'entry', 'entries')} of {amount_text(own.entry_sum, own.currency)}",
            f"closing {amount_text(own.closing.amount, own.currency)}" if own.closing else "",
            {True: "which adds up", False: "which does not add up", None: ""}[own.balances_add_up],
        ]
        name = " ".join(filter(None, (own.account, own.currency, f"({own.format})")))
        parts += [f"{one_line(name)}: {', '.join(filter(None, figures))}"]
        parts += [_items_table(sent.items, own.currency)] * bool(sent.items)
    return "\n\n".join([*parts, *(fault.text for fault in faults)])


def result_json(result: Result) -> Json:
    open_items = {
        side.value: [
            {"item": item.number, **_entry_json(item.entry), **_account_json(account)}
            for item, account in sorted(_open(result, side), key=lambda pair: pair[0].number)
        ]
        for side in Side
    }
    return {
        "agrees": result.agrees,
        "mirrored": result.prepared.mirrored,
        "matches": RawJson(_matches_json(result)),
        "suggestions": [
            _numbered(own, numbers) | {"reason": own.reason, "difference": own.difference}
            for account in result.accounts
            if account.outcome.suggestions and (numbers := _numbers([account]))
            for own in account.outcome.suggestions
        ],
        "unmatched": {side: [item["item"] for item in own] for side, own in open_items.items()},
        "differences": [],
        "open_items": open_items,
        "set_aside": {
            side.value: [
                {"item": item.number, "reason": reason, "amount": item.entry.amount, "currency": currency}
                for item, reason, currency in _set_aside(result, side)
            ]
            for side in Side
        },
        "statements": [
            {"side": side, "file": sent.file.name, **_statement_json(sent.statement)}
            for account in result.accounts
            for side, own in _sides(account)
            for sent in getattr(account.books.account, side)
            if sent not in own.repeats and _is_statement(sent)
        ],
        "faults": faults_json(result.faults),
        "notes": result.prepared.notes,
    }


def _matches_json(result: Result) -> Iterator[str]:
    """Made only for --json, and in pieces, since there may be a million."""
    numbers = _numbers(result.accounts)
    matches = sorted(
        (match for account in result.accounts for match in account.outcome.matches),
        key=lambda match: (not match.ours, min(map(numbers.__getitem__, match.ours or match.theirs))),
    )
    yield "["
    for at in range(0, len(matches), _MATCHES_AT_ONCE):
        some = matches[at : at + _MATCHES_AT_ONCE]
        rows = [_numbered(own, numbers) | {"rule": own.rule, "difference": own.difference} for own in some]
        yield ", " * bool(at) + to_json(rows)[1:-1]
    yield "]"


def _numbers(accounts: Sequence[Matched]) -> dict[str, int]:
    """Each item's number, by its id."""
    return {item.id: item.number for account in accounts for _, own in _sides(account) for item in own.items}


def _numbered(pairing: Match | Suggestion, numbers: dict[str, int]) -> Json:
    return {side: sorted(numbers[one] for one in getattr(pairing, side)) for side in ("ours", "theirs")}


def result_text(result: Result) -> str:
    parts = [
        *result.prepared.notes,
        *(part for account in result.accounts for part in _account_text(account)),
    ]
    for side in Side:
        for (reason, currency), own in grouped(_set_aside(result, side), lambda one: one[1:]).items():
            cash = cash_text(_sum(item for item, _, _ in own), currency)
            numbers = listed(item.number for item, _, _ in own)
            entries = counted(len(own), "entry", "entries")
            parts.append(f"Not counted in {side} ({reason}): {entries} of {cash} ({numbers}).")
    parts += [fault.text for fault in result.faults]
    return "\n\n".join([*parts, "The two sides agree." if result.agrees else "The two sides do not agree."])


def _account_text(account: Matched) -> Iterator[str]:
    books, outcome, currency = account.books, account.outcome, account.books.account.currency
    items = {item.id: item for _, own in _sides(account) for item in own.items}
    name = one_line(f"{books.account.name} {currency}")
    by_rule = ", ".join(
        f"{len(own):,} by {rule}" for rule, own in grouped(outcome.matches, lambda m: m.rule).items()
    )
    yield (
        f"{name}{': ' * bool(name)}{counted(len(books.ours.items), 'entry', 'entries')} in ours and "
        f"{len(books.theirs.items):,} in theirs make {counted(len(outcome.matches), 'match', 'matches')}"
        f"{f' ({by_rule})' * bool(by_rule)}."
    )
    unequal = [(match, match.rule) for match in outcome.matches if match.difference]
    suggested = [(suggestion, suggestion.reason) for suggestion in outcome.suggestions]
    for side in Side:
        if own := sorted(
            (items[one] for one in getattr(outcome.unmatched, side)), key=lambda item: item.number
        ):
            yield f"Only in {side}, {amount_text(_sum(own), currency)} in all\n{_items_table(own, currency)}"
    for title, why, pairings in (
        ("Matched within a tolerance", "Rule", unequal),
        ("Suggestions", "Why", suggested),
    ):
        rows = (
            [
                *(listed(sorted(items[one].number for one in ids)) for ids in pairing[:2]),
                amount_text(pairing.difference, currency),
                reason,
            ]
            for pairing, reason in pairings
        )
        if pairings:
            headings = ("Ours", "Theirs", "Difference", why)
            yield f"{title}\n{shortened(headings, rows, len(pairings), ['Difference'])}"


def _items_table(items: Sequence[Item], currency: str) -> str:
    def cells(item: Item) -> list[str]:
        entry = item.entry
        status = "" if entry.status is Status.BOOKED else f"({entry.status}) "
        words = one_line(f"{status}{entry.counterparty} {entry.text}", 60)
        references = one_line(" ".join(entry.references), 30)
        return [
            str(item.number),
            str(entry.row),
            str(entry.day or ""),
            amount_text(entry.amount, currency),
            references,
            words,
        ]

    headings = ("Item", "Row", "Date", "Amount", "Reference", "Text")
    return shortened(headings, map(cells, items), len(items), ("Item", "Row", "Amount"))


def _sides(account: Matched) -> list[tuple[Side, Counted]]:
    return [(Side.OURS, account.books.ours), (Side.THEIRS, account.books.theirs)]


def _open(result: Result, side: Side) -> Iterator[tuple[Item, Matched]]:
    for account in result.accounts:
        ids = set(getattr(account.outcome.unmatched, side))
        yield from ((item, account) for item in dict(_sides(account))[side].items if item.id in ids)


def _set_aside(result: Result, side: Side) -> list[tuple[Item, str, str]]:
    """Each with the reason and its currency."""
    aside = [
        (item, reason, account.books.account.currency)
        for account in result.accounts
        for item, reason in dict(_sides(account))[side].set_aside
    ]
    left_out = (sent for sent in result.prepared.left_out if sent.file.origin.side is side)
    aside += [(item, "account left out", sent.statement.currency) for sent in left_out for item in sent.items]
    return sorted(aside, key=lambda one: one[0].number)


def _is_statement(sent: Sent) -> bool:
    """A table is one only where it states a balance."""
    return sent.statement.format != "table" or bool(sent.statement.opening or sent.statement.closing)


def _sum(items: Iterable[Item]) -> Decimal:
    return sum((item.entry.amount for item in items), ZERO)


def _account_json(account: Matched) -> Json:
    return {"account": account.books.account.name, "currency": account.books.account.currency}


def _statement_json(statement: Statement) -> Json:
    opening, closing = statement.opening, statement.closing
    return {
        "account": statement.account,
        "currency": statement.currency,
        "opening": opening and opening.amount,
        "closing": closing and closing.amount,
        "entry_count": len(statement.booked),
        "entry_sum": statement.entry_sum,
        "balances_add_up": statement.balances_add_up,
        "opening_date": opening and opening.day,
        "closing_date": closing and closing.day,
        "sequence": statement.sequence,
    }


def _entry_json(entry: Entry) -> Json:
    return {
        "row": entry.row,
        "date": entry.day,
        "value_date": entry.value_on,
        "amount": entry.amount,
        "references": entry.references,
        "id": entry.bank_id,
        "counterparty": entry.counterparty,
        "text": entry.text,
        "batch": entry.batch,
        "status": entry.status,
    }
