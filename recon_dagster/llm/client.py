"""Asks the model within a run's token budget, and archives its replies. Failures come back as warnings."""

from __future__ import annotations

import json
import os
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

from pydantic import ValidationError

from recon_dagster.core.canonical import digest, to_json
from recon_dagster.llm.budget import Budget
from recon_dagster.llm.settings import ModelSettings
from recon_dagster.llm.tasks import Example, Question, Reply, S, Task
from recon_dagster.warehouse.archive import Archive

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types.chat import ChatCompletion

ATTEMPT = "attempt"  # changing this key makes the engine fetch again; the cache ignores it
_CHARACTERS_PER_TOKEN = 2  # low on purpose: figures take more tokens than prose
_ABOUT_THE_QUESTION = (400, 413, 422)
_CUT_OFF = "The model's reply was cut off. Raise reasoning_tokens under [model] to give it more room."
# Not given from the start, since a small local server refuses a limit that its context cannot hold.
_ROOM_TO_REASON = 8000


@dataclass(frozen=True)
class Said:
    """The model's raw reply to one question, or a warning that says why there is none."""

    text: str = ""
    warning: str = ""
    temporary: bool = False  # whether asking again may help
    usage: Mapping[str, int] = field(default_factory=dict)

    @property
    def content(self) -> bytes:
        return to_json({name: value for name, value in asdict(self).items() if name != "usage"}).encode()

    def as_reply(self, task: Task[S]) -> Reply[S]:
        if self.warning:
            return Reply(None, self.warning)
        try:
            return Reply(task.shape.model_validate_json(self.text))
        except ValidationError:
            return Reply(None, "The model's reply was not JSON of the shape that was asked for.")


