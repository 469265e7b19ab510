"""One workflow's month as it stands now: its figures, its cases and their roll-forward."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from typing import get_args

from recon_dagster.casebook import audit
from recon_dagster.casebook.periods.closes import CARRIED, CHANGED_AFTER_CLOSE, standing_closes
from recon_dagster.casebook.settings import CasebookSettings, ExpectedDelivery, Weekday
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.periods.figures import define_figures
from recon_dagster.engine.periods.models import Amount, Expected, Reach, RollForward, Summary
from recon_dagster.engine.periods.records import frozen_table
from recon_dagster.engine.periods.scripts import run_script, used_by
from recon_dagster.formats.months import bounds
from recon_dagster.warehouse.tables import Connection, Row, scalar, select

LISTED = 100
SHORT_FILES_CARRIED = "short_files_carried"
# The id holds the days, so an account must be carried again if its files then reach elsewhere.
_REACH = f"""
    WITH accounts AS (
        SELECT upper(md5(json_array(partition_key, ours, theirs, $last::DATE)::VARCHAR)[:10]) AS id,
               label, ours, theirs, is_short
        FROM ({{}}) JOIN chosen_partitions USING (partition_key)
        SEMI JOIN (FROM stated_figures WHERE day <= $last) USING (partition_key)
    ),
    carried AS (
        SELECT DISTINCT ON (subject) subject AS id, actor AS carried_by,
               detail ->> 'reason' AS carried_because
        FROM audit_log WHERE event = '{SHORT_FILES_CARRIED}' AND workflow = $workflow ORDER BY position DESC
    )
    FROM accounts LEFT JOIN carried USING (id) ORDER BY NOT is_short, label
"""
_EARLIER_CASES = """
    CREATE OR REPLACE TEMP TABLE earlier_cases (
        case_id VARCHAR, day DATE, is_open BOOLEAN, cash DECIMAL(38,10), currency VARCHAR, is_previous BOOLEAN
    )
"""
_NO_CASE_DAYS = "SELECT '' AS partition_key, '' AS identity, NULL::DATE AS day"
_ROLL_FORWARD = """
    SELECT currency, movement, sum(cases), sum(cash) FROM month_movements GROUP BY ALL
    UNION ALL
    SELECT coalesce(currency, ''), 'closing', count(*), coalesce(sum(cash), 0) FROM month_cases
    WHERE is_open AND day IS NOT NULL GROUP BY ALL
    ORDER BY ALL
"""
_TAKEN_OUT = ("cured", "accepted", "written_off", "decided")
_LISTS = {
    "delivered": """
        SELECT folder, count(*) AS files FROM month_deliveries WHERE state = 'loaded'
        GROUP BY ALL ORDER BY ALL
    """,
    "decided": """
        SELECT action, standing_rule, if(day IS NULL, '', coalesce(currency, '')) AS currency,
               count(*) AS cases,
               coalesce(sum(cash - coalesce(left_open, 0)) FILTER (day IS NOT NULL), 0) AS cash
        FROM month_cases LEFT JOIN remainders ON whole_id = month_cases.case_id
        WHERE NOT is_open AND action IS NOT NULL GROUP BY ALL ORDER BY ALL
    """,
    "open": """
        SELECT coalesce(currency, '') AS currency,
               CASE WHEN $last - day <= 30 THEN '0-30' WHEN $last - day <= 60 THEN '31-60'
                    WHEN $last - day <= 90 THEN '61-90' ELSE 'over 90' END AS age_days,
               count(*) AS cases, coalesce(sum(cash), 0) AS cash, count(carried_by) AS carried
        FROM month_cases WHERE is_open AND day IS NOT NULL GROUP BY ALL ORDER BY ALL
    """,
    "results": f"FROM month_results ORDER BY open_cases = 0, matched = compared, label LIMIT {LISTED}",
    "open_cases": f"""
        FROM month_cases WHERE is_open AND day IS NOT NULL
        ORDER BY carried_by IS NOT NULL, currency, cash DESC, case_id LIMIT {LISTED}
    """,
}
_TOTALS = """
    SELECT count(*) AS result_count, coalesce(sum(compared), 0) AS compared,
           coalesce(sum(matched), 0) AS matched
    FROM month_results
"""
_STANDING = """
    SELECT count(*), sum((md5_number(line::VARCHAR) >> 32)::HUGEINT)::VARCHAR FROM (
        SELECT json_array(partition_key, item, day, currency, ours, theirs, detail, compared, matched)
        FROM month_figures
        UNION ALL
        SELECT json_array(case_id, state, figures_digest, decision_id) FROM month_cases
        WHERE day IS NOT NULL
    ) AS lines(line)
