"""From pairs of legs to breaks and observations. Nothing here reads, writes or corrects anything."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from operator import attrgetter

from recon_dagster.casebook.models import Severity
from recon_dagster.core.calendars import business_days_between, calendar_for
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain
from recon_dagster.dividends.models import (
    COMPARED_AMOUNTS,
    COMPARED_DATES,
    DUE_BILL_DAYS,
    EX_TO_RECORD_DAYS,
    PAYMENT_DAYS,
    Break,
    BreakType,
    Category,
    Cause,
    CauseName,
    Difference,
    Leg,
    Observation,
    Pair,
)
from recon_dagster.dividends.rules import comments
from recon_dagster.dividends.rules.causes import rounding_unit, split_difference
from recon_dagster.dividends.rules.observations import observe
from recon_dagster.dividends.rules.rates import can_be_same_money, settled_by_rate
from recon_dagster.dividends.settings import DividendSettings

SEVERITY_RANK = {severity: rank for rank, severity in enumerate(Severity)}
_CATEGORIES = {
    CauseName.QUANTITY: Category.POSITION,
    CauseName.SHARES_ON_LOAN: Category.POSITION,
    CauseName.DIVIDEND_RATE: Category.DATA_ENTRY,
    CauseName.TAX_RATE: Category.TAX,
    CauseName.LOCAL_TAX: Category.TAX,
    CauseName.FEE: Category.DATA_ENTRY,
    CauseName.FX: Category.FX,
    CauseName.REPEATED_ROW: Category.DATA_ENTRY,
    CauseName.UNEXPLAINED: Category.DATA_ENTRY,
}
# An event's legs that one side lacks, by whether they are the books' and by their net.
_LoneLegs = defaultdict[tuple[bool, Decimal | None], list[Pair]]


def judge(pairs: Iterable[Pair], settings: DividendSettings) -> tuple[list[Break], list[Observation]]:
    """`pairs` come in order of event and account, and so do the results."""
    breaks: list[Break] = []
    observations: list[Observation] = []
    for _, group in groupby(pairs, attrgetter("event_key")):
        event = list(group)
        lone = grouped((pair for pair in event if not (pair.books and pair.custody)), _side_and_net)
        breaks += _merged(_escalated(found) for pair in event for found in _breaks_of(pair, lone, settings))
        observations += observe(event, settings)
    return breaks, observations


def priorities(breaks: Sequence[Break]) -> list[int]:
    """Each break's rank by severity, then cash, as in the view `classified_breaks`. Equals share a rank."""
    urgencies = [(SEVERITY_RANK[found.severity], -round(found.weight, 2)) for found in breaks]
    ranks = {urgency: rank for rank, urgency in enumerate(sorted(set(urgencies)), 1)}
    return [ranks[urgency] for urgency in urgencies]


def calendar_of(pair: Pair, settings: DividendSettings) -> str:
    legs = [leg for leg in (pair.books, pair.custody) if leg]
    isins = [leg.isin for leg in legs]
    currencies = [leg.settlement_currency for leg in legs] + [leg.currency for leg in legs]
    isin, currency = (next(filter(None, stated), None) for stated in (isins, currencies))
    return calendar_for(isin, currency, settings.calendars)


def _breaks_of(pair: Pair, lone: _LoneLegs, settings: DividendSettings) -> Iterator[Break]:
    books, custody = pair.books, pair.custody
    if books and custody:
        for rule, judged in _RULES:
            if judged(books) != judged(custody) and (found := rule(pair, books, custody, settings)):
                yield found
    elif (leg := books or custody) and not _is_reversed(leg):
        yield _missing(pair, leg, lone)


def _side_and_net(pair: Pair) -> tuple[bool, Decimal | None]:
    leg = pair.books or pair.custody
    return bool(pair.books), leg.net if leg else None


def _is_reversed(leg: Leg) -> bool:
    """Booked and reversed in full, so the other side has nothing to show for it."""
    return leg.net == 0 and not leg.gross and " " in leg.sources


def _missing(pair: Pair, leg: Leg, lone: _LoneLegs) -> Break:
    others = lone[not pair.books, leg.net]
    twin = next((other for other in others if _same_but_for_account(leg, other.books or other.custody)), None)
    ours, theirs = (leg.net, None) if pair.books else (None, leg.net)
    cash = (theirs or ZERO) - (ours or ZERO)
    differences = [Difference("net", ours, theirs)]
    if twin:
        accounts = (pair.account, twin.account) if pair.books else (twin.account, pair.account)
        differences.append(Difference("account", *accounts))
    causes = [Cause(CauseName.UNEXPLAINED, cash)] if cash else []
    comment = comments.missing(pair, leg, twin)
    kind, category = BreakType.MISSING_RECORD, Category.MISSING_RECORD
    return Break(kind, Severity.MAJOR, category, differences, comment, leg.currency, cash, [pair], causes)


