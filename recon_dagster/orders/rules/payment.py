"""What the buyer means to pay beyond its lines' prices, and when: allowances, charges, totals and terms."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from recon_dagster.core.errors import quoted
from recon_dagster.core.money import CENT, ZERO, readable, sum_of, to_cents
from recon_dagster.formats.tables.profiles import value_key
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.doubts import Doubt, Noticed
from recon_dagster.orders.models.labels import ProblemKind
from recon_dagster.orders.models.orders import Clause, Line, Order, Problem, subject_of
from recon_dagster.orders.rules.clauses import content_of

_SAC_NAMES = {"A": "allowance", "C": "charge"}
_SAC_AMOUNT, _SAC_PERCENT, _SAC_RATE, _SAC_QUANTITY = 5, 7, 8, 10
_TOTALS = ("1", "GV", "TT")
_TERMS = re.compile(
    r"(?:(?P<percent>\d+(?:\.\d+)?) ?[%/]+ ?(?P<within>\d+)(?: days)?[ ,;]*)?"
    r"(?:(?:net|n) ?/? ?|^)(?P<net>\d+)(?: days)?"
)
# ITD01: basic, no discount, basic discount or as agreed before. ITD02: counted from the invoice's date.
_PLAIN_TYPES, _PLAIN_STARTS = ("", "01", "05", "08", "14"), ("", "3")
_ITD_FIGURES, _ITD_DESCRIPTION = (3, 5, 7), 12


class PaymentTerms(NamedTuple):
    percent: Decimal
    within: Decimal
    net: Decimal

    def __str__(self) -> str:
        discount = (
            f"{self.percent.normalize():f}% within {readable(self.within)} days, " if self.percent else ""
        )
        return f"{discount}net {readable(self.net)}"


def check_payment(order: Order, agreed_terms: str) -> Iterator[Noticed]:
    for line, clauses in order.clauses_by_line():
        for at, clause in enumerate(clauses):
            if clause.id == "SAC":
                is_repeated = any(clause.elements == other.elements for other in clauses[:at])
                yield _allowance(clause, line, [line] if line else order.lines, is_repeated)
            elif clause.id == "CUR" and clause.code(2) not in ("", order.currency):
                yield Problem(
                    ProblemKind.BAD_VALUE, f"The order is in {order.currency}, but has {clause.text}."
                )
            elif clause.id == "ITD":
                yield from _terms(clause, line, agreed_terms)
            elif clause.id == "AMT" and clause.code(1) in _TOTALS:
                yield from _total(clause, line, order)


def _allowance(clause: Clause, line: Line | None, lines: Sequence[Line], is_repeated: bool) -> Noticed:
    """A percentage or a rate can be agreed for good. A sum that follows from neither is this order's own."""
    name = _SAC_NAMES.get(clause.code(1), "service")
    stated, computed = _stated(clause), _computed(clause, lines)
    follows = stated is not None and computed is not None and abs(stated - computed) <= _rounding(lines)
    if is_repeated or (clause.value(_SAC_AMOUNT) and stated != ZERO and not follows):
        amount = "" if stated is None else f" of {readable(stated, 2)}"
        message = f"{subject_of(line)} has the {name}{amount} ({clause.text}){' again' * is_repeated}."
        return Problem(ProblemKind.NOT_AGREED, message, line.position if line else 0)
    is_for_all = parse_amount(clause.value(_SAC_QUANTITY)) == _quantity(lines)
    thing = content_of(clause, skipping=(_SAC_AMOUNT, *[_SAC_QUANTITY] * is_for_all))
    thing += " on a line" if line else ""
    percent = f" of {clause.value(_SAC_PERCENT)}%" if clause.value(_SAC_PERCENT) else ""
    return Doubt("allowance", thing, f"the {name}{percent} ({thing})", clause, line)


def _stated(allowance: Clause) -> Decimal | None:
    """SAC05 has two implied decimals, unless the sender writes the point."""
    text = allowance.value(_SAC_AMOUNT).removeprefix("-")
    amount = parse_amount(text)
    return amount if amount is None or "." in text else amount * CENT


