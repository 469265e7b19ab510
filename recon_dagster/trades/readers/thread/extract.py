"""One trade for each Murex id in a thread. For each value, the newest message that gives it counts."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.formats.mail.parts import PICTURE
from recon_dagster.formats.settings import DecimalMark
from recon_dagster.trades.models import Doubt, DoubtKind, Email, Extraction, Key, Origin, Trade, Value
from recon_dagster.trades.readers.prose.mentions import IN_SUBJECT, PASSING, PLAIN, SCALE, Mention
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY, OTHER_DOLLARS, decimal_mark
from recon_dagster.trades.readers.text.legs import Leg
from recon_dagster.trades.readers.thread.messages import Reading, read_thread
from recon_dagster.trades.readers.thread.scope import Claim, Reach, agreed, settle
from recon_dagster.trades.readers.thread.terms import with_terms
from recon_dagster.trades.readers.thread.totals import total_doubts
from recon_dagster.trades.readers.unread.passages import unread_passages
from recon_dagster.trades.rules.doubts import attachment_doubts, unread_doubts, value_doubts
from recon_dagster.trades.rules.lookup import normalised

NOT_GIVEN = Value(None, problem="the e-mail does not give it")
# A number as long as a Murex id, money, a picture, or a reply to something that it does not quote.
_MAY_BEAR_ON_TRADES = re.compile(
    rf"\d{{5}}|\d,\d{{3}}|(?:{CURRENCY.pattern}) ?[-(]?\d|{re.escape(PICTURE)}|\ASubject: (?i:re|aw):"
)
_BREAK_YEAR = re.compile(r"[^|\t\n.;]{0,40}?\b(20\d\d)\b")
_ADDS_A_LEG = re.compile(
    r"(?i)\b(?:same|also|another|additional|missed|missing|forgot|add\w*|one more|left (?:off|out)|too"
    r"|as well)\b"
)
_VERB = re.compile(r" (?:ha(?:s|ve)|is|are|would|wants?|needs?|asks?|asked|dealt|traded)\b")


def extract(
    email: Email,
    own_names: Collection[str] = (),
    mark: DecimalMark | None = None,
    pointed: Sequence[Leg] = (),
) -> Extraction:
    """`mark` is the decimal mark to assume where the e-mail shows none."""
    thread = read_thread(email.text, {normalised(name) for name in own_names}, pointed)
    is_dealing = words.DEALING.search(email.text)
    readings = reversed(thread) if pointed or is_dealing else ()
    legs = [leg for reading in readings for named in reading.legs.values() for leg in named]
    mark = decimal_mark(leg.amount for leg in legs if leg.amount) or mark
    trades = [_trade(email, thread, id_, mark) for id_ in dict.fromkeys(leg.trade_id for leg in legs)]
    totals = {doubt.about: doubt for reading in thread for doubt in total_doubts(reading, trades, mark)}
    is_other_mail = not (trades or is_dealing or _MAY_BEAR_ON_TRADES.search(email.text))
    passages = [] if is_other_mail else unread_passages(email, thread, trades, own_names, mark)
    doubts = [*value_doubts(trades), *totals.values(), *attachment_doubts(email), *unread_doubts(passages)]
    return Extraction(with_terms(trades, thread, mark), [*doubts, *_guesses(email.text, thread, trades)])


def _trade(email: Email, thread: Sequence[Reading], trade_id: int, mark: DecimalMark | None) -> Trade:
    span = next(leg.span for r in thread for leg in r.legs.get(trade_id, ()) if leg.extent or leg.table)
    day = _context(thread, trade_id, Key.VALUEDATE) or NOT_GIVEN
    flag = _context(thread, trade_id, Key.BREAKCLAUSE) or Value("N", origin=Origin.DEFAULT)
    values = {
        Key.VALUEDATE: day,
        Key.COUNTERPARTY: _counterparty(email.text, thread, trade_id),
        Key.TRADE_ID: Value(trade_id, span),
        Key.DISPLAY_CCY: _currency(email.text, thread, trade_id),
        Key.PV: _unless_red(email, _pv(thread, trade_id, mark)),
        Key.BREAKCLAUSE: _unless_past(email.text, flag, day),
    }
    return Trade(trade_id, values)


def _latest(legs: Sequence[Leg], values: Sequence[Value | None]) -> Value | None:
    """Within one message, a value gives way only to one that says that it corrects it."""
    given = [(leg, value) for leg, value in zip(legs, values, strict=True) if value]
    if corrections := [value for leg, value in given if leg.amends]:
        return agreed(corrections)
    read = [value for _, value in given if value.value is not None]
    return agreed(read or [value for _, value in given]) if given else None


def _pv(thread: Sequence[Reading], trade_id: int, mark: DecimalMark | None) -> Value:
    scaled_before = False
    pv = NOT_GIVEN
    for reading in reversed(thread):
        legs = reading.legs.get(trade_id, [])
        noted = settle(reading.claims_on(SCALE, trade_id), trade_id)
        values: list[Value | None] = []
        for leg in legs:
            scale = leg.zeros or noted
            if Key.PV in leg.own or not leg.amount:
                values.append(leg.own.get(Key.PV))
            elif leg.amount.zeros is not None:
                values.append(leg.amount.value(mark))
            elif scale and isinstance(scale.value, int):
                values.append(leg.amount.value(mark, scale.value))
                scaled_before = True
            elif scale or (scaled_before and not leg.table):
                problem = "it is unclear whether the figure is in full or scaled like the others"
                values.append(Value(None, leg.amount.span, problem))
            else:
                values.append(leg.amount.value(mark))
        pv = _latest(legs, values) or pv
    return replace(pv, value=pv.value + 0) if isinstance(pv.value, Decimal) else pv


def _unless_red(email: Email, pv: Value) -> Value:
    """Red may stand for a minus, or only draw the eye."""
    first, beyond = (bisect_left(email.red_offsets, at) for at in pv.span or (0, 0))
    if first < beyond and isinstance(pv.value, Decimal) and pv.value > 0:
        return Value(None, pv.span, "it is in red, but has no minus", (pv.value, -pv.value))
    return pv


def _unless_past(text: str, flag: Value, day: Value) -> Value:
    """A break in a year before the value date's may have lapsed."""
    if flag.value != "Y" or not flag.span or not isinstance(day.value, date):
        return flag
    year = _BREAK_YEAR.match(text, flag.span[0])
    if year and int(year[1]) < day.value.year:
        return Value(None, flag.span, f"{year[1]} is before the value date", ("Y", "N"))
    return flag


