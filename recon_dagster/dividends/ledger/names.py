"""Custody's names for accounts and securities: translating the known ones, and asking about others."""

import re
from collections.abc import Iterator, Sequence

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ledger.placing import Booked
from recon_dagster.dividends.ledger.scripts import script
from recon_dagster.dividends.models import Delivered, Side
from recon_dagster.dividends.readers.cross_references import Alias
from recon_dagster.dividends.rules import questions
from recon_dagster.warehouse.tables import Connection, scalar, select

_ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}[0-9]")
# Where a country's ISINs hold its national number: a CUSIP, a SEDOL, a WKN.
_NATIONAL_NUMBERS = {"US": 2, "CA": 2, "GB": 4, "IE": 4, "DE": 5}
_PARTNERS_OFFERED = 5


def translate(
    db: Connection, rows: str, files: Sequence[Delivered], aliases: Sequence[Alias], answers: Answers
) -> str:
    """Returns a view in which accounts and securities have the books' names, as far as those are known."""
    sources = {file.source: file for file in files}
    names = {
        (source, alias.is_account, alias.stated): alias.meant
        # What the files show comes last, and a row for one custodian before a row for all.
        for alias in (*_shown_by_files(db, rows), *sorted(aliases, key=lambda alias: alias.custodian))
        for source, file in sources.items()
        if alias.custodian in ("", file.folder.partition("/")[2].lower())
        if file.side == Side.CUSTODY or not alias.is_account
    }
    for answer in (*answers.of_kind(questions.ACCOUNT), *answers.of_kind(questions.SECURITY)):
        is_account = answer.kind == questions.ACCOUNT
        if answer.answer != questions.NONE:
            names.setdefault(
                (answer.source, is_account, answer.thing),
                answer.answer if is_account else answer.answer.upper(),
            )
    if not names:
        return rows
    db.execute(
        "CREATE OR REPLACE TEMP TABLE names (source VARCHAR, is_account BOOLEAN, stated VARCHAR, "
        "meant VARCHAR)"
    )
    with db.appender("names") as appender:
        appender.append_rows((*key, meant) for key, meant in names.items())
    db.execute(script("named_rows").format(rows=rows))
    return "named_rows"


def ask(db: Connection, rows: str, booked: Booked, answers: Answers) -> list[Question]:
    """About each account or security that only custody knows, where the books have a likely partner."""
    db.execute(script("unknown_names").format(rows=rows))
    if not scalar(db, "SELECT count(*) FROM unknown_names"):
        return []
    booked.define()
    db.execute(script("likely_partners").format(rows=rows))
    asked = []
    partners = grouped(
        select(db, "FROM likely_partners ORDER BY rank"), lambda p: (p["source"], p["kind"], p["name"])
    )
    for (source, kind, name), shares in grouped(
        select(db, "FROM behind_names ORDER BY ALL"), lambda s: (s["source"], s["kind"], s["name"])
    ).items():
        if answers.to(source, kind, name) is None:
            likely = [partner["partner"] for partner in partners[source, kind, name][:_PARTNERS_OFFERED]]
            shown = [Source(*place) for share in shares for place in share["first_rows"]]
            cash = {share["currency"] or "": share["cash"] for share in shares}
            count = sum(share["row_count"] for share in shares)
            asked.append(questions.unknown_name(source, kind, name, likely, shown, count, cash))
    db.execute(
        "CREATE OR REPLACE TEMP TABLE open_names (question VARCHAR, source VARCHAR, kind VARCHAR, "
        "name VARCHAR)"
    )
    with db.appender("open_names") as appender:
        appender.append_rows((q.identity, q.source, q.kind, q.thing) for q in asked)
    db.execute(script("hold_names"))
    return asked


def _shown_by_files(db: Connection, rows: str) -> Iterator[Alias]:
    """A code means an ISIN if it stands beside that one alone, or is its national number."""
    if not scalar(
        db, f"SELECT bool_or(security IS NOT NULL) FROM {rows} WHERE stated_isin IS NULL AND type != 'ignore'"
    ):
        return
    pairs = db.execute(
        f"SELECT DISTINCT upper(security), stated_isin FROM {rows} WHERE stated_isin IS NOT NULL"
    ).fetchall()
    for _, isin in pairs:
        if _ISIN.fullmatch(isin) and isin[:2] in _NATIONAL_NUMBERS:
            yield Alias(False, "", isin[_NATIONAL_NUMBERS[isin[:2]] : -1], isin)
    for code, own in grouped(pairs, lambda pair: pair[0]).items():
        if code and len(own) == 1:
            yield Alias(False, "", code, own[0][1])
