"""Every input, kept by the hash of its content. Nothing here is changed or removed."""

import hashlib
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from recon_dagster.core.files import replacing, write_whole


@dataclass(frozen=True)
class Archive:
    root: Path

    def path(self, sha256: str) -> Path:
        return self.root / sha256[:2] / sha256

    def put(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        if not self.path(sha256).exists():
            write_whole(self.path(sha256), content)
        return sha256

    def put_file(self, source: Path) -> str:
        # The copy is hashed, not the source, which someone could change in between.
        copy = self.root / f".{uuid.uuid4().hex}.tmp"
        try:
            with replacing(copy) as draft:
                shutil.copyfile(source, draft)
            sha256 = hash_file(copy)
            self.path(sha256).parent.mkdir(exist_ok=True)
            copy.replace(self.path(sha256))
        finally:
            copy.unlink(missing_ok=True)
        return sha256

    def put_answer(self, request_id: str, content: bytes) -> None:
        """Files what the outside world answered under the request's id, where any machine can find it."""
        write_whole(self._pointer(request_id), self.put(content).encode())

    def answer_hash(self, request_id: str) -> str | None:
        pointer = self._pointer(request_id)
        return pointer.read_text() if pointer.exists() else None

    def _pointer(self, request_id: str) -> Path:
        return self.root / "answers" / request_id


def hash_file(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
