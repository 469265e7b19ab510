"""Turns stored rows and JSON back into records."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

T = TypeVar("T")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def rebuilt(kind: type[T], stored: object) -> T:
    return cast(T, _adapter(kind).validate_python(stored))
