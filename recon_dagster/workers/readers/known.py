"""The lists of what is understood or harmless: those that are shipped, and a source's profile."""

import tomllib
from collections.abc import Collection, Mapping
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from recon_dagster.formats.tables.profiles import Profile, read_profiles
from recon_dagster.workers.models import MEANINGS, NAME
from recon_dagster.workers.readers.sheets.columns import FIELD_NAMES

PROFILES = f"{NAME}/*.toml"
KNOWN = tomllib.loads((files(__package__) / "known.toml").read_text(encoding="utf-8"))


class WorkersProfile(Profile):
    FIELDS: ClassVar[Collection[str]] = FIELD_NAMES
    MEANINGS: ClassVar[Mapping[str, Collection[str]]] = MEANINGS

    remark_columns: tuple[str, ...] = ()  # each of their cells is read like a line of an e-mail


def load_profiles(reference: Path) -> dict[str, WorkersProfile]:
    return read_profiles(WorkersProfile, reference.glob(PROFILES))
