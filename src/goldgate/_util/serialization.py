"""Cases and runs as plain data."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter


@cache
def type_adapter(kind: type[Any]) -> TypeAdapter[Any]:
    """Built on first use, since a command should pay only for the types that it needs."""
    return TypeAdapter(kind)


def to_data(value: object, *, whole: bool = False) -> dict[str, Any]:
    """A Case or a Run as JSON values; fields at their defaults are left out unless `whole`."""
    kind: type = type(value)
    data: dict[str, Any] = type_adapter(kind).dump_python(
        value, mode="json", exclude_defaults=not whole, fallback=str
    )
    return data
