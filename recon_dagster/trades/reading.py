"""Brings the settings, the reference files and the model to the rules, for the pipeline and commands."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.errors import InputError
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.profiles import profile_named, read_profiles
from recon_dagster.llm.client import Model
from recon_dagster.llm.examples import load_examples
from recon_dagster.llm.tasks import Example, Question, Reply, Task
from recon_dagster.trades.models import ANY_SENDER, Booked, DoubtKind, Email, Extraction, Key
from recon_dagster.trades.readers.bookings import SOURCE, BookingsProfile, read_bookings
from recon_dagster.trades.readers.entities import read_entities
from recon_dagster.trades.rules.doubts import without_passages
from recon_dagster.trades.rules.extract import extract
from recon_dagster.trades.rules.legs import Leg
from recon_dagster.trades.rules.lookup import Directory
from recon_dagster.trades.rules.proposals import proposal_document, with_proposal
from recon_dagster.trades.rules.quotes import needs_model, with_quotes
from recon_dagster.trades.rules.review import Reference
from recon_dagster.trades.settings import PROFILES, TradesSettings
from recon_dagster.trades.task import PROPOSE_CHANGES, QUOTE_TRADES, QuotedTrades

Asked = tuple[Task[Any], Question]


class Reader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings(TradesSettings)

    def by_rules(self, email: Email, pointed: Sequence[Leg] = ()) -> Extraction:
        mark = self._workspace.settings(ReadingSettings).decimal_mark
        about = (email.sender or ANY_SENDER, DoubtKind.UNREAD_TEXT)
        extraction = extract(email, self._settings.own_names, mark, pointed)
        return without_passages(extraction, lambda passage: bool(self._answers.to(*about, passage.wording)))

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

    def reference(
        self, extractions: Iterable[Extraction], counterparties: Path | None, booked_file: Path | None
    ) -> Reference:
        booked = self._booked(booked_file) if booked_file else None
        trades = [trade for extraction in extractions for trade in extraction.trades]
        bookings = [b for trade in trades for b in booked.by_id.get(trade.trade_id, ())] if booked else []
        names = [*(t[Key.COUNTERPARTY] for t in trades), *(b.values[Key.COUNTERPARTY] for b in bookings)]
        directory = None
        if counterparties:
            wanted = {str(name) for name in names if name}
            directory = Directory(read_entities(self._workspace.input_file(counterparties), wanted))
        return Reference(directory, booked, self._settings.pv_tolerance, self._answers)

    def reference_file(self, pattern: str) -> Path | None:
        paths = sorted(self._workspace.reference.glob(pattern))
        if len(paths) > 1:
            raise InputError(paths[0].name, f"reference/ also has {paths[1].name}", cure="Keep one of them.")
        return paths[0] if paths else None

    def _booked(self, path: Path) -> Booked:
        profiles = read_profiles(BookingsProfile, self._workspace.reference.glob(PROFILES))
        profile = profiles.get(profile_named(profiles, path.name, SOURCE) or "", BookingsProfile())
        return read_bookings(self._workspace.input_file(path), profile, self._answers)

    @cached_property
    def _answers(self) -> Answers:
        return self._workspace.answers("trades")

    @cached_property
    def _examples(self) -> list[Example]:
        """The users' own come first, so they win a tie with those that ship with recon."""
        folders = (self._workspace.reference, Path(__file__).parent)
        return [example for folder in folders for example in load_examples(folder, QUOTE_TRADES)]
