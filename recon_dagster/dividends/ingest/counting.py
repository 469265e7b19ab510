"""Which rows of one side count. SQL settles the plain legs, and `replay` the others."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ingest.queries import append, lay_over, script
from recon_dagster.dividends.models import DeliveredFile, Movement, RowState, Side
from recon_dagster.dividends.rules.later_deliveries import replay
from recon_dagster.dividends.tables import FIGURES
from recon_dagster.warehouse.tables import Connection, scalar

# Two rows are equal if all of this is. A rate that only ranks breaks may change from day to day.
_STATED = "stated_key, upper(stated_account), coalesce(stated_isin, upper(security)), type, status"
CONTENT = f"hash({_STATED}, {', '.join(name for name in FIGURES if name != 'portfolio_fx_rate')})"
_REPLAYED = """
SELECT event_key, leg, delivery_id, moved_by, "row", type, day, net::VARCHAR, currency, state,
       gross::VARCHAR, status, stated_status, reference, content, is_resend
FROM entries SEMI JOIN replayed_legs USING (event_key, leg) LEFT JOIN moved_rows USING (delivery_id, "row")
ORDER BY event_key, leg, position, "row"
"""


def count(
    db: Connection, rows: str, side: Side, files: Sequence[DeliveredFile], answers: Answers
) -> tuple[str, list[Question]]:
    """Returns a view with each row's state, and the questions that the side's deliveries leave open."""
    own = {file.delivery_id: file for file in files if file.side == side}
    is_eventful = f"SELECT 1 FROM {rows} WHERE side = '{side}' AND (state = 'unpaid' OR is_resend) LIMIT 1"
    if len(own) <= 1 and not scalar(db, is_eventful):
        return rows, []
    standing = rows
    if len(own) > 1 and any(file.mode or file.critical for file in own.values()):
        db.execute(script("counting/replaced_by_mode", rows=rows, side=side))
        standing = lay_over(db, rows, f"replaced_{side}", ["state"])
    db.execute(script("counting/entries", rows=rows, standing=standing, side=side, content=CONTENT))
    if len(own) > 1:
        db.execute(script("counting/later_deliveries", rows=rows, side=side, content=CONTENT))
    for (delivery_id,) in db.execute("FROM overlapping").fetchall():
        own[delivery_id].overlaps = True
    asked = _replay(db, side, own, answers)
    return lay_over(db, standing, f"recounted_{side}", ["state"]), asked


def _replay(db: Connection, side: Side, files: dict[int, DeliveredFile], answers: Answers) -> list[Question]:
    silent = grouped(db.execute("FROM silent_files").fetchall(), lambda row: row[:2])
    asked, states, holds = [], [], []
    for (event_key, leg), rows in groupby(db.execute(_REPLAYED).fetchall(), lambda entry: entry[:2]):
        movements = [_movement(files, *row[2:]) for row in rows]
        before = {movement: movement.state for movement in movements}
        name = f"Event {event_key}" + f", account {leg}" * bool(leg)
        questions = replay(name, movements, [files[file] for *_, file in silent[event_key, leg]], answers)
        asked += questions
        holds += [(question.identity, event_key, leg, True) for question in questions]
        states += [(m.file.delivery_id, m.row, m.state.value) for m in movements if m.state != before[m]]
    append(db, f"recounted_{side}", states)
    append(db, "holds", holds)
    return asked


def _movement(files: dict[int, DeliveredFile], file: int, moved_by: int, *columns: Any) -> Movement:
    row, kind, day, net, currency, state, gross, *others = columns
    figures = (net and Decimal(net), currency, RowState(state), gross and Decimal(gross))
    movement = Movement(files[file], row, kind, day, *figures, *others)
    movement.moved_by = files.get(moved_by)
    return movement
