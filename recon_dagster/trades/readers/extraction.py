"""Reads the trades in an e-mail's text: by the rules, then with the language model where they fall short."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from recon_dagster.casebook.answers import Answers
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.llm.client import Model
from recon_dagster.llm.examples import load_examples
from recon_dagster.llm.tasks import Example, Question, Reply, Task
from recon_dagster.trades.models import ANY_SENDER, NAME, DoubtKind, Email, Extraction
from recon_dagster.trades.readers.model.proposals import proposal_document, with_proposal
from recon_dagster.trades.readers.model.quotes import needs_model, with_quotes
from recon_dagster.trades.readers.model.tasks import PROPOSE_CHANGES, QUOTE_TRADES, QuotedTrades
from recon_dagster.trades.readers.text.legs import Leg
from recon_dagster.trades.readers.thread.extract import extract
from recon_dagster.trades.rules.doubts import without_passages
from recon_dagster.trades.settings import TradesSettings

Asked = tuple[Task[Any], Question]


class Extractor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings(TradesSettings)

    def by_rules(self, email: Email, pointed: Sequence[Leg] = ()) -> Extraction:
        mark = self._workspace.settings(ReadingSettings).decimal_mark
        about = (email.sender or ANY_SENDER, DoubtKind.UNREAD_TEXT)
        extraction = extract(email, self._settings.own_names, mark, pointed)
        return without_passages(extraction, lambda passage: bool(self.answers.to(*about, passage.wording)))

    def questions(self, email: Email, by_rules: Extraction) -> list[Asked]:
        """Empty if there is no model, or no need of one."""
        model, asked = self._workspace.model, list[Asked]()
        if model.is_on and needs_model(by_rules):
            asked.append((QUOTE_TRADES, model.question(QUOTE_TRADES, email.text, self._examples)))
        if model.is_on and (document := proposal_document(email.text, by_rules)):
            asked.append((PROPOSE_CHANGES, model.question(PROPOSE_CHANGES, document)))
        return asked

    def with_reply(self, email: Email, extraction: Extraction, reply: Reply[Any] | None) -> Extraction:
        if reply is None:
            return extraction
        if isinstance(reply.value, QuotedTrades):
            return with_quotes(email.text, extraction, reply.value, lambda legs: self.by_rules(email, legs))
        if reply.value:
            return with_proposal(email.text, extraction, reply.value)
        return replace(extraction, warnings=list(dict.fromkeys([*extraction.warnings, reply.warning])))

    def at_once(self, emails: Sequence[Email], *, ask_model: bool) -> list[Extraction]:
        """For a command, which waits for the model itself and stores nothing."""
        extractions = [self.by_rules(email) for email in emails]
        if not ask_model:
            return extractions
        asked = [(at, *each) for at, e in enumerate(emails) for each in self.questions(e, extractions[at])]
        answers = Model(self._workspace.model.settings).ask([question for _, _, question in asked])
        for (at, task, _), said in zip(asked, answers, strict=True):
            extractions[at] = self.with_reply(emails[at], extractions[at], said.as_reply(task))
        return extractions

    @cached_property
    def answers(self) -> Answers:
        return self._workspace.answers(NAME)

    @cached_property
    def _examples(self) -> list[Example]:
        """The users' own come first, so they win a tie with those that ship with recon."""
        folders = (self._workspace.reference, Path(__file__).parent / "model")
        return [example for folder in folders for example in load_examples(folder, QUOTE_TRADES)]
