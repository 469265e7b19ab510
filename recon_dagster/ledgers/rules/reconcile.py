"""From both sides' files to matches: sort into accounts, count each entry once, settle the signs, match."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from recon_dagster import matching
from recon_dagster.casebook.questions import Question
from recon_dagster.core.calendars import add_business_days, business_day_numbers
from recon_dagster.core.money import amount_text
from recon_dagster.formats.bank.models import joined
from recon_dagster.ledgers.models import Fault, FaultKind, Item, Origin, Reading, Sent, Side, statements_sent
from recon_dagster.ledgers.rules.accounts import Account, sort_into_accounts
from recon_dagster.ledgers.rules.counting import Counted, count
from recon_dagster.ledgers.settings.definition import CashDefinition

SIGNS = "signs"
_SHORTEST_ID = 6  # anything shorter may be a row's number


@dataclass(frozen=True)
class Books:
    """What counts on each side of one account."""

    account: Account
    ours: Counted
    theirs: Counted

    @cached_property
    def items(self) -> tuple[list[matching.Item], list[matching.Item]]:
        """Both sides for `matching`, each with the signs of its own files."""
        return (
            for_matching(self.ours.items, self.theirs.items, self.account.currency),
            for_matching(self.theirs.items, self.ours.items, self.account.currency),
        )


@dataclass(frozen=True)
class Prepared:
    """All that follows from the files before anything is matched."""

    books: list[Books]
    mirrored: bool  # if so, our signs are turned round for matching
    left_out: list[Sent]
    notes: list[str]
    questions: list[Question]  # those that are not of one account's `Counted`


@dataclass(frozen=True)
class Matched:
    books: Books
    outcome: matching.Outcome  # names each item by its `id`
    faults: list[Fault]


@dataclass(frozen=True)
class Result:
    prepared: Prepared
    accounts: list[Matched]
    faults: list[Fault]  # those of every account, and of the whole
    questions: list[Question]

    @property
    def agrees(self) -> bool:
        is_open = any(own.outcome.unmatched.ours or own.outcome.unmatched.theirs for own in self.accounts)
        return not (is_open or self.faults or self.questions)


def reconcile(ours: Sequence[Reading], theirs: Sequence[Reading], definition: CashDefinition) -> Result:
    prepared = prepare(ours, theirs, definition)
    accounts = []
    for books in prepared.books:
        faults = [*books.ours.faults, *books.theirs.faults, *_opening_faults(books, prepared.mirrored)]
        faults += _defined_opening_faults(books, definition)
        accounts.append(Matched(books, match(books, definition, mirrored=prepared.mirrored), faults))
    faults = [fault for account in accounts for fault in account.faults]
    if not any(books.ours.items and books.theirs.items for books in prepared.books):
        text = "Nothing was compared: no account has booked entries on both sides in one currency."
        faults.append(Fault(FaultKind.NOTHING_COMPARED, text))
    counting = [q for books in prepared.books for q in (*books.ours.questions, *books.theirs.questions)]
    return Result(prepared, accounts, faults, [*prepared.questions, *counting])


def prepare(ours: Sequence[Reading], theirs: Sequence[Reading], definition: CashDefinition) -> Prepared:
    """Each side's files are in order of arrival."""
    found = sort_into_accounts([*statements_sent(ours), *statements_sent(theirs)], definition)
    books = [Books(account, count(account.ours), count(account.theirs)) for account in found.accounts]
    mirrored, doubts = settle_signs(books, definition, ours[0].origin if ours else Origin(Side.OURS))
    notes = ["The two sides' signs are mirrored, so ours were turned round."] * mirrored
    questions = [question for file in (*ours, *theirs) for question in file.questions]
    return Prepared(
        books, mirrored, found.left_out, notes + found.notes, questions + found.questions + doubts
    )


def match(
    books: Books,
    definition: CashDefinition,
    *,
    mirrored: bool,
    kept: Sequence[matching.Pairing] = (),
    broken: Sequence[matching.Pairing] = (),
) -> matching.Outcome:
    ours, theirs = books.items
    return matching.match(
        matching.mirrored(ours) if mirrored else ours,
        theirs,
        definition.ordered_rules,
        kept=kept,
        broken=broken,
        calendar=business_day_numbers(definition.calendar),
    )


