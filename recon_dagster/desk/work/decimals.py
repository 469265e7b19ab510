"""How many decimals a table's figures have at least, so that a page and a workbook show them alike."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from recon_dagster.core.money import in_currency

_NO_CASH = re.compile(r"quantity|nominal|units|days|hours|rate|pct|percent|confidence|quality|multiplier")
_CURRENCIES = ("currency", "display_ccy")


class Amounts:
    """Gives each amount in a row the decimals of the row's currency, as a case's own figures have."""

    def __init__(self, headings: Sequence[str]) -> None:
        at = {heading: position for position, heading in enumerate(headings)}
        usual = next((at[name] for name in _CURRENCIES if name in at), None)
        self._currency_at = {
            position: at.get("settlement_currency", usual) if "settlement" in heading else usual
            for heading, position in at.items()
            if not _NO_CASH.search(heading)
        }

    def of(self, row: Sequence[Any]) -> list[Any]:
        cells = list(row)
        for position, currency_at in self._currency_at.items():
            if type(amount := cells[position]) is Decimal:
                cells[position] = in_currency(amount, None if currency_at is None else str(row[currency_at]))
        return cells
