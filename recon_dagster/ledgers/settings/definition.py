"""A reconciliation as users define it, in `reference/ledgers/NAME.toml`."""

import re
from collections.abc import Collection, Mapping
from datetime import date
from decimal import Decimal
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from recon_dagster.core.calendars import WEEKDAYS, CalendarName
from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO
from recon_dagster.core.settings import Section
from recon_dagster.formats.settings import DateOrder, DecimalMark
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.profiles import Profile
from recon_dagster.ledgers.models import Side
from recon_dagster.matching import DEFAULT_RULES, Rule

NAME_FIELDS = ("counterparty", "counterparty_2")
REFERENCE_FIELDS = ("reference", "reference_2", "reference_3", "reference_4")
TEXT_FIELDS = ("text", "text_2", "text_3", "text_4")
RULE_FIELDS = ("reference", "counterparty", "text", "day", "batch", "id")
_TOLERANCE = re.compile(r"(.+):\s*([0-9]{1,18}(?:\.[0-9]{1,10})?|\.[0-9]{1,10})\s*(%?)")


def account_key(name: str) -> str:
    """Spaces, punctuation and letter case make no other account."""
    return re.sub(r"[\W_]+", "", name).upper()


def _currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError(f"{quoted(code)} is not a currency. Write its ISO code, such as EUR.")
    return code.upper()


def _with_known_fields(rule: Rule) -> Rule:
    for setting in ("equal", "group_ours", "group_theirs"):
        if unknown := [name for name in getattr(rule, setting) if name not in RULE_FIELDS]:
            raise ValueError(
                f"{setting} names {quoted(unknown[0])}. The fields are {', '.join(RULE_FIELDS)}."
            )
    return rule


_Currency = Annotated[str, AfterValidator(_currency)]
_Texts = Annotated[tuple[str, ...], BeforeValidator(lambda one: (one,) if isinstance(one, str) else one)]


class CashProfile(Profile):
    FIELDS: ClassVar[Collection[str]] = (
        "date", "value_date", "amount", "debit", "credit", "direction", "balance", "currency", "account",
        "type", "status", "batch", "id", "iban",
        *NAME_FIELDS, *REFERENCE_FIELDS, *TEXT_FIELDS,
    )  # fmt: skip
    MEANINGS: ClassVar[Mapping[str, Collection[str]]] = {
        "status": ("booked", "pending", "ignore"),
        "direction": ("debit", "credit"),
        "type": ("booked", "pending", "ignore"),
    }


class Opening(Section):
    """Each balance has the sign that its own side's entries have."""

    day: date
    """The balances are those at the end of this day."""
    ours: Decimal
    theirs: Decimal


class AccountDefinition(Section):
    names: _Texts = ()
    """What the files of either side call it."""
    currency: _Currency | None = None
    opening: Opening | None = None


class CashDefinition(Section):
    """Two lists of cash entries, matched by rules."""

    title: str = ""
    signs: Literal["auto", "same", "mirrored"] = "auto"
    """`mirrored` where money coming in has opposite signs on the two sides."""
    currency: _Currency | None = None
    """For files that name none."""
    calendar: CalendarName = WEEKDAYS
    grace_days: int = Field(5, ge=0, le=400)
    """Business days for which an open item waits for its partner before it becomes a case."""
    tolerance: Decimal = Field(ZERO, ge=0)
    """After all rules, entries with the same reference or name match if they differ by no more than this."""
    percent: Decimal = Field(ZERO, ge=0, le=50)
    """The same as a percentage of our amount, on top of `tolerance`."""
    ours: CashProfile = CashProfile()
    theirs: CashProfile = CashProfile()
    accounts: dict[str, AccountDefinition] = Field({})
    ignore_accounts: _Texts = ()
    rules: tuple[Annotated[Rule, AfterValidator(_with_known_fields)], ...] = ()
    default_rules: bool | None = None
    """Whether the default rules follow those above. Unless it is set, they do only where there are none."""

    @model_validator(mode="after")
    def _name_each_once(self) -> Self:
        keys = [
            key for name, own in self.accounts.items() for key in set(map(account_key, (name, *own.names)))
        ]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"accounts gives {quoted(twice[0])} to two accounts.")
        names = [rule.name for rule in self.rules]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"rules has two named {quoted(twice[0])}.")
        if self.default_rules is False and not self.rules:
            raise ValueError("default_rules is false, and there is no rule of your own.")
        return self

    def profile(self, side: Side) -> CashProfile:
        return self.ours if side is Side.OURS else self.theirs

    @property
    def ordered_rules(self) -> tuple[Rule, ...]:
        rules = (*self.rules, *(DEFAULT_RULES if self.default_rules or not self.rules else ()))
        if not (self.tolerance or self.percent):
            return rules
        near = {"tolerance": self.tolerance, "percent": self.percent}
        return (
            *rules,
            Rule.model_validate({"name": "reference, within tolerance", "reference": True, **near}),
            Rule.model_validate({"name": "name, within tolerance", "names": True, **near}),
        )


class Compared(NamedTuple):
    column: str
    tolerance: Decimal = ZERO  # a sum, or for dates a number of days
    is_percent: bool = False


def compared(written: str) -> Compared:
    """From `Value`, `Value:0.01` or `Value:0.5%`."""
    if found := _TOLERANCE.fullmatch(written):
        return Compared(found[1].strip(), Decimal(found[2]), bool(found[3]))
    if re.search(r":\s*[-+.,\d%]*$", written):
        raise ValueError(
            f"{quoted(written)} has no tolerance after its colon. Write one such as 0.01 or 0.5%."
        )
    return Compared(written.strip())


def _comparable(written: str) -> str:
    compared(written)
    return written


class KeyedProfile(Section):
    """The keys of a profile that bear on a table whose fields the definition itself names."""

    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None
    ignore_columns: tuple[str, ...] = ()
    ignore_lines: tuple[str, ...] = ()
    columns: dict[str, str] = Field({})  # by name in `key` or `compare`: this side's heading, or "#9"


class KeyedDefinition(Section):
    """Two tables as of one date, compared by key."""

    title: str = ""
    key: Annotated[_Texts, Field(min_length=1)]
    compare: tuple[Annotated[str, AfterValidator(_comparable)], ...] = ()
    """Without it, every column that both sides have."""
    ours: KeyedProfile = KeyedProfile()
    theirs: KeyedProfile = KeyedProfile()

    @model_validator(mode="after")
    def _name_each_once(self) -> Self:
        names = [*self.key, *(own.column for own in self.compared)]
        keys = list(map(heading_key, names))
        if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
            raise ValueError(f"key and compare name {quoted(twice[0])} twice.")
        return self

    def profile(self, side: Side) -> KeyedProfile:
        return self.ours if side is Side.OURS else self.theirs

    @property
    def compared(self) -> list[Compared]:
        return list(map(compared, self.compare))


Definition = CashDefinition | KeyedDefinition
