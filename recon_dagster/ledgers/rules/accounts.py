"""Sorts both sides' statements into accounts. Only entries of one account and currency can match."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import can_mean, is_currency
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import toml_text
from recon_dagster.ledgers.models import Sent, Side
from recon_dagster.ledgers.settings.definition import CashDefinition, account_key

WHICH_ACCOUNT, WHICH_CURRENCY = "which_account", "which_currency"
_SEPARATE, _LEAVE_OUT, _UNNAMED = "separate", "leave_out", "same"
_MOST_ASKED = 5  # many unknown names are a column of categories, which one line of the definition mends
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z0-9]{11,30}")
_WITH_SORT_CODE = re.compile(r"\d{6} (\d{8})")


@dataclass(frozen=True)
class Account:
    name: str  # the definition's, or else as their side writes it; blank if no file names one
    currency: str  # blank if nothing names one
    ours: Sequence[Sent]
    theirs: Sequence[Sent]


@dataclass
class Sorted:
    accounts: list[Account] = field(default_factory=list)
    left_out: list[Sent] = field(default_factory=list)  # by `ignore_accounts` or an answer
    notes: list[str] = field(default_factory=list)  # what was taken for granted
    questions: list[Question] = field(default_factory=list)


def sort_into_accounts(statements: Sequence[Sent], definition: CashDefinition) -> Sorted:
    """`statements` are those of both sides, each side's in order of arrival."""
    result, ignored = Sorted(), set(map(account_key, definition.ignore_accounts))
    spelt = _one_spelling(statements, definition)
    names = {}
    for sent in statements:
        written = sent.statement.account
        if ignored.isdisjoint(map(account_key, (written, _WITH_SORT_CODE.sub(r"\1", written), spelt[sent]))):
            names[sent] = spelt[sent]
        else:
            result.left_out.append(sent)
    currencies = {sent: _currency(sent, names, definition, result) for sent in names}
    for currency, own in sorted(grouped(names, currencies.__getitem__).items()):
        _pair_up({sent: names[sent] for sent in own}, currency, definition, result)
    return result


def _pair_up(names: dict[Sent, str], currency: str, definition: CashDefinition, result: Sorted) -> None:
    """Adds the accounts of one currency."""
    by_side = grouped(names, lambda sent: sent.file.origin.side)
    ours, theirs = (grouped(by_side[side], names.__getitem__) for side in Side)
    partners = _partners(ours, theirs.keys(), definition, result)
    renamed = {name: partner or name for name, partner in partners.items() if partner != _LEAVE_OUT}
    # Their side may name no account, and then takes our name for it.
    blank = next((name for name, partner in partners.items() if partner == ""), "")
    renamed |= {name: blank for name, partner in partners.items() if partner == ""}
    result.left_out += [sent for name in ours if name not in renamed for sent in ours[name]]
    mine = grouped((s for s in by_side[Side.OURS] if names[s] in renamed), lambda s: renamed[names[s]])
    others = grouped(by_side[Side.THEIRS], lambda sent: names[sent] or blank)
    result.accounts += [
        Account(name, currency, mine[name], others[name]) for name in sorted({*mine, *others})
    ]


def _one_spelling(statements: Sequence[Sent], definition: CashDefinition) -> dict[Sent, str]:
    """Each statement's account under the definition's name, or else its IBAN, or else its first spelling."""
    known = {
        account_key(one): name for name, own in definition.accounts.items() for one in (name, *own.names)
    }
    if len(definition.accounts) == 1:
        known[""] = next(iter(definition.accounts))
    theirs_first = sorted(statements, key=lambda sent: sent.file.origin.side is Side.OURS)
    written = {
        sent: _without_currency(sent.statement.account, sent.statement.currency) for sent in theirs_first
    }
    for name in written.values():
        if _IBAN.fullmatch(account_key(name)):
            known.setdefault(account_key(name), name)
    ibans = [key for key in known if _IBAN.fullmatch(key)]
    # Those with a sort code first, so that the bare number can join the one that holds it.
    coded = {name: found[1] for name in written.values() if (found := _WITH_SORT_CODE.fullmatch(name))}
    for name in (*coded, *written.values()):
        if account_key(name) not in known:
            holding = [known[iban] for iban in ibans if _is_part_of(name, iban)]
            holding = holding or list({known[account_key(n)] for n in coded if coded[n] == name})
            holding = holding or [known[number] for number in [coded.get(name)] if number in known]
            known[account_key(name)] = holding[0] if len(holding) == 1 else name
    return {sent: known[account_key(name)] for sent, name in written.items()}


def _without_currency(account: str, currency: str) -> str:
    return re.sub(rf"(?<=\d)\W*{currency}$", "", account) if currency.isalpha() else account


