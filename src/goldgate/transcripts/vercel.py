"""The Vercel AI SDK's UI messages and model messages, of versions 4 to 6."""

from collections.abc import Mapping
from typing import Any

from goldgate.transcripts.fields import as_id, requested_call
from goldgate.transcripts.messages import Message, ToolResult, read_message, result_value

_NOT_EXECUTED = ("input-streaming", "partial-call", "output-denied")


def read_messages(stored: Mapping[str, Any]) -> list[Message]:
    """One UI message holds a whole turn, so each of its steps becomes a message."""
    parts = stored.get("parts") or _older_parts(stored)
    if stored.get("role") not in ("assistant", "tool"):
        return [read_message({"role": stored.get("role"), "content": _texts(parts)})]
    steps: list[list[Mapping[str, Any]]] = [[]]
    for part in parts:
        follows_call = part.get("type") == "text" and steps[-1] and _is_tool(steps[-1][-1])
        if follows_call or part.get("type") == "step-start":
            steps.append([])
        if _is_tool(part) or part.get("type") == "text":
            steps[-1].append(part)
    if stored["role"] == "assistant" and not stored.get("parts") and _has_open_call(parts):
        steps = [parts]  # a model message is one reply, whatever the order of its parts
    return [_step(stored["role"], step) for step in steps if step]


def _older_parts(stored: Mapping[str, Any]) -> list[Any]:
    content = stored.get("content")
    if isinstance(content, list):
        return content
    invocations = stored.get("toolInvocations") or ()
    calls = [{"type": "tool-invocation", "toolInvocation": each} for each in invocations]
    return [*calls, {"type": "text", "text": content}] if content else calls


def _is_tool(part: Mapping[str, Any]) -> bool:
    return str(part.get("type")).startswith(("tool-", "dynamic-tool"))


def _has_open_call(parts: list[Mapping[str, Any]]) -> bool:
    kinds = [part.get("type") for part in parts]
    return kinds.count("tool-call") > kinds.count("tool-result")


def _texts(parts: list[Mapping[str, Any]]) -> list[Any]:
    return [part.get("text") or "" for part in parts if part.get("type") == "text"]


def _step(role: str, parts: list[Mapping[str, Any]]) -> Message:
    message = Message("tool")
    if role == "assistant":
        message = read_message({"role": role, "content": _texts(parts)})
    results = []
    for part in filter(_is_tool, parts):
        kind, call = part["type"], part.get("toolInvocation") or part
        if "state" not in call and kind.startswith("tool-approval-"):
            for asked in message.calls:  # a later result shows that it was approved
                if asked.id == call.get("toolCallId"):
                    asked.status = "pending"
            continue
        if "state" not in call and kind not in ("tool-call", "tool-result", "tool-error"):
            where = "tool_invocations" if kind == "tool-invocation" else kind
            raise ValueError(f"a call in its {where!r} has no 'state'")
        if "state" in call or kind == "tool-call":
            name = call.get("toolName") or kind.removeprefix("tool-")
            arguments = call.get("input", call.get("args", call.get("rawInput")))
            message.calls.append(requested_call(name, arguments, call.get("toolCallId")))
            if call.get("state") in _NOT_EXECUTED:
                message.calls[-1].status = "blocked"
            elif call.get("state") == "approval-requested":
                message.calls[-1].status = "pending"
        if result := _result(call):
            results.append(result)
    message.results = results
    if message.calls and message.text:
        # Words before a call are not the answer, although its result is in the same message.
        message.interim_texts.append(message.text)
        message.text = None
    return message


def _result(part: Mapping[str, Any]) -> ToolResult | None:
    names = as_id(part.get("toolCallId")), part.get("toolName")
    if part.get("state") == "output-error" or part.get("type") == "tool-error":
        return ToolResult(part.get("errorText") or part.get("error"), *names, failed=True)
    if part.get("state", part.get("type")) not in ("output-available", "result", "tool-result"):
        return None
    value = part.get("output", part.get("result"))
    if "state" in part or not _is_typed_output(value):
        return ToolResult(value, *names, failed=part.get("isError") or None)
    return ToolResult(
        result_value(value.get("value", value.get("reason"))),
        *names,
        failed=value["type"].startswith("error") or None,
        denied=value["type"] == "execution-denied",
    )


def _is_typed_output(value: Any) -> bool:
    kinds = ("text", "json", "error-text", "error-json", "content", "execution-denied")
    return isinstance(value, Mapping) and value.get("type") in kinds
