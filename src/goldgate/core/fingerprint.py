"""Short, stable digests of plain data."""

import hashlib
import json
from typing import Any

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def fingerprint(value: Any, length: int = 12) -> str:
    """A digest that ignores the order of keys. Stored files hold these, so it must not change."""
    return hashlib.sha256(_encode(value).encode()).hexdigest()[:length]


def digest(value: Any) -> str:
    """Neither the order of keys nor 1.0 for 1 makes another value."""
    return fingerprint(_plain_numbers(value), 32)


def _plain_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
