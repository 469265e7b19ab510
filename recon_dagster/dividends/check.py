"""`recon check dividends`: the same readers, SQL and rules as a run, in a database that is thrown away."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.core.errors import ReconError
from recon_dagster.dividends import matching, report
from recon_dagster.dividends.models import Side
from recon_dagster.dividends.profiles import origin_of, read_profiles
from recon_dagster.dividends.readers import Validation, mark_aggregated, read_delivery
from recon_dagster.dividends.rules import judge
from recon_dagster.dividends.settings import DividendSettings, Mode
from recon_dagster.intake.archive import hash_file
from recon_dagster.pipeline.contract import Report
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster.warehouse.tables import Connection


def check(
    workspace: Workspace,
    books: Annotated[Path, typer.Argument(help="The fund's bookings.")],
    custody: Annotated[
        list[Path], typer.Argument(help="Custody's records. Later files apply after earlier ones.")
    ],
    profile: Annotated[str | None, typer.Option(help="Read the custody files with this profile.")] = None,
) -> Report:
    """Compare the fund's dividend bookings with custody's records."""
    result = compare_files(workspace, books, custody, profile)
    return Report(report.document(result), lambda: report.text(result), result.agrees)


def compare_files(
    workspace: Workspace, books: Path, custody: Sequence[Path], profile: str | None = None
) -> report.Result:
    settings, profiles = workspace.settings(DividendSettings), read_profiles(workspace.reference)
    if profile and profile not in profiles:
        raise ReconError(f"There is no profile {profile}.toml in {workspace.reference / 'dividends'}.")
    files: list[tuple[str, Validation]] = []
    added: set[tuple[str, str]] = set()
    with (
        tempfile.TemporaryDirectory() as spill,
        connect(workspace.settings(WarehouseSettings), Path(spill)) as db,
    ):
        for side, path in [(Side.BOOKS, books), *((Side.CUSTODY, path) for path in custody)]:
            # Outside the inbox, a folder names a source only if a profile has its name.
            subfolder = profile if profile and side == Side.CUSTODY else path.absolute().parent.name
            origin = origin_of(
                profiles, settings, side, path.name, subfolder if subfolder in profiles else ""
            )
            file = workspace.input_file(path)
            if origin.mode == Mode.INCREMENTAL:
                file.require_size()
                if (delivery := (origin.source, hash_file(path))) in added:
                    continue  # as in the inbox, the same bytes do not add up twice
                added.add(delivery)
            files.append((path.name, read_delivery(db, f"file_{len(files)}", file, origin)))
        _define_deliveries(db, [validation for _, validation in files])
        matching.define_current_rows(db)
        faulty_rows = matching.faulty_rows(db)
        breaks, observations = judge(matching.unequal_pairs(db), settings)
        for (number,) in db.execute(matching.DELIVERIES_WITH_SUB_LEGS).fetchall():
            mark_aggregated(files[number][1])
    return report.Result(files, faulty_rows, breaks, observations)


def _define_deliveries(db: Connection, validations: Sequence[Validation]) -> None:
    db.execute(
        "CREATE TABLE delivered (delivery_id INTEGER, position INTEGER, side VARCHAR, source VARCHAR, "
        "mode VARCHAR, critical BOOLEAN, rows_read BIGINT, skipped_rows BIGINT, "
        "first_day DATE, last_day DATE)"
    )
    parts = []
    for number, v in enumerate(validations):
        described = (
            str(v.side),
            v.source,
            str(v.mode),
            v.critical,
            v.rows_read,
            v.skipped_rows,
            v.first_day,
            v.last_day,
        )
        db.execute(
            "INSERT INTO delivered VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [number, number, *described]
        )
        rows = f"file_{number}"
        if v.event_fields:
            stand_ins = f'SELECT "row", account, event_key AS stand_in_key FROM {rows}'
            found = matching.found_events(stand_ins, "FROM file_0", v.event_fields)
            db.execute(
                f"CREATE TABLE keyed_{number} AS SELECT own.* REPLACE (found.event_key AS event_key) "
                f'FROM {rows} AS own JOIN ({found}) AS found USING ("row")'
            )
            rows = f"keyed_{number}"
        parts.append(
            f"SELECT {number} AS delivery_id, '{v.side}' AS side, * FROM {rows} WHERE event_key IS NOT NULL"
        )
    db.execute(f"CREATE VIEW delivered_rows AS {' UNION ALL '.join(parts)}")