class Model:
    """One run's use of the model. Without a cache it stores nothing."""

    def __init__(self, settings: ModelSettings, cache: Archive | None = None) -> None:
        self.settings = settings
        self._cache = cache
        self._budget = Budget(settings.run_token_budget)
        self._outage = ""
        self._room_to_reason = 0
        self._connecting = threading.Lock()
        self._client: OpenAI | None = None

    @property
    def is_on(self) -> bool:
        return self.settings.name is not None

    def question(self, task: Task[S], document: str, examples: Sequence[Example] = ()) -> Question:
        return task.question(self.settings, document, examples)

    def recall(self, task: Task[S], question: Question) -> Reply[S] | None:
        """The archived reply, or None if this has not been asked yet. Sends nothing."""
        said = self._remembered(question)
        return said.as_reply(task) if said else None

    def is_worth_asking_again(self, question: Question) -> bool:
        current = (question["model"], question["base_url"]) == (self.settings.name, self.settings.base_url)
        return current and (said := self._remembered(question)) is not None and said.temporary

    def ask(self, questions: Sequence[Question]) -> list[Said]:
        """One answer for each question, in order. Equal questions are sent once."""
        distinct = {_cache_key(question): question for question in questions}
        try:
            with ThreadPoolExecutor(self.settings.concurrency) as pool:
                fresh = dict(zip(distinct, pool.map(self._answer, distinct.values()), strict=True))
        finally:
            if self._client:
                self._client.close()
                self._client = None
        repeats = {key: Said(s.text, s.warning, s.temporary, {"model_cached": 1}) for key, s in fresh.items()}
        return [fresh.pop(key, repeats[key]) for key in map(_cache_key, questions)]

    def _remembered(self, question: Question) -> Said | None:
        if self._cache and (sha256 := self._cache.answer_hash(_cache_key(question))):
            return Said(**json.loads(self._cache.path(sha256).read_bytes()), usage={"model_cached": 1})
        return None

    def _answer(self, question: Question) -> Said:
        if (said := self._remembered(question)) and not said.temporary:
            return said
        said = self._with_room_to_reason(question)
        if self._cache:
            self._cache.put_answer(_cache_key(question), said.content)
        return said

    def _with_room_to_reason(self, question: Question) -> Said:
        """Asks again with a higher token limit if the model spent the first one on reasoning."""
        room = self._room_to_reason
        first = self._within_budget({**question, "max_tokens": question["max_tokens"] + room})
        ran_out_reasoning = first.warning == _CUT_OFF and "model_reasoning_tokens" in first.usage
        if not ran_out_reasoning or room or self.settings.reasoning_tokens:
            return first
        self._room_to_reason = _ROOM_TO_REASON
        second = self._with_room_to_reason(question)
        usage = Counter(first.usage) - Counter(model_failures=1) + Counter(second.usage)
        return replace(second, usage=dict(usage))

    def _within_budget(self, question: Question) -> Said:
        if (question["model"], question["base_url"]) != (self.settings.name, self.settings.base_url):
            return _not_answered("The model was not asked: the settings have changed since.")
        if not question["messages"]:
            return Said(warning="The model was not asked: the text is longer than max_document_characters.")
        sent = json.dumps([question["messages"], question["schema"]], ensure_ascii=False)
        most = len(sent) // _CHARACTERS_PER_TOKEN + question["max_tokens"]
        if not self._budget.reserve(most):
            return _not_answered("The model was not asked: this run has spent its run_token_budget.")
        spent = most
        try:
            said = _not_answered(self._outage) if self._outage else self._send(question)
            reported = said.usage.get("model_input_tokens", 0) + said.usage.get("model_output_tokens", 0)
            spent = 0 if said.temporary else reported or most
            return said
        finally:
            self._budget.settle(most, spent)

    def _send(self, question: Question) -> Said:
        import openai

        try:
            completion = self._connected().chat.completions.create(
                model=question["model"],
                messages=question["messages"],
                max_completion_tokens=question["max_tokens"],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": question["task"], "schema": question["schema"], "strict": True},
                },
            )
            return _said_in(completion)
        except openai.APIStatusError as error:
            # The server's own words stay out, because they can quote the key.
            warning = f"The model's server answered HTTP {error.status_code}."
            if error.status_code in _ABOUT_THE_QUESTION:
                return _not_answered(warning)
        except openai.APITimeoutError:
            warning = f"The model did not answer within {self.settings.timeout_seconds:g} s."
        except openai.APIConnectionError:
            warning = "The model's server could not be reached."
        except openai.OpenAIError:
            warning = "The model could not be asked. Check base_url and OPENAI_API_KEY."
        except (ValueError, TypeError, AttributeError, LookupError):
            # The SDK does not validate, so a page from a proxy fails only when it is read.
            warning = "The model's server did not answer with a chat completion. Check base_url."
        # The rest of the run would wait out the same retries, one question after another.
        self._outage = warning
        return _not_answered(warning)

    def _connected(self) -> OpenAI:
        import openai

        with self._connecting:
            self._client = self._client or openai.OpenAI(
                base_url=self.settings.base_url,
                # A local server needs no key, but the SDK insists on one.
                api_key=os.environ.get("OPENAI_API_KEY") or ("none" if self.settings.base_url else None),
                timeout=self.settings.timeout_seconds,
                max_retries=self.settings.retries,
            )
            return self._client


def _said_in(completion: ChatCompletion) -> Said:
    usage = {"model_calls": 1}
    if completion.usage:
        usage["model_input_tokens"] = int(completion.usage.prompt_tokens or 0)
        usage["model_output_tokens"] = int(completion.usage.completion_tokens or 0)
        if (details := completion.usage.completion_tokens_details) and details.reasoning_tokens:
            usage["model_reasoning_tokens"] = int(details.reasoning_tokens)
    choice = completion.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Said(warning="The model refused to answer.", usage=usage | {"model_failures": 1})
    if choice.finish_reason == "length":
        return Said(warning=_CUT_OFF, usage=usage | {"model_failures": 1})
    return Said(str(choice.message.content or ""), usage=usage)


def _not_answered(warning: str) -> Said:
    return Said(warning=warning, temporary=True, usage={"model_failures": 1})


def _cache_key(question: Question) -> str:
    return digest({name: value for name, value in question.items() if name != ATTEMPT})
