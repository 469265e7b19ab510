"""Dividend profiles: a workspace's own, in `reference/dividends/`, and those shipped for known layouts."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from recon_dagster.core.settings import read_toml
from recon_dagster.dividends.models import Mode, Side
from recon_dagster.dividends.readers.fields import KINDS, MEANINGS
from recon_dagster.formats.tables.columns import profile_recognised
from recon_dagster.formats.tables.grids import Grid
from recon_dagster.formats.tables.profiles import Profile, is_listed, meaning_in, read_profiles, value_key

PATTERN = "dividends/*.toml"
# In [values.type]: rows of this type are set aside where they name neither an event nor a security.
WITHOUT_SECURITY = "ignore_without_security"
_HERE = Path(__file__).parent


class DividendProfile(Profile):
    FIELDS = tuple(KINDS)
    MEANINGS = {**MEANINGS, "type": (*MEANINGS["type"], WITHOUT_SECURITY)}  # noqa: RUF012
    CONDITIONAL = (WITHOUT_SECURITY,)

    side: Side = Side.CUSTODY
    subfolder: str = ""  # with `layout`: the one subfolder of its side whose files it reads
    mode: Mode | None = None
    event_columns: tuple[str, ...] = ()
    group_by: tuple[str, ...] | None = None
    unsigned_charges: bool | None = None  # whether a positive tax or fee is a charge, and no refund

    def meaning(self, field: str, value: str) -> str | None:
        """By its own lists, or else the common ones."""
        in_full, patterns = _common_values(field)
        own = meaning_in(_unconditional(self.values.get(field, {})), value)
        return own or in_full.get(value_key(value)) or meaning_in(patterns, value)

    def is_no_plain_payment(self, word: str) -> bool:
        """Whether it is a known type or status of anything but a dividend that was paid."""
        kind, status = self.meaning("type", word), self.meaning("status", word)
        return kind not in (None, "dividend") or status not in (None, "paid")

    def needs_security(self, stated_type: str) -> bool:
        own = self.values.get("type", {})
        common = () if meaning_in(own, stated_type) else _common_lists()["type"][WITHOUT_SECURITY]
        return is_listed(stated_type, (*own.get(WITHOUT_SECURITY, ()), *common))


def own_profiles(
    reference: Path, side: Side | None = None, subfolder: str | None = None
) -> dict[str, DividendProfile]:
    profiles = read_profiles(DividendProfile, reference.glob(PATTERN))
    return {
        name: profile
        for name, profile in profiles.items()
        if side in (None, profile.side) and (not profile.layout or subfolder in (None, profile.subfolder))
    }


def profile_for(
    grids: Sequence[Grid], own: Mapping[str, DividendProfile], named: str | None
) -> tuple[str, DividendProfile, Side | None]:
    """The name of the workspace's profile for a file, that profile laid over any shipped one, and the side
    that the shipped one is for."""
    name = profile_recognised(own, grids, named)
    shipped = _shipped().get(profile_recognised(_shipped(), grids) or "")
    if name is None:
        return "", shipped or DividendProfile(), shipped.side if shipped else None
    return name, _laid_over(shipped, own[name]) if shipped else own[name], None


def _laid_over(base: DividendProfile, own: DividendProfile) -> DividendProfile:
    def kept(by_field: Mapping[str, str]) -> dict[str, str]:
        return {name: rule for name, rule in by_field.items() if name not in own.columns}

    values = {field: dict(lists) for field, lists in own.values.items()}
    for field, lists in base.values.items():
        for meaning, listed in lists.items():
            unlisted = [value for value in listed if not meaning_in(own.values.get(field, {}), value)]
            values.setdefault(field, {})[meaning] = (*values.get(field, {}).get(meaning, ()), *unlisted)
    merged = {
        "columns": base.columns | own.columns,
        "patterns": kept(base.patterns) | own.patterns,
        "labels": kept(base.labels) | own.labels,
        "ignore_columns": (*base.ignore_columns, *own.ignore_columns),
        "values": values,
    }
    return base.model_copy(update={name: getattr(own, name) for name in own.model_fields_set} | merged)


@cache
def _shipped() -> dict[str, DividendProfile]:
    return read_profiles(DividendProfile, (_HERE / "shipped").glob("*.toml"))


@cache
def _common_lists() -> dict[str, dict[str, list[str]]]:
    return read_toml(_HERE / "values.toml")


@cache
def _common_values(field: str) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The meaning of each value that is listed in full, and each meaning's values with a *."""
    lists = _unconditional(_common_lists()[field]).items()
    in_full = {value_key(value): meaning for meaning, listed in lists for value in listed}
    return in_full, {meaning: [value for value in listed if "*" in value] for meaning, listed in lists}


def _unconditional(lists: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    return {meaning: listed for meaning, listed in lists.items() if meaning != WITHOUT_SECURITY}
