"""A profile: TOML that says how one source writes its table. Every workflow takes these same keys."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from pydantic import Field, ValidationError, model_validator

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.settings import Section, describe_faults, read_toml
from recon_dagster.core.text import folded, toml_text
from recon_dagster.formats.settings import DateOrder, DecimalMark

_ANY_TEXT = re.compile(r"(?<!\\)\*")


class Profile(Section):
    """A workflow subclasses it, names its fields and their meanings, and may add keys."""

    FIELDS: ClassVar[Collection[str]] = ()
    MEANINGS: ClassVar[Mapping[str, Collection[str]]] = {}  # what [values.FIELD] may list, by field
    CONDITIONAL: ClassVar[Collection[str]] = ()  # meanings that hold on some rows only, beside another

    files: str | None = None  # a pattern for the names of the files that it reads
    headings: tuple[str, ...] = ()  # it also reads any file that has all of these
    layout: tuple[str, ...] = ()  # instead of those two: it reads the files with exactly these headings
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None
    section: str | None = None  # the one table to read, in a file of several
    ignore_columns: tuple[str, ...] = ()  # unused columns that are harmless
    ignore_lines: tuple[str, ...] = ()  # lines of text that are harmless
    columns: dict[str, str] = Field({})  # by field: a heading, "#9", "'a constant'", a formula, or ""
    patterns: dict[str, str] = Field({})  # by field: a regular expression whose one group is the value
    labels: dict[str, str] = Field({})  # by field: a label outside the table, whose next cell is the value
    values: dict[str, dict[str, tuple[str, ...]]] = Field({})

    @model_validator(mode="after")
    def _name_known_things(self) -> Self:
        _require_known((*self.columns, *self.patterns, *self.labels), self.FIELDS, "a field")
        _require_known(self.values, self.MEANINGS, "a field with listed values")
        for name, by_meaning in self.values.items():
            _require_known(by_meaning, self.MEANINGS[name], f"a meaning of {name}")
            exclusive = [own for meaning, own in by_meaning.items() if meaning not in self.CONDITIONAL]
            listed = [key for own in exclusive for key in {value_key(value) for value in own}]
            if twice := [key for key in listed if listed.count(key) > 1]:
                raise ValueError(f"values.{name} gives {quoted(twice[0])} two meanings")
        for name, pattern in self.patterns.items():
            try:
                groups = re.compile(pattern).groups
            except re.error as error:
                raise ValueError(f"patterns.{name} is not a regular expression: {error}") from error
            if re.search(r"\(\?[=!<>(]|\\[1-9]", pattern):
                raise ValueError(f"patterns.{name} may not look ahead, look behind or refer back")
            if groups != 1:
                raise ValueError(f"patterns.{name} needs one group in round brackets, around the value")
        for name, rule in self.columns.items():
            if name.endswith("currency") and (code := constant_in(rule)) and not is_currency(code):
                raise ValueError(f"columns.{name}: {quoted(code)} is not a currency")
        return self

    def meaning(self, field: str, value: str) -> str | None:
        return meaning_in(self.values.get(field, {}), value)

    def ignores_column(self, heading: str) -> bool:
        return is_listed(heading, self.ignore_columns)

    def ignores_line(self, line: str) -> bool:
        return is_listed(line, self.ignore_lines)

    def taken_out(self, field: str, text: str) -> str | None:
        """The part of a cell that the field's pattern takes, or all of it if there is no pattern."""
        if field not in self.patterns:
            return text
        return (found[1] or "").strip() or None if (found := re.search(self.patterns[field], text)) else None


P = TypeVar("P", bound=Profile)


def read_profiles(kind: type[P], paths: Iterable[Path]) -> dict[str, P]:
    """By name, which is the file's without its suffix."""
    profiles = {}
    for path in sorted(paths):
        try:
            profiles[path.stem] = kind.model_validate(read_toml(path))
        except ValidationError as error:
            raise describe_faults(path.name, error) from error
    return profiles


def profile_named(profiles: Mapping[str, Profile], file_name: str, subfolder: str = "") -> str | None:
    """The profile with the name of the file's subfolder, or else the one whose pattern fits its name."""
    fitting = [name for name in profiles if name.casefold() == subfolder.casefold()] or [
        name
        for name, profile in profiles.items()
        if not profile.layout and fnmatchcase(file_name.casefold(), (profile.files or f"{name}*").casefold())
    ]
    if len(fitting) > 1:
        cure = "Narrow their `files` patterns."
        raise InputError(file_name, f"the profiles {' and '.join(fitting)} both claim it", cure=cure)
    return next(iter(fitting), None)


def constant_in(rule: str) -> str | None:
    return rule[1:-1] if len(rule) > 2 and rule[0] == rule[-1] == "'" else None


def value_key(value: str) -> str:
    """Letter case, accents and spacing make no other value."""
    return " ".join(folded(value).replace("_", " ").split())


def is_listed(value: str, listed: Iterable[str]) -> bool:
    key = value_key(value)
    return any(_wildcard(entry).fullmatch(key) for entry in listed)


def meaning_in(lists: Mapping[str, Iterable[str]], value: str) -> str | None:
    """A value that is listed in full beats a pattern, and a longer pattern a shorter one. A tie is none."""
    key = value_key(value)
    fits = {
        ((not _ANY_TEXT.search(entry), len(_ANY_TEXT.sub("", entry))), meaning)
        for meaning, entries in lists.items()
        for entry in entries
        if _wildcard(entry).fullmatch(key)
    }
    best = [meaning for rank, meaning in fits if rank == max(fits)[0]]
    return best[0] if len(best) == 1 else None


def as_written(value: str) -> str:
    """The entry of a list that fits this value alone."""
    return value.replace("*", r"\*")


def values_line(field: str, meaning: str, value: str) -> str:
    """The lines of a profile that give a value this meaning."""
    return f"[values.{field}]\n{meaning} = [{toml_text(value)}]"


@cache
def _wildcard(entry: str) -> re.Pattern[str]:
    parts = (part.replace(r"\*", "*") for part in _ANY_TEXT.split(value_key(entry)))
    return re.compile(".*".join(map(re.escape, parts)))


def _require_known(names: Iterable[str], known: Collection[str], what: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{unknown[0]} is not {what}. They are {', '.join(known) or 'none'}")
