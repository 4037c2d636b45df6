"""Tool calls and token counts, from the loose forms in which they are written."""

import re
from collections.abc import Mapping
from typing import Any

from goldgate._util.json_values import as_text, parsed_if_json
from goldgate.core.run import ModelCall, ToolCall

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
    error = plain_error(parsed)
    if failed and not error:
        error = as_text(result or "the tool reported an error")
    return {"result": parsed, "error": error}


def plain_error(result: Any) -> str | None:
    """The error that a tool returned as its result, such as `{"error": "..."}`."""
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


def model_call_of(reply: Mapping[str, Any]) -> ModelCall | None:
    """The call that produced a reply, or None if it names neither its model nor its usage."""
    usage = _first(reply, "usage", "usage_metadata") or {}
    model = _first(reply, "model", "modelId")
    if not isinstance(usage, Mapping) or not (usage or model):
        return None
    # Anthropic and Bedrock count cached tokens apart from the input; OpenAI counts them in it.
    read = _count(usage, "cache_read_input_tokens", "cacheReadInputTokens")
    written = _count(usage, "cache_creation_input_tokens", "cacheWriteInputTokens")
    total = _count(usage, "prompt_tokens")
    if total is None and (fresh := _count(usage, "input_tokens", "inputTokens")) is not None:
        total = fresh + (read or 0) + (written or 0)
    details = _first(usage, "prompt_tokens_details", "input_tokens_details", "input_token_details")
    if read is None and isinstance(details, Mapping):
        read = _count(details, "cached_tokens", "cache_read")
    if written is None and isinstance(details, Mapping):
        written = _count(details, "cache_write_tokens")
    return ModelCall(
        model=model if isinstance(model, str) else None,
        input_tokens=total,
        output_tokens=_count(usage, "completion_tokens", "output_tokens", "outputTokens"),
        cache_read_tokens=read,
        cache_write_tokens=written,
        stop_reason=stop_reason_of(reply),
    )


def stop_reason_of(reply: Mapping[str, Any]) -> str | None:
    details = reply.get("incomplete_details")
    reason = _first(reply, "finish_reason", "stop_reason", "stopReason")
    if reason is None and isinstance(details, Mapping):
        reason = details.get("reason")
    return reason if isinstance(reason, str) else None


def _first(mapping: Mapping[str, Any], *keys: str) -> Any:
    return next((mapping[key] for key in keys if mapping.get(key) is not None), None)


def _count(usage: Mapping[str, Any], *keys: str) -> int | None:
    value = _first(usage, *keys)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int) else None
