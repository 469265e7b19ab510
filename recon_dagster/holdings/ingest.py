"""Reads a file and divides it between households, for `recon check` and for the source tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.canonical import slug
from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.engine.contract import Parsed, Workspace
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.profiles import read_profiles
from recon_dagster.holdings import tables
from recon_dagster.holdings.models import Document, Entry, Line, Role, match_key
from recon_dagster.holdings.models.known import HoldingsProfile
from recon_dagster.holdings.readers import Reading, in_one_currency, read_file
from recon_dagster.holdings.readers.reference import PROFILES, read_households
from recon_dagster.holdings.readers.stored import household_of, partition_keys
from recon_dagster.holdings.rules import questions
from recon_dagster.holdings.rules.owners import EVERY_HOUSEHOLD, Shares, share_out
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.warehouse.tables import Connection, Table
from recon_dagster.workspace.tables import Delivery


class Reader:
    """Reads files with the workspace's profiles and its list of households."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings(HoldingsSettings)
        self.profiles = read_profiles(HoldingsProfile, workspace.reference.glob(PROFILES))

    def read(
        self,
        file: InputFile,
        subfolder: str,
        sha256: str,
        answers: Answers,
        *,
        role: Role | None = None,
        default_role: Role | None = None,
    ) -> Reading:
        def chosen_role(source: str) -> Role | None:
            answer = answers.to(source, questions.FILE_CONTENT, sha256)
            return role or (Role(answer) if answer else None)

        return read_file(file, subfolder, self._settings, self.profiles, chosen_role, default_role)

    def share_out(self, file: InputFile, reading: Reading, household: str | None, answers: Answers) -> Shares:
        shares = share_out(file, reading.contents, household, self._accounts, answers)
        parts = dict(shares.by_household)
        for name, part in parts.items():
            try:
                parts[name] = in_one_currency(file, part, self._settings.currency)
            except InputError:
                # In a firm's file, that household alone is blocked for its currencies.
                if len(parts) == 1:
                    raise
        return replace(shares, by_household=parts)

    def partition_key(self, household: str) -> str:
        """A household keeps the key of its first spelling."""
        return self._keys.setdefault(match_key(household), slug(household))

    @cached_property
    def _keys(self) -> dict[str, str]:
        with self._workspace.warehouse.read() as db:
            return partition_keys(db)

    @cached_property
    def _accounts(self) -> dict[str, str]:
        try:
            return read_households(self._workspace)
        except InputError as error:
            # As an InputError it would refuse the delivery that is being read.
            raise ReconError(str(error)) from error


@lru_cache(maxsize=1)
def reader_for(workspace: Workspace) -> Reader:
    """One for each run, so that files which come together agree on a new household's key."""
    return Reader(workspace)


def affected(db: Connection, delivery: Delivery) -> list[str]:
    """A refused file leaves its household incomplete, and a file for the whole firm may leave out any."""
    household = household_of(delivery.folder)
    if household and len(delivery.partition_keys) == 1:
        return []
    keys = partition_keys(db)
    own = keys.get(match_key(household))
    return [own] if own and not delivery.partition_keys else list(keys.values())


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    reader, file, answers = reader_for(workspace), incoming.file, incoming.answers
    reading = reader.read(file, "".join(incoming.folder.split("/")[1:][-1:]), incoming.sha256, answers)
    shares = reader.share_out(file, reading, household_of(incoming.folder), answers)
    keys = {name: reader.partition_key(name) for name in shares.by_household if name != EVERY_HOUSEHOLD}
    parts = [(keys.get(name), part) for name, part in shares.by_household.items()]
    unread = parts[0][1].unread if parts else reading.contents.unread
    taken_as = {"role": reading.role, "source": reading.source, "profile": reading.profile, "unread": unread}
    rows: dict[Table, Sequence[object]] = {tables.FILES: [taken_as]}
    for kind, (table, _) in tables.ENTRIES.items():
        rows[table] = [_owned(entry, key) for key, part in parts for entry in getattr(part, kind)]
    asked = list(shares.questions)
    if not parts:
        document = Document(file.name, None, reading.contents, reading.source, sha256=incoming.sha256)
        asked += [doubt.question for doubt in questions.about_file(document, answers)]
    # The same reported value again is no duplicate: it says that it holds for the positions delivered since.
    is_value = reading.role is Role.REPORTED_VALUE
    period = f"{reading.role}@{incoming.modified_at.isoformat()}" if is_value else reading.role or ""
    return Parsed({key: name for name, key in keys.items()}, rows, period=period, questions=asked)


def _owned(entry: Entry, key: str | None) -> Entry:
    if not isinstance(entry, Line):
        return replace(entry, household=key)
    entry.household = key  # copying every position would make reading a tenth slower
    return entry
