"""Which rows of one side count. SQL settles the plain legs, and `rules.ledger` replays the others."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import Any

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ledger.scripts import lay_over, script
from recon_dagster.dividends.models import Delivered, Movement, RowState, Side
from recon_dagster.dividends.rules.ledger import replay
from recon_dagster.dividends.tables import FIGURES
from recon_dagster.warehouse.tables import Connection, scalar

# Two rows are equal if all of this is. A rate that only ranks breaks may change from day to day.
CONTENT = "hash({})".format(
    ", ".join(
        [
            *(
                "stated_key",
                "upper(stated_account)",
                "coalesce(stated_isin, upper(security))",
                "type",
                "status",
            ),
            *(name for name in FIGURES if name != "portfolio_fx_rate"),
        ]
    )
)


def count(
    db: Connection, rows: str, side: Side, files: Sequence[Delivered], answers: Answers
) -> tuple[str, list[Question]]:
    """Returns a view with each row's state, and the questions that the side's deliveries leave open."""
    own = [file for file in files if file.side == side]
    is_contested = len(own) > 1
    if is_contested and any(file.mode or file.critical for file in own):
        db.execute(script("replaced_by_mode").format(rows=rows, side=side))
        ledger_rows = lay_over(db, rows, f"replaced_{side}", ["state"])
    else:
        ledger_rows = rows
    entries = script("entries").format(rows=rows, standing=ledger_rows, side=side, content=CONTENT)
    db.execute(entries)
    if is_contested:
        db.execute(script("later_deliveries").format(rows=rows, side=side, content=CONTENT))
    elif not scalar(db, "SELECT count(*) FROM replayed_legs"):
        return ledger_rows, []
    overlapping = scalar(db, "SELECT list(delivery_id) FROM overlapping") or []
    asked = _replay(
        db, side, {f.delivery_id: replace(f, overlaps=f.delivery_id in overlapping) for f in own}, answers
    )
    return lay_over(db, ledger_rows, f"recounted_{side}", ["state"]), asked


def _replay(db: Connection, side: Side, files: dict[int, Delivered], answers: Answers) -> list[Question]:
    silent = grouped(
        db.execute("SELECT event_key, leg, delivery_id FROM silent_files").fetchall(), lambda row: row[:2]
    )
    entries = db.execute(
        """
        SELECT event_key, leg, delivery_id, moved_by, "row", type, day, net::VARCHAR, currency, state,
               gross::VARCHAR, status, stated_status, reference, content, is_resend
        FROM entries SEMI JOIN replayed_legs USING (event_key, leg)
        LEFT JOIN moved_rows USING (delivery_id, "row") ORDER BY event_key, leg, position, "row"
        """
    ).fetchall()
    asked, states, holds = [], [], []
    for (event_key, leg), rows in groupby(entries, lambda entry: entry[:2]):
        movements = [_movement(files, *row[2:]) for row in rows]
        before = [movement.state for movement in movements]
        name = f"Event {event_key}" + f", account {leg}" * bool(leg)
        open_questions = replay(
            name, movements, [files[file] for *_, file in silent[event_key, leg]], answers
        )
        asked += open_questions
        holds += [(question.identity, event_key, leg, True) for question in open_questions]
        states += [
            (m.file.delivery_id, m.row, m.state.value)
            for m, old in zip(movements, before, strict=True)
            if m.state != old
        ]
    for table, appended in ((f"recounted_{side}", states), ("holds", holds)):
        with db.appender(table) as appender:
            appender.append_rows(appended)
    return asked


def _movement(files: dict[int, Delivered], file: int, moved_by: int, *columns: Any) -> Movement:
    row, kind, day, net, currency, state, gross, *others = columns
    figures = (net and Decimal(net), currency, RowState(state), gross and Decimal(gross))
    movement = Movement(files[file], row, kind, day, *figures, *others)
    movement.moved_by = files.get(moved_by)
    return movement
