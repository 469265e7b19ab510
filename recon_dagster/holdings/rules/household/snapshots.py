"""Which of a household's position files count for which account. A file's name alone decides nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.holdings.models import Document, Line, is_held_away, match_key
from recon_dagster.holdings.rules.asset_types import is_balance_row
from recon_dagster.holdings.rules.likeness import PLAN_NAME, nearly
from recon_dagster.holdings.rules.phrases import account_name
from recon_dagster.holdings.rules.questions import CLOSED_ACCOUNT, EVERY_SOURCE, SAME_ACCOUNT

_REPLACES, _ADDS, _IGNORE = "replaces", "adds", "ignore"
# From one export to the next, reinvested income adds to a quantity and prices move a value.
_QUANTITY_DRIFT, _VALUE_DRIFT = Decimal("0.05"), Decimal("0.2")
_SHORTEST_PERIOD = timedelta(days=7)  # exports that are closer may be two accounts' for one review


@dataclass(eq=False)
class Snapshot:
    """One account as one file has it."""

    document: Document
    account: str
    lines: list[Line] = field(default_factory=list)
    replaced: list["Snapshot"] = field(default_factory=list)

    @property
    def key(self) -> str:
        """The row tells apart two households' accounts of one name."""
        row = self.lines[0].row if self.lines else 0
        return f"{self.document.sha256[:12]}/{match_key(self.account)}/{row}"

    @cached_property
    def as_of(self) -> date | None:
        return max((line.as_of for line in self.lines if line.as_of), default=None)

    @cached_property
    def held_away(self) -> set[bool]:
        return {is_held_away(line.source) for line in self.lines} or {False}

    @cached_property
    def securities(self) -> dict[str, list[Line]]:
        held = grouped(self.lines, lambda line: match_key(line.symbol or line.name or line.identifier))
        return {label: lines for label, lines in held.items() if not is_balance_row(label)} or held

    def is_same_day(self, other: "Snapshot") -> bool:
        return self.as_of is not None and self.as_of == other.as_of

    def is_dated_apart(self, other: "Snapshot") -> bool:
        return bool(self.as_of and other.as_of and self.as_of != other.as_of)


class History:
    """Applies position files in order of delivery."""

    def __init__(self, documents: Sequence[Document], answers: Answers) -> None:
        self._answers = answers
        self.questions: list[Question] = []
        self.all = [snapshot for document in documents for snapshot in _snapshots(document)]
        standing: dict[object, list[Snapshot]] = defaultdict(list)
        for snapshot in self.all:
            self._apply(snapshot, standing[snapshot.document.role, match_key(snapshot.account)])
        latest = [snapshot for rivals in standing.values() for snapshot in rivals]
        self.closed = [s for s in latest if answers.to(EVERY_SOURCE, CLOSED_ACCOUNT, s.key)]
        self.current = [snapshot for snapshot in latest if snapshot not in self.closed]

    def left_out_by(self, snapshot: Snapshot) -> str:
        """The later file that renews the other accounts of this one's file, and lacks it."""
        return snapshot.document.left_out_by or next(
            (
                later.document.name
                for later in self.all
                if any(old.document is snapshot.document for old in later.replaced)
                and not (later.is_same_day(snapshot) and not later.document.has_path_of(snapshot.document))
            ),
            "",
        )

    def notes(self) -> Iterator[str]:
        """Only what a reader might not expect: a newer export of a named account needs no remark."""
        replaced = {old for snapshot in self.all for old in snapshot.replaced}
        for snapshot in self.all:
            name = snapshot.document.name
            if snapshot in self.closed:
                yield f"{name} is not used for {snapshot.account or 'its account'}, which is closed."
            elif snapshot not in self.current and snapshot not in replaced:
                yield f"{name} is not used for {snapshot.account or 'its account'}: another is more recent."
            for old in snapshot.replaced if snapshot in self.current and not snapshot.account else ():
                if not old.document.has_path_of(snapshot.document):
                    yield f"{name} replaced {old.document.name}, and neither names its account."

    def _apply(self, snapshot: Snapshot, rivals: list[Snapshot]) -> None:
        verdicts = {rival: _is_same_account(rival, snapshot, is_alone=len(rivals) == 1) for rival in rivals}
        earlier = [rival for rival, is_same in verdicts.items() if is_same]
        unsure = earlier or [rival for rival, is_same in verdicts.items() if is_same is None]
        if newer := [rival for rival in earlier if _is_older(snapshot, rival)]:
            # Under the same name it may be a correction, and the date may be what it corrects.
            if not (unsure := [rival for rival in newer if rival.document.has_path_of(snapshot.document)]):
                return
            earlier = [rival for rival in unsure if _figures(rival) == _figures(snapshot)]
        if unsure and (not earlier or (earlier[1:] and not _is_numbered(snapshot.account))):
            rival = max(reversed(unsure), key=lambda each: len(each.securities.keys() & snapshot.securities))
            if (answer := self._answer(_question(rival, snapshot))) == _IGNORE:
                return
            earlier = [] if answer == _ADDS else [rival]
        snapshot.replaced = earlier
        rivals[:] = [*(rival for rival in rivals if rival not in earlier), snapshot]

    def _answer(self, question: Question) -> str:
        """The likeliest stands in while the question is open and the household withheld."""
        if not (answer := self._answers.to(question.source, question.kind, question.thing)):
            self.questions.append(question)
        return answer or next(iter(question.choices))


