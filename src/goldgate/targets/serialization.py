"""Users' objects as plain data that later changes cannot reach."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from goldgate.core.errors import TargetError, describe_exception


def snapshot(value: Any) -> Any:
    """JSON values, as they will be stored, so that rescoring sees what scoring saw."""
    try:
        try:
            return to_jsonable_python(value, by_alias=False, fallback=_simplified)
        except UnicodeDecodeError:
            return to_jsonable_python(
                value, by_alias=False, fallback=_simplified, bytes_mode="base64"
            )
    except (ValueError, TypeError) as error:
        raise TargetError(
            f"a value cannot be stored ({describe_exception(error)}). "
            "Use plain data that does not contain itself and is under 250 levels deep."
        ) from error


def encode(value: Any) -> bytes:
    """JSON for a request; cases and options may hold dates and the like."""
    return to_json(value, fallback=_simplified, inf_nan_mode="null")


def _simplified(value: Any) -> Any:
    if isinstance(value, Mapping) or (hasattr(value, "keys") and hasattr(value, "__getitem__")):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    return list(value) if isinstance(value, Sequence) else str(value)
