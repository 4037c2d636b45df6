"""JSON values: as text, from text, and walked through."""

import json
import math
from collections.abc import Iterator
from typing import Any

json_text = json.JSONEncoder(ensure_ascii=False, default=str).encode


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json_text(value)


def parsed_if_json(value: Any) -> Any:
    """Text that is strict JSON as its value; anything else unchanged."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError):
        return value


def leaves(value: Any) -> Iterator[Any]:
    """Every value within lists and objects that is neither."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number
