"""How a person settles a case. Typed values are applied from the standing decisions at each comparison."""

from recon_dagster.casebook.answers import RememberedAnswer
from recon_dagster.casebook.models import ACCEPT, Case, Decision
from recon_dagster.core.errors import quoted
from recon_dagster.core.text import one_line
from recon_dagster.engine.cases.answering import remember, take_back
from recon_dagster.engine.contract import Action, Step
from recon_dagster.trades.models import ANY_SENDER, Fix, Key
from recon_dagster.trades.rules.lookup import choice_key
from recon_dagster.trades.tables import EMAILS

HARMLESS = "harmless"


def _check_value(case: Case, text: str) -> object:
    from recon_dagster.trades.readers.corrections import entered_value

    return entered_value(Key(case.figures["field"]), text)


def _check_trades(_: Case, text: str) -> object:
    from recon_dagster.trades.readers.corrections import entered_trades

    return entered_trades(text)


def _remember_entity(step: Step, case: Case, decision: Decision) -> None:
    name, entity = choice_key(case.figures["about"]), one_line(decision.value)
    about = (case.workflow, ANY_SENDER, case.kind, name)
    remember(step, RememberedAnswer(*about, entity, case.summary, decision.decided_by, case_id=case.case_id))


def _remember_harmless(step: Step, case: Case, decision: Decision) -> None:
    sender = EMAILS.rows(step.db, partition_key=case.partition_key)[0]["sender"] or ANY_SENDER
    for passage in case.detail["passages"]:
        about = (case.workflow, sender, case.kind, passage["wording"])
        text = f"Not read: {quoted(passage['text'], 200)}."
        remember(step, RememberedAnswer(*about, HARMLESS, text, decision.decided_by, case_id=case.case_id))


ACTIONS = (
    # Beside a model's proposal, a bare "Accept" would seem to take that up.
    Action(ACCEPT, "Accept as it stands", "The trades stay as they are listed."),
    Action(
        Fix.ACCEPT_READING,
        "Accept the model's reading",
        "Change the trades as it proposes.",
        needs_reason=False,
    ),
    Action(
        Fix.ENTER_VALUE,
        "Enter the value",
        "Type what the e-mail means. It holds for every trade of this case.",
        value_label="Value",
        validate=_check_value,
    ),
    Action(
        Fix.ENTER_TRADES,
        "Enter trades",
        "Add, correct or drop trades, like: 41200017 pv=-1,250.50 display_ccy=GBP; 41200018 drop",
        value_label="Murex ids and their values",
        validate=_check_trades,
    ),
    Action(Fix.DROP_TRADE, "Drop the trade", "It is not one of this e-mail's trades."),
    Action(
        Fix.MARK_HARMLESS,
        "Mark as harmless",
        "None of this text changes a trade. It is not asked about again in this sender's e-mails.",
        needs_reason=False,
        effect=_remember_harmless,
        undo=take_back,
    ),
    Action(
        Fix.CHOOSE_ENTITY,
        "Choose the legal entity",
        "The choice is remembered for every e-mail with this name.",
        value_label="Legal entity",
        effect=_remember_entity,
        undo=take_back,
    ),
)
