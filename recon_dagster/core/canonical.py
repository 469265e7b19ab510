"""JSON with money as decimal strings and dates as ISO, and the hashes and slugs made from it."""

import base64
import dataclasses
import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any, TypeVar, cast
from uuid import UUID

from pydantic import TypeAdapter

from recon_dagster.core.money import plain

T = TypeVar("T")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclasses.dataclass(frozen=True)
class RawJson:
    """A member of a command's document that is JSON already, because it is too long to build in Python."""

    pieces: Iterable[str]


def to_json(value: object, *, indent: int | None = None, sort_keys: bool = False) -> str:
    return json.dumps(
        value, default=_encode, indent=indent, sort_keys=sort_keys, allow_nan=False, check_circular=False
    )


def rebuilt(model: type[T], stored: object) -> T:
    """The record of a row or of parsed JSON, with its enums and decimals. Other keys are passed over."""
    return cast(T, _adapter(model).validate_python(stored))


def digest(*values: object) -> str:
    """Equal for equal values, however a decimal is padded or a mapping ordered."""
    return hashlib.sha256(to_json(values, sort_keys=True).encode()).hexdigest()


def short_id(*values: object) -> str:
    """Ten letters and digits, for people to read and type."""
    return base64.b32encode(bytes.fromhex(digest(*values)))[:10].decode()


def slug(name: str) -> str:
    """A partition key or file name for any text. Different texts never share one.

    A name that is already safe stays as it is. Any other gets a hash after `--`, which no safe name holds.
    """
    if len(name) <= 64 and re.fullmatch(r"[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*", name):
        return name
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = "-".join(re.findall(r"[a-z0-9]+", unaccented.lower()))[:48].strip("-")
    return f"{words or 'x'}--{digest(name)[:12]}"


def _encode(value: object) -> object:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta | UUID):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"{type(value).__name__} has no JSON form")
