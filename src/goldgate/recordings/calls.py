"""A tool call's arguments and result, from the loose forms in which they are recorded."""

import re
from collections.abc import Mapping
from typing import Any

from goldgate.core.json_values import as_text, parsed_if_json
from goldgate.core.run import ToolCall

# "Error: no such order" and "KeyError: 'sku'" are errors; "Error rates fell" is a result.
_ERROR_TEXT = re.compile(
    r"\s*(?:(?i:(?:tool )?(?:error|exception))\s*:|[A-Z]\w{0,60}(?:Error|Exception):"
    r"|Error (?:executing|calling|invoking|running) |Traceback \(most recent call last\))"
)


def requested_call(name: Any, arguments: Any, call_id: Any = None) -> ToolCall:
    """A call as the model asked for it: invalid unless its arguments are a JSON object."""
    if not isinstance(name, str) or not name:
        raise ValueError("a tool call has no name")
    return ToolCall(name=name, id=as_id(call_id), **argument_fields(arguments))


def argument_fields(arguments: Any) -> dict[str, Any]:
    if arguments is None:
        return {}
    # Several servers send an empty string for a tool without parameters.
    is_blank = isinstance(arguments, str) and not arguments.strip()
    parsed = {} if is_blank else parsed_if_json(arguments)
    if isinstance(parsed, Mapping):
        return {"args": {str(key): value for key, value in parsed.items()}}
    return {"status": "invalid", "raw_args": as_text(arguments)}


def record_result(call: ToolCall, result: Any, *, failed: bool | None = None) -> None:
    for name, value in result_fields(result, failed=failed).items():
        setattr(call, name, value)


def result_fields(result: Any, *, failed: bool | None) -> dict[str, Any]:
    """Where no flag says whether the call failed, its result may show it."""
    parsed = parsed_if_json(result)
    if failed is False:
        return {"result": parsed}
    error = _plain_error(parsed)
    if failed and not error:
        error = as_text(result or "the tool reported an error")
    return {"result": parsed, "error": error}


def _plain_error(result: Any) -> str | None:
    if isinstance(result, str):
        return result.strip() if _ERROR_TEXT.match(result) else None
    if not isinstance(result, Mapping):
        return None
    error = result.get("error")
    if error and isinstance(error, str | Mapping):  # a number, as in {"error": 0.02}, is data
        return as_text(error)
    return as_text(result) if error is True or result.get("isError") is True else None


def as_id(value: Any) -> str | None:
    return None if value is None or value == "" else str(value)
