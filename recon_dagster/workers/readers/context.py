"""What the user has said about a file, by flag, folder, name, profile or answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.workers.readers.known import WorkersProfile


@dataclass(frozen=True)
class Given:
    period: str = ""
    project: str = ""
    hours_per_day: Decimal | None = None
    profiles: Mapping[str, WorkersProfile] = field(default_factory=dict)
    answers: Answers = field(default_factory=Answers, compare=False)
    # What reading the file settles.
    profile_name: str | None = None
    sender: str = ""
    currency: str = ""

    @property
    def profile(self) -> WorkersProfile:
        return self.profiles[self.profile_name] if self.profile_name else WorkersProfile()


def no_month(file: InputFile, problem: str = "nothing says which month it is for") -> InputError:
    cure = (
        "Give --period YYYY-MM, drop it in a folder such as inbox/workers/2025-10/, or put that in its name."
    )
    return file.error(problem, cure=cure)
