"""Mends a warehouse whose writer was killed halfway through one write of a checkpoint.

DuckDB adds to a block of metadata by writing the whole block again, in place. A kill can cut that write
short. What the block held before is the same in both versions, so it is intact, and the last commits are
in the log. But the block's checksum is now wrong, and DuckDB refuses the file.
"""

import logging
import re
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import duckdb

from recon_dagster.core.files import replacing
from recon_dagster.warehouse.tables import Connection

log = logging.getLogger(__name__)
Opener = Callable[[Path], AbstractContextManager[Connection]]
_MISMATCH = re.compile(
    r"computed checksum (\d+) does not match stored checksum \d+ in block at location (\d+)"
)
_HEADERS_BYTES = 3 * 4096
_METADATA_PLACES = f"""
    SELECT {_HEADERS_BYTES} + block_id * block_size FROM pragma_metadata_info(), pragma_database_size()
    WHERE database_name = current_database()
"""


class _OtherDamageError(Exception):
    pass


def mend_torn_blocks(path: Path, opened: Opener) -> None:
    """Only for a file whose writer died. Any other damage is left as it is, for DuckDB to report."""
    with suppress(duckdb.Error, _OtherDamageError):
        try:
            _metadata_places(path, opened)
        except duckdb.Error as error:
            if _MISMATCH.search(str(error)):
                with replacing(path) as draft:
                    shutil.copy(path, draft)
                    _correct_checksums(draft, opened)
                log.warning("Mended %s, whose last writer was killed during a checkpoint.", path)


def _correct_checksums(path: Path, opened: Opener) -> None:
    corrected: set[int] = set()
    while True:
        try:
            places = _metadata_places(path, opened)
            break
        except duckdb.Error as error:
            if not (found := _MISMATCH.search(str(error))) or int(found[2]) in corrected:
                raise
            checksum, place = map(int, found.groups())
            with path.open("rb+") as file:
                file.seek(place)
                file.write(checksum.to_bytes(8, "little"))
            corrected.add(place)
    if not corrected or not corrected <= places:
        raise _OtherDamageError


def _metadata_places(path: Path, opened: Opener) -> set[int]:
    """Where the blocks of metadata begin. It raises if one of them cannot be read."""
    with opened(path) as db:
        _read_metadata(db)
        return {place for (place,) in db.execute(_METADATA_PLACES).fetchall()}


def _read_metadata(db: Connection) -> None:
    """DuckDB reads a table's only when it is first needed."""
    for (table,) in db.execute("SELECT table_name FROM duckdb_tables()").fetchall():
        db.execute("SELECT count(*) FROM pragma_storage_info(?)", [table]).fetchall()
