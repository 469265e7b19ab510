import hashlib
import random

import pytest

from recon_dagster.warehouse.archive import Archive


@pytest.mark.parametrize("size", [0, 200_001])
def test_a_file_is_kept_whole_under_its_hash(tmp_path, size):
    content, archive = random.Random(0).randbytes(size), Archive(tmp_path / "archive")
    (tmp_path / "file").write_bytes(content)
    sha256 = archive.put_file(tmp_path / "file")
    assert sha256 == hashlib.sha256(content).hexdigest()
    assert [path.read_bytes() for path in archive.root.rglob("*") if path.is_file()] == [content]
    assert archive.is_intact(sha256)


def test_a_file_that_cannot_be_opened_is_named_and_leaves_nothing(tmp_path):
    """Intake tells the sender's fault from the archive's by that name."""
    archive = Archive(tmp_path / "archive")
    with pytest.raises(FileNotFoundError) as raised:
        archive.put_file(tmp_path / "gone")
    assert raised.value.filename == str(tmp_path / "gone")
    assert not list(archive.root.rglob("*"))
