"""Splits a net difference into causes that add up to it. A cause is named only where arithmetic shows it."""

from decimal import Decimal

from recon_dagster.core.currencies import WHOLE_UNIT
from recon_dagster.core.money import CENT, ZERO, plain, readable, to_cents
from recon_dagster.dividends.models import Cause, CauseName, Leg

_ONE = Decimal(1)
_SCALED = ("gross", "tax", "local_tax", "fee", "net", "quantity", "loan_quantity", "nominal")


def rounding_unit(currency: str | None) -> Decimal:
    return _ONE if currency in WHOLE_UNIT else CENT


def split_difference(books: Leg, custody: Leg, difference: Decimal) -> list[Cause]:
    unit = rounding_unit(books.currency)
    causes: list[Cause] = []
    if books.repeated_net or custody.repeated_net:
        books, custody = _without_repeats(books, custody, unit, causes)
    if books.gross and custody.gross is not None and books.tax is not None:
        # More gross brings more tax with it, at the books' rate.
        kept = 1 - books.tax / books.gross
        if books.gross != custody.gross:
            causes += [
                Cause(name, gross * kept, why) for name, gross, why in _gross_causes(books, custody, unit)
            ]
        causes += _tax_causes(books, custody, unit)
    else:
        causes += _net_causes(books, custody, unit)
    if fee := (books.fee or ZERO) - (custody.fee or ZERO):
        causes.append(Cause(CauseName.FEE, fee))
    causes = [Cause(name, cents, why) for name, amount, why in causes if (cents := to_cents(amount))]
    rest = difference - sum(cause.amount for cause in causes)
    if rest and causes and abs(rest) <= 2 * unit:
        # Each side rounds its own figures. That belongs to the largest cause, and is no cause itself.
        largest = max(causes, key=lambda cause: abs(cause.amount))
        causes[causes.index(largest)] = largest._replace(amount=largest.amount + rest)
    elif rest:
        causes.append(Cause(CauseName.UNEXPLAINED, rest))
    return causes


def _without_repeats(books: Leg, custody: Leg, unit: Decimal, causes: list[Cause]) -> tuple[Leg, Leg]:
    """Two equal rows may be honest halves. They are a repeat if the sides agree once one is removed."""
    for sign, leg, other in ((1, custody, books), (-1, books, custody)):
        if not leg.repeated_net or not leg.net:
            continue
        share = 1 - leg.repeated_net / leg.net
        scaled = {name: value * share for name in _SCALED if (value := getattr(leg, name)) is not None}
        single = leg._replace(**scaled)
        agrees = ((single.net, other.net), (single.gross, other.gross), (single.quantity, other.quantity))
        if any(one is not None and two is not None and abs(one - two) < unit for one, two in agrees):
            where = "in custody" if sign > 0 else "in the books"
            causes.append(Cause(CauseName.REPEATED_ROW, sign * leg.repeated_net, where))
            return (books, single) if sign > 0 else (single, custody)
    return books, custody


def _gross_causes(books: Leg, custody: Leg, unit: Decimal) -> list[Cause]:
    ours, theirs = _paid_on(books, custody, unit), _paid_on(custody, books, unit)
    if ours is None or theirs is None or books.gross is None or custody.gross is None:
        return []
    (our_shares, our_rate), (their_shares, their_rate) = ours, theirs
    more = their_shares - our_shares
    causes = [_by_shares(books, custody, more, our_rate)] if more else []
    if abs(by_rate := their_shares * (their_rate - our_rate)) > unit:
        causes.append(_by_rate(by_rate, our_rate, their_rate))
    return causes


