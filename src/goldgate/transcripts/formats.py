"""Which framework wrote a message. Its reader is imported when such a message is met."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from goldgate.transcripts.messages import Message, is_provider_message, read_message


def _is_langchain(message: Mapping[str, Any]) -> bool:
    kind, path = message.get("type"), message.get("id")
    if isinstance(message.get("kwargs"), Mapping) and isinstance(path, list) and path:
        return str(path[-1]).endswith(("Message", "MessageChunk"))
    if kind not in _LANGCHAIN_TYPES and not str(kind).endswith("MessageChunk"):
        return False
    body = message["data"] if isinstance(message.get("data"), Mapping) else message
    return "content" in body


def _is_pydantic_ai(message: Mapping[str, Any]) -> bool:
    return message.get("kind") in ("request", "response") and isinstance(message.get("parts"), list)


def _is_vercel(message: Mapping[str, Any]) -> bool:
    parts = message.get("parts") or message.get("content")
    listed = parts if isinstance(parts, list) else ()
    kinds = (each.get("type") for each in listed if isinstance(each, Mapping))
    has_own_part = any(str(kind).startswith(_VERCEL_PARTS) for kind in kinds)
    return "role" in message and (has_own_part or bool(message.get("toolInvocations")))


def _is_letta(message: Mapping[str, Any]) -> bool:
    return "role" not in message and str(message.get("message_type")).endswith(_LETTA_TYPES)


_LANGCHAIN_TYPES = ("human", "ai", "tool", "system", "function", "chat", "remove")
_VERCEL_PARTS = ("tool-", "dynamic-tool", "step-start", "data-", "source-")
_LETTA_TYPES = tuple(
    f"{kind}_message"
    for kind in (
        *("system", "user", "assistant", "reasoning", "tool_call", "tool_return"),
        *("approval_request", "approval_response", "summary", "event"),
    )
)

FORMATS: dict[str, Callable[[Mapping[str, Any]], bool]] = {
    "langchain": _is_langchain,
    "pydantic_ai": _is_pydantic_ai,
    "vercel": _is_vercel,
    "letta": _is_letta,
}
"""Each module of this package that has a `read_messages`, with the test for its messages."""


def looks_like_message(value: Any) -> bool:
    """Whether a record of a file is one message, rather than a whole run."""
    return isinstance(value, Mapping) and (is_provider_message(value) or bool(_format_of(value)))


def read_messages(value: Any) -> list[Message]:
    """The messages that one item of a transcript amounts to. Raises ValueError."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if not isinstance(value, Mapping) or not (name := _format_of(value)):
        return [read_message(value)]
    try:
        return list(importlib.import_module(f"{__package__}.{name}").read_messages(value))
    except KeyError as error:
        raise ValueError(f"it has no {error}") from None
    except (TypeError, AttributeError):
        raise ValueError(f"its parts are not as {name.replace('_', '-')} writes them") from None


def _format_of(message: Mapping[str, Any]) -> str | None:
    return next((name for name, is_its_own in FORMATS.items() if is_its_own(message)), None)
