"""A source's profile, `reference/dividends/NAME.toml`, which overrides what its headers suggest."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field, ValidationError, field_validator

from recon_dagster.core.errors import InputError
from recon_dagster.core.settings import Section, describe_faults, read_toml
from recon_dagster.dividends.fields import KINDS
from recon_dagster.dividends.models import Side
from recon_dagster.dividends.settings import DividendSettings, Mode
from recon_dagster.intake.settings import DateOrder, DecimalMark

PATTERN = "dividends/*.toml"


class Profile(Section):
    side: Side = Side.CUSTODY
    files: str | None = None
    mode: Mode | None = None
    event_columns: tuple[str, ...] = ()
    group_by: tuple[str, ...] | None = None
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None
    columns: dict[str, str] = Field({})

    @field_validator("columns")
    @classmethod
    def _name_known_fields(cls, columns: dict[str, str]) -> dict[str, str]:
        if unknown := [name for name in columns if name not in KINDS]:
            raise ValueError(f"{unknown[0]} is not a field. They are {', '.join(KINDS)}")
        return columns


@dataclass(frozen=True)
class Origin:
    """Who sends a file, and how it is to be read."""

    side: Side
    source: str
    mode: Mode
    profile: Profile


def read_profiles(reference: Path) -> dict[str, Profile]:
    profiles = {}
    for path in sorted(reference.glob(PATTERN)):
        try:
            profiles[path.stem] = Profile.model_validate(read_toml(path))
        except ValidationError as error:
            raise describe_faults(path.name, error) from error
    return profiles


def origin_of(
    profiles: dict[str, Profile], settings: DividendSettings, side: Side, file_name: str, subfolder: str
) -> Origin:
    """By the profile named like the file's subfolder, or else the one whose pattern fits its name."""
    own = {name: profile for name, profile in profiles.items() if profile.side == side}
    fitting = [name for name in own if name.casefold() == subfolder.casefold()] or [
        name
        for name, profile in own.items()
        if fnmatchcase(file_name.casefold(), (profile.files or f"{name}*").casefold())
    ]
    if len(fitting) > 1:
        cure = "Narrow their `files` patterns."
        raise InputError(file_name, f"the profiles {' and '.join(fitting)} both claim it", cure=cure)
    profile = own[fitting[0]] if fitting else Profile()
    usual_mode = settings.books_mode if side == Side.BOOKS else settings.custody_mode
    return Origin(side, fitting[0] if fitting else subfolder or side, profile.mode or usual_mode, profile)
