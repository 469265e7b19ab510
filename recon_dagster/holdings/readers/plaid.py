"""Plaid's /investments/holdings/get response. An account's balance is its total, and never more cash."""

import json
from collections import Counter
from decimal import Decimal

from recon_dagster.formats.files import InputFile
from recon_dagster.holdings.models import Balance, BalanceKind, Contents, Line
from recon_dagster.holdings.readers.entries import Entry

_CURRENCY = ("iso_currency_code", "unofficial_currency_code")
_CURE = "Save the whole response of Plaid's /investments/holdings/get."


def read(file: InputFile) -> Contents:
    try:
        response = json.loads(file.read_text(), parse_float=Decimal)
    except json.JSONDecodeError as error:
        raise file.error(
            f"the JSON is broken ({error.msg})", place=f"line {error.lineno}", cure=_CURE
        ) from error
    except (RecursionError, ValueError) as error:
        raise file.error("the JSON is nested too deeply, or holds too long a number", cure=_CURE) from error
    accounts = {entry.text("account_id"): entry for entry in _array(file, response, "accounts")}
    securities = {entry.text("security_id"): entry for entry in _array(file, response, "securities")}
    names = _account_names(accounts)
    lines = []
    for row, holding in enumerate(_array(file, response, "holdings"), 1):
        for key, known in (("account_id", accounts), ("security_id", securities)):
            if holding.text(key) not in known:
                raise holding.error(f"its {key} is not among those listed", _CURE)
        lines.append(
            _line(row, holding, securities[holding.text("security_id")], names[holding.text("account_id")])
        )
    holders = {line.account for line in lines}
    balances = [
        balance
        for key, account in accounts.items()
        if account.text("type") in ("investment", "brokerage") or names[key] in holders
        for balance in _balances(account, names[key])
    ]
    return Contents(lines, balances)


def _array(file: InputFile, response: object, name: str) -> list[Entry]:
    items = response.get(name) if isinstance(response, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise file.error(f"the JSON has no list of {name}", cure=_CURE)
    return [Entry(file, f"{name}[{index}]", item) for index, item in enumerate(items)]


def _account_names(accounts: dict[str | None, Entry]) -> dict[str | None, str]:
    """Plaid's own id changes when an account is linked again, so it serves only to tell twins apart."""
    names = {key: " ...".join(filter(None, (a.text("name"), a.text("mask")))) for key, a in accounts.items()}
    uses = Counter(names.values())
    return {key: name if name and uses[name] == 1 else f"{name} {key}".strip() for key, name in names.items()}


def _line(row: int, holding: Entry, security: Entry, account: str) -> Line:
    kind = security.text("type")
    # Plaid calls some coins cash equivalents.
    is_cash = security.fields.get("is_cash_equivalent") is True and kind != "cryptocurrency"
    return Line(
        row=row,
        account=account,
        symbol=security.text("ticker_symbol"),
        identifier=security.text("cusip", "isin"),
        name=security.text("name"),
        quantity=holding.number("quantity"),
        price=holding.number("institution_price"),
        multiplier=Decimal(1),  # an option's quantity is already in shares
        market_value=holding.number("institution_value"),
        cost_basis=holding.number("cost_basis"),
        currency=holding.text(*_CURRENCY),
        asset_type="cash" if is_cash else kind,
        as_of=holding.date("institution_price_as_of", "institution_price_datetime"),
        excerpt=holding.excerpt,
    )


def _balances(account: Entry, name: str) -> list[Balance]:
    stated = account.fields.get("balances")
    figures = Entry(account.file, account.place, stated if isinstance(stated, dict) else {})
    wanted = (
        (BalanceKind.TOTAL, "current", "balance"),
        (BalanceKind.ACCRUAL, "margin_loan_amount", "margin loan"),
    )
    return [
        Balance(kind, name, label, amount, currency=figures.text(*_CURRENCY))
        for kind, field, label in wanted
        if (amount := figures.number(field)) is not None
    ]