def settle_signs(
    books: Sequence[Books], definition: CashDefinition, origin: Origin
) -> tuple[bool, list[Question]]:
    """Whether they are mirrored: for all accounts alike, or an account with every sign wrong would agree."""
    stated = definition.signs if definition.signs != "auto" else origin.answers.to(origin.source, SIGNS, "")
    if stated:
        return stated == "mirrored", []
    ours, theirs = ([item for own in books for item in own.items[at]] for at in (0, 1))
    signs = matching.compare_signs(ours, theirs)
    # Where both sides say which way the money went, only the books of two parties mirror each other.
    statements = (sent.statement for own in books for sent in (*own.account.ours, *own.account.theirs))
    if signs.mirrored and all(statement.says_in_or_out for statement in statements):
        text = (
            "What comes in on one side goes out on the other. Are they two parties' records of one another?"
        )
        return False, [_signs_question(origin, text, likelier=False)]
    if signs.mirrored is not None:
        return signs.mirrored, []

    def left_open(mirrored: bool) -> int:
        return sum(len(match(own, definition, mirrored=mirrored).unmatched.ours) for own in books)

    # Amounts alone cannot tell where each has its opposite, or where fees make them all differ.
    mirrored = left_open(True) < left_open(False)
    text = (
        "Some amounts fit as they are written, and some only with the opposite sign. Are the signs mirrored?"
    )
    return mirrored, [_signs_question(origin, text, likelier=mirrored)] * bool(signs.alike and signs.opposite)


def _signs_question(origin: Origin, text: str, *, likelier: bool) -> Question:
    choices = {"same": "One payment has the same sign on both sides.", "mirrored": "It has opposite signs."}
    choices = dict(reversed(choices.items())) if likelier else choices
    return Question(origin.source, SIGNS, "", text, choices, profile_line=f'signs = "{next(iter(choices))}"')


def _defined_opening_faults(books: Books, definition: CashDefinition) -> Iterator[Fault]:
    """Only files that reach back to the day of the definition's balances can bear them out."""
    defined = definition.accounts.get(books.account.name)
    if not defined or not (opening := defined.opening):
        return
    next_day = add_business_days(opening.day, 1, definition.calendar)
    for side, counted in zip(Side, (books.ours, books.theirs), strict=True):
        starts = [sent.statement.opening for sent in getattr(books.account, side)]
        if counted.opening is None or not any(own and own.day and own.day <= next_day for own in starts):
            continue
        before = (item.entry.amount for item in counted.items if (item.entry.day or date.min) <= opening.day)
        stated, given = sum(before, counted.opening), getattr(opening, side)
        if stated != given:
            text = (
                f"The definition gives {amount_text(given, books.account.currency)} as the balance of {side} "
                f"on {opening.day}, and the files make it {amount_text(stated, books.account.currency)}."
            )
            yield Fault(FaultKind.OPENINGS_DIFFER, text, side, stated - given)


def _opening_faults(books: Books, mirrored: bool) -> list[Fault]:
    """With every entry matched, different opening balances would still leave the accounts apart."""
    if books.ours.opening is None or books.theirs.opening is None:
        return []
    ours, theirs = -books.ours.opening if mirrored else books.ours.opening, books.theirs.opening
    text = (
        f"Our side starts from {amount_text(ours, books.account.currency)} "
        f"and theirs from {amount_text(theirs, books.account.currency)}. "
        "Entries from before these files must explain the difference."
    )
    return [Fault(FaultKind.OPENINGS_DIFFER, text, amount=theirs - ours)] * (ours != theirs)


def for_matching(items: Sequence[Item], others: Sequence[Item], currency: str) -> list[matching.Item]:
    # A sender's own id is a reference only where the other side quotes it. Elsewhere it would tell against.
    quoted = {text for other in others for text in (*other.entry.references, other.entry.bank_id)}
    return [_item(item, currency, quoted) for item in items]


def _item(item: Item, currency: str, quoted: Collection[str]) -> matching.Item:
    entry = item.entry
    is_quoted = len(entry.bank_id) >= _SHORTEST_ID and entry.bank_id in quoted
    details = [
        matching.Detail(own.amount, own.references, own.counterparty, own.text, own.iban)
        for own in entry.details
        if own.amount is not None
    ]
    is_whole = len(details) == len(entry.details)
    words = (
        []
        if is_whole
        else [text for own in entry.details for text in (own.counterparty, *own.references, own.text)]
    )
    found = matching.Item(
        item.id,
        entry.day or date.min,
        entry.amount,
        currency,
        (*entry.references, entry.bank_id) if is_quoted else entry.references,
        entry.counterparty,
        joined([entry.text, *words]) if words else entry.text,
        details=tuple(details) if is_whole else (),
        iban=entry.iban,
    )
    has_fields = entry.batch or entry.bank_id
    return found._replace(fields={"batch": entry.batch, "id": entry.bank_id}) if has_fields else found