def _is_part_of(name: str, iban: str) -> bool:
    """A national number, such as 37040044/532013000, ends its IBAN and has the bank's code in it."""
    *bank, number = re.split(r"[/ ]+", name)
    number = account_key(number).lstrip("0")
    rest = iban.removesuffix(number)
    starts_there = rest[-1:] == "0" or not rest[-1:].isdigit() or len(number) >= 8
    return len(number) >= 6 and rest != iban and starts_there and all(account_key(p) in rest for p in bank)


def _currency(sent: Sent, names: dict[Sent, str], definition: CashDefinition, result: Sorted) -> str:
    """A table without a currency, or with only a sign, is in the one that its account is known to have."""
    mark, origin = sent.statement.currency, sent.file.origin
    if is_currency(mark):
        return mark
    defined = definition.accounts.get(names[sent])
    stated = (defined and defined.currency) or definition.currency
    of_account = (other.statement.currency for other in names if names[other] == names[sent])
    for codes in ([stated or ""], of_account, (other.statement.currency for other in names)):
        if known := sorted({code for code in codes if is_currency(code)}):
            break
    fitting = [code for code in known if can_mean(mark, code)]
    if len(fitting) < 2:
        return fitting[0] if fitting else mark if known else ""
    question = Question(
        origin.source,
        WHICH_CURRENCY,
        names[sent],
        f"In which currency are the entries of {origin.side} that name none?",
        {code: f"They are in {code}." for code in fitting},
        profile_line=f"[{origin.side}.columns]\ncurrency = \"'{fitting[0]}'\"",
        rows=[_source(sent)],
    )
    answer = origin.answers.to(question.source, question.kind, question.thing)
    result.questions += [question] * (answer is None)
    return answer or mark


def _partners(
    ours: dict[str, list[Sent]], theirs: Collection[str], definition: CashDefinition, result: Sorted
) -> dict[str, str]:
    """For each of our names in one currency: their name for it, or its own, or that it is left out."""
    partners = {name: name for name in ours}
    free = [name for name in theirs if name not in ours]
    asked = []
    for name in (name for name in ours if name not in theirs):
        origin = ours[name][0].file.origin
        answer = origin.answers.to(origin.source, WHICH_ACCOUNT, account_key(name))
        if answer is not None:
            partners[name] = {_SEPARATE: name, _UNNAMED: ""}.get(answer, answer)
        elif len(ours) == len(theirs) == 1 and _can_be_taken_as_one(name, free[0], definition):
            partners[name] = free[0]
            if name and free[0]:
                result.notes.append(f"Our account {quoted(name)} is taken to be their {quoted(free[0])}.")
        elif free and name not in definition.accounts:
            asked.append(_which_account(name, ours[name], free, is_one_of_many=len(ours) > len(theirs) + 1))
            if len(ours) == len(theirs) == 1 and not _are_two_bank_numbers(name, free[0]):
                partners[name] = free[0]  # the likeliest answer, so that the other differences show
    result.questions += asked[:_MOST_ASKED]
    return partners


def _can_be_taken_as_one(ours: str, theirs: str, definition: CashDefinition) -> bool:
    """The books call an account 1200 or Bank. Two bank numbers, or two such names, are two accounts."""
    is_defined = ours in definition.accounts or theirs in definition.accounts
    return not ours or not theirs or (not is_defined and _is_bank_number(ours) != _is_bank_number(theirs))


def _is_bank_number(name: str) -> bool:
    return sum(map(str.isdigit, name)) >= 7


def _are_two_bank_numbers(ours: str, theirs: str) -> bool:
    """A long code in the books, such as 51200000, is no IBAN and seldom as long as the bank's number."""
    one, other = account_key(ours), account_key(theirs)
    are_alike = len(one) == len(other) or bool(_IBAN.fullmatch(one) and _IBAN.fullmatch(other))
    return are_alike and _is_bank_number(ours) and _is_bank_number(theirs)


def _which_account(
    name: str, statements: Sequence[Sent], free: Iterable[str], *, is_one_of_many: bool
) -> Question:
    first = statements[0]
    choices = {other or _UNNAMED: f"It is their {other or 'one account'}." for other in free}
    ours = f"our account {quoted(name)}" if name else "our side, which names none"
    names = ", ".join(map(toml_text, filter(None, (name, next(iter(free))))))
    hint = ' If that column holds categories, write account = "" under [ours.columns].' * is_one_of_many
    return Question(
        first.file.origin.source,
        WHICH_ACCOUNT,
        account_key(name),
        f"Which of their accounts is {ours}?{hint}",
        choices | {_SEPARATE: "None of them.", _LEAVE_OUT: "It is no part of this reconciliation."},
        lasting=True,
        profile_line=f"[accounts.main]\nnames = [{names}]",
        rows=[_source(first)],
        cash={first.statement.currency: sum((abs(s.statement.entry_sum) for s in statements), ZERO)},
    )


def _source(sent: Sent) -> Source:
    return Source(sent.file.origin.delivery_id, sent.statement.row, sent.label)