def _net_causes(books: Leg, custody: Leg, unit: Decimal) -> list[Cause]:
    """Without gross and tax, shares and rate are causes only if net grew in their proportion."""
    if not books.net or custody.net is None:
        return []
    causes = []
    if books.quantity and custody.quantity is not None and (more := custody.quantity - books.quantity):
        causes.append(_by_shares(books, custody, more, books.net / books.quantity))
    expected = books.net + sum(cause.amount for cause in causes)
    if (ours := books.dividend_rate) and (theirs := custody.dividend_rate) and ours != theirs:
        causes.append(_by_rate(expected * (theirs / ours - 1), ours, theirs))
        expected += causes[-1].amount
    return causes if abs(expected - custody.net) <= 2 * unit else []


def _by_shares(books: Leg, custody: Leg, more: Decimal, per_share: Decimal) -> Cause:
    on_loan = abs(more) in (books.loan_quantity, custody.loan_quantity)
    evidence = f"{readable(round(abs(more), 4))} {'more' if more > 0 else 'fewer'} shares"
    return Cause(CauseName.SHARES_ON_LOAN if on_loan else CauseName.QUANTITY, more * per_share, evidence)


def _by_rate(amount: Decimal, ours: Decimal, theirs: Decimal) -> Cause:
    return Cause(
        CauseName.DIVIDEND_RATE, amount, f"{plain(round(ours, 8))} against {plain(round(theirs, 8))}"
    )


def _paid_on(leg: Leg, other: Leg, unit: Decimal) -> tuple[Decimal, Decimal] | None:
    """The shares and the rate whose product is this leg's gross."""
    gross, rate, quantity = leg.gross, leg.dividend_rate, leg.quantity
    if gross is None:
        return None
    if quantity is None:
        # With only a rate, the gross must be a whole number of shares' worth.
        shares = round(gross / rate, 0) if rate else ZERO
        return (shares, rate) if rate and abs(shares * rate - gross) <= unit else None
    known_rate = (
        rate
        or other.dividend_rate
        or (other.gross / other.quantity if other.gross and other.quantity else None)
    )
    for shares in (quantity, quantity - (leg.loan_quantity or 0), leg.nominal or quantity):
        if known_rate and abs(shares * known_rate - gross) <= unit:
            return shares, known_rate
    # With no rate stated, equal shares leave only the rate to differ.
    return (quantity, gross / quantity) if quantity and rate is None and quantity == other.quantity else None


def _tax_causes(books: Leg, custody: Leg, unit: Decimal) -> list[Cause]:
    if not books.gross or not custody.gross or books.tax is None or custody.tax is None:
        return []
    growth = custody.gross / books.gross
    less_tax = books.tax * growth - custody.tax
    if abs(less_tax) <= unit * max(growth, _ONE):
        return []
    less_local = (books.local_tax or ZERO) * growth - (custody.local_tax or ZERO)
    ours, theirs = _withholding_percent(books, unit), _withholding_percent(custody, unit)
    causes = []
    if ours is not None and theirs is not None and ours != theirs:
        causes.append(
            Cause(CauseName.TAX_RATE, less_tax - less_local, f"{plain(ours)}% against {plain(theirs)}%")
        )
    if abs(less_local) > unit:
        causes.append(Cause(CauseName.LOCAL_TAX, less_local))
    return causes


def _withholding_percent(leg: Leg, unit: Decimal) -> Decimal | None:
    """The stated rate if it gives the tax. Where none is stated, a round one that does."""
    if not leg.gross or leg.tax is None:
        return None
    withheld = leg.tax - (leg.local_tax or 0)
    if leg.tax_rate is not None:
        candidates = [leg.tax_rate, leg.tax_rate * 100]
    else:
        # Treaty rates such as 26.375% go in fine steps, but on a small amount any tax fits one of those.
        step = Decimal("0.005") if abs(leg.gross) >= 1_000_000 * unit else Decimal("0.125")
        candidates = [round(withheld * 100 / leg.gross / step) * step]
    slack = unit if leg.tax_rate is not None else unit / 2
    return next(
        (percent for percent in candidates if abs(leg.gross * percent / 100 - withheld) <= slack), None
    )
