"""Custody's names for accounts and securities: translating the known ones, and asking about others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question, merged
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ingest.queries import append, script
from recon_dagster.dividends.models import DeliveredFile, Side
from recon_dagster.dividends.readers.cross_references import Alias
from recon_dagster.dividends.readers.fields import ISIN
from recon_dagster.dividends.rules import questions
from recon_dagster.warehouse.tables import Connection, scalar, select

# Where a country's ISINs hold its national number: a CUSIP, a SEDOL, a WKN.
_NATIONAL_NUMBERS = {"US": 2, "CA": 2, "GB": 4, "IE": 4, "DE": 5}


def translate(
    db: Connection, rows: str, files: Sequence[DeliveredFile], aliases: Sequence[Alias], answers: Answers
) -> str:
    """Returns a view in which accounts and securities have the books' names, as far as those are known."""
    sources = {file.source: file for file in files}
    names = {
        (source, alias.is_account, alias.stated): alias.meant
        # A later alias wins: a cross-reference over what files show, and one custodian's over everyone's.
        for alias in (*_shown_by_files(db, rows), *sorted(aliases, key=lambda alias: alias.custodian))
        for source, file in sources.items()
        if alias.custodian in ("", file.folder.partition("/")[2].lower())
        if file.side == Side.CUSTODY or not alias.is_account
    }
    for answer in (*answers.of_kind(questions.ACCOUNT), *answers.of_kind(questions.SECURITY)):
        is_account = answer.kind == questions.ACCOUNT
        if answer.answer != questions.NONE:
            meant = answer.answer if is_account else answer.answer.upper()
            names.setdefault((answer.source, is_account, answer.thing), meant)
    if not names:
        return rows
    append(db, "names", ((*key, meant) for key, meant in names.items()))
    db.execute(script("names/named_rows", rows=rows))
    return "named_rows"


def ask(db: Connection, rows: str, answers: Answers) -> list[Question]:
    """About each account or security that only custody knows, where the books have a likely partner."""
    db.execute(script("names/unknown_names", rows=rows))
    if not scalar(db, "SELECT count(*) FROM unknown_names"):
        return []
    db.execute(script("booked", rows=rows))
    db.execute(script("names/likely_partners", rows=rows))
    name_of = itemgetter("source", "kind", "name")
    partners = grouped(select(db, "FROM likely_partners ORDER BY rank"), name_of)
    shares = []  # one for each name and currency
    for share in select(db, "FROM behind_names ORDER BY ALL"):
        source, kind, name = name_of(share)
        if answers.to(source, kind, name) is None:
            likely = [own["partner"] for own in partners[source, kind, name]]
            question = questions.unknown_name(source, kind, name, likely)
            shown = [Source(*place) for place in share["first_rows"]]
            cash = {share["currency"] or "": share["cash"]}
            shares.append(replace(question, rows=shown, row_count=share["row_count"], cash=cash))
    asked = merged(shares)
    append(db, "open_names", ((q.identity, q.source, q.kind, q.thing) for q in asked))
    db.execute(script("names/hold_names"))
    return asked


def _shown_by_files(db: Connection, rows: str) -> Iterator[Alias]:
    """A code means an ISIN if it stands beside that one alone, or is its national number."""
    without_isin = f"FROM {rows} WHERE stated_isin IS NULL AND type != 'ignore'"
    if not scalar(db, f"SELECT bool_or(security IS NOT NULL) {without_isin}"):
        return
    query = f"SELECT DISTINCT upper(security), stated_isin FROM {rows} WHERE stated_isin IS NOT NULL"
    pairs = db.execute(query).fetchall()
    for _, isin in pairs:
        if ISIN.fullmatch(isin) and isin[:2] in _NATIONAL_NUMBERS:
            yield Alias(False, "", isin[_NATIONAL_NUMBERS[isin[:2]] : -1], isin)
    for code, own in grouped(pairs, lambda pair: pair[0]).items():
        if code and len(own) == 1:
            yield Alias(False, "", code, own[0][1])
