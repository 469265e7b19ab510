"""Finds the event of each custody row that lacks our key."""

from collections.abc import Mapping, Sequence

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ingest.queries import append, lay_over, script
from recon_dagster.dividends.models import DeliveredFile, Movement, RowState
from recon_dagster.dividends.rules import questions
from recon_dagster.warehouse.tables import Connection, scalar

_BY_SECURITY_AND_DATE = "loose.security_id = booked.security_id AND dates_fit(loose, booked)"
_TIES = """
SELECT delivery_id, thing, events, leg, doubt, state, "row", type, day, net, currency
FROM ties ORDER BY delivery_id, "row"
"""


def place(
    db: Connection, rows: str, files: Sequence[DeliveredFile], answers: Answers
) -> tuple[str, list[Question]]:
    """Returns a view in which every row has its event, and the questions about those that fit several."""
    db.execute(script("placing/loose_keys", rows=rows))
    if not scalar(db, "SELECT count(*) FROM loose_keys"):
        return rows, []
    db.execute(script("placing/loose_rows", rows=rows))
    if not scalar(db, "SELECT count(*) FROM loose_rows"):
        return rows, []
    db.execute(script("booked", rows=rows))
    by_id = {file.delivery_id: file for file in files}
    for fields, ids in grouped(by_id, lambda number: tuple(by_id[number].event_fields)).items():
        equal = " AND ".join(f"loose.{name} = booked.{name}" for name in fields)
        fits = equal.replace(".isin", ".security_id") or _BY_SECURITY_AND_DATE
        db.execute(script("placing/fit_dividends", fits=fits), {"files": ids})
    asked = _choose(db, by_id, answers)
    db.execute(script("placing/fit_adjustments", rows=rows))
    asked += _choose(db, by_id, answers)
    db.execute(script("placing/stand_in"))
    return lay_over(db, rows, "placed", ("event_key", "state")), asked


def _choose(db: Connection, files: Mapping[int, DeliveredFile], answers: Answers) -> list[Question]:
    """Moves the rows in `fits` to `placed`: on their best event, or on none if several are as good."""
    db.execute(script("placing/choose_events"))
    asked, placed, holds = [], [], []
    for file, thing, events, leg, doubt, state, number, kind, day, net, code in db.execute(_TIES).fetchall():
        row = Movement(files[file], number, kind, day, net, code, RowState(state))
        question = questions.which_event(row, thing, events)
        answer = answers.to(question.source, question.kind, question.thing)
        if row.state != RowState.COUNTED:
            # Its type or status is asked about first. Until then, that question holds each of its events.
            holds += [(doubt, event, leg, True) for event in events if doubt]
        elif answer in events:
            placed.append((file, number, answer, state))
        elif answer != questions.NONE:
            asked.append(question)
            holds += [(question.identity, event, leg, True) for event in events]
            placed.append((file, number, None, RowState.UNPLACED.value))
    append(db, "placed", placed)
    append(db, "holds", holds)
    return asked
