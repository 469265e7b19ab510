"""A file to read, wherever it lies, and its text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import charset_normalizer

from recon_dagster.core.errors import InputError
from recon_dagster.formats.settings import ReadingSettings

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class InputFile:
    """`name` is what the user called it. `path` may be its copy in the archive, which has no suffix."""

    path: Path
    name: str
    settings: ReadingSettings

    @classmethod
    def at(cls, path: Path, settings: ReadingSettings | None = None) -> Self:
        return cls(path, path.name, settings or ReadingSettings())

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def error(self, problem: str, *, place: str = "", cure: str = "") -> InputError:
        return InputError(self.name, problem, place=place, cure=cure)

    def past_limit(self, problem: str, setting: str) -> InputError:
        return self.error(problem, cure=f"Split it, or raise {setting} under [reading] in recon.toml.")

    def require_size(self, setting: str = "max_file_mb") -> None:
        if not self.path.is_file():
            problem = "this is a folder" if self.path.is_dir() else "there is no such file"
            raise self.error(problem, cure="Check the path.")
        size, limit = self.path.stat().st_size, getattr(self.settings, setting)
        if size > limit * MEGABYTE:
            raise self.past_limit(f"the file is larger than {limit:,} MB", setting)
        if not size:
            raise self.error("the file is empty", cure="Export or copy it again.")

    def read_bytes(self) -> bytes:
        self.require_size("max_memory_file_mb")
        return self.path.read_bytes()

    def read_text(self, *, any_bytes: bool = False) -> str:
        """`any_bytes` is for a format that reports stray bytes itself."""
        return decode(self.read_bytes(), self.name, any_bytes=any_bytes)


def decode(raw: bytes, file_name: str, *, any_bytes: bool = False) -> str:
    return str(_best_reading(raw, file_name, any_bytes)).removeprefix("\ufeff")


def encoding_of(raw: bytes, file_name: str) -> str:
    return _best_reading(raw, file_name, any_bytes=False).encoding


def _best_reading(raw: bytes, file_name: str, any_bytes: bool) -> charset_normalizer.CharsetMatch:
    # Without the list, short French files are taken for other code pages. The chaos threshold is off
    # because rows of codes and figures look like noise to it.
    pages = ["utf_8", "utf_16", "cp1252", *["latin_1"] * any_bytes]
    matches = charset_normalizer.from_bytes(raw, cp_isolation=pages, threshold=10)
    # Its own ranking reads a short UTF-8 file with a euro sign as Windows-1252.
    match = min(matches, key=lambda match: pages.index(match.encoding), default=None)
    if match is None or ("\0" in str(match) and not any_bytes):
        raise InputError(file_name, "this is not a text file", cure="Export it again as UTF-8 text.")
    return match
