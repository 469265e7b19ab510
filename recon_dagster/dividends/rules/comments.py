"""A break in one short line: both figures, the currency and the likely cause. Books come first."""

import re
from collections.abc import Sequence
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.money import in_currency, plain, readable
from recon_dagster.core.text import capitalised, counted, one_line
from recon_dagster.dividends.models import (
    COMPARED_AMOUNTS,
    Category,
    Cause,
    CauseName,
    Difference,
    Figure,
    Leg,
    Pair,
)

CRITICAL_NOTICE = "Upstream mapping flagged critical; downstream auto-fix should pause."
MAX_COMMENT_LENGTH = 240
LABELS = {"net_settlement": "settled net", "ex_date": "ex-date", "isin": "ISIN", "fx": "FX"}
CASH_FIELDS = (*COMPARED_AMOUNTS, "local_tax", "fee", "reclaimable_tax")
# What a spreadsheet makes of a numeric key: 950123456.0, 950,123,456 or 9.50123E+08.
_FORMATTED_NUMBER = re.compile(r"\d+[.,]0+|\d{1,3}(?:[.,'\s]\d{3})+(?:[.,]0+)?|\d[.,]\d+E\+\d+")


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ")


def value_text(value: Figure) -> str | None:
    """As it is stored. `figure` is for people."""
    return plain(value) if isinstance(value, Decimal) else None if value is None else str(value)


def figure(value: Figure) -> str:
    return readable(value) if isinstance(value, Decimal) else "unknown" if value is None else str(value)


def cash(amount: Figure, currency: str | None) -> str:
    return figure(in_currency(amount, currency) if isinstance(amount, Decimal) else amount)


def contrast(difference: Difference, currency: str | None = None) -> str:
    name = label(difference.field)
    books, custody = (
        cash(value, currency) if difference.field in CASH_FIELDS else figure(value)
        for value in (difference.books, difference.custody)
    )
    both = f"{books} in the books against {custody}"
    return f"{capitalised(name)} {both}{f' {currency}' if currency else ''}"


def missing(pair: Pair, leg: Leg, twin: Pair | None) -> str:
    net = f"Net {cash(leg.net, leg.currency)} {leg.currency or ''}".rstrip()
    where = (
        "in the books against nothing in custody" if pair.books else "in custody against nothing in the books"
    )
    if pair.unpaid:
        unpaid = "nothing has been paid; " if pair.books else ""
        return f"{net} {where}: {unpaid}its row is marked {quoted(pair.unpaid)}."
    if twin:
        return f"{net} {where}: it differs only in account from the leg on {twin.account or 'no account'}."
    if _FORMATTED_NUMBER.fullmatch(pair.event_key):
        return f"{net} {where}: a spreadsheet may have formatted the key as a number. Save it as text."
    return f"{net} {where}: {'not paid yet, or not reported' if pair.books else 'not booked'}."


def amounts(
    differences: Sequence[Difference],
    currency: str | None,
    causes: Sequence[Cause],
    category: Category,
    unpaid: str | None = None,
    *,
    has_nets: bool = True,
) -> str:
    if not causes and not has_nets:
        why = "one side's net is unknown"
    elif not causes:
        others = "".join(f", and {label(other.field)} differs too" for other in differences[1:])
        why = f"net agrees{others}, so the deductions are booked differently"
    elif category == Category.ROUNDING:
        why = "rounding"
    else:
        why = ", ".join(_cause(cause, currency) for cause in causes)
    not_cash = f"; a row marked {quoted(unpaid)} is not counted" if unpaid else ""
    return f"{contrast(differences[0], currency)}: {why}{not_cash}."


def currencies(differences: Sequence[Difference], books: Leg, custody: Leg, is_same_money: bool) -> str:
    if differences[0].field != "currency":
        other_sum = "" if is_same_money else ", and not for the same money"
        return f"{contrast(differences[0])}: settled in another currency than booked{other_sum}."
    nets = f"net {cash(books.net, books.currency)} and {cash(custody.net, custody.currency)}"
    if not is_same_money:
        return f"{contrast(differences[0])}: {nets} cannot be the same money."
    return f"{contrast(differences[0])}: likely a wrong code; {nets} are not compared."


def dates(differences: Sequence[Difference], business_days: int, books: Leg) -> str:
    others = "".join(f"; {label(other.field)} differs too" for other in differences[1:])
    gap = (
        f"{counted(business_days, 'business day')} apart" if business_days else "no business day between them"
    )
    cause = f"timing of the {books.currency} dividend" if books.currency else "timing"
    return f"{contrast(differences[0])}: {cause}, {gap}{others}."


def unlike_dates(one: Difference, other: Difference) -> str:
    ours, theirs = (other, one) if one.custody and other.books else (one, other)
    return (
        f"The books' {label(ours.field)} {ours.books} does not fit custody's {label(theirs.field)} "
        f"{theirs.custody}: another dividend, or a wrong date."
    )


def finished(comment: str, is_critical: bool) -> str:
    notice = f" {CRITICAL_NOTICE}" if is_critical else ""
    return one_line(comment, MAX_COMMENT_LENGTH - len(notice)) + notice


def _cause(cause: Cause, currency: str | None) -> str:
    amount = f"{'+' if cause.amount > 0 else ''}{cash(cause.amount, currency)}"
    if cause.cause == CauseName.QUANTITY:
        return f"{amount} from {cause.evidence}"
    return f"{amount} {label(cause.cause)}" + (f" ({cause.evidence})" if cause.evidence else "")
