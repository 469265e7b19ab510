"""A file as intake and the mapping page hand it to a workflow's reader."""

from dataclasses import dataclass
from datetime import datetime

from recon_dagster.casebook.answers import Answers
from recon_dagster.formats.files import InputFile


@dataclass(frozen=True)
class Incoming:
    """An archived file to read. `folder` is where it was dropped, such as `holdings/maple`."""

    file: InputFile
    folder: str
    sha256: str
    modified_at: datetime
    answers: Answers
