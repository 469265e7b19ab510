"""A rule, as users write it under `[[rules]]`, and the rules that apply where they write none."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from recon_dagster.core.money import ZERO
from recon_dagster.core.settings import Section
from recon_dagster.matching.clues.words import words_in

BY_HAND = "by hand"

_Names = Annotated[tuple[str, ...], BeforeValidator(lambda one: (one,) if isinstance(one, str) else one)]
_Offset = Annotated[int, Field(ge=-400, le=400)]
_Days = Annotated[tuple[_Offset, _Offset], BeforeValidator(lambda n: (-n, n) if isinstance(n, int) else n)]


class Rule(Section):
    """Every rule asks for the same amount and currency, and that nothing speaks against the match."""

    name: str = Field(min_length=1)
    """Shown beside each match that the rule makes."""
    days: _Days = (0, 5)
    """Business days from our date to theirs: `[-1, 5]` is one before to five after, and `3` is `[-3, 3]`."""
    equal: _Names = ()
    """Fields that must be filled and equal: `reference`, `counterparty`, `text`, `day` or one of your own."""
    reference: bool = False
    """A reference of one side must be found in the other's references or text."""
    names: bool = False
    """The name on one side must be found in the other's name or text."""
    lone_amount: bool = False
    """No other item of either side, matched or not, may have the amount."""
    wary: bool = False
    """The amount alone is enough only where equal amounts seldom belong to strangers.

    A total then needs a line that reads like a payment run.
    """
    tolerance: Decimal = Field(default=ZERO, ge=0)
    """The amounts may differ by this sum. The match shows the difference."""
    percent: Decimal = Field(default=ZERO, ge=0, le=50)
    """The amounts may differ by this percentage of ours, on top of `tolerance`."""
    group_ours: _Names = ()
    """Match the total of our items that share these fields, such as `batch`, `day` or `reference`."""
    group_theirs: _Names = ()
    """The same for their items."""
    sums: int = Field(default=0, ge=0, le=12)
    """Look for up to this many items that add up to one on the other side, by reference, name or group."""
    details: bool = False
    """Match an entry that the bank booked as a batch, when each payment in it has a partner."""
    reversals: bool = False
    """Match an item with the one that cancels it on its own side."""
    payee: str = ""
    """With `narrative`: the rule is only for our items with this name."""
    narrative: str = ""
    """With `payee`: the words under which that payee appears on their side."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.days[0] > self.days[1]:
            raise ValueError("days must run from the earlier to the later, as in [-1, 5].")
        if bool(self.payee.strip()) != bool(self.narrative.strip()):
            raise ValueError("payee and narrative go together. Write both.")
        is_grouped = bool(self.group_ours or self.group_theirs)
        if sum(map(bool, (is_grouped or self.sums, self.details, self.reversals))) > 1:
            raise ValueError("grouping or sums, details and reversals each need a rule of their own.")
        ties = (self.group_ours, self.group_theirs, self.reference or self.names or self.equal or self.payee)
        if self.sums == 1 or (self.sums and sum(map(bool, ties)) != 1):
            raise ValueError(
                "sums must be 2 or more. It needs reference, names, equal or payee, or else one group."
            )
        if (self.details or self.reversals) and (self.tolerance or self.percent or self.payee):
            raise ValueError("details and reversals take no tolerance, percent or payee.")
        return self

    @property
    def has_key(self) -> bool:
        """Whether a field must be equal that says more than the day does."""
        return bool(set(self.equal) - {"day"})

    @property
    def alias(self) -> frozenset[str]:
        """The two names that it says are one payee's."""
        return frozenset(" ".join(words_in(name)) for name in (self.payee, self.narrative))

    def allowance(self, our_amount: Decimal) -> Decimal:
        return self.tolerance + abs(our_amount) * self.percent / 100


DEFAULT_RULES = (
    Rule(name="batch details", details=True, days=(-2, 10)),
    Rule(name="batch details by reference", details=True, reference=True, days=(-2, 10)),
    Rule(name="reference", reference=True),
    Rule(name="reference, other date", reference=True, days=(-10, 60)),
    Rule(name="our batch", group_ours=("batch",), wary=True, days=(-2, 5)),
    Rule(name="their batch", group_theirs=("batch",), wary=True, days=(-2, 5)),
    Rule(name="name", names=True),
    Rule(name="reversal", reversals=True, days=(0, 10)),
    Rule(name="sum by reference", reference=True, sums=6, days=(-10, 60)),
    Rule(name="run by reference", group_ours=("reference",), wary=True, days=(-2, 5)),
    Rule(name="name, other date", names=True, lone_amount=True, days=(-5, 10)),
    Rule(name="sum by name", names=True, sums=5, days=(-2, 20)),
    Rule(name="amount and date", wary=True, days=(-1, 5)),
    Rule(name="day's total", group_ours=("day",), wary=True),
    Rule(name="part of a day", group_ours=("day",), wary=True, sums=12),
)
