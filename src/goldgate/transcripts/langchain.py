"""LangChain's messages, as `model_dump`, `messages_to_dict` or `dumpd` writes them."""

from collections.abc import Mapping
from typing import Any

from goldgate.transcripts.messages import Message, read_message

_ENDING_KEYS = ("finish_reason", "stop_reason", "stopReason", "incomplete_details")


def read_messages(stored: Mapping[str, Any]) -> list[Message]:
    body, kind = stored, str(stored.get("type"))
    if isinstance(stored.get("kwargs"), Mapping):
        body, kind = stored["kwargs"], str(stored["id"][-1])
    elif isinstance(stored.get("data"), Mapping):
        body = stored["data"]
    kind = kind.removesuffix("Chunk").removesuffix("Message").lower()
    if kind == "remove":  # an order to LangGraph, which says nothing
        return []
    about = body.get("response_metadata")
    about = about if isinstance(about, Mapping) else {}
    message = read_message(
        {
            "model": about.get("model_name") or about.get("model") or about.get("model_id"),
            "usage": None if body.get("usage_metadata") else about.get("token_usage"),
            **{key: about.get(key) for key in _ENDING_KEYS},
            **body,
            "type": kind,
        }
    )
    details = (body.get("usage_metadata") or {}).get("input_token_details") or {}
    if message.model_call and details.get("cache_creation") is not None:
        message.model_call.cache_write_tokens = details["cache_creation"]
    if message.stop_reason:
        message.stop_reason = message.stop_reason.lower()  # Gemini's are in capitals
    return [message]