def _same_but_for_account(one: Leg, other: Leg | None) -> bool:
    if other is None or one.net is None or one.net != other.net:
        return False
    shared = ((getattr(one, name), getattr(other, name)) for name in ("currency", "gross", *COMPARED_DATES))
    return all(ours == theirs for ours, theirs in shared if ours is not None and theirs is not None)


def _amounts(pair: Pair, books: Leg, custody: Leg, settings: DividendSettings) -> Break | None:
    compared = []
    # Never across currencies. An unknown one has made the event critical, and its amounts still show.
    if books.currency == custody.currency or None in (books.currency, custody.currency):
        currency = books.currency or custody.currency
        our_tax, their_tax = books.tax, custody.tax
        if our_tax is not None and their_tax is not None and None in (books.fee, custody.fee):
            our_tax, their_tax = our_tax + (books.fee or 0), their_tax + (custody.fee or 0)
        # Cash that is all tax and refunds is no dividend, even where the books give only a net.
        our_gross = books.net if books.gross is None and custody.gross == 0 else books.gross
        compared += [
            ("net", books.net, custody.net, currency),
            ("gross", our_gross, custody.gross, currency),
            ("tax", our_tax, their_tax, currency),
        ]
    if (settled_in := books.settlement_currency) and settled_in == custody.settlement_currency:
        settled = books.net_settlement, custody.net_settlement
        # Where net differs, a sum that is worked out from it would only say so again.
        if None in settled and not _differs(books.net, custody.net, books.currency, settings):
            settled = settled_by_rate(books, custody) or settled
        compared.insert(1, ("net_settlement", *settled, settled_in))
    differing = [
        (name, ours, theirs, currency)
        for name, ours, theirs, currency in compared
        if ours != theirs and ours is not None and theirs is not None
        if _differs(ours, theirs, currency, settings)
    ]
    if not differing:
        return None
    name, ours, theirs, currency = differing[0]
    cash = theirs - ours
    if name == "net":
        causes = split_difference(books, custody, cash)
    elif name == "net_settlement":
        # The same net in the same quotation currency, converted into a different sum.
        converted = books.currency == custody.currency != currency and None not in (books.net, custody.net)
        rates = [plain(leg.fx_rate) for leg in (books, custody) if leg.fx_rate and leg.net_settlement is None]
        evidence = f"worked out at the stated {' and '.join(rates)}" if rates else ""
        causes = [Cause(CauseName.FX if converted else CauseName.UNEXPLAINED, cash, evidence)]
    else:
        causes = []
    differences = [Difference(*difference[:3]) for difference in differing]
    category = _amount_category(causes, differences, currency)
    has_nets = books.net is not None and custody.net is not None
    comment = comments.amounts(differences, currency, causes, category, pair.unpaid, has_nets=has_nets)
    kind, severity = BreakType.AMOUNT_MISMATCH, Severity.MAJOR if causes else Severity.MODERATE
    return Break(kind, severity, category, differences, comment, currency, cash, [pair], causes)


def _differs(
    ours: Decimal | None, theirs: Decimal | None, currency: str | None, settings: DividendSettings
) -> bool:
    if ours is None or theirs is None or ours == theirs:
        return False
    return abs(theirs - ours) >= settings.tolerance_for(currency)


def _amount_category(
    causes: Sequence[Cause], differences: Sequence[Difference], currency: str | None
) -> Category:
    if not causes:
        return Category.TAX if differences[-1].field == "tax" else Category.DATA_ENTRY
    main = max(causes, key=lambda cause: abs(cause.amount))
    is_tiny = main.cause == CauseName.UNEXPLAINED and abs(main.amount) <= 2 * rounding_unit(currency)
    return Category.ROUNDING if is_tiny else _CATEGORIES[main.cause]


def _currencies(pair: Pair, books: Leg, custody: Leg, _: DividendSettings) -> Break | None:
    differences = _differing(books, custody, ("currency", "settlement_currency"))
    if not differences:
        return None
    field, ours, theirs = differences[0]
    category = Category.DATA_ENTRY if field == "currency" else Category.FX
    amount = "net" if field == "currency" else "net_settlement"
    sums = (getattr(books, amount), str(ours)), (getattr(custody, amount), str(theirs))
    is_same_money = can_be_same_money(*sums, books, custody)
    comment = comments.currencies(differences, books, custody, is_same_money)
    kind, severity = BreakType.CURRENCY_MISMATCH, Severity.MODERATE if is_same_money else Severity.MAJOR
    return Break(kind, severity, category, differences, comment, books.currency, books.net or ZERO, [pair])


def _securities(pair: Pair, books: Leg, custody: Leg, _: DividendSettings) -> Break | None:
    if not (differences := _differing(books, custody, ("isin",))):
        return None
    comment = f"{comments.contrast(differences[0])}: another security under the same event."
    kind, cash = BreakType.SECURITY_MISMATCH, books.net or ZERO
    return Break(
        kind, Severity.MAJOR, Category.DATA_ENTRY, differences, comment, books.currency, cash, [pair]
    )


