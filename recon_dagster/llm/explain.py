"""A plain explanation of something that the rules found. It is only ever shown, and changes no result."""

from collections.abc import Mapping
from typing import Literal

from recon_dagster.core.canonical import to_json
from recon_dagster.core.text import one_line
from recon_dagster.llm.tasks import Reply, Shape, Task

LABEL = "Written by a language model, and not checked"
_LONGEST = 700


class Explanation(Shape):
    explanation: str
    severity_view: Literal["minor", "moderate", "major"]


EXPLAIN = Task(
    "explanation",
    "You help a finance analyst. The document lists what a reconciliation found. In at most three plain "
    "sentences, say what most likely happened and what to check. Use only its facts. Give your view of how "
    "severe it is.",
    Explanation,
    max_reply_tokens=200,
)


def facts_document(subject: str, facts: Mapping[str, object]) -> str:
    """`subject` says what is to be explained. Leave names out of `facts`: the explanation needs none."""
    lines = (f"{name}: {v if isinstance(v, str) else to_json(v)}" for name, v in facts.items())
    return "\n".join([subject, *lines])


def labelled(reply: Reply[Explanation] | None) -> str:
    """The model's words with their label, the warning if it gave none, or nothing if it was not asked."""
    if reply is None or reply.value is None:
        return reply.warning if reply else ""
    text = one_line(reply.value.explanation, _LONGEST)
    return f"{LABEL}: {text} Its view of the severity: {reply.value.severity_view}."
