"""Letta's messages, which name their kind in `message_type`."""

from collections.abc import Mapping
from typing import Any

from goldgate.transcripts.fields import as_id
from goldgate.transcripts.messages import Message, ToolResult, read_message


def read_messages(stored: Mapping[str, Any]) -> list[Message]:
    kind = str(stored["message_type"]).removesuffix("_message")
    if kind in ("user", "assistant"):
        return [read_message({"role": kind, "content": stored.get("content")})]
    if kind in ("tool_call", "approval_request"):
        calls = stored.get("tool_calls") or [stored["tool_call"]]
        message = read_message({"role": "assistant", "tool_calls": calls})
        for call in message.calls if kind == "approval_request" else ():
            call.status = "pending"  # a later result shows that it was approved
        return [message]
    if kind == "tool_return":
        return [Message("tool", results=list(map(_result, stored.get("tool_returns") or [stored])))]
    return []


def _result(returned: Mapping[str, Any]) -> ToolResult:
    failed = returned.get("status") == "error" or None
    call_id = as_id(returned.get("tool_call_id"))
    return ToolResult(returned.get("tool_return"), call_id, failed=failed)
