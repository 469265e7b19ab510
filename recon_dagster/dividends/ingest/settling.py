"""Gives every delivered row its leg and its state. `recon check` and the intake share it.

Reads the view `delivered_rows`. Leaves the view `settled_rows`, and the tables `delivered` and `holds`.
"""

from collections.abc import Collection, Sequence

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question, merged
from recon_dagster.dividends.ingest import counting, names, placing, sources
from recon_dagster.dividends.ingest.queries import script
from recon_dagster.dividends.models import DeliveredFile, Side
from recon_dagster.dividends.readers.cross_references import read_aliases
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.engine.contract import Workspace
from recon_dagster.warehouse.tables import Connection


def settle(
    workspace: Workspace,
    db: Connection,
    files: Sequence[DeliveredFile],
    answers: Answers,
    known_sources: Collection[str] | None = None,
) -> list[Question]:
    """`files` are in order of arrival. Returns the open questions.

    `known_sources` is for `recon check`, whose files lie in no inbox folder: those that the workspace has.
    """
    aliases = read_aliases(workspace)
    db.execute(script("setup"))
    db.execute("SET VARIABLE match_days = ?", [workspace.settings(DividendSettings).match_business_days])
    misfiled, barred = sources.bar_files(files, answers, in_inbox=known_sources is None)
    sources.define_read_rows(db, files, barred)
    rows = names.translate(db, "read_rows", files, aliases, answers)
    rows, about_books = counting.count(db, rows, Side.BOOKS, files, answers)
    rows, unplaced = placing.place(db, rows, files, answers)
    unknown_names = names.ask(db, rows, answers)
    rows, about_custody = counting.count(db, rows, Side.CUSTODY, files, answers)
    db.execute(f"CREATE OR REPLACE TEMP VIEW settled_rows AS FROM {rows}")
    partly_known = {question.source for question in (*unplaced, *unknown_names, *misfiled)}
    strangers = sources.unrecognised(db, files, answers, {*partly_known, *(known_sources or ())})
    about_files = sources.hold_files(db, files, [*misfiled, *strangers], answers, barred)
    return merged([*about_files, *unknown_names, *unplaced, *about_books, *about_custody])
