"""Reads a definition. Each mistake in it is an error that names its line."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel, ValidationError

from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.core.settings import read_toml
from recon_dagster.ledgers.models import NAME
from recon_dagster.ledgers.settings.definition import (
    AccountDefinition,
    CashDefinition,
    CashProfile,
    Definition,
    KeyedDefinition,
    KeyedProfile,
    Opening,
)
from recon_dagster.matching import Rule

PATTERN = f"{NAME}/*.toml"  # under reference/
_PART = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_DOTTED = rf"{_PART}(?:\s*\.\s*{_PART})*"
_HEADING = re.compile(rf"\s*(\[\[?)\s*({_DOTTED})\s*\]")
_KEY = re.compile(rf"\s*({_DOTTED})\s*=")

Place = tuple[str | int, ...]


def definition_path(reference: Path, name: str) -> Path:
    return reference / NAME / f"{name}.toml"


def read_definition(path: Path) -> Definition:
    """One with `key` or `compare` is keyed. Reports all of its faults together."""
    if not path.is_file():
        raise ReconError(f"There is no definition at {path}. `recon ledgers new` drafts one.")
    content = read_toml(path)
    kind = KeyedDefinition if "key" in content or "compare" in content else CashDefinition
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        lines = _lines_of_keys(path.read_text(encoding="utf-8-sig"))
        faults = []
        for fault in error.errors():
            place, problem = fault["loc"], fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                problem = _no_such_setting(kind, place)
            named = ".".join(part for part in place if isinstance(part, str))
            where = f"{path.name}, line {_line_of(lines, place, problem)}"
            faults.append(": ".join(filter(None, (where, named, problem))))
        raise ReconError("\n".join(faults)) from error


def _no_such_setting(kind: type[BaseModel], place: Place) -> str:
    side = CashProfile if kind is CashDefinition else KeyedProfile
    within = {"rules": Rule, "accounts": Opening if len(place) > 3 else AccountDefinition}
    known = (kind if len(place) == 1 else within.get(str(place[0]), side)).model_fields
    if close := get_close_matches(str(place[-1]), known, 1):
        return f"there is no such setting. Did you mean {close[0]}?"
    if place[-1] in kind.model_fields:
        return "this setting belongs at the top, above the first heading in square brackets."
    return f"there is no such setting. They are {', '.join(known)}."


def _lines_of_keys(text: str) -> dict[Place, int]:
    """The TOML library keeps no line numbers, so headings and keys are found again in the text."""
    lines: dict[Place, int] = {}
    table: Place = ()
    seen: Counter[Place] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        if heading := _HEADING.match(line):
            place = table = _parts(heading[2])
            if heading[1] == "[[":
                seen[table] += 1
                place = table = (*table, seen[table] - 1)
        elif key := _KEY.match(line):
            place = (*table, *_parts(key[1]))
        else:
            continue
        for length in range(1, len(place) + 1):
            lines.setdefault(place[:length], number)
    return lines


def _parts(dotted: str) -> Place:
    return tuple(part.strip("\"'") for part in re.findall(_PART, dotted))


def _line_of(lines: Mapping[Place, int], place: Sequence[str | int], problem: str) -> int:
    """A fault of a whole table names its key in the first sentence, so that key's line is taken."""
    table = next((own for n in range(len(place), 0, -1) if (own := tuple(place[:n])) in lines), ())
    words = re.findall(r"[\w-]+", problem.partition(". ")[0])
    named = [own for own in lines if own[: len(table)] == table != own and own[-1] in words]
    nearest = min(named, key=lambda own: (-len(set(own) & set(words)), words.index(own[-1])), default=table)
    return lines.get(nearest, 1)


def stored_definition(reference: Path, name: str) -> Definition | None:
    """The definition for an inbox folder, in any letter case. A fault in it is never a delivery's."""
    paths = sorted(path for path in reference.glob(PATTERN) if path.stem.lower() == name)
    try:
        return read_definition(paths[0]) if paths else None
    except ReconError as error:
        raise error from InputError(f"reference/{NAME}", str(error).rstrip("."))


def cash_definition(reference: Path, name: str) -> CashDefinition:
    """Without a definition, the default rules apply."""
    definition = stored_definition(reference, name)
    return definition if isinstance(definition, CashDefinition) else CashDefinition()
