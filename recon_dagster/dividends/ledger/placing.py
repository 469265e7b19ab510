"""Finding the event of each custody row that lacks our key."""

from collections.abc import Sequence
from dataclasses import dataclass

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ledger.scripts import lay_over, script
from recon_dagster.dividends.models import Delivered, Movement, RowState
from recon_dagster.dividends.rules import questions
from recon_dagster.warehouse.tables import Connection, scalar, select

_BY_SECURITY_AND_DATE = "loose.security_id = booked.security_id AND dates_fit(loose, booked)"


@dataclass
class Booked:
    """The table `booked` has a row for each of the books' legs. Files with our keys and names need none."""

    db: Connection
    rows: str
    is_defined: bool = False

    def define(self) -> None:
        if not self.is_defined:
            self.db.execute(script("booked").format(rows=self.rows))
            self.is_defined = True


def place(
    db: Connection, rows: str, files: Sequence[Delivered], answers: Answers
) -> tuple[str, Booked, list[Question]]:
    """Returns a view in which every row has its event, and the questions about those that fit several."""
    booked = Booked(db, rows)
    db.execute(script("loose_rows").format(rows=rows))
    if not scalar(db, "SELECT count(*) FROM loose_rows"):
        return rows, booked, []
    booked.define()
    by_id = {file.delivery_id: file for file in files}
    for fields, own in grouped(files, lambda file: file.event_fields).items():
        equal = " AND ".join(f"loose.{name} = booked.{name}" for name in fields).replace(
            ".isin", ".security_id"
        )
        query = script("fit_dividends").format(fits=equal or _BY_SECURITY_AND_DATE)
        db.execute(query, {"files": [file.delivery_id for file in own]})
    asked = _choose(db, by_id, answers)
    db.execute(script("fit_adjustments").format(rows=rows))
    asked += _choose(db, by_id, answers)
    db.execute(script("stand_in"))
    return lay_over(db, rows, "placed", ("event_key", "state")), booked, asked


def _choose(db: Connection, files: dict[int, Delivered], answers: Answers) -> list[Question]:
    """Moves the rows in `fits` to `placed`: on their best event, or on none if several are as good."""
    db.execute(script("choose_events"))
    asked, placed, holds = [], [], []
    for tie in select(db, 'FROM ties ORDER BY delivery_id, "row"'):
        row = Movement(
            files[tie["delivery_id"]],
            tie["row"],
            tie["type"],
            tie["day"],
            tie["net"],
            tie["currency"],
            RowState(tie["state"]),
        )
        question = questions.which_event(row, tie["thing"], tie["events"])
        answer = answers.to(question.source, question.kind, question.thing)
        if row.state != RowState.COUNTED:
            # What it is comes before where it belongs. Meanwhile each of its events waits.
            holds += [(tie["doubt"], event, tie["leg"], True) for event in tie["events"] if tie["doubt"]]
        elif answer in tie["events"]:
            placed.append((row.file.delivery_id, row.row, answer, row.state.value))
        elif answer != questions.NONE:
            asked.append(question)
            holds += [(question.identity, event, tie["leg"], True) for event in tie["events"]]
            placed.append((row.file.delivery_id, row.row, None, RowState.UNPLACED.value))
    for table, rows in (("placed", placed), ("holds", holds)):
        with db.appender(table) as appender:
            appender.append_rows(rows)
    return asked
