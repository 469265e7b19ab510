"""An input file with its size limits, and decoding its bytes to text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from charset_normalizer import CharsetMatch, from_bytes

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
        """`any_bytes` is for a format such as X12, whose reader reports stray bytes itself."""
        raw = self.read_bytes()
        if any_bytes:
            return str(_decoded(raw) or raw.decode("latin_1")).removeprefix("\ufeff")
        return decode(raw, self.name)


def decode(raw: bytes, file_name: str) -> str:
    return str(_text_file(raw, file_name)).removeprefix("\ufeff")


def encoding_of(raw: bytes, file_name: str) -> str:
    return _text_file(raw, file_name).encoding


def _text_file(raw: bytes, file_name: str) -> CharsetMatch:
    match = _decoded(raw)
    if match is None or "\0" in str(match):
        raise InputError(file_name, "this is not a text file", cure="Export it again as UTF-8 text.")
    return match


def _decoded(raw: bytes) -> CharsetMatch | None:
    """UTF-8, UTF-16 with a byte order mark, or else Windows-1252."""
    # Only the bytes decide. Given a sample of the text to judge, the library misreads short rows of figures.
    encodings = ["utf_8", "utf_16", "cp1252"]
    return from_bytes(raw, cp_isolation=encodings, steps=1, chunk_size=0, preemptive_behaviour=False).best()