def _dates(pair: Pair, books: Leg, custody: Leg, settings: DividendSettings) -> Break | None:
    differences = _differing(books, custody, COMPARED_DATES[::-1])
    kind, cash = BreakType.DATE_MISMATCH, books.net or ZERO
    if names := _unfit_dates(books, custody, settings) or _unfit_dates(custody, books, settings):
        unfit = [Difference(name, getattr(books, name), getattr(custody, name)) for name in names]
        # Never minor: dates of two kinds cannot correct each other.
        differences = unfit + [other for other in differences if other not in unfit]
        comment = comments.unlike_dates(*unfit)
        return Break(
            kind, Severity.MODERATE, Category.TIMING, differences, comment, books.currency, cash, [pair]
        )
    if not differences:
        return None
    calendar = calendar_of(pair, settings)
    gaps = [business_days_between(ours, theirs, calendar) for _, ours, theirs in differences]
    differences.insert(0, differences.pop(gaps.index(max(gaps))))
    severity = Severity.MINOR if max(gaps) <= settings.minor_business_days else Severity.MODERATE
    comment = comments.dates(differences, max(gaps), books)
    return Break(kind, severity, Category.TIMING, differences, comment, books.currency, cash, [pair])


def _unfit_dates(one: Leg, other: Leg, settings: DividendSettings) -> tuple[str, str] | None:
    """A date that only `one` gives and a date of `other`, if one dividend cannot have both."""
    name, due = ("ex_date", other.ex_date) if other.ex_date else ("record_date", other.record_date)
    if due and (paid := one.payment_date) and not other.payment_date:
        # With due bills, a share goes ex on its market's next business day after the payment.
        market = calendar_for(one.isin or other.isin, one.currency, settings.calendars)
        is_early = paid < due and business_days_between(paid, due, market) > 1
        # Where both sides give the day of entitlement, that says whether it is one dividend.
        if is_early or ((paid - due).days > PAYMENT_DAYS and not getattr(one, name)):
            return "payment_date", name
    if one.record_date and other.ex_date and not (one.ex_date or other.record_date):
        paid = one.payment_date or other.payment_date
        longest = EX_TO_RECORD_DAYS if paid and paid > other.ex_date else DUE_BILL_DAYS
        if not -longest <= (one.record_date - other.ex_date).days <= EX_TO_RECORD_DAYS:
            return "record_date", "ex_date"
    return None


# Each rule with the fields that it judges. Where those are equal it has nothing to find.
_RULES = (
    (_amounts, attrgetter(*COMPARED_AMOUNTS, "fee", "fx_rate")),
    (_currencies, attrgetter("currency", "settlement_currency")),
    (_securities, attrgetter("isin")),
    (_dates, attrgetter(*COMPARED_DATES)),
)


def _differing(books: Leg, custody: Leg, names: Sequence[str]) -> list[Difference]:
    return [
        Difference(name, ours, theirs)
        for name in names
        if (ours := getattr(books, name)) and (theirs := getattr(custody, name)) and ours != theirs
    ]


def _escalated(found: Break) -> Break:
    if found.is_critical:
        found.severity, found.category = Severity.MAJOR, Category.MAPPING
    return found


def _merged(breaks: Iterable[Break]) -> list[Break]:
    """An event's legs with the same type of break and the same values share one."""
    groups = grouped(breaks, lambda found: (found.break_type, found.differences[0][1:], found.currency))
    merged = [group[0] if len(group) == 1 else _merge(group) for group in groups.values()]
    for found in merged:
        found.comment = comments.finished(found.comment, found.is_critical)
    return merged


def _merge(group: Sequence[Break]) -> Break:
    lead = min(group, key=lambda found: SEVERITY_RANK[found.severity])
    accounts: dict[Difference, list[str]] = {difference: [] for difference in lead.differences}
    for found in group:
        for difference in found.differences:
            accounts.setdefault(difference, []).extend(found.accounts)
    lead.differences = list(accounts)
    lead.partial = {d: own for d, own in accounts.items() if own and len(own) < len(group)}
    if any([c[:2] for c in found.causes] != [c[:2] for c in lead.causes] for found in group):
        # Equal values for different reasons: no one leg's causes may be given as all of theirs.
        lead.causes = [Cause(CauseName.UNEXPLAINED, lead.cash)]
        lead.comment = comments.amounts(lead.differences[:1], lead.currency, lead.causes, lead.category)
    if lead.break_type not in (BreakType.AMOUNT_MISMATCH, BreakType.MISSING_RECORD):
        lead.cash = sum((abs(found.cash) for found in group), ZERO) / len(group)
    lead.pairs = [found.pairs[0] for found in group]
    return lead
