"""Which household each row of a file belongs to: by its own column, by its account, or by its folder."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question, merged
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import CENT, ZERO, readable
from recon_dagster.formats.files import InputFile
from recon_dagster.holdings.models import (
    Balance,
    BalanceKind,
    Contents,
    Entry,
    Line,
    Role,
    Unread,
    UnreadKind,
    match_key,
)
from recon_dagster.holdings.models.reviews import total_value
from recon_dagster.holdings.rules import questions
from recon_dagster.holdings.tables import ENTRIES

EVERY_HOUSEHOLD = ""  # in place of a name, for what names none, such as the firm's sleeves
_FILLERS = frozenset({"the", "family", "household", "and"})


@dataclass(frozen=True)
class Shares:
    by_household: Mapping[str, Contents]
    questions: Sequence[Question] = field(default_factory=list)


def share_out(
    file: InputFile, contents: Contents, folder: str | None, accounts: Mapping[str, str], answers: Answers
) -> Shares:
    """`folder` is the inbox's subfolder, and None outside the inbox. `accounts` is `households.csv`."""
    others = (entry for kind in ENTRIES for entry in getattr(contents, kind))
    leading: Sequence[Entry] = contents.lines or list(others)
    owners = _Owners(file, leading, accounts, answers)
    names = list(owners.names.values())
    if folder is None and not names:
        return Shares({EVERY_HOUSEHOLD: contents})
    if folder and len(names) < 2:
        question = questions.about_household(folder, names[0] if names else folder)
        answer = answers.to(question.source, question.kind, question.thing)
        if not names or _is_like(folder, names[0]) or answer == "same":
            return Shares({folder: contents})
        if not answer:
            other = Unread(UnreadKind.HOUSEHOLD, names[0], getattr(leading[0], "row", 0), bears_on_value=True)
            return Shares({folder: replace(contents, unread=[*contents.unread, other])})
    if not names and leading and not contents.sleeves:
        cure = (
            "Drop it in inbox/holdings/<household>/, give it a household column, or list its accounts in "
            "reference/holdings/households.csv."
        )
        raise file.error("it is in no household's folder", cure=cure)
    return _divided(file, contents, owners)


class _Owners:
    def __init__(
        self, file: InputFile, entries: Sequence[Entry], listed: Mapping[str, str], answers: Answers
    ) -> None:
        self._listed, self._answers = listed, answers
        self._in_file: dict[str, set[str]] = defaultdict(set)
        stated = dict.fromkeys((entry.household, _account(entry)) for entry in entries)
        for household, account in stated:
            known = listed.get(match_key(account))
            if household and known and not _is_like(household, known):
                problem = (
                    f"account {quoted(account)} is under {quoted(household)}, and listed for {quoted(known)}"
                )
                raise file.error(problem, cure="Correct the file or households.csv.")
            if household and account:
                self._in_file[match_key(account)].add(match_key(household))
        self.names: dict[str, str] = {}
        for name in filter(None, (self._name(household, account) for household, account in stated)):
            self.names.setdefault(match_key(name), name)

    def of(self, entry: Entry) -> str | None:
        return self.names.get(match_key(self._name(entry.household, _account(entry))))

    def is_set_aside(self, account: str) -> bool:
        return self._answer(account) == Role.IGNORE

    def _name(self, household: str | None, account: str) -> str | None:
        beside = self._in_file.get(match_key(account), set())
        answered = None if self.is_set_aside(account) else self._answer(account)
        only = next(iter(beside)) if len(beside) == 1 else None
        return household or only or self._listed.get(match_key(account)) or answered

    def _answer(self, account: str) -> str | None:
        return self._answers.to(questions.EVERY_SOURCE, questions.UNKNOWN_ACCOUNT, match_key(account))


def _divided(file: InputFile, contents: Contents, owners: _Owners) -> Shares:
    parts = {kind: grouped(getattr(contents, kind), owners.of) for kind in ENTRIES}
    ownerless = [entry for kind in ENTRIES if kind != "sleeves" for entry in parts[kind].get(None, [])]
    of_the_file = [e for e in ownerless if contents.lines and isinstance(e, Balance) and e.account is None]
    unknown = [e for e in ownerless if e not in of_the_file and not owners.is_set_aside(_account(e))]
    if blank := [entry for entry in unknown if not _account(entry)]:
        place = f"row {row}" if (row := getattr(blank[0], "row", 0)) else ""
        raise file.error(
            "a row names neither its household nor its account", place=place, cure="Fill one in."
        )
    for total in (balance for balance in of_the_file if balance.kind == BalanceKind.TOTAL):
        if len(owners.names) == 1 and None not in parts["lines"]:
            parts["balances"].setdefault(next(iter(owners.names.values())), []).append(total)
            continue
        _require_whole(file, contents.lines, total)
        # The firm's total vouches for each household's sum, once every row has its household.
        for name, lines in () if unknown else parts["lines"].items():
            parts["balances"].setdefault(name, []).append(
                replace(total, amount=total_value(lines), currency=None)
            )
    strays = dict.fromkeys(entry.account for entry in unknown if isinstance(entry, Line))
    unread = [*contents.unread, *(Unread(UnreadKind.ACCOUNT, account) for account in strays)]
    shares = {
        name: Contents(**{kind: parts[kind].get(name, []) for kind in ENTRIES}, unread=unread)
        for name in owners.names.values()
    }
    if shared := parts["sleeves"].get(None):
        shares[EVERY_HOUSEHOLD] = Contents(sleeves=shared, unread=contents.unread)
    return Shares(shares, merged(map(_question, unknown)))


def _require_whole(file: InputFile, lines: Sequence[Line], total: Balance) -> None:
    if abs((summed := total_value(lines)) - total.amount) > CENT * len(lines):
        problem = (
            f"its households add up to {readable(summed, 2)}, and its total is {readable(total.amount, 2)}"
        )
        raise file.error(problem, cure="Export it again, with every row.")


def _question(entry: Entry) -> Question:
    question = questions.about_account(_account(entry))
    if not isinstance(entry, Line):
        return question
    cash = {entry.currency or "": abs(entry.market_value or ZERO) * (entry.fx_rate or 1)}
    return replace(question, rows=[Source(0, entry.row, entry.excerpt)], cash=cash)


def _account(entry: Entry) -> str:
    return getattr(entry, "account", None) or ""


def _is_like(one: str, other: str) -> bool:
    """`Larchmere` and `The Larchmere Family`."""
    first, second = (set(re.findall(r"[^\W_]+", match_key(name))) - _FILLERS for name in (one, other))
    return first == second
