"""Reading TOML, and the base of every section of `recon.toml` and of every profile."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from recon_dagster.core.errors import ReconError


class Section(BaseModel):
    """A misspelt setting is an error. A field's docstring is its comment in `recon.toml` and in the docs."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ReconError(f"{path.name} is not valid TOML in UTF-8: {error}.") from error


def describe_faults(file_name: str, error: ValidationError, *within: str) -> ReconError:
    lines = []
    for fault in error.errors():
        place = ".".join(str(part) for part in (*within, *fault["loc"]) if part != "[key]")
        is_unknown = fault["type"] == "extra_forbidden"
        problem = "there is no such setting. Check its spelling." if is_unknown else fault["msg"]
        lines.append(": ".join(filter(None, (file_name, place, problem.removeprefix("Value error, ")))))
    return ReconError("\n".join(lines))
