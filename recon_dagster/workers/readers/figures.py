"""What every kind of statement needs: the currency of an amount, and checking a stated total."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.currencies import SIGNS
from recon_dagster.core.money import ZERO, readable, sum_of, to_cents
from recon_dagster.core.text import folded
from recon_dagster.formats.files import InputFile

_SIGNS = SIGNS | {"$": "USD"}
_CODE = re.compile(
    r"(?<![A-Z])(EUR|USD|GBP|CHF|CAD|AUD|JPY|SEK|NOK|DKK|PLN|CZK|RON|MAD|TND|INR|SGD)(?:OS?)?(?![A-Z])"
)


@dataclass(frozen=True)
class Figure:
    """`value` is None where it cannot be read."""

    line: int
    value: Decimal | None
    is_total: bool = False


def currency_in(text: str) -> str:
    if code := _CODE.search(text.upper()):
        return code[1]
    return next((code for sign, code in _SIGNS.items() if sign in text), "")


def currency_of_amount(text: str) -> str:
    """An unknown sign or code comes back as written, so that it never passes for the default currency."""
    unit = re.sub(
        r"\b(?:HT|TTC|TVA|VAT|NET|EXCL|INCL|X)\b|(?<=\d)E(?=[-+]?\d)|[\d\s.,;'’()+−-]", "", text.upper()
    )
    unit = "".join(sign for sign in unit if not _is_mark(sign))
    return currency_in(text) or (unit if len(unit) <= 3 and re.search(r"\d", text) else "")


def is_plain_amount(text: str) -> bool:
    """Whether it is before tax, and no star or other mark stands beside it. Two stars make it bold."""
    return not (includes_tax(text) or any(map(_is_mark, re.sub(r"\*\*(.+)\*\*", r"\1", text))))


def _is_mark(sign: str) -> bool:
    return not (re.match(r"[\w\s.,;'’()+−/-]", sign) or unicodedata.category(sign) == "Sc")


def includes_tax(total: str) -> bool:
    return re.search(r"\b(?:ttc|incl)|total\W+(?:tva|vat)\b", folded(total)) is not None


def check_totals(file: InputFile, figures: Sequence[Figure], what: str, unit: str) -> None:
    """A total is the sum of all the figures, of those above it, or of those since the total before it."""
    if any(figure.value is None for figure in figures if not figure.is_total):
        return  # that worker fails, which says more than a total that cannot add up
    whole = sum_of(figure.value for figure in figures if not figure.is_total)
    above = since = ZERO
    for figure in sorted(figures, key=lambda figure: figure.line):
        if not figure.is_total:
            above, since = above + (figure.value or ZERO), since + (figure.value or ZERO)
        elif figure.value is not None:
            if to_cents(figure.value) not in map(to_cents, (whole, above, since)):
                raise file.error(
                    f"the total {what} is {readable(figure.value)}, "
                    f"but the workers add up to {readable(since or whole)}",
                    place=f"{unit} {figure.line}",
                    cure="A worker may be missing or mistyped. Ask the client, or correct the total.",
                )
            since = ZERO