def _snapshots(document: Document) -> list[Snapshot]:
    found: dict[str, Snapshot] = {}
    contents = document.contents
    named = [*(line.account for line in contents.lines), *(balance.account for balance in contents.balances)]
    for account in dict.fromkeys(named):
        if account is not None:
            found.setdefault(match_key(account), Snapshot(document, account))
    for line in contents.lines:
        snapshot = found[match_key(line.account)]
        same_spelling = line.account == snapshot.account
        snapshot.lines.append(line if same_spelling else replace(line, account=snapshot.account))
    return list(found.values())


def _is_same_account(earlier: Snapshot, later: Snapshot, *, is_alone: bool) -> bool | None:
    """Of two with one account name, or with none. None where only a person can tell.

    `is_alone` is whether the household has had just one account of that name.
    """
    same_path, is_dated_apart = later.document.has_path_of(earlier.document), later.is_dated_apart(earlier)
    if not earlier.held_away & later.held_away and not same_path:
        return False  # a held-away copy of a connected account, which the duplication check must see
    shared = earlier.securities.keys() & later.securities
    if _is_numbered(later.account):
        return True if shared or is_dated_apart else None
    if earlier.document.round == later.document.round and not (is_dated_apart or same_path or later.account):
        return False  # as likely two accounts on one model, so both count and the duplication check asks
    may_drift = later.document.folder == earlier.document.folder and not later.is_same_day(earlier)
    kept = sum(
        _is_kept(earlier.securities[key], later.securities[key], may_drift=may_drift) for key in shared
    )
    fewer, more = sorted((len(earlier.securities), len(later.securities)))
    is_similar = 2 * len(shared) > fewer
    if is_similar and 2 * len(shared) >= more and 2 * kept >= len(shared):
        return True
    is_next_period = earlier.as_of and later.as_of and abs(later.as_of - earlier.as_of) >= _SHORTEST_PERIOD
    if later.account and is_alone and is_similar and may_drift and is_next_period:
        return True
    return None if later.account or same_path or is_similar else False


def _is_numbered(account: str) -> bool:
    """A number names one account. "IRA" may be anyone's, at any broker."""
    return any(map(str.isdigit, PLAN_NAME.sub("", account.casefold())))


def _is_kept(before: Sequence[Line], after: Sequence[Line], *, may_drift: bool) -> bool:
    is_counted = all(line.quantity for line in (*before, *after))
    old, new = (
        sum(((line.quantity if is_counted else line.market_value) or ZERO for line in lines), ZERO)
        for lines in (before, after)
    )
    return nearly(new, old, (_QUANTITY_DRIFT if is_counted else _VALUE_DRIFT) * may_drift)


def _is_older(snapshot: Snapshot, rival: Snapshot) -> bool:
    return bool(snapshot.as_of and rival.as_of and snapshot.as_of < rival.as_of)


def _figures(snapshot: Snapshot) -> set[tuple[object, ...]]:
    return {(line.symbol, line.name, line.quantity, line.market_value) for line in snapshot.lines}


def _question(earlier: Snapshot, later: Snapshot) -> Question:
    def described(snapshot: Snapshot) -> str:
        return quoted(snapshot.document.name) + (f" as of {snapshot.as_of}" if snapshot.as_of else "")

    choices = {
        _REPLACES: "It is the same account, and the later file replaces the earlier.",
        _ADDS: "They are two accounts, and both count.",
        _IGNORE: "The later file is out of date, and is set aside.",
    }
    is_other = earlier.securities.keys().isdisjoint(later.securities) and not _is_numbered(later.account)
    likeliest = _ADDS if is_other else _IGNORE if _is_older(later, earlier) else _REPLACES
    both = f"Both hold {account_name(later.account)}" if later.account else "Neither names its account"
    return Question(
        EVERY_SOURCE,
        SAME_ACCOUNT,
        f"{earlier.key} {later.key}",
        f"For {later.document.household}, {described(later)} came after {described(earlier)}. {both}, "
        "and their positions do not show whether the later is an update. "
        "Does it replace the earlier, or is it another account?",
        {likeliest: choices[likeliest]} | choices,
        rows=[
            Source(s.document.delivery_id, line.row, line.excerpt)
            for s in (earlier, later)
            for line in s.lines[:2]
        ],
        cash={
            next((line.currency or "" for line in earlier.lines), ""): abs(
                sum(((line.market_value or ZERO) * (line.fx_rate or 1) for line in earlier.lines), ZERO)
            )
        },
    )
