"""`recon check dividends`: the same readers, ledger and rules as a run, in a database that is thrown away."""

import tempfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.core.errors import ReconError
from recon_dagster.dividends.ingest import loaded_files
from recon_dagster.dividends.ledger import pairs
from recon_dagster.dividends.ledger.settle import Knowledge, settle
from recon_dagster.dividends.models import NAME, Delivered, Side
from recon_dagster.dividends.readers.cross_references import read_aliases
from recon_dagster.dividends.readers.delivery import Origin, read_delivery
from recon_dagster.dividends.readers.profiles import own_profiles
from recon_dagster.dividends.readers.validation import Validation, mark_aggregated
from recon_dagster.dividends.rules.breaks import judge
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.views import movements, report
from recon_dagster.engine.contract import Report, Workspace
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.warehouse.archive import hash_file
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster.warehouse.tables import literal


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
    return Report(report.document(result), lambda: report.text(result), result.agrees, result.questions)


def compare_files(
    workspace: Workspace, books: Path, custody: Sequence[Path], profile: str | None = None
) -> report.Result:
    settings, answers, stored = (
        workspace.settings(DividendSettings),
        workspace.answers(NAME),
        _stored_files(workspace),
    )
    if profile and profile not in own_profiles(workspace.reference):
        raise ReconError(f"There is no profile {profile}.toml in {workspace.reference / 'dividends'}.")
    aliases = read_aliases(workspace.reference, workspace.settings(ReadingSettings))
    read: list[tuple[str, Validation]] = []
    files = []
    with (
        tempfile.TemporaryDirectory() as spill,
        connect(workspace.settings(WarehouseSettings), Path(spill)) as db,
    ):
        for number, (side, path) in enumerate(
            [(Side.BOOKS, books), *((Side.CUSTODY, path) for path in custody)]
        ):
            profiles, parent = own_profiles(workspace.reference, side), path.absolute().parent.name
            named = profile_named(
                profiles, path.name, profile if profile and side == Side.CUSTODY else parent
            )
            sha256 = cache(partial(hash_file, path))
            folder = partial(_folder, stored, side, parent, parent in profiles)
            origin = Origin(side, folder, sha256, settings, profiles, named, answers)
            validation = read_delivery(db, f"file_{number}", workspace.input_file(path), origin)
            read.append((path.name, validation))
            files.append(_delivered(number, path.name, sha256, validation))
        parts = (
            f"SELECT {f.delivery_id} AS delivery_id, {f.position} AS position, '{f.side}' AS side, "
            f"{literal(f.source)} AS source, * FROM file_{f.delivery_id}"
            for f in files
        )
        db.execute(f"CREATE VIEW delivered_rows AS {' UNION ALL '.join(parts)}")
        known_sources = {file.source for file in stored if file.has_rows}
        questions = settle(db, files, Knowledge(settings, answers, aliases, known_sources))
        pairs.define_current_rows(db)
        faulty_rows = pairs.faulty_rows(db)
        breaks, observations = judge(pairs.unequal_pairs(db), settings)
        for (number,) in db.execute(pairs.DELIVERIES_WITH_SUB_LEGS).fetchall():
            mark_aggregated(read[number][1])
        tallies, moved = movements.tallies(db, len(files)), movements.of_legs_with_a_history(db)
    return report.Result(read, tallies, faulty_rows, breaks, observations, moved, questions)


def _stored_files(workspace: Workspace) -> list[Delivered]:
    if not workspace.warehouse_file.exists():
        return []
    with workspace.warehouse.read() as db:
        return loaded_files(db)


def _folder(stored: Sequence[Delivered], side: Side, parent: str, is_a_profile: bool, layout: str) -> str:
    """Outside the inbox, a file is from the stored source with its layout, so that answers hold for it."""
    folders = {file.folder for file in stored if (file.side, file.layout) == (side, layout)}
    if f"{side}/{parent}" in folders or is_a_profile:
        return f"{side}/{parent}"
    return folders.pop() if len(folders) == 1 else side


def _delivered(number: int, name: str, sha256: Callable[[], str], read: Validation) -> Delivered:
    same = (
        "side",
        "source",
        "profile",
        "mode",
        "critical",
        "first_day",
        "last_day",
        "is_other_sides_layout",
        "questions",
    )
    return Delivered(
        delivery_id=number,
        position=number,
        name=name,
        sha256=sha256,
        has_rows=read.rows_read > read.skipped_rows,
        fields=[entry["target"] for entry in read.mapped_columns],
        event_fields=tuple(read.event_fields),
        **{name: getattr(read, name) for name in same},
    )
