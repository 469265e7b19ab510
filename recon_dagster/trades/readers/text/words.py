"""The vocabulary of a sales desk."""

import re
from functools import lru_cache


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W\d_])", re.I)


MUREX = _words(r"murex(?:id|no|ref)?|mx(?:\.?3|id)?")
OTHER_ID = _words(
    r"(?:trade|deal|leg|booking|contract|ticket)[ _]?(?:ids?|no|nos|nb|num(?:ber)?s?|ref|#)|ids?"
)
REFERENCE = _words(r"refs?|reference|trades?|deals?|booking|ticket")
PV = _words(
    r"n?pvs?(?!01| ?01\b)|present values?|mtms?|m2m|mark[- ]to[- ]market|(?:market|fair|unwind) values?"
    r"|valuations?(?! date)|valued?(?![ _]?date)|values|marks?(?= at|:)|marked|worth"
)
NOT_PV = _words(
    r"notionals?|nominals?|principal|size|[pd]v ?01|delta|fees?|costs?|charges?|[cxfk]va|accrued|premium"
    r"|strike"
    r"|spread|rate|change|chg|move(?:ment)?|diff(?:erence)?|p&l|pnl|limit|threshold|collateral|margin|upfront"
)
TOTAL = _words(r"(?:sub-?|grand )?totals?|net(?! present)|combined|aggregate|overall|sum|package|together")
EARLIER = _words(r"old|prior|prev(?:ious(?:ly)?)?|original|was|yesterday|t-1|last|before")
VALUE_DATE = _words(
    r"(?:value|valuation|val\.?|pricing|pv|mtm)[ _-]?(?:date|dt)|v/?d|o\.?b\.?|open(?:ing)? "
    r"(?:of business|balance)"
)
AS_OF = _words(
    r"as[ -](?:of|at)(?: date)?|c\.?o\.?b\.?|close of (?:business|play)|eod|(?:priced|valued) (?:on|at|for)"
    r"|for value"
)
COUNTERPARTY = _words(r"counter-?part(?:y|ies)|cpty|ctpy|c/p|cp|client|customer|borrower|facing")
CURRENCY = _words(r"ccy|currency|curr?")
BREAK = _words(
    r"break[ _-]?(?:clause|option|right|date)s?|breaks?|breakable"
    r"|(?:optional|mandatory) (?:early )?termination|(?:early )?termination (?:option|right|clause)s?"
    r"|mutual puts?|(?-i:ETO|OET|BC(?=:))"
)
# An e-mail without any of these is about something else, whatever numbers it has.
DEALING = _words(
    rf"{MUREX.pattern}|swaps?|irs|trades?|legs?|deals?|n?pvs?|mtms?|present value|mark[- ]to[- ]market"
    r"|coupon|apd|valuations?|value date|ob|unwind"
)
LEG = _words(r"coupon|cpn|apd|fixed|float(?:ing)?|inflation|rpi|funding|accretion")
SWAP = re.compile(
    r"\b(?i:swap|trade|deal|structure|tranche|transaction) ?(?:#|[Nn]o\.? ?)?(\d{1,2}|[A-H])\b(?![.,/]\d)"
)
AMENDS = _words(
    r"correct(?:ion|ed)|amend(?:ed|ment|s)?|revis(?:ed|ion)|updated?|should (?:be|read|have)|typo|wrong|now"
    r"|incorrect|mistake|error|actually|instead|sorry|apolog\w+|changed?|moved|refreshed|in fact"
)
# Just before a figure, these show that it is the one being replaced.
SUPERSEDED = re.compile(
    r"\b(?:not|was|were|from|instead of|rather than|previously|prev\.?|vs\.?|versus|old|prior|previous"
    r"|replaces)"
    r"(?: n?pv| mtm)?[\s:]*$",
    re.I,
)


@lru_cache(maxsize=64)  # asked again for each leg of a sentence
def amends(text: str) -> bool:
    return bool(AMENDS.search(text))


def leg_name(text: str) -> str:
    """`coupon` or `apd`, say, if the text names one kind of leg."""
    names = {{"cpn": "coupon", "floating": "float"}.get(n, n) for n in LEG.findall(text.lower())}
    return names.pop() if len(names) == 1 else ""
