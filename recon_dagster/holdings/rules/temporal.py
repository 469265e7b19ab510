"""Nothing can be valued before it was paid for."""

from datetime import date

from recon_dagster.core.text import counted
from recon_dagster.holdings.models import CheckName
from recon_dagster.holdings.reviews import CheckResult, Flag, Household, Position
from recon_dagster.holdings.rules.funding import Fundings
from recon_dagster.holdings.rules.phrases import drift_rows, identity_of, scope_of, share_lacking


def check_temporal(household: Household, fundings: Fundings) -> CheckResult:
    flags, judged, missing = [], 0, 0
    for position in household.positions:
        funded_on = fundings.first(position)
        if position.as_of and funded_on:
            judged += 1
            if position.as_of < (began := max(funded_on, position.acquired or funded_on)):
                flags.append(_flag(position, position.as_of, began))
        else:
            missing += not position.is_cash
    needed = _needed(household, fundings)
    lacked = share_lacking(missing, judged + missing, needed) if judged else needed
    return CheckResult(CheckName.TEMPORAL, flags, ran=judged > 0, lacked=lacked)


def _needed(household: Household, fundings: Fundings) -> str:
    positions = [position for position in household.positions if not position.is_cash] or household.positions
    inputs = {
        "valuation dates (as_of)": all(position.as_of for position in positions),
        "funding dates (acquired, or transactions)": all(map(fundings.first, positions)),
    }
    return " and ".join(name for name, present in inputs.items() if not present)


def _flag(position: Position, valued_on: date, funded_on: date) -> Flag:
    return Flag(
        CheckName.TEMPORAL,
        identity_of(position),
        scope_of([position]),
        f"Valued on {valued_on}, {counted((funded_on - valued_on).days, 'day')} before its first funding "
        f"on {funded_on}. One of the two dates is wrong, or the mark is not this position's.",
        f"{drift_rows([position])}, and any return since inception on {position.label}",
        {"as_of": valued_on, "funded_on": funded_on, "market_value": position.market_value},
        [position],
        position.market_value,
    )
