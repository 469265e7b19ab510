"""How a person settles a case. Typed values are applied from the standing decisions at each comparison."""

from recon_dagster.casebook.answers import RememberedAnswer
from recon_dagster.casebook.models import Case, Decision
from recon_dagster.core.text import one_line
from recon_dagster.pipeline.answering import remember, take_back
from recon_dagster.pipeline.contract import Action, Step
from recon_dagster.trades.models import ANY_SENDER, Key

ENTER_VALUE, ENTER_TRADES, DROP_TRADE, CHOOSE_ENTITY = (
    "enter_value",
    "enter_trades",
    "drop_trade",
    "choose_entity",
)


def _check_value(case: Case, text: str) -> object:
    from recon_dagster.trades.rules.corrections import entered_value

    return entered_value(Key(case.figures["field"]), text)


def _check_trades(_: Case, text: str) -> object:
    from recon_dagster.trades.rules.corrections import entered_trades

    return entered_trades(text)


def _remember(step: Step, case: Case, decision: Decision) -> None:
    from recon_dagster.trades.rules.lookup import choice_key

    name, entity = choice_key(case.figures["about"]), one_line(decision.value)
    about = (case.workflow, ANY_SENDER, case.kind, name)
    remember(step, RememberedAnswer(*about, entity, case.summary, decision.decided_by, case_id=case.case_id))


ACTIONS = (
    Action(
        ENTER_VALUE,
        "Enter the value",
        "Type what the e-mail means. It holds for every trade of this case.",
        value_label="Value",
        validate=_check_value,
    ),
    Action(
        ENTER_TRADES,
        "Enter trades",
        "Add or correct trades, like: 41200017 pv=-1,250.50 display_ccy=GBP; 41200018 pv=80",
        value_label="Murex ids and their values",
        validate=_check_trades,
    ),
    Action(DROP_TRADE, "Drop the trade", "It is not one of this e-mail's trades."),
    Action(
        CHOOSE_ENTITY,
        "Choose the legal entity",
        "The choice is remembered for every e-mail with this name.",
        value_label="Legal entity",
        effect=_remember,
        undo=take_back,
    ),
)
