"""Editing a profile's TOML. The library writes it, so users' words stay text and their comments stay."""

from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import printable
from recon_dagster.engine.sources.contract import Edits, Placement
from recon_dagster.engine.sources.tables import HARMLESS, Column
from recon_dagster.formats.tables.profiles import as_written, value_key

Key = tuple[str, ...]
_LONGEST = 200_000


class Draft:
    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST:
            raise ReconError(f"A profile may have {_LONGEST:,} characters.")
        try:
            self._document = tomlkit.parse(printable(text).removeprefix("\ufeff"))
        except TOMLKitError as error:
            raise ReconError(f"The profile is not valid TOML: {error}.") from error

    @property
    def text(self) -> str:
        return tomlkit.dumps(self._document).strip() + "\n"

    def get(self, key: Key) -> Any:
        found: Any = self._document.unwrap()
        for part in key:
            found = found.get(part) if isinstance(found, dict) else None
        return found

    def listed(self, key: Key) -> list[str]:
        found = self.get(key) or []
        return list(map(str, found if isinstance(found, list) else [found]))

    def update(self, edits: Edits) -> None:
        for key, value in edits.items():
            self.put(key, value)

    def put(self, key: Key, value: object) -> None:
        """None or an empty list removes the key."""
        is_removal = value is None or value == []
        if self.get(key) == (None if is_removal else value):
            return
        table: Any = self._document
        for depth, part in enumerate(key[:-1], 2):
            if part not in table:
                table[part] = tomlkit.table(is_super_table=depth < len(key))
            table = table[part]
            if not isinstance(table, MutableMapping):
                raise ReconError(f"In the profile, {quoted(part)} must be a table.")
        if is_removal:
            del table[key[-1]]
        elif isinstance(value, list):
            table[key[-1]] = tomlkit.item([printable(own) for own in value])
        else:
            table[key[-1]] = printable(value) if isinstance(value, str) else value

    def choose_columns(self, placement: Placement, chosen: Sequence[tuple[Column, str]]) -> None:
        """Each column with its new field, `HARMLESS` or nothing."""
        within, rules = placement.within, dict[str, str | None]()
        ignored = self.listed((*within, "ignore_columns"))
        for column, _ in chosen:
            if column.field not in ("", HARMLESS):
                rules[column.field] = "" if placement.usual_headings else None
            ignored = [own for own in ignored if value_key(own) != value_key(as_written(column.name))]
        for column, field in chosen:
            if field == HARMLESS:
                ignored.append(as_written(column.name))
            elif field:
                rules[field] = column.rule
        self.put((*within, "ignore_columns"), ignored)
        for field, rule in rules.items():
            self._set_rule(within, field, rule)

    def give_constant(self, within: Key, field: str, value: str) -> None:
        self._set_rule(within, field, f"'{value}'" if value else None)

    def give_meaning(self, within: Key, field: str, entry: str, meaning: str) -> None:
        """Without a meaning, the profile no longer lists the value."""
        table = (*within, "values", field)
        for own in self.meanings(within, field):
            kept = [other for other in self.listed((*table, own)) if value_key(other) != value_key(entry)]
            self.put((*table, own), kept)
        if meaning:
            self.put((*table, meaning), [*self.listed((*table, meaning)), entry])

    def meanings(self, within: Key, field: str) -> Mapping[str, Sequence[str]]:
        table = self.get((*within, "values", field))
        names = table if isinstance(table, dict) else ()
        return {name: self.listed((*within, "values", field, name)) for name in names}

    def _set_rule(self, within: Key, field: str, rule: str | None) -> None:
        self.update({(*within, name, field): None for name in ("patterns", "labels")})
        self.put((*within, "columns", field), rule)
