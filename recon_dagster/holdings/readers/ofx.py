"""The positions, cash and totals of OFX and QFX investment statements."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.ofx import Aggregate, parse_ofx
from recon_dagster.formats.tables.reading import header_key
from recon_dagster.holdings.models import AVAILABLE_CASH, AssetType, Balance, BalanceKind, Contents, Line
from recon_dagster.holdings.readers.entries import Entry
from recon_dagster.holdings.rules.asset_types import classify

_ASSET_TYPES = {"POSSTOCK": "stock", "POSMF": "fund", "POSDEBT": "bond", "POSOPT": "option"}
_TOTAL_NAME = re.compile(
    r"(?:total)?(?:networth|(?:net)?(?:account|portfolio|asset|liquidation)value)|totalvalue|accounttotal"
)


def read(file: InputFile) -> Contents:
    root = parse_ofx(file)
    statements = list(root.find("INVSTMTRS"))
    if not statements:
        raise file.error(
            "it holds no investment statement", cure="Download an investment account's positions."
        )
    if any(root.find("INVTRANLIST")) and not any(root.find("INVPOSLIST")):
        raise file.error("it lists transactions, not positions", cure="Download it with the positions.")
    listed = (Entry(file, "SECLIST", info.flattened()) for info in root.find("SECINFO"))
    securities = grouped(listed, lambda entry: entry.text("UNIQUEID"))
    lines: list[Line] = []
    balances: list[Balance] = []
    for statement in statements:
        account = "".join(source.fields.get("ACCTID", "") for source in statement.find("INVACCTFROM"))
        heading = Entry(file, f"account {account}", statement.fields)
        blank = Line(0, account, currency=heading.text("CURDEF"), as_of=heading.date("DTASOF"))
        nodes = (node for listing in statement.find("INVPOSLIST") for node in listing.children)
        held = []
        for number, node in enumerate(nodes, 1):
            entry = Entry(file, f"account {account}, position {number}", node.flattened())
            held.append(_line(entry, node.tag, blank, securities))
        lines += [*held, *_cash(heading, statement, blank)]
        balances += [*_total(heading, statement, account), *map(_as_sweep, filter(_is_money_fund, held))]
    return Contents([replace(line, row=row) for row, line in enumerate(lines, 1)], balances)


def _line(entry: Entry, tag: str, blank: Line, securities: dict[str | None, list[Entry]]) -> Line:
    identifier = entry.text("UNIQUEID")
    known = securities.get(identifier, [])
    # One CUSIP listed under two tickers names neither.
    security = known[0] if len({info.text("TICKER") for info in known}) == 1 else entry
    currency, rate = entry.text("CURSYM") or blank.currency, entry.number("CURRATE")
    converts = currency != blank.currency and bool(rate)

    def signed(name: str) -> Decimal | None:
        amount = entry.number(name)
        return -abs(amount) if amount and entry.text("POSTYPE") == "SHORT" else amount

    return replace(
        blank,
        symbol=security.text("TICKER") or identifier,
        identifier=identifier,
        name=security.text("SECNAME"),
        quantity=signed("UNITS"),
        price=entry.number("UNITPRICE"),
        market_value=signed("MKTVAL"),
        unit_cost=entry.number("AVGCOSTBASIS"),
        currency=blank.currency if converts else currency,
        fx_rate=rate if converts else None,
        asset_type=_ASSET_TYPES.get(tag),
        as_of=entry.date("DTPRICEASOF") or blank.as_of,
        lot=entry.text("INV401KSOURCE", "HELDINACCT"),
        excerpt=entry.excerpt,
    )


def _total(heading: Entry, statement: Aggregate, account: str) -> list[Balance]:
    """Brokers fill in a total of zero where they have none."""
    named = (b for b in statement.find("BAL") if _TOTAL_NAME.fullmatch(header_key(b.fields.get("NAME", ""))))
    stated = [
        *((replace(heading, fields=plan.fields), "TOTAL") for plan in statement.find("INV401KBAL")),
        *((replace(heading, fields=balance.flattened()), "VALUE") for balance in named),
    ]
    return [
        Balance(BalanceKind.TOTAL, account, "total", amount, currency=entry.text("CURSYM"))
        for entry, name in stated
        if (amount := entry.number(name))
    ][:1]


def _cash(heading: Entry, statement: Aggregate, blank: Line) -> Iterator[Line]:
    nodes = (*statement.find("INV401KBAL"), *statement.find("INVBAL"))
    stated = replace(heading, fields={name: value for node in nodes for name, value in node.fields.items()})
    cash, margin = stated.number("AVAILCASH") or stated.number("CASHBAL"), stated.number("MARGINBALANCE")
    for name, amount in {AVAILABLE_CASH: cash, "Margin balance": None if margin == cash else margin}.items():
        if amount:
            yield replace(blank, name=name, market_value=amount, asset_type="cash", excerpt=stated.excerpt)


def _is_money_fund(line: Line) -> bool:
    at_par = line.price in (None, 1)
    return classify(line.asset_type, line.symbol, line.name, None, at_par=at_par) is AssetType.CASH


def _as_sweep(fund: Line) -> Balance:
    """AVAILCASH includes sweep funds, which the positions may list too."""
    amount = (fund.market_value or Decimal(0)) * (fund.fx_rate or 1)
    return Balance(BalanceKind.SWEEP, fund.account, fund.symbol or fund.name or "a money market fund", amount)
