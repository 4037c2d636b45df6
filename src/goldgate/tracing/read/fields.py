"""Ids, times, statuses and attributes, in each way that exporters write them."""

import base64
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from goldgate.tracing.span import SpanStatus

NANOSECONDS = 10**9

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_2262 = 2**63
_BASE64_ID = re.compile(r"[\w+/-]{11}=|[\w+/-]{22}==", re.ASCII)
_STATUSES: dict[str, SpanStatus] = {"1": "ok", "ok": "ok", "2": "error", "error": "error"}


def first_value(record: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def hex_id(value: Any, width: int) -> str | None:
    """An id as `width` hex digits; None for the empty and the all-zero one."""
    if not value:
        return None
    text = f"{value:x}" if isinstance(value, int) else str(value)
    if text[-1] == "=" and _BASE64_ID.fullmatch(text):
        text = base64.urlsafe_b64decode(text).hex()
    # Jaeger drops leading zeros, so the same id may come in two lengths.
    text = text.lower().removeprefix("0x")
    return text.zfill(width) if text.strip("0") else None


def nanoseconds(value: Any) -> int:
    """A time from ISO 8601, or from a count since 1970 whose size tells its unit."""
    if not value:
        return 0
    try:
        if isinstance(value, list):  # JavaScript's [seconds, nanoseconds]
            value = int(value[0]) * NANOSECONDS + int(value[1])
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            return timestamp_ns(datetime.fromisoformat(value))
        number = (float if "." in value else int)(value) if isinstance(value, str) else value
        while 10**9 <= number < 10**17:
            number *= 1000
        if 0 <= number < _YEAR_2262:
            return int(number)
    except (ValueError, TypeError, IndexError, OverflowError):
        pass
    raise ValueError(f"{value!r:.60} is not a time")


def timestamp_ns(time: datetime) -> int:
    """Nanoseconds since 1970. A time without a zone is in UTC."""
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000


def span_status(code: Any) -> SpanStatus:
    """From 2, "ERROR", "STATUS_CODE_ERROR" or "StatusCode.ERROR"."""
    if not code:
        return "unset"
    return _STATUSES.get(str(code).lower().rpartition("_")[2].rpartition(".")[2], "unset")


def typed_attributes(pairs: Any) -> dict[str, Any]:
    """OTLP's and Jaeger's lists of keys and values."""
    return {str(pair["key"]): typed_value(pair.get("value")) for pair in pairs or ()}


def typed_value(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if (text := value.get("stringValue")) is not None:
        return text
    for key, inner in value.items():
        kind = key.removesuffix("Value").removesuffix("_value")
        if inner is None:
            continue
        if kind == "int":
            return int(inner)
        if kind == "array":
            return [typed_value(each) for each in inner.get("values") or ()]
        if kind == "kvlist":
            return typed_attributes(inner.get("values"))
        if kind in ("string", "bool", "double", "bytes"):
            return inner
    return None
