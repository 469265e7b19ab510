"""Every input, kept by the hash of its content. Nothing here is changed or removed."""

import hashlib
import os
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import copy_whole, is_copy, visible_files, write_whole

MEND = "Put it back with `recon audit mend`, from the original file or a whole backup."
_PIECE_BYTES = 2**16
_CITED = re.compile(rb'"sha256": "([0-9a-f]{64})"')


class DamagedArchiveError(ReconError):
    def __init__(self, fault: str, sha256: str) -> None:
        super().__init__(f"{fault} {MEND}")
        self.sha256 = sha256


@dataclass(frozen=True)
class Archive:
    root: Path

    def path(self, sha256: str, name: str = "a file") -> Path:
        """The only way to a file's bytes, so that none is read unchecked."""
        if not self.is_intact(sha256):
            raise DamagedArchiveError(self._fault(sha256, name), sha256)
        return self._place(sha256)

    def is_intact(self, sha256: str) -> bool:
        return self._place(sha256).is_file() and hash_file(self._place(sha256)) == sha256

    def put(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        if not self.is_intact(sha256):
            write_whole(self._place(sha256), content)
        return sha256

    def put_file(self, source: Path) -> str:
        # What is written is hashed, not the source, which someone could change in between.
        draft, digest = self.root / f".{uuid.uuid4().hex}.tmp", hashlib.sha256()
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            with source.open("rb") as original, draft.open("wb") as copy:
                while piece := original.read(_PIECE_BYTES):
                    digest.update(piece)
                    copy.write(piece)
                copy.flush()
                os.fsync(copy.fileno())
            place = self._place(digest.hexdigest())
            place.parent.mkdir(exist_ok=True)
            draft.replace(place)
        finally:
            draft.unlink(missing_ok=True)
        return place.name

    def put_answer(self, request_id: str, content: bytes) -> None:
        """Files what the outside world answered under the request's id, where any machine can find it."""
        write_whole(self._pointer(request_id), self.put(content).encode())

    def answer_hash(self, request_id: str) -> str | None:
        pointer = self._pointer(request_id)
        return pointer.read_text() if pointer.exists() else None

    def hashes(self) -> set[str]:
        return {path.name for path in self.root.glob(f"??/{'[0-9a-f]' * 64}")}

    def answer_hashes(self) -> set[str]:
        return {pointer.read_text() for pointer in visible_files(self.root / "answers")}

    def faults(self, wanted: Mapping[str, str]) -> dict[str, str]:
        """By hash, the files that are altered or lost. `wanted` names those that must be there."""
        answers = self.answer_hashes()
        # An answer cites the raw responses that it was made from.
        contents = (self._place(sha256).read_bytes() for sha256 in answers if self._place(sha256).is_file())
        cited = {found.decode() for content in contents for found in _CITED.findall(content)}
        return {
            sha256: self._fault(sha256, wanted.get(sha256, "a file"))
            for sha256 in sorted({*wanted, *answers, *cited, *self.hashes()})
            if not self.is_intact(sha256)
        }

    def copy_into(self, other: "Archive") -> int:
        """Gives it the sound files that it lacks, or has damaged. Returns how many."""
        pointers = {path: other._pointer(path.name) for path in visible_files(self.root / "answers")}
        files = [sha256 for sha256 in self.hashes() if not other.is_intact(sha256) and self.is_intact(sha256)]
        copies = {self._place(sha256): other._place(sha256) for sha256 in files}
        copies |= {path: copy for path, copy in pointers.items() if not is_copy(path, copy)}
        for path, copy in copies.items():
            copy_whole(path, copy)
        return len(copies)

    def _fault(self, sha256: str, name: str) -> str:
        place = self._place(sha256)
        return f"The archive has {'an altered copy of' if place.exists() else 'lost'} {name} ({place})."

    def _place(self, sha256: str) -> Path:
        return self.root / sha256[:2] / sha256

    def _pointer(self, request_id: str) -> Path:
        return self.root / "answers" / request_id


def hash_file(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
