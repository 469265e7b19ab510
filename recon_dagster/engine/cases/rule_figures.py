"""What a standing rule has accepted, what one would have, and where people's decisions call for one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_UP, Decimal

from recon_dagster.casebook.models import Case
from recon_dagster.core import clock
from recon_dagster.core.money import ZERO, cash_text, plain
from recon_dagster.core.text import counted
from recon_dagster.engine.cases.standing_rules import (
    IN_SCOPE,
    LEFT_TO_PEOPLE,
    Rule,
    Terms,
    accepted_this_month,
    require_plain_difference,
    rules_where,
    scope_of,
    typed_terms,
)
from recon_dagster.engine.cases.typed import typed_amount
from recon_dagster.warehouse.tables import Connection, Row, select

LISTED = 50
_DAYS_LOOKED_BACK = 90
_TIMES_TO_PROPOSE = 3
_IN_SCOPE = f"""
    SELECT case_id AS id, subject, state, cash, currency, opened_at, case_id IN ({LEFT_TO_PEOPLE}) AS is_left
    FROM cases WHERE difference IS NOT NULL AND {IN_SCOPE} ORDER BY opened_at, cash, case_id
"""
# Acceptances from before a rule was made do not count again after it has ended.
_PROPOSALS = """
    SELECT workflow, source, cause, currency, sign(difference) AS direction, count(DISTINCT case_id) AS cases,
           max(cash) AS largest, arg_max(case_id, decisions.decision_id) AS case_id
    FROM decisions JOIN cases USING (case_id)
    WHERE action = 'accept' AND rule_id IS NULL AND decisions.state IN ('standing', 'lapsed')
      AND decided_at >= $since AND difference IS NOT NULL AND source != '' AND NOT EXISTS (
          FROM standing_rules AS rule
          WHERE (rule.workflow, rule.source, rule.cause, rule.currency)
                = (cases.workflow, cases.source, cases.cause, cases.currency)
            AND (rule.direction = sign(difference)) IS NOT false
            AND (made_at > decided_at OR (rule.state != 'ended' AND until >= $today))
      )
    GROUP BY ALL HAVING count(DISTINCT case_id) >= $times
    ORDER BY cases DESC, workflow, source, cause, currency, direction
"""


@dataclass(frozen=True)
class Preview:
    """The source's cases of this cause so far, as if the rule had always stood."""

    currency: str
    accepted: int
    cash: Decimal
    still_open: int  # of those accepted
    too_large: int
    over_the_cap: int
    left_to_people: int
    cases: list[Row]  # the newest, each with its `outcome`

    @property
    def words(self) -> str:
        left = {
            "too large": self.too_large,
            "over the monthly cap": self.over_the_cap,
            "reopened or dealt with otherwise": self.left_to_people,
        }
        rest = ", ".join(f"{count:,} {why}" for why, count in left.items() if count)
        return (
            f"So far it would have accepted {counted(self.accepted, 'case')} with "
            f"{cash_text(self.cash, self.currency)}, {self.still_open:,} of them open now."
        ) + f" It would have left to people: {rest}." * bool(rest)


def preview(db: Connection, scope: dict[str, object], terms: Terms) -> Preview:
    used: defaultdict[str, Decimal] = defaultdict(Decimal)
    cases = select(db, _IN_SCOPE, scope)
    for case in cases:
        month = f"{case['opened_at']:%Y-%m}"
        if case.pop("is_left"):
            case["outcome"] = "left_to_people"
        elif case["cash"] > terms.up_to:
            case["outcome"] = "too_large"
        elif used[month] + case["cash"] > terms.monthly_cap:
            case["outcome"] = "over_the_cap"
        else:
            case["outcome"] = "accepted"
            used[month] += case["cash"]
    outcomes = [case["outcome"] for case in cases]
    return Preview(
        currency=str(scope["currency"]),
        cash=sum(used.values(), ZERO),
        still_open=sum((case["outcome"], case["state"]) == ("accepted", "open") for case in cases),
        cases=cases[::-1][:LISTED],
        **{
            name: outcomes.count(name) for name in ("accepted", "too_large", "over_the_cap", "left_to_people")
        },
    )


def completed_terms(db: Connection, case: Case, up_to: str, monthly_cap: str, until: str) -> Terms:
    """Suggests what was left empty: this case or the largest accepted one, the fullest month, and a year."""
    require_plain_difference(case)
    query = f"""
        SELECT max(cash), sum(cash) FROM cases WHERE {IN_SCOPE} AND (case_id = $case_id OR state = 'accepted')
        GROUP BY date_trunc('month', opened_at)
    """
    months = db.execute(query, scope_of(case) | {"case_id": case.case_id}).fetchall()
    largest, fullest = (max(month[at] for month in months).to_integral_value(ROUND_UP) for at in (0, 1))
    up_to = up_to or plain(largest)
    monthly_cap = monthly_cap or plain(max(fullest, typed_amount(up_to, case.currency or "")))
    return typed_terms(case, up_to, monthly_cap, until or str(clock.today() + timedelta(days=365)))


def proposals(db: Connection) -> list[Row]:
    """Each names a case to make the rule from."""
    since = clock.now() - timedelta(days=_DAYS_LOOKED_BACK)
    found = select(db, _PROPOSALS, {"today": clock.today(), "since": since, "times": _TIMES_TO_PROPOSE})
    text = "People have accepted {cause} from {source} {cases:,} times."
    return [own | {"text": text.format_map(own | {"cause": own["cause"].replace("_", " ")})} for own in found]


def list_rules(db: Connection, include_ended: bool) -> list[Row]:
    """Those in force come first, and the newest of each."""
    rules = sorted(rules_where(db), key=lambda rule: (rule.is_live, rule.rule_id), reverse=True)
    return with_figures(db, [rule for rule in rules if rule.is_live or include_ended])


def with_figures(db: Connection, rules: Sequence[Rule]) -> list[Row]:
    query = "SELECT rule_id, count(DISTINCT case_id) FROM decisions WHERE rule_id IS NOT NULL GROUP BY ALL"
    accepted = dict(db.execute(query).fetchall())
    return [
        {
            **vars(rule),
            "state": rule.status,
            "text": rule.words,
            "accepted": accepted.get(rule.rule_id, 0),
            "cash_this_month": sum(accepted_this_month(db, rule).values(), ZERO),
        }
        for rule in rules
    ]
