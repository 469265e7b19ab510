"""Writing files so that no reader ever sees half of one, and finding the files that ship with recon."""

import itertools
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a hidden path to write. It becomes `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def side_by_side(write: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For writing many files. The disk confirms several at once nearly as soon as one."""
    with ThreadPoolExecutor(8) as writers:
        return list(writers.map(write, items))


def write_whole(target: Path, content: bytes) -> None:
    with replacing(target) as draft:
        draft.write_bytes(content)


def copy_whole(source: Path, target: Path) -> None:
    """Keeps the modification time, which `is_copy` compares."""
    status = source.stat()
    with replacing(target) as draft:
        shutil.copyfile(source, draft)
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))


def is_copy(source: Path, target: Path) -> bool:
    if not target.exists():
        return False
    ours, theirs = source.stat(), target.stat()
    return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns)


def unused(path: Path) -> Path:
    """The path itself, or else the first free one with a number before its suffix."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], numbered) if not free.exists())


def visible_files(top: Path) -> list[Path]:
    """The file itself, or those below a folder. Skips hidden files, which are unfinished writes."""
    below = (path for path in top.rglob("*") if not any(p[0] == "." for p in path.relative_to(top).parts))
    return sorted(path for path in (top, *below) if path.is_file())


def shipped(name: str) -> Path:
    """`dagster.yaml` or `data/samples`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    in_wheel = package / "_shipped" / name
    return in_wheel if in_wheel.exists() else package.parent / name
