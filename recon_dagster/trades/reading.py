"""Brings the settings, the reference files and the model to the rules, for the pipeline and commands."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.errors import InputError
from recon_dagster.intake.settings import ReadingSettings
from recon_dagster.llm.client import Model
from recon_dagster.llm.examples import load_examples
from recon_dagster.llm.tasks import Example, Question, Reply
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.trades.models import Email, Extraction, Key
from recon_dagster.trades.readers.reference import read_bookings, read_entities
from recon_dagster.trades.rules.extract import extract
from recon_dagster.trades.rules.legs import Leg
from recon_dagster.trades.rules.lookup import Directory
from recon_dagster.trades.rules.quotes import needs_model, with_quotes
from recon_dagster.trades.rules.review import Reference
from recon_dagster.trades.settings import TradesSettings
from recon_dagster.trades.task import QUOTE_TRADES, QuotedTrades


class Reader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings(TradesSettings)

    def by_rules(self, email: Email, pointed: Sequence[Leg] = ()) -> Extraction:
        mark = self._workspace.settings(ReadingSettings).decimal_mark
        return extract(email, self._settings.own_names, mark, pointed)

    def question(self, email: Email, by_rules: Extraction) -> Question | None:
        """None if there is no model, or no need of one."""
        model = self._workspace.model
        if model.is_on and needs_model(email.text, by_rules):
            return model.question(QUOTE_TRADES, email.text, self._examples)
        return None

    def with_reply(self, email: Email, by_rules: Extraction, reply: Reply[QuotedTrades] | None) -> Extraction:
        if reply is None or reply.value is None:
            return replace(by_rules, warnings=[reply.warning] if reply else [])
        return with_quotes(email.text, by_rules, reply.value, lambda legs: self.by_rules(email, legs))

    def at_once(self, emails: Sequence[Email], *, ask_model: bool) -> list[Extraction]:
        """For a command, which waits for the model itself and stores nothing."""
        extractions = [self.by_rules(email) for email in emails]
        if not ask_model:
            return extractions
        asked = {at: q for at, email in enumerate(emails) if (q := self.question(email, extractions[at]))}
        answers = Model(self._workspace.model.settings).ask(list(asked.values()))
        for at, said in zip(asked, answers, strict=True):
            extractions[at] = self.with_reply(emails[at], extractions[at], said.as_reply(QUOTE_TRADES))
        return extractions

    def reference(
        self,
        extractions: Iterable[Extraction],
        counterparties: Path | None,
        booked: Path | None,
        answers: Answers,
    ) -> Reference:
        bookings = read_bookings(self._workspace.input_file(booked)) if booked else None
        trades = [trade for extraction in extractions for trade in extraction.trades]
        names = [trade[Key.COUNTERPARTY] for trade in trades]
        names += [b.values[Key.COUNTERPARTY] for t in trades for b in (bookings or {}).get(t.trade_id, ())]
        directory = None
        if counterparties:
            wanted = {str(name) for name in names if name}
            directory = Directory(read_entities(self._workspace.input_file(counterparties), wanted))
        return Reference(directory, bookings, self._settings.pv_tolerance, answers)

    def reference_file(self, pattern: str) -> Path | None:
        paths = sorted(self._workspace.reference.glob(pattern))
        if len(paths) > 1:
            raise InputError(paths[0].name, f"reference/ also has {paths[1].name}", cure="Keep one of them.")
        return paths[0] if paths else None

    @cached_property
    def _examples(self) -> list[Example]:
        """The users' own come first, so they win a tie with those that ship with recon."""
        folders = (self._workspace.reference, Path(__file__).parent)
        return [example for folder in folders for example in load_examples(folder, QUOTE_TRADES)]