def _own(leg: Leg, key: Key) -> Value | None:
    if key is Key.DISPLAY_CCY and leg.amount and leg.amount.currency:
        beside = leg.own.get(key)
        is_clearer = beside and beside.value in OTHER_DOLLARS and "$" in leg.amount.text  # CAD above a $
        return beside if is_clearer else leg.amount.currency
    return leg.own.get(key)


def _context(thread: Sequence[Reading], trade_id: int, key: Key) -> Value | None:
    fallback = None
    first = max(at for at, reading in enumerate(thread) if trade_id in reading.legs)
    for at, reading in enumerate(thread):
        legs = reading.legs.get(trade_id, [])
        claims = [claim for claim in reading.claims_on(key, trade_id) if claim.mention.rank < IN_SUBJECT]
        if own := _latest(legs, [_own(leg, key) for leg in legs]):
            # A currency column may be the notional's, so a word about all the PVs counts against it.
            is_weak = key is Key.DISPLAY_CCY and all(leg.has_currency_column for leg in legs)
            rivals = [c for c in claims if c.mention.rank == PLAIN and (is_weak or c.reach is Reach.NAMED)]
            named = settle(rivals, trade_id)
            if own.span is None:  # an empty cell
                return named or own
            return agreed([own, named]) if named and key is not Key.COUNTERPARTY else own
        if at < first and not legs:
            claims = [claim for claim in claims if _reaches_back(claim, reading)]
        elif at < first and key is Key.DISPLAY_CCY:
            claims = [claim for claim in claims if claim.mention.rank == PLAIN]
        value = settle(claims, trade_id)
        if value and at > first and reading.legs:
            return _inherited(value, thread[first])
        if value:
            return value
        if legs and key is not Key.BREAKCLAUSE:
            fallback = fallback or _said_once(reading.claims.get(key, ()))
    subjects = ([c for c in r.claims_on(key, trade_id) if c.mention.rank == IN_SUBJECT] for r in thread)
    return fallback or settle(next(filter(None, subjects), []), trade_id)


