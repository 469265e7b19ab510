"""The lists in `known.toml`, and the profile that adds to them for one source."""

import tomllib
from collections.abc import Collection, Mapping
from functools import lru_cache
from importlib.resources import files
from typing import ClassVar

from recon_dagster.formats.tables.profiles import Profile, meaning_in
from recon_dagster.holdings.models import Role

_LISTS = tomllib.loads((files(__package__) / "known.toml").read_text(encoding="utf-8"))


def _entries(text: str) -> tuple[str, ...]:
    return tuple(entry.strip() for entry in text.split(",") if entry.strip())


HEADINGS = {name: _entries(text) for name, text in _LISTS["headings"].items()}
HARMLESS_COLUMNS, TITLE_WORDS, NAMED, DISCLAIMER_WORDS = (
    _entries(_LISTS["harmless"][name]) for name in ("columns", "title_words", "named", "disclaimer_words")
)
LAST_DAY_COLUMNS = _entries(_LISTS["harmless"]["last_day_columns"])
NO_LAST_DAY = _entries(_LISTS["harmless"]["no_last_day"])
DENIALS: str = _LISTS["harmless"]["denials"]
DISCLAIMERS: list[str] = _LISTS["harmless"]["disclaimers"]
_VALUES = {
    field: {meaning: _entries(text) for meaning, text in lists.items()}
    for field, lists in _LISTS["values"].items()
}
MEANINGS = {
    "status": {
        "held": "The position is held, and counts.",
        "short": "It is held short, so its value counts against the total.",
        "ignore": "It is not held. Its row is set aside.",
    },
    "asset_type": {
        "other": "None of these. It counts at its stated value.",
        "stock": "One company's shares.",
        "equity_fund": "A fund of shares.",
        "bond": "A bond, which may be priced per 100.",
        "bond_fund": "A fund of bonds.",
        "cash": "Cash, or a money market fund.",
        "private": "An asset that is not listed.",
        "crypto": "A crypto asset.",
        "derivative": "An option or a warrant, which counts at its stated value.",
        "future": "A future, whose notional adds nothing to the account.",
        "cfd": "A contract for difference, which counts at its unrealised gain.",
    },
    "type": {
        "ignore": "It moves no money into or out of a position.",
        "buy": "A purchase or a capital call.",
        "sell": "A sale or a redemption.",
        "paid_in": "Money or securities that came into the account.",
        "paid_out": "Money or securities that left it, fees and taxes too.",
        "transfer": "Into the account or out of it, as the amount's sign says.",
        "income": "A dividend or interest.",
    },
}


@lru_cache(maxsize=4096)
def usual_meaning(field: str, value: str) -> str | None:
    return meaning_in(_VALUES[field], value)


class HoldingsProfile(Profile):
    FIELDS: ClassVar[Collection[str]] = (
        *HEADINGS,
        *("reported_value", "date", "level", "period", "return", "start_value"),
    )
    MEANINGS: ClassVar[Mapping[str, Collection[str]]] = MEANINGS

    content: Role | None = None  # what its files are, where their columns leave that open


NO_PROFILE = HoldingsProfile()
