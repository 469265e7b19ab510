"""The text around a statement's figures. What is not known to be harmless is put to a person."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from recon_dagster.core.currencies import can_mean
from recon_dagster.core.money import ZERO, sum_of
from recon_dagster.core.text import one_line
from recon_dagster.formats.mail.courtesy import Courtesy
from recon_dagster.formats.months import next_period, periods_in, without_month
from recon_dagster.formats.tables.profiles import is_listed
from recon_dagster.workers.models import Statement
from recon_dagster.workers.models.names import spelling, words
from recon_dagster.workers.readers.labels import fits
from recon_dagster.workers.readers.profiles import KNOWN, Given
from recon_dagster.workers.readers.ranges import without_spans
from recon_dagster.workers.readers.tax import is_tax, line_follows
from recon_dagster.workers.settings import WorkersSettings

_WORDS = "|".join(KNOWN["words"].split())
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]+")

# A line as it is quoted, and the part of it that no figure accounts for. None is a line that was read whole.
Text = tuple[str, str] | None


def whole(line: str) -> Text:
    return line, line


def with_unread(
    statements: Sequence[Statement], texts: Sequence[Text], given: Given, *, in_cells: bool = False
) -> list[Statement]:
    """Text that nobody has read may be about any of the projects, so it holds them all."""
    projects = [" ".join(words(statement.project)) for statement in statements]
    currencies = {claim.currency or given.currency for s in statements for claim in s.claims}
    signs = [sign for sign in "€$£" if any(can_mean(sign, code) for code in currencies)]
    units = [*map(str.lower, currencies), *signs, *(("euro", "euros") if "EUR" in currencies else ())]
    own = map(re.escape, filter(None, [*projects, *units]))
    writers = [given.sender, *(found for text in texts if text for found in _ADDRESS.findall(text[0]))]
    workers = {claim.name for statement in statements for claim in statement.claims}
    courtesy = Courtesy(writers, [_WORDS, *KNOWN["phrases"], *own], workers)
    texts = _with_wrong_tax(texts, statements)
    unread = {}
    for period in {statement.period for statement in statements}:
        # A range in a title is read as the days that the statement covers. One in a row's comment is not.
        rests = texts if in_cells else [text and (text[0], without_spans(text[1], period)) for text in texts]
        unread[period] = _unread(rests, period, courtesy, given)
    return [replace(s, doubts=list(dict.fromkeys([*s.doubts, *unread[s.period]]))) for s in statements]


def file_name_doubts(name: str, statement: Statement) -> list[str]:
    """Files are named freely, often for the month after. Only a month or a status is read from a name."""
    stem, statuses = PurePosixPath(name).stem, KNOWN["values"]["status"]["unapproved"]
    months, period = periods_in(stem), statement.period
    is_explained = any(claim.unapproved for claim in statement.claims)
    is_withheld = not is_explained and any(
        len(status) > len("non") and f" {spelling(status)} " in f" {spelling(stem)} "
        for status in (*statuses, *WorkersSettings().ignored_statuses)
    )
    is_other_month = months and months.isdisjoint((period, next_period(period)))
    return [f"The file is named {PurePosixPath(name).name}"] if is_withheld or is_other_month else []


def _with_wrong_tax(texts: Sequence[Text], statements: Sequence[Statement]) -> list[Text]:
    """A line of tax that follows neither from a project's cost nor from the whole is left unread."""
    costs = [sum_of(claim.cost for claim in s.claims) for s in statements]
    costs.append(sum(costs, ZERO))
    rows = sum(len(claim.source_rows) for s in statements for claim in s.claims)
    lines = {text[0] for text in texts if text and is_tax(text[0])}
    wrong = {line for line in lines if not line_follows(line, costs, rows, is_alone=len(lines) == 1)}
    return [whole(text[0]) if text and text[0] in wrong else text for text in texts]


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
    return bool(value.strip()) and fits(label, value.strip())
