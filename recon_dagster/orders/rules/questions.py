"""Settles what the rules are in doubt about by a profile or a remembered answer, or else asks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import PARTS, Question, merged
from recon_dagster.core.errors import quoted
from recon_dagster.core.text import toml_text
from recon_dagster.engine.cases.table_questions import given_meaning, unused_columns_question, value_question
from recon_dagster.formats.tables.profiles import is_listed, meaning_in
from recon_dagster.orders.models.codes import HARMLESS_SETS, STATUSES
from recon_dagster.orders.models.doubts import NOTE, Doubt, PricedFor, StatusOf, Unsettled
from recon_dagster.orders.models.labels import ProblemKind
from recon_dagster.orders.models.master import EVERY_CUSTOMER, Master, code_key
from recon_dagster.orders.models.orders import Clause, Line, Order, OrderFile, Problem, subject_of, worth
from recon_dagster.orders.models.profiles import ACTIVE, STOPPED, Profiles
from recon_dagster.orders.rules.changes import DIFFERENCE, NEW_QUANTITY

ACCEPT, REVIEW = "accept", "review"
_CHOICES = {
    ACCEPT: "Fill this customer's orders that have it, and ask no more.",
    REVIEW: "Open a case for each order that has it, to accept or reject there.",
}
_SET_CHOICES = {ACCEPT: "Pass such sets over.", REVIEW: "Open a case for each file that has one."}
STATUS_MEANINGS = {STOPPED: "Hold such orders for a person.", ACTIVE: "Fill such orders."}
_CHANGED_QUANTITY = "changed_quantity"
_PRICE_QUESTIONS = {
    "unused_prices": ("which items.csv lacks", "None of them is meant for an item that is listed."),
    "unlisted_customer": (
        "whom no other file lists",
        "Each is another customer, under the id that it sends.",
    ),
}


class Asker:
    """`deliveries` gives the delivery of each order's `source`; `currency` is for orders that name none."""

    def __init__(
        self, answers: Answers, profiles: Profiles, deliveries: Mapping[str, int], currency: str
    ) -> None:
        self._answers, self._profiles = answers, profiles
        self._deliveries, self._currency = deliveries, currency
        self._meanings: dict[tuple[str, str], str | None] = {}

    def settle(
        self, order: Order, master: Master, doubts: Iterable[Unsettled]
    ) -> tuple[list[Problem], list[Question]]:
        """What a person is to decide for this order, and the questions that hold it."""
        unused_prices = (
            master.unread.prices.get(name, ()) for name in (code_key(order.sender), EVERY_CUSTOMER)
        )
        settled = [
            *(self._settle(order, doubt) for doubt in doubts),
            *(self._changed_quantity(order, line) for line in order.lines if line.change),
            *(
                unused_columns_question(name, own, self._answers)
                for name, own in master.unread.columns.items()
            ),
            self._about_prices("unused_prices", chain(*unused_prices)),
        ]
        questions = merged(found for found in settled if isinstance(found, Question))
        value = worth(order.lines) if questions else None
        cash = {order.currency or self._currency: value} if value else {}
        return [p for p in settled if isinstance(p, Problem)], [replace(q, cash=cash) for q in questions]

    def about_file(self, source: str, content: OrderFile) -> tuple[list[Problem], list[Question]]:
        """A set that is not read may be an order in another form, as an 875 is."""
        problems, questions = list(content.problems), []
        for group, found in content.other_sets():
            if found.type in HARMLESS_SETS or not found.type.isdecimal():
                continue
            sender = group.envelope.sender
            doubt = Doubt(
                "unknown_set", f"ST01={found.type}", f"a set of type {found.type}, which is not read"
            )
            if (answer := self._answer(sender, doubt)) == REVIEW:
                problems.append(
                    Problem(ProblemKind.NOT_READ, f"Segment {found.segment} begins {doubt.described}.")
                )
            elif answer is None:
                text = f"A file from {sender} has {doubt.described}. May such sets be passed over?"
                row = Source(
                    self._deliveries[source], found.segment, f"ST*{found.type}*{found.control_number}"
                )
                questions.append(_question(sender, doubt, text, _SET_CHOICES, row))
        return problems, questions

    def convention(self, sender: str) -> str | None:
        """What this customer means by POC04."""
        stated = self._profiles.of(sender).changed_quantity
        return stated or self._answers.to(code_key(sender), _CHANGED_QUANTITY, "POC04")

    def _answer(self, sender: str, doubt: Doubt) -> str | None:
        profile = self._profiles.of(sender)
        if is_listed(doubt.thing, profile.ignore_lines if doubt.kind == NOTE else profile.accept):
            return ACCEPT
        return self._answers.to(code_key(sender), doubt.kind, doubt.thing)

    def _settle(self, order: Order, found: Unsettled) -> Problem | Question | None:
        if isinstance(found, PricedFor):
            return self._about_prices("unlisted_customer", [found.customer])
        return self._doubt(order, found) if isinstance(found, Doubt) else self._status(order, found)

    def _doubt(self, order: Order, doubt: Doubt) -> Problem | Question | None:
        answer, line = self._answer(order.sender, doubt), doubt.line
        if answer == ACCEPT:
            return None
        if answer == REVIEW:
            message = f"{subject_of(line)} has {doubt.described}."
            return Problem(ProblemKind.NOT_AGREED, message, line.position if line else 0)
        text = f"An order from {order.sender} has {doubt.described}. May such orders be filled?"
        row = row_of(order, doubt.clause or line, self._deliveries)
        return _question(order.sender, doubt, text, _CHOICES, row)

    def _status(self, order: Order, found: StatusOf) -> Problem | Question | None:
        file, status, line = found.file, found.status, found.line
        if (file, status) not in self._meanings:
            given = given_meaning(self._profiles.of(file), self._answers, file, "status", status)
            self._meanings[file, status] = given or meaning_in(STATUSES, status)
        if (meaning := self._meanings[file, status]) == ACTIVE:
            return None
        if meaning == STOPPED:
            message = f"The master gives {found.subject} the status {quoted(status)}."
            return Problem(ProblemKind.NOT_SOLD, message, line.position if line else 0)
        return replace(
            value_question(file, "status", status, STATUS_MEANINGS),
            rows=[row_of(order, line, self._deliveries)],
        )

    def _about_prices(self, kind: str, names: Iterable[str]) -> Question | None:
        """A mistyped item or customer in prices.csv would leave an order at the list price."""
        answered, profile = self._answers.parts("prices", kind), self._profiles.of("prices")
        if not (
            unknown := [name for name in names if name not in answered and not profile.ignores_line(name)]
        ):
            return None
        fault, harmless = _PRICE_QUESTIONS[kind]
        text = f"prices.csv has rows for {PARTS}, {fault}. If one is mistyped, correct it."
        profile_line = f"ignore_lines = [{PARTS}]"
        return Question(
            "prices", kind, "", text, {"harmless": harmless}, profile_line=profile_line, parts=unknown
        )

    def _changed_quantity(self, order: Order, line: Line) -> Question:
        return Question(
            code_key(order.sender),
            _CHANGED_QUANTITY,
            "POC04",
            f"A change from {order.sender} repeats the old quantity in POC03. What is the figure in POC04?",
            {DIFFERENCE: "How much more or less is ordered.", NEW_QUANTITY: "How much is now ordered."},
            profile_line=f'changed_quantity = "{DIFFERENCE}"',
            rows=[row_of(order, line, self._deliveries)],
        )


def row_of(order: Order, part: Clause | Line | None, deliveries: Mapping[str, int]) -> Source:
    """The segment of a part of the order, in the file that it came in, or else the order's first."""
    shown = part or order
    return Source(deliveries[shown.source or order.source], shown.segment, shown.text)


def _question(sender: str, doubt: Doubt, text: str, choices: Mapping[str, str], row: Source) -> Question:
    key = "ignore_lines" if doubt.kind == NOTE else "accept"
    return Question(
        code_key(sender),
        doubt.kind,
        doubt.thing,
        text,
        choices,
        lasting=doubt.kind in (NOTE, "sub_line"),  # a drop-shipper's gift messages and kits never repeat
        profile_line=f"{key} = [{toml_text(doubt.thing)}]",
        rows=[row],
    )
