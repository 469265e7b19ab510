"""What the user has said about a file, by flag, folder or name."""

from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.errors import InputError
from recon_dagster.intake.files import InputFile


@dataclass(frozen=True)
class Given:
    period: str = ""
    project: str = ""
    hours_per_day: Decimal | None = None


def no_month(file: InputFile, problem: str = "nothing says which month it is for") -> InputError:
    cure = (
        "Give --period YYYY-MM, drop it in a folder such as inbox/workers/2025-10/, or put that in its name."
    )
    return file.error(problem, cure=cure)
