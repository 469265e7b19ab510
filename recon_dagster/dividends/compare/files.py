"""Compares files outside the inbox: the same readers, SQL and rules, in a database that is thrown away."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from recon_dagster.core.errors import ReconError
from recon_dagster.dividends.compare import pairs
from recon_dagster.dividends.ingest.settling import settle
from recon_dagster.dividends.ingest.storing import loaded_files
from recon_dagster.dividends.models import NAME, DeliveredFile, Side
from recon_dagster.dividends.readers.delivery import Origin, read_delivery
from recon_dagster.dividends.readers.profiles import own_profiles
from recon_dagster.dividends.readers.validation import mark_aggregated
from recon_dagster.dividends.rules.breaks import judge
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.views import movements
from recon_dagster.dividends.views.report import Result
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.warehouse import progress
from recon_dagster.warehouse.archive import hash_file
from recon_dagster.warehouse.tables import Connection, literal


def compare_files(workspace: Workspace, books: Path, custody: Sequence[Path], profile: str | None) -> Result:
    settings, answers, stored = workspace.settings(DividendSettings), workspace.answers(NAME), []
    if workspace.warehouse_file.exists():
        with workspace.warehouse.read() as db:
            stored = loaded_files(db)
    if profile and profile not in own_profiles(workspace.reference):
        raise ReconError(f"There is no profile {profile}.toml in {workspace.reference / 'dividends'}.")
    sources = []
    for number, path in enumerate([books, *custody]):
        side, parent = Side.CUSTODY if number else Side.BOOKS, path.absolute().parent.name
        is_known = any(file.folder == f"{side}/{parent}" for file in stored)
        profiles = own_profiles(workspace.reference, side, parent if is_known else None)
        if profile and number:
            profiles = {profile: own_profiles(workspace.reference)[profile]}
        named = profile_named(profiles, path.name, profile if profile and number else parent)
        folder = partial(_folder, stored, side, parent, parent in profiles)
        origin = Origin(side, folder, cache(partial(hash_file, path)), settings, profiles, named, answers)
        sources.append((path, origin))
    with workspace.scratch_database(compressed=True) as db:
        files = _read_side_by_side(workspace, db, sources)
        parts = (
            f"SELECT {f.delivery_id} AS delivery_id, {f.position} AS position, '{f.side}' AS side, "
            f"{literal(f.source)} AS source, * FROM file_{f.delivery_id}"
            for f in files
        )
        db.execute(f"CREATE VIEW delivered_rows AS {' UNION ALL '.join(parts)}")
        questions = settle(workspace, db, files, answers, {file.source for file in stored if file.has_rows})
        pairs.define_current_rows(db)
        faulty_rows = pairs.faulty_rows(db)
        unequal = pairs.unequal_pairs(db)
        for number in pairs.files_with_sub_legs(db):
            mark_aggregated(files[number])
        tallies, moved = movements.tallies(db, len(files)), movements.of_legs_with_a_history(db)
    breaks, observations = judge(progress.of_loop(unequal, "Explaining differences", len(unequal)), settings)
    return Result(files, tallies, faulty_rows, breaks, observations, moved, questions)


def _read_side_by_side(
    workspace: Workspace, db: Connection, sources: Sequence[tuple[Path, Origin]]
) -> list[DeliveredFile]:
    """DuckDB then scans one file while Python is busy with another. The first file's error comes first."""

    def read(number: int, own: Connection) -> DeliveredFile:
        path, origin = sources[number]
        own.execute("SET enable_progress_bar = false")
        file = read_delivery(own, f"file_{number}", workspace.input_file(path), origin)
        file.delivery_id = file.position = number
        return file

    with ExitStack() as stack:
        cursors = [stack.enter_context(db.cursor()) for _ in sources]
        readers = stack.enter_context(ThreadPoolExecutor(2))
        # After an error or Ctrl-C, nobody should wait for the other file.
        for cursor in cursors:
            stack.callback(cursor.interrupt)
        return list(readers.map(read, range(len(sources)), cursors))


def _folder(stored: Sequence[DeliveredFile], side: Side, parent: str, is_a_profile: bool, layout: str) -> str:
    """Outside the inbox, a file is from the stored source with its layout, so that answers hold for it."""
    folders = {file.folder for file in stored if (file.side, file.layout) == (side, layout)}
    if f"{side}/{parent}" in folders or is_a_profile:
        return f"{side}/{parent}"
    return folders.pop() if len(folders) == 1 else side
