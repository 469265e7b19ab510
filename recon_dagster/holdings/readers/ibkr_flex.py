"""Interactive Brokers' Flex XML. Users choose its fields, so any may be absent, and new ones appear."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.xml import parse_xml
from recon_dagster.holdings.models import Balance, BalanceKind, Contents, Line
from recon_dagster.holdings.readers.entries import Entry

if TYPE_CHECKING:
    from lxml.etree import _Element

_ACCRUALS = {"interestAccruals": "accrued interest", "dividendAccruals": "accrued dividends"}
_BASE_SUMMARY = "BASE_SUMMARY"


class _Statement:
    """One account's part of a FlexStatement, which may be for several."""

    def __init__(self, file: InputFile, element: "_Element", account: str) -> None:
        self._file, self._element, self.account = file, element, account
        self.heading = self._entry(element)

    def entries(self, tag: str) -> list[Entry]:
        """Those of the last day, where the statement has several."""
        found = [
            self._entry(node)
            for node in self._element.iter(tag)
            if (node.get("accountId") or self.account) == self.account
        ]
        days = [entry.date("reportDate", "toDate") or date.min for entry in found]
        last = max(days, default=None)
        return [entry for entry, day in zip(found, days, strict=True) if day == last]

    def _entry(self, node: "_Element") -> Entry:
        return Entry(self._file, f"line {node.sourceline}", {str(name): text for name, text in node.items()})


def read(file: InputFile) -> Contents:
    statements = []
    for element in parse_xml(file).iter("FlexStatement"):
        if next(element.iter("OpenPositions"), None) is None:
            cure = "Add the Open Positions section to the Flex query."
            raise file.error(
                "the statement lists no positions", place=f"line {element.sourceline}", cure=cure
            )
        holders = [node.get("accountId") for node in element.iter("OpenPosition", "CashReportCurrency")]
        accounts = dict.fromkeys(filter(None, holders)) or [element.get("accountId", "")]
        statements += [_Statement(file, element, account) for account in accounts]
    if not statements:
        raise file.error(
            "this XML is no Flex statement", cure="Export positions as CSV, OFX or IBKR Flex XML."
        )
    latest = {s.account: s for s in sorted(statements, key=lambda s: s.heading.date("toDate") or date.min)}
    lines = [line for statement in latest.values() for line in _lines(statement)]
    balances = [balance for statement in latest.values() for balance in _balances(statement)]
    return Contents([replace(line, row=row) for row, line in enumerate(lines, 1)], balances)


def _lines(statement: _Statement) -> Iterator[Line]:
    positions = statement.entries("OpenPosition")
    net_values = statement.entries("EquitySummaryByReportDateInBase")
    stating_base = [
        *statement.entries("AccountInformation"),
        *net_values,
        *(position for position in positions if position.number("fxRateToBase") == 1),
    ]
    base = next(filter(None, (entry.text("currency") for entry in stating_base)), None)
    rates = {e.text("fromCurrency"): e.number("rate") for e in statement.entries("ConversionRate")}
    rates |= {e.text("currency"): rate for e in positions if (rate := e.number("fxRateToBase"))}
    blank = Line(0, statement.account, currency=base, as_of=statement.heading.date("toDate"))
    # Lots repeat their summary row, and count only where the query has none.
    summarised = {_security(entry) for entry in positions if not _is_lot(entry)}
    for entry in positions:
        if not (_is_lot(entry) and _security(entry) in summarised):
            yield _position(entry, _in_base(blank, entry, rates))
    for entry, field in _cash_entries(statement.entries("CashReportCurrency"), net_values, base, rates):
        line = _in_base(blank, entry, rates)
        excerpt = f"currency={entry.text('currency')} {field}={entry.text(field)}"
        yield replace(line, name="Cash", asset_type="cash", market_value=entry.number(field), excerpt=excerpt)


def _cash_entries(
    report: Sequence[Entry], net_values: Sequence[Entry], base: str | None, rates: Mapping[str | None, object]
) -> list[tuple[Entry, str]]:
    """Cash stands up to three times: summed in the base currency, in the net value, and per currency."""
    summed = [(entry, "endingCash") for entry in report if entry.text("currency") == _BASE_SUMMARY]
    in_net_value = [(entry, "cash") for entry in net_values[-1:]]
    per_currency = [(entry, "endingCash") for entry in report if entry.text("currency") != _BASE_SUMMARY]
    # With no base currency and no rate, nothing shows that a sum is in the currency of the positions.
    choices = (summed, in_net_value, per_currency) if base or rates else (per_currency, summed, in_net_value)
    stated = ([(entry, field) for entry, field in choice if entry.text(field)] for choice in choices)
    return next(filter(None, stated), [])


def _in_base(blank: Line, entry: Entry, rates: Mapping[str | None, Decimal | None]) -> Line:
    currency = entry.text("currency")
    if currency in (blank.currency, _BASE_SUMMARY):
        return blank
    rate = entry.number("fxRateToBase") or rates.get(currency)
    if rate and rate > 0 and rate != 1:  # only the base currency has a rate of 1
        return replace(blank, fx_rate=rate)
    return replace(blank, currency=currency or blank.currency)


def _position(entry: Entry, blank: Line) -> Line:
    kind = entry.text("assetCategory")
    return replace(
        blank,
        symbol=entry.text("symbol"),
        identifier=entry.text("isin", "cusip"),
        name=entry.text("description"),
        quantity=entry.number("position"),
        price=entry.number("markPrice"),
        multiplier=entry.number("multiplier"),
        market_value=entry.number("positionValue"),
        cost_basis=entry.number("costBasisMoney"),
        unit_cost=entry.number("costBasisPrice"),
        status=entry.text("side"),
        unrealised=entry.number("fifoPnlUnrealized"),
        asset_type="ETF" if (kind, entry.text("subCategory")) == ("STK", "ETF") else kind,
        as_of=entry.date("reportDate") or blank.as_of,
        acquired=entry.date("openDateTime"),
        lot=entry.text("originatingTransactionID", "openDateTime", "model"),
        excerpt=entry.excerpt,
    )


def _is_lot(entry: Entry) -> bool:
    """Without levelOfDetail, only a lot has an opening time."""
    level = entry.text("levelOfDetail")
    return level.upper() == "LOT" if level else entry.text("openDateTime") is not None


def _security(entry: Entry) -> str | None:
    return entry.text("conid", "symbol", "isin", "description")


def _balances(statement: _Statement) -> Iterator[Balance]:
    for entry in statement.entries("EquitySummaryByReportDateInBase")[-1:]:
        if (total := entry.number("total")) is not None:
            currency = entry.text("currency")
            yield Balance(BalanceKind.TOTAL, statement.account, "net asset value", total, currency=currency)
        for field, label in _ACCRUALS.items():
            if amount := entry.number(field):
                yield Balance(BalanceKind.ACCRUAL, statement.account, label, amount)
