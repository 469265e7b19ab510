"""The statement that an accountant signs: read from the warehouse, and laid out in lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from recon_dagster.core import clock
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.core.text import counted, markdown_table, markdown_text, one_line, text_table
from recon_dagster.engine.bench import Signature, Statement, StatementLine
from recon_dagster.engine.contract import Workspace
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.models.stored import PER, Booked, Entered, ItemKind, StoredAccount, difference_of
from recon_dagster.ledgers.rules.balancing import Position, Standing, days_needed
from recon_dagster.ledgers.settings import LedgersSettings
from recon_dagster.ledgers.tables import ENTERED, ITEMS, SIGNATURES
from recon_dagster.ledgers.tables.queries import booked_of, items_where, script, side_states
from recon_dagster.warehouse.tables import Connection, select

_ITEMS_IN_REPORT = 200
_SECTIONS = {
    Side.OURS: "Add: in the books, and not yet at the bank",
    Side.THEIRS: "Less: at the bank, and not yet in the books",
}


def position_of(
    db: Connection, account: StoredAccount, day: date | None, items: str = ITEMS.name
) -> Position:
    """Without a day, at the last that their files reach. Only the open items leave the database."""
    key, states = account.partition_key, side_states(db, account.partition_key)
    day = day or states[Side.THEIRS].reach or states[Side.OURS].reach or clock.today()
    rows = ENTERED.rows(db, partition_key=key)
    entered = grouped((Entered(*(row[name] for name in ENTERED.names[1:])) for row in rows), lambda e: e.side)
    days = sorted({one for side in Side for one in days_needed(states[side], entered[side], day)})
    moved: dict[str, dict[date, Decimal]] = {side: dict.fromkeys(days, ZERO) for side in Side}
    cleared: dict[str, Decimal] = defaultdict(Decimal)
    sums = db.execute(script("moved", items), {"key": key, "days": days})
    for side, until, all_entries, in_matches in sums.fetchall():
        moved[side][until] = all_entries
        cleared[side] += in_matches if until == day else ZERO
    was_open = (
        f"day <= $day AND kind != '{ItemKind.BEFORE_OPENING}' AND (cleared_on IS NULL OR cleared_on > $day)"
    )
    unequal = select(db, script("unequal", items), {"key": key, "day": day})
    return Position(
        account,
        day,
        {side: Standing(states[side], entered[side], moved[side], account.currency) for side in Side},
        items_where(db, key, was_open, {"day": day}, items),
        cleared[Side.THEIRS] - cleared[Side.OURS],
        [(booked_of(row), row["difference"]) for row in unequal],
    )


def statement_of(
    workspace: Workspace, db: Connection, position: Position, obstacles: Sequence[str]
) -> Statement:
    signatures = []
    for row in reversed(SIGNATURES.rows(db, partition_key=position.account.partition_key)):
        # The run that changes a statement shows it before it has recorded the lapse.
        if row["day"] == position.day and row["fingerprint"] != position.fingerprint:
            row["lapsed_at"] = row["lapsed_at"] or clock.now()
        signatures.append(Signature(**{name: row[name] for name in Signature.__dataclass_fields__}))
    return Statement(
        position.account.label,
        position.account.currency,
        position.day,
        position.bank,
        position.books,
        position.unexplained,
        list(_lines(position, sorted(set(workspace.settings(LedgersSettings).age_bands)))),
        list(_notes(position)),
        obstacles,
        [side.value for side, own in position.sides.items() if not own.states_balance(position.day)],
        position.fingerprint,
        next((signature for signature in signatures if signature.day == position.day), None),
        signatures,
    )


def signature_text(statement: Statement) -> str:
    if (signature := statement.signature) is None:
        return "Not signed."
    signed = f"{signature.signed_by}, {signature.signed_at:%Y-%m-%d %H:%M} UTC"
    return (
        f"The signature has lapsed: it changed after {signed}."
        if signature.lapsed_at
        else f"Signed by {signed}."
    )


def statement_text(statement: Statement) -> str:
    table = text_table(_headings(statement), _cells(statement, "· "), right=_headings(statement)[2:])
    title = f"Reconciliation of {one_line(statement.account)} at the end of {statement.day}"
    return "\n\n".join([title, table, "\n".join(map(one_line, _closing_words(statement)))])


def statement_markdown(statement: Statement) -> str:
    title = f"# {markdown_text(statement.account)}\n\n## Reconciliation at the end of {statement.day}"
    table = markdown_table(_headings(statement), _cells(statement, "· "))
    table = table.replace("| --- | --- | --- |\n", "| --: | --: | --: |\n", 1)
    return "\n\n".join([title, table, *map(markdown_text, _closing_words(statement))]) + "\n"


def _lines(position: Position, bands: Sequence[int]) -> Iterator[StatementLine]:
    (books, from_books), (bank, from_bank) = (position.sides[side].balance(position.day) for side in Side)
    yield StatementLine("balance", "Balance per bank", bank, note=from_bank)
    for side, title in _SECTIONS.items():
        own = [item for item in position.open_items if item.side is side]
        yield StatementLine("section", f"{title} ({len(own):,})", -difference_of(own))
        for band, items in grouped(own, lambda item: _band((position.day - item.day).days, bands)).items():
            yield StatementLine("band", band, -difference_of(items))
            for item in items:
                note = "open at the start" * (item.kind is ItemKind.BROUGHT_FORWARD)
                age = (position.day - item.day).days
                yield StatementLine("item", _label(item), -difference_of([item]), item.day, age, note)
    if position.differences or position.unequal:
        yield StatementLine(
            "section", "Less: differences in matches, not yet in the books", -position.differences
        )
        if earlier := position.differences - sum(difference for _, difference in position.unequal):
            yield StatementLine("item", "Before this month", -earlier)
        for item, difference in position.unequal:
            yield StatementLine(
                "item", _label(item), -difference, item.cleared_on, note=f"matched: {item.rule}"
            )
    yield StatementLine("total", "What the books should show", position.expected)
    yield StatementLine("balance", "Balance per books", books, note=from_books)
    yield StatementLine("total", "Unexplained difference", position.unexplained)


def _label(item: Booked) -> str:
    return one_line(item.words, 120) or f"Row {item.row}"


def _band(age: int, bands: Sequence[int]) -> str:
    for first, last in zip((0, *(band + 1 for band in bands)), bands, strict=False):
        if age <= last:
            return f"{first} to {last} days old"
    return f"Over {bands[-1]} days old"


def _notes(position: Position) -> Iterator[str]:
    yield from position.account.notes
    for side, standing in position.sides.items():
        for reason, (entries, cash) in standing.state.set_aside.items():
            cash = position.account.signed(side, cash)
            figures = (
                f"{counted(entries, 'entry', 'entries')} of {amount_text(cash, position.account.currency)}"
            )
            yield f"Not counted in the files of the {PER[side]} ({reason}): {figures}."
    if start := position.sides[Side.OURS].state.defined_on:
        yield f"The account starts at the end of {start}. Entries up to then are not matched."


def _headings(statement: Statement) -> tuple[str, ...]:
    return "Line", "Date", "Age", "Items", statement.currency or "Amount"


def _cells(statement: Statement, indent: str) -> Iterator[list[str]]:
    items = 0
    for line in statement.lines:
        items = items + 1 if line.kind == "item" else 0
        if items == _ITEMS_IN_REPORT + 1:
            yield [f"{indent * 2}… and more, which the workbook lists", "", "", "", ""]
        if items <= _ITEMS_IN_REPORT:
            depth = {"band": 1, "item": 2}.get(line.kind, 0)
            figure = "not known" if line.amount is None else amount_text(line.amount, statement.currency)
            label = f"{indent * depth}{one_line(line.label, 60)}{f' ({line.note})' * bool(line.note)}"
            age = "" if line.age_days is None else str(line.age_days)
            yield [label, str(line.day or ""), age, *((figure, "") if depth else ("", figure))]


def _closing_words(statement: Statement) -> list[str]:
    return [signature_text(statement), *statement.obstacles, *statement.notes]