def _said_once(claims: Sequence[Claim]) -> Value | None:
    """A value that is stated only beside the first leg holds for those after it too."""
    values = [c.mention.value for c in claims if c.reach is not Reach.ONWARD and c.mention.rank < IN_SUBJECT]
    return only if values and (only := agreed(values)).value else None


def _reaches_back(claim: Claim, reply: Reading) -> bool:
    """Whether a reply says this of a quoted trade that it does not list."""
    mention = claim.mention
    if claim.reach is Reach.NAMED or (
        mention.topic is not Key.DISPLAY_CCY and words.amends(mention.sentence.text)
    ):
        return True
    brings_others = any(legs[0].table for legs in reply.legs.values())
    return not brings_others and (mention.rank == PLAIN or mention.topic is Key.VALUEDATE)


def _inherited(value: Value, reading: Reading) -> Value:
    """A new trade in a reply need not share what the quoted message says about its own."""
    if value.value in (None, "N") or any(_ADDS_A_LEG.search(line.text) for line in reading.prose):
        return value
    assert value.value is not None
    return Value(None, value.span, "it is given only for the trades of an earlier message", (value.value,))


def _counterparty(text: str, thread: Sequence[Reading], trade_id: int) -> Value:
    value = _context(thread, trade_id, Key.COUNTERPARTY) or NOT_GIVEN
    if not isinstance(value.value, str):
        return value
    # A table or a later sentence often has a short form of the name that the prose gives in full.
    short = normalised(value.value)
    named = [claim.mention.value for reading in thread for claim in reading.claims.get(Key.COUNTERPARTY, ())]
    same = [
        v for v in named if normalised(str(v.value)) == short and len(str(v.value)) > len(value.value) + 5
    ]
    longer = [v for v in named if normalised(str(v.value)).startswith(f"{short} ")]
    if (same or longer) and (full := agreed(same or longer)).value:
        value = full
    start, end = value.span or (0, 0)
    return replace(value, value=" ".join(re.sub(r"\n[> ]*|\*", " ", text[start:end]).split()))


def _currency(text: str, thread: Sequence[Reading], trade_id: int) -> Value:
    value = _context(thread, trade_id, Key.DISPLAY_CCY) or NOT_GIVEN
    if not value.span or text[slice(*value.span)] != "$":
        return value
    stated = (claim for reading in thread for claim in reading.claims_on(Key.DISPLAY_CCY, trade_id))
    claims = [claim for claim in stated if claim.mention.value.value in OTHER_DOLLARS]
    if plain := settle([claim for claim in claims if claim.mention.rank == PLAIN], trade_id):
        return plain
    if other := settle(claims, trade_id):
        return Value(
            None, value.span, "$ could be either of two dollars", ("USD", *filter(None, [other.value]))
        )
    return value


def _guesses(text: str, thread: Sequence[Reading], trades: Sequence[Trade]) -> Iterator[Doubt]:
    """Values that the e-mail alone does not vouch for. Where a reference file checks one, nobody is asked."""
    named = {c.mention.span: c.mention for r in thread for c in r.claims.get(Key.COUNTERPARTY, ())}
    for name, own in grouped(trades, lambda trade: trade.values[Key.COUNTERPARTY]).items():
        if name.value and name.span in named and _may_start_with_a_verb(text, named[name.span]):
            yield _guess(
                f"Nothing says where the name starts in {quoted(str(name.value))}.", Key.COUNTERPARTY, own
            )
    priced = [trade for trade in trades if trade[Key.PV] is not None]
    if priced and not words.PV.search(text):
        yield _guess("Nothing says that the amounts are PVs.", Key.PV, priced)


def _guess(summary: str, key: Key, trades: Sequence[Trade]) -> Doubt:
    ids, span = tuple(trade.trade_id for trade in trades), trades[0].values[key].span
    return Doubt(DoubtKind.UNREAD_TEXT, summary, ids, key, span, about=summary, is_guess=True)


def _may_start_with_a_verb(text: str, name: Mention) -> bool:
    """As `Ping Wessex Ltd` does. A name that is its sentence's subject, or is used again, does not."""
    start, end = name.span
    parts = str(name.value.value).split()
    opens = not re.search(r"\w\W*$", text[name.clause.start : start])
    is_bare = name.rank in (PASSING, IN_SUBJECT) and opens and len(parts) > 2
    return is_bare and not _VERB.match(text, end) and len(re.findall(rf"\b{re.escape(parts[0])}\b", text)) < 2
