"""The text around a statement's figures. What is not known to be harmless is put to a person."""

import re
from collections.abc import Sequence
from dataclasses import replace

from recon_dagster.core.currencies import can_mean
from recon_dagster.core.text import one_line
from recon_dagster.intake.columns import heading_key
from recon_dagster.intake.courtesy import Courtesy
from recon_dagster.intake.profiles import is_listed
from recon_dagster.workers.models import Statement
from recon_dagster.workers.names import words
from recon_dagster.workers.periods import without_month
from recon_dagster.workers.readers.context import Given
from recon_dagster.workers.readers.known import KNOWN

HARMLESS_HEADINGS = frozenset(map(heading_key, KNOWN["harmless_columns"]))
_WORDS = "|".join(KNOWN["words"].split())
_REFERENCE = re.compile(r"\s*(?:[A-Z#°]{1,4}\W?)?\d[\d ]{0,20}[\w/-]{0,20}\s*")

# A line as it is quoted, and the part of it that no figure accounts for. None is a line that was read whole.
Text = tuple[str, str] | None


def whole(line: str) -> Text:
    return line, line


def with_unread(statements: Sequence[Statement], texts: Sequence[Text], given: Given) -> list[Statement]:
    """Text that nobody has read may be about any of the projects, so it holds them all."""
    projects = [" ".join(words(statement.project)) for statement in statements]
    currencies = {claim.currency or given.currency for s in statements for claim in s.claims}
    signs = [sign for sign in "€$£" if any(can_mean(sign, code) for code in currencies)]
    units = [*map(str.lower, currencies), *signs, *(("euro", "euros") if "EUR" in currencies else ())]
    own = map(re.escape, filter(None, [*projects, *units]))
    courtesy = Courtesy([given.sender], [_WORDS, *KNOWN["phrases"], *own])
    unread = {period: _unread(texts, period, courtesy, given) for period in {s.period for s in statements}}
    return [replace(s, doubts=list(dict.fromkeys([*s.doubts, *unread[s.period]]))) for s in statements]


def _unread(texts: Sequence[Text], period: str, courtesy: Courtesy, given: Given) -> list[str]:
    def is_set_aside(line: str) -> bool:
        return (
            given.profile.ignores_line(line)
            or is_listed(line, KNOWN["empty_remarks"])
            or _names_a_party_or_reference(line)
        )

    rests = [text and ("" if is_set_aside(text[0]) else without_month(text[1], period)) for text in texts]
    # The words that announce figures can also query them.
    queries = {at for at, rest in enumerate(rests) if rest and "?" in rest and not _is_polite_question(rest)}
    return [one_line(text[0]) for at in sorted({*courtesy.unread(rests), *queries}) if (text := texts[at])]


def _is_polite_question(line: str) -> bool:
    sentences = re.split(r"(?<=[.!?])", re.sub(r"https?://\S+", "", line))
    asked = (sentence for sentence in sentences if sentence.endswith("?"))
    return all(words(question) and Courtesy().covers(question) for question in asked)


def _names_a_party_or_reference(line: str) -> bool:
    """Such as "Client : Navet SA" or "PO: 4500012"."""
    label, _, value = line.partition(":")
    is_named = _REFERENCE.fullmatch(value) or Courtesy().is_name(value)
    return bool(is_named) and heading_key(label) in HARMLESS_HEADINGS
