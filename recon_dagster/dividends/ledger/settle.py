"""From every delivered row to the leg that it is on and whether it counts. `recon check` and a run share it.

Reads the view `delivered_rows`. Leaves the view `settled_rows`,
the table `delivered` with a row for each file, and
the table `holds` with the legs that each question bears on.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question, merged
from recon_dagster.dividends.ledger import counting, names, placing, sources
from recon_dagster.dividends.ledger.scripts import script
from recon_dagster.dividends.models import Delivered, Side
from recon_dagster.dividends.readers.cross_references import Alias
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.warehouse.tables import Connection


@dataclass(frozen=True)
class Knowledge:
    settings: DividendSettings
    answers: Answers
    aliases: Sequence[Alias]
    # For `recon check`, whose files have no folder to be wrong in: the sources that the workspace knows.
    known_sources: Collection[str] | None = None


def settle(db: Connection, files: Sequence[Delivered], known: Knowledge) -> list[Question]:
    """`files` are in order of arrival. Returns the open questions."""
    db.execute(script("settle_setup"))
    db.execute("SET VARIABLE match_days = ?", [known.settings.match_business_days])
    misfiled, barred = sources.bar_files(files, known.answers, in_workspace=known.known_sources is None)
    define_delivered(db, [file for file in files if file.delivery_id not in barred])
    sources.define_read_rows(db, barred)
    rows = names.translate(db, "read_rows", files, known.aliases, known.answers)
    rows, asked = counting.count(db, rows, Side.BOOKS, files, known.answers)
    rows, booked, unplaced = placing.place(db, rows, files, known.answers)
    unknown_names = names.ask(db, rows, booked, known.answers)
    rows, unsure = counting.count(db, rows, Side.CUSTODY, files, known.answers)
    db.execute(f"CREATE OR REPLACE TEMP VIEW settled_rows AS FROM {rows}")
    partly_known = {question.source for question in (*unplaced, *unknown_names, *misfiled)}
    strangers = sources.unrecognised(db, files, known.answers, {*partly_known, *(known.known_sources or ())})
    about_files = sources.hold_files(db, files, [*misfiled, *strangers], known.answers, barred)
    return merged([*about_files, *unknown_names, *unplaced, *asked, *unsure])


def define_delivered(db: Connection, files: Sequence[Delivered]) -> None:
    columns = {
        "delivery_id": "BIGINT",
        "position": "BIGINT",
        **dict.fromkeys(("side", "folder", "source", "profile", "mode", "format_1_source"), "VARCHAR"),
        **dict.fromkeys(("critical", "has_rows"), "BOOLEAN"),
        **dict.fromkeys(("first_day", "last_day"), "DATE"),
        "fields": "VARCHAR[]",
    }
    db.execute(f"CREATE OR REPLACE TEMP TABLE delivered ({', '.join(map(' '.join, columns.items()))})")
    with db.appender("delivered") as appender:
        appender.append_rows([getattr(file, name) for name in columns] for file in files)
