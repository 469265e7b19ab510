"""Makes a position of a stated line, by arithmetic on its own figures alone."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from decimal import Decimal
from operator import attrgetter

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import MINOR_UNITS
from recon_dagster.core.money import CENT, ZERO
from recon_dagster.holdings.models import AssetType, Document, Holding, Line, match_key
from recon_dagster.holdings.models.known import usual_meaning
from recon_dagster.holdings.models.reviews import Doubt, Position
from recon_dagster.holdings.rules import questions
from recon_dagster.holdings.rules.asset_types import classify, is_known_type, is_ticker, names_its_kind
from recon_dagster.holdings.rules.phrases import money

_NO_SLEEVE = frozenset({"unassigned", "unclassified", "uncategorized", "untagged", "unknown", "tbd", "?"})
_ONE = Decimal(1)
# Bonds are quoted per 100 of face value, and an option is for 100 shares.
_QUOTING_SCALES = (Decimal("0.01"), Decimal(100))
_NOTIONAL_TOLERANCE = Decimal("0.001")
_MARGINED = ("future", "cfd")
_as_stated = attrgetter(*(field.name for field in fields(Holding)))


class PositionMaker:
    """Gathers what it could not understand in `doubts`, and what it set aside in `notes`."""

    def __init__(self, sleeves: Mapping[str, str], answers: Answers, currency: str) -> None:
        self._sleeves, self._answers, self._currency = sleeves, answers, currency
        self.doubts: list[Doubt] = []
        self.notes: list[str] = []

    def positions(self, document: Document, lines: Sequence[Line]) -> list[Position]:
        meanings = {
            (field, value): questions.meaning_of(document, field, value, self._answers)
            for field in ("status", "asset_type")
            for value in {getattr(line, field) for line in lines} - {None}
        }
        made = []
        for line in lines:
            status = meanings.get(("status", line.status))
            kind = meanings.get(("asset_type", line.asset_type))
            if not line.asset_type:
                label = match_key(line.symbol or line.name or line.identifier)
                kind = self._answers.to(questions.EVERY_SOURCE, questions.STOCK_OR_FUND, label)
            signed = _as_short(line) if status == "short" else line
            position = _position(signed, kind, document.delivery_id, self._sleeves, self._currency)
            if line.status and not status:
                self.doubts.append(Doubt(_question(document, "status", position), withholds=True))
            if line.asset_type and not kind and not is_known_type(line.asset_type):
                self.doubts.append(Doubt(_question(document, "asset_type", position)))
            if status == "ignore":
                value = money(position.market_value or ZERO)
                self.notes.append(f"{position.label} at {value} is set aside as {line.status}.")
                continue
            if position.is_margined and line.market_value and _is_notional(line, line.market_value):
                notional = money(line.market_value)
                self.notes.append(
                    f"{position.label} counts at what it adds, not at its notional of {notional}."
                )
            made.append(position)
        return made


def _question(document: Document, field: str, position: Position) -> Question:
    cash = {position.currency or "": abs(position.market_value or ZERO)}
    return questions.about_value(document, field, getattr(position.stated, field), position.origin, cash)


def _as_short(line: Line) -> Line:
    amounts = {name: getattr(line, name) for name in ("quantity", "market_value", "cost_basis")}
    return replace(line, **{name: -abs(amount) for name, amount in amounts.items() if amount})


def _position(
    line: Line, meaning: str | None, delivery_id: int, sleeves: Mapping[str, str], currency: str
) -> Position:
    """`meaning` is that of the stated type, where a list or a person gives one."""
    sleeve = _sleeve(line, sleeves)
    at_par = line.price is None or line.price == _ONE
    stated = meaning or line.asset_type
    asset_type = classify(stated, line.symbol, line.name, sleeve or line.asset_class, at_par=at_par)
    if sleeve is None and asset_type is AssetType.CASH:
        sleeve = sleeves.get("cash")
    value = _value(line, asset_type)
    has_foreign_basis = line.basis_currency not in (None, None if line.fx_rate else line.currency or currency)
    basis = None if has_foreign_basis else _basis(line, value)
    contract = meaning if stated else usual_meaning("asset_type", line.asset_class or "")
    if (is_margined := contract in _MARGINED) and _is_notional(line, value):
        # A future's gain is paid into cash each day. A CFD's is paid when it is closed.
        gain = value - basis if value is not None and basis is not None else None
        value = ZERO if contract == "future" else gain if line.unrealised is None else line.unrealised
        asset_type, basis = AssetType.DERIVATIVE, None
    return Position(
        *_as_stated(line),
        symbol=line.symbol.rstrip("*") if line.symbol else None,
        market_value=_converted(value, line),
        cost_basis=_converted(basis, line),
        sleeve=sleeve,
        asset_type=asset_type,
        origin=Source(delivery_id, line.row, line.excerpt),
        stated=line,
        is_typed=bool(stated) or names_its_kind(line.name),
        is_margined=is_margined,
        has_foreign_basis=has_foreign_basis,
        is_cash=asset_type is AssetType.CASH,
    )


def _is_notional(line: Line, value: Decimal | None) -> bool:
    """A notional is quantity times price times the contract's size. Some brokers give the gain instead."""
    if value is None or not (line.quantity and line.price):
        return value is None or bool(line.quantity and (line.multiplier or line.cost_basis))
    size = value / (line.quantity * line.price)
    usual = line.multiplier or max(abs(size).to_integral_value(), _ONE)
    return abs(abs(size) - usual) <= _NOTIONAL_TOLERANCE * (line.multiplier or _ONE)


def _sleeve(line: Line, sleeves: Mapping[str, str]) -> str | None:
    """A broker's asset class must not hide a gap in the household's own sleeves file."""
    if line.sleeve and match_key(line.sleeve) not in _NO_SLEEVE:
        return line.sleeve
    listed = (sleeves.get(match_key(text)) for text in (line.symbol, line.identifier, line.name) if text)
    candidates = listed if sleeves else [line.asset_class]
    return next((name for name in candidates if name and match_key(name) not in _NO_SLEEVE), None)


def _value(line: Line, asset_type: AssetType) -> Decimal | None:
    """Quantity times price stands in for a missing value only where the price is surely for one unit."""
    if line.market_value is not None or line.quantity is None or line.price is None:
        return line.market_value
    priced_in = line.price_currency if line.price_currency != line.currency and not line.fx_rate else None
    if priced_in and MINOR_UNITS.get(priced_in) != line.currency:
        return None
    if asset_type is AssetType.DERIVATIVE and line.multiplier is None:
        return None
    if asset_type is AssetType.BOND and not (is_ticker(line.symbol) and line.quantity % 1000):
        return None
    return line.quantity * line.price * (line.multiplier or _ONE) * (CENT if priced_in else _ONE)


def _basis(line: Line, value: Decimal | None) -> Decimal | None:
    """A cost per unit is quoted as the price is, and the stated value shows how that is."""
    if line.cost_basis is not None or line.unit_cost is None or line.quantity is None or value is None:
        return line.cost_basis
    scale = line.multiplier or _ONE
    if line.price and line.quantity:
        shown = value / (line.quantity * line.price)
        scale = next((usual for usual in _QUOTING_SCALES if usual / 2 < shown < usual * 2), scale)
    return line.unit_cost * line.quantity * scale


def _converted(amount: Decimal | None, line: Line) -> Decimal | None:
    return amount if amount is None or line.fx_rate is None else amount * line.fx_rate
