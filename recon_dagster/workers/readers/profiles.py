"""What is known before a statement is read: `known.toml`, the profiles, and what the user gave with it."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.profiles import Profile, read_profiles
from recon_dagster.workers.models import MEANINGS, NAME
from recon_dagster.workers.readers.sheets.columns import FIELD_NAMES

PROFILES = f"{NAME}/*.toml"
KNOWN = tomllib.loads((files(__package__) / "known.toml").read_text(encoding="utf-8"))


class WorkersProfile(Profile):
    FIELDS: ClassVar[Collection[str]] = FIELD_NAMES
    MEANINGS: ClassVar[Mapping[str, Collection[str]]] = MEANINGS

    remark_columns: tuple[str, ...] = ()  # each of their cells is read like a line of an e-mail


@dataclass(frozen=True)
class Given:
    """By flag, folder or file name."""

    period: str = ""
    project: str = ""
    hours_per_day: Decimal | None = None
    profiles: Mapping[str, WorkersProfile] = field(default_factory=dict)
    answers: Answers = field(default_factory=Answers, compare=False)
    # These are filled in while the file is read.
    profile_name: str | None = None
    sender: str = ""
    currency: str = ""

    @property
    def profile(self) -> WorkersProfile:
        return self.profiles[self.profile_name] if self.profile_name else WorkersProfile()


def no_month(file: InputFile, problem: str = "nothing says which month it is for") -> InputError:
    cure = (
        "Give --period YYYY-MM to `recon check`, or put the month in the file's name. "
        "A folder such as inbox/workers/2025-10/ counts only when `recon run` reads a workspace's inbox."
    )
    return file.error(problem, cure=cure)


def load_profiles(reference: Path) -> dict[str, WorkersProfile]:
    return read_profiles(WorkersProfile, reference.glob(PROFILES))