def _computed(allowance: Clause, lines: Sequence[Line]) -> Decimal | None:
    if percent := parse_amount(allowance.value(_SAC_PERCENT)):
        return sum_of(line.value for line in lines) * percent * CENT
    rate = parse_amount(allowance.value(_SAC_RATE))
    return rate * _quantity(lines) if rate else None


def _quantity(lines: Sequence[Line]) -> Decimal:
    return sum_of(line.quantity for line in lines)


def _total(clause: Clause, line: Line | None, order: Order) -> Iterator[Problem]:
    """A total may be stated before or after allowances. Without a CTT, the order's follows its last line."""
    is_of_order = line is None or (line is order.lines[-1] and clause.code(1) != "1")
    lines = [line] if line and not is_of_order else order.lines
    position, stated = (0 if is_of_order or not line else line.position), parse_amount(clause.value(2))
    subject = subject_of(None if is_of_order else line)
    values = [own.value for own in lines]
    if None in values:
        message = f"{subject} states a total ({clause.text}), but not every quantity and price behind it."
        yield Problem(ProblemKind.NOT_COMPARED, message, position)
        return
    gross = sum_of(values)
    of_lines = sum((_adjustment(own.clauses, [own]) for own in lines), ZERO)
    of_order = _adjustment(order.clauses, lines) if is_of_order else ZERO
    totals = (gross, gross + of_lines, gross + of_lines + of_order)
    if stated is None or all(abs(stated - total) > _rounding(lines) for total in totals):
        actual = readable(to_cents(gross), 2)
        message = f"{subject} states the total {quoted(clause.value(2))}, but comes to {actual}."
        yield Problem(ProblemKind.WRONG_COUNT, message, position)


def _adjustment(clauses: Sequence[Clause], lines: Sequence[Line]) -> Decimal:
    signs = {"A": -1, "C": 1}
    allowances = (clause for clause in clauses if clause.id == "SAC")
    return sum(
        (signs.get(c.code(1), 0) * (_stated(c) or _computed(c, lines) or ZERO) for c in allowances), ZERO
    )


def _rounding(lines: Sequence[Line]) -> Decimal:
    """Each line may have been rounded to the cent."""
    return CENT * len(lines) / 2 + CENT / 2


def _terms(clause: Clause, line: Line | None, agreed: str) -> Iterator[Doubt]:
    if clause.code(1) == "14" and not any(clause.elements[3:]):
        return  # as agreed before, and nothing more
    stated = _plain_terms(clause)
    if agreed and stated == _worded(agreed):
        return
    thing = content_of(clause) if stated is None else str(stated)
    ours = f", where the master has {quoted(agreed)}" if agreed else ""
    yield Doubt("payment_terms", thing, f"the payment terms {quoted(thing, 200)}{ours}", clause, line)


def _plain_terms(clause: Clause) -> PaymentTerms | str | None:
    """None if the ITD says more than a discount and days from the invoice, or contradicts itself."""
    rest = [
        text
        for at, text in enumerate(clause.elements)
        if at > 2 and at not in (*_ITD_FIGURES, _ITD_DESCRIPTION)
    ]
    if clause.code(1) not in _PLAIN_TYPES or clause.code(2) not in _PLAIN_STARTS or any(rest):
        return None
    description = clause.value(_ITD_DESCRIPTION)
    if not any(map(clause.value, _ITD_FIGURES)):
        return _worded(description) or None
    percent, within, net = (parse_amount(clause.value(at) or "0") for at in _ITD_FIGURES)
    if percent is None or within is None or net is None:
        return None
    terms = PaymentTerms(percent, within if percent else ZERO, net)
    return terms if not description or _worded(description) == terms else None


def _worded(text: str) -> PaymentTerms | str:
    """`Net 30` or `2/10 net 30`. Other wordings are equal only to themselves."""
    if found := _TERMS.fullmatch(key := value_key(text)):
        return PaymentTerms(*(Decimal(figure or 0) for figure in found.groups()))
    return key