"""


def checked_period(typed: str) -> str:
    if not (found := re.fullmatch(r"([12][0-9]{3})-(0?[1-9]|1[0-2])", typed.strip())):
        raise ReconError(f"{quoted(typed)} is not a month. Write it as YYYY-MM, such as 2025-04.")
    return f"{found[1]}-{int(found[2]):02}"


class Month:
    """Fills the connection's temporary tables `month_*`, so a connection holds one month at a time."""

    def __init__(self, workspace: Workspace, db: Connection, workflow: Workflow, period: str) -> None:
        self.workspace, self.db, self.workflow, self.period = workspace, db, workflow, period
        self.first, self.last = bounds(period)
        earlier = [close for close in standing_closes(db, workflow.name) if close.period < period]
        self.previous = earlier[-1] if earlier else None
        define_figures(db, workflow)
        db.execute(f"CREATE OR REPLACE TEMP TABLE case_days AS {workflow.dating.case_days or _NO_CASE_DAYS}")
        db.execute(
            "CREATE OR REPLACE TEMP TABLE month_days AS SELECT ? AS workflow, ? AS first, ? AS last",
            [workflow.name, self.first, self.last],
        )
        db.execute(_EARLIER_CASES)
        for close in earlier:
            db.execute(
                "INSERT INTO earlier_cases SELECT case_id, day, is_open, cash, currency, ? "
                "FROM read_parquet(?)",
                [close is self.previous, frozen_table(workspace, close, "cases")],
            )
        run_script(
            db,
            "month_cases",
            workflow=workflow.name,
            period=period,
            first=self.first,
            last=self.last,
            position=audit.head(db)[0],
            previous_last=bounds(self.previous.period)[1] if self.previous else None,
            previous_position=self.previous.audit_position if self.previous else 0,
            changed=CHANGED_AFTER_CLOSE,
            carried=CARRIED,
            remainders=list(map(list, workflow.dating.remainders.items())),
            today=clock.today(),
        )

    def select(self, query: str) -> list[Row]:
        return select(self.db, query, self.values_for(query))

    def values_for(self, query: str) -> dict[str, object]:
        return used_by(query, workflow=self.workflow.name, first=self.first, last=self.last)

    def summary(self) -> Summary:
        rules = dict.fromkeys(self.workspace.settings(CasebookSettings).expected)
        return Summary.model_validate(
            {
                "workflow": self.workflow.name,
                "title": self.workflow.title,
                "business_date": self.workflow.dating.business_date,
                "starts_from": self.previous.period if self.previous else None,
                "expected": [
                    self._expected(r) for r in rules if r.folder.split("/")[0] == self.workflow.name
                ],
                "roll_forward": list(self._roll_forward()),
                "reach": self.reach(),
                **self.select(_TOTALS)[0],
                **{name: self.select(query) for name, query in _LISTS.items()},
            }
        )

    def reach(self) -> list[Reach]:
        query = self.workflow.dating.reach
        return [Reach(**row) for row in self.select(_REACH.format(query))] if query else []

    def digest(self) -> str:
        return digest(self.db.execute(_STANDING).fetchall())

    def first_audit_entry(self) -> int:
        """Where the month's part of the trail begins: at the previous close, or its own first entry."""
        query = """
            SELECT min(position) FROM audit_log WHERE workflow = ? AND (
                subject IN (SELECT case_id FROM month_cases WHERE counts_after = 0)
                OR if(event ^@ 'delivery_', (detail ->> 'delivery_id')::BIGINT, NULL)
                   IN (SELECT delivery_id FROM month_deliveries)
            )
        """
        since = self.previous.audit_position if self.previous else audit.head(self.db)[0]
        return max(1, min(since, scalar(self.db, query, [self.workflow.name]) or since))

    def _roll_forward(self) -> Iterator[RollForward]:
        by_currency: dict[str, dict[str, Amount]] = {}
        for currency, movement, cases, cash in self.db.execute(_ROLL_FORWARD).fetchall():
            sign = -1 if movement in _TAKEN_OUT else 1
            by_currency.setdefault(currency, {})[movement] = Amount(cases=sign * cases, cash=sign * cash)
        return (RollForward(currency=currency, **amounts) for currency, amounts in by_currency.items())

    def _expected(self, rule: ExpectedDelivery) -> Expected:
        folder = rule.folder.strip("/")
        days = (self.first + timedelta(days=number) for number in range(self.last.day))
        due = {day for day in days if get_args(Weekday)[day.weekday()] in rule.days and day <= clock.today()}
        query = (
            "SELECT file_name, received_at FROM deliveries "
            "WHERE starts_with(folder || '/', ?) AND state IN ('loaded', 'duplicate')"
        )
        came: list[tuple[str, datetime]] = self.db.execute(query, [f"{folder}/"]).fetchall()
        delivered = {
            received_at.replace(tzinfo=UTC).astimezone(rule.timezone).date()
            for name, received_at in came
            if fnmatchcase(name.casefold(), rule.pattern.casefold())
        }
        return Expected(
            files=f"{folder}/{rule.pattern}", days_due=len(due), days_delivered=len(due & delivered)
        )
