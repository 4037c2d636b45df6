"""The providers' message shapes, read into one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from goldgate._util.field_aliases import TOOL_CALL_NAMES
from goldgate._util.json_values import as_text
from goldgate.core.run import ModelCall, ToolCall
from goldgate.files import header_key
from goldgate.text.reasoning import without_reasoning
from goldgate.transcripts.fields import as_id, model_call_of, requested_call, stop_reason_of
from goldgate.transcripts.run_fields import call_in_message

Role = Literal["system", "user", "assistant", "tool"]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
_BODY_KEYS = ("content", "tool_calls", "function_call", "refusal", "parts", "toolCalls")
_CALL_LISTS = ("tool_calls", "tool_call", "function_calls", "function_call", "tool_uses")
_CALL_LIKE = re.compile(
    r"(?:tool|function)s?_?(?:call|use|invocation|request)|^(?:calls|actions?)$"
)
_ABOUT_CALLS = ("invalid_tool_calls", "tool_call_chunks", "tool_call_id", "tool_use_id")
_SILENT_ITEMS = ("reasoning", "mcp_list_tools", "compaction")


@dataclass(slots=True)
class ToolResult:
    value: Any
    call_id: str | None = None
    name: str | None = None
    failed: bool | None = None
    denied: bool = False
    """A person or a policy refused the call, so it never ran."""


@dataclass(slots=True)
class Message:
    role: Role
    text: str | None = None
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    refused: bool = False
    stop_reason: str | None = None
    model_call: ModelCall | None = None
    is_item: bool = False
    """The Responses API lists one reply's calls as separate items, side by side."""
    interim_texts: list[str] = field(default_factory=list)
    ends_in_text: bool = False
    rejects_reply: bool = False
    """The framework asks the model to try again, so its last reply is not the answer."""
    error: str | None = None
    is_incomplete: bool = False
    """The Responses API says so, whether or not its reason is a known one."""

    @property
    def is_final(self) -> bool:
        """A provider's own tools return inside the reply, which then goes on to its answer."""
        answered = self.text is not None and len(self.results) >= len(self.calls)
        return not self.calls or self.ends_in_text or answered


def is_provider_message(value: Mapping[str, Any]) -> bool:
    kind = str(value.get("type"))
    if "role" in value or kind in _ROLES:
        return any(key in value for key in _BODY_KEYS)
    return kind in _SILENT_ITEMS or kind.endswith(("_call", "_call_output"))


def read_message(value: Any) -> Message:
    """Read a message, a Responses API item, or a provider's whole reply."""
    if isinstance(value, str):
        # What `json.dumps(state, default=str)` makes of a framework's messages.
        raise ValueError("it must be an object, not text. Log it with `model_dump()`, not `str()`")
    data = _mapping(value, "a message")
    has_reply = data.get("choices") or data.get("output") or data.get("object") == "response"
    if has_reply and "role" not in data and "type" not in data:
        return _whole_reply(data)
    kind = str(data.get("type"))
    if kind in _SILENT_ITEMS:
        return Message("system")
    if "role" not in data and kind.endswith(("_call", "_call_output")):
        return _call_item(kind, data)
    role = _ROLES.get(str(data.get("role") or kind).lower())
    if role is None:
        found = f"the role {data['role']!r}" if "role" in data else "no role"
        raise ValueError(f"it has {found}; expected system, user, assistant or tool")
    if role == "system":
        return Message(role)
    if role == "tool":
        return _spoken("user", data) if data.get("parts") else _tool_message(data)
    return _spoken(role, data)


def _mapping(value: Any, what: str) -> Mapping[str, Any]:
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if not isinstance(value, Mapping):
        raise ValueError(f"{what} must be an object, not {type(value).__name__}")
    return value


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _whole_reply(data: Mapping[str, Any]) -> Message:
    if data.get("choices"):
        choice = _mapping(_listed(data["choices"])[0], "a choice")
        data, items = {**data, **choice}, [choice.get("message")]
    elif isinstance(data.get("output"), Mapping):
        items = [data["output"].get("message")]
    else:
        items = _listed(data.get("output"))
    parts = [read_message(item) for item in items]
    last_call = max((at for at, part in enumerate(parts) if part.calls), default=0)
    closing = [part.text for part in parts[last_call:] if part.text]
    return Message(
        "assistant",
        text="\n\n".join(closing) or None,
        interim_texts=[part.text for part in parts[:last_call] if part.text]
        + [text for part in parts for text in part.interim_texts],
        ends_in_text=any(part.text for part in parts[last_call + 1 :]),
        calls=[call for part in parts for call in part.calls],
        results=[result for part in parts for result in part.results],
        refused=any(part.refused for part in parts),
        stop_reason=stop_reason_of(data),
        model_call=model_call_of(data),
        error=_response_error(data),
        is_incomplete=data.get("status") == "incomplete",
    )


def _response_error(data: Mapping[str, Any]) -> str | None:
    """The Responses API reports a failure in a reply that may hold part of an answer."""
    status, error = data.get("status"), data.get("error")
    if status not in ("failed", "cancelled", "in_progress", "queued"):
        return None
    said = error.get("message") if isinstance(error, Mapping) else error
    return f"the response's status is {status}" + (f": {said}" if said else "")


def _call_item(kind: str, item: Mapping[str, Any]) -> Message:
    call_id = as_id(item.get("call_id") or item.get("id"))
    if kind.endswith("_output"):
        result = ToolResult(result_value(item.get("output")), call_id, failed=_failure_flag(item))
        return Message("tool", results=[result])
    # The provider's own tools have no name or arguments, and put their input under other keys.
    given = {key: item[key] for key in ("input", "action", "queries", "code") if key in item}
    name = (
        item.get("name")
        if kind == "function_call"
        else item.get("name") or kind.removesuffix("_call")
    )
    stated = (item[key] for key in TOOL_CALL_NAMES["args"] if key in item and key not in given)
    call = requested_call(name, next(stated, given or None), call_id)
    message = Message("assistant", calls=[call], is_item=True)
    if outcome := item.get("error") or item.get("output") or item.get("results"):
        message.results.append(ToolResult(outcome, call_id, failed=_failure_flag(item)))
    return message


def _tool_message(data: Mapping[str, Any]) -> Message:
    call_id = as_id(data.get("tool_call_id") or data.get("toolCallId") or data.get("id"))
    name = as_id(data.get("name") or data.get("tool_name"))
    content = _listed(data.get("content"))
    # Azure wraps each result in a block.
    if content and all(isinstance(each, Mapping) and "tool_result" in each for each in content):
        values = [(each["tool_result"], as_id(each.get("tool_call_id"))) for each in content]
    else:
        values = [(result_value(data.get("content")), None)]
    failed = _failure_flag(data)
    results = [ToolResult(value, own_id or call_id, name, failed) for value, own_id in values]
    return Message("tool", results=results)


def _failure_flag(data: Mapping[str, Any]) -> bool | None:
    """Frameworks fill in "success" by default, so only a flag that says failure is believed."""
    flags = (data.get(key) for key in ("is_error", "isError", "error"))
    failed = any(flags) or data.get("status") in ("error", "failed")
    return True if failed else None


def result_value(content: Any) -> Any:
    """A result's blocks as text or a value. A list of anything else is the result itself."""
    if not isinstance(content, list | tuple) or not content:
        return content
    blocks = [each.model_dump() if hasattr(each, "model_dump") else each for each in content]
    if not all(map(_is_result_block, blocks)):
        return blocks
    values = [block["json"] if "json" in block else block["text"] for block in blocks]
    if len(values) == 1:
        return values[0]
    return "\n".join(values) if all(isinstance(value, str) for value in values) else values


def _is_result_block(block: Any) -> bool:
    if not isinstance(block, Mapping):
        return False
    if "type" in block:
        return "text" in block and str(block["type"]).endswith("text")
    return set(block) in ({"text"}, {"json"})


def _spoken(role: Role, data: Mapping[str, Any]) -> Message:
    message = Message(role)
    blocks = [
        {"text": str(block)} if isinstance(block, str | int | float) else _mapping(block, "content")
        for block in _listed(data.get("parts") or data.get("content"))
    ]
    if data.get("refusal"):
        blocks.append({"type": "refusal", "refusal": data["refusal"]})
    texts = [text for block in blocks if (text := _read_block(block, message))]
    # Citations cut a sentence into several blocks; other blocks are paragraphs.
    text = ("" if any(block.get("citations") for block in blocks) else "\n").join(texts)
    if role == "user":
        message.text = text if text.strip() or not message.results else None
        return message
    answer = "" if data.get("phase") == "commentary" else without_reasoning(text)
    if answer != text:
        message.interim_texts.append(text)  # prohibitions read all that was shown
        text = answer
    message.text = text if text.strip() else None
    if listed := _calls_beside_content(data):
        # LangChain repeats here the calls that the content blocks hold.
        message.calls = [_listed_call(call) for call in listed]
    message.calls += map(_listed_call, _listed(data.get("invalid_tool_calls")))
    message.stop_reason = stop_reason_of(data)
    message.is_incomplete = data.get("status") in ("incomplete", "in_progress")
    message.model_call = model_call_of(data)
    return message


def _calls_beside_content(data: Mapping[str, Any]) -> list[Any]:
    """A call that went unread would pass every prohibition, so an unknown spelling is refused."""
    filled = {header_key(str(key)): value for key, value in data.items() if value}
    for key, value in filled.items():
        is_known = key in _CALL_LISTS or key in _ABOUT_CALLS
        if not is_known and _CALL_LIKE.search(key) and isinstance(value, list | Mapping):
            raise ValueError(f"its {key!r} is not understood; list calls under 'tool_calls'")
    if key := next((key for key in _CALL_LISTS if key in filled), ""):
        return _listed(filled[key])
    # LangChain keeps the provider's own form here, and older versions only that.
    inner = filled.get("additional_kwargs")
    if not isinstance(inner, Mapping) or "invalid_tool_calls" in filled:
        return []
    return _listed(inner.get("tool_calls") or inner.get("function_call") or None)


def _read_block(block: Mapping[str, Any], message: Message) -> str | None:
    """Add a block's call or result to the message, and return the text that the user saw."""
    kind = str(block.get("type") or "")
    if kind.endswith("tool_use") or "toolUse" in block:
        use = _mapping(block.get("toolUse", block), "a tool call")
        message.calls.append(call_in_message(use))
    elif kind.endswith("tool_result") or "toolResult" in block:
        result = _mapping(block.get("toolResult", block), "a tool result")
        ids = (result.get(key) for key in ("tool_use_id", "toolUseId", "tool_call_id"))
        call_id = as_id(next(filter(None, ids), None))
        value = result_value(result.get("content", result.get("tool_result", result.get("output"))))
        message.results.append(ToolResult(value, call_id, failed=_failure_flag(result)))
    elif header_key(kind) in ("tool_call", "server_tool_call", "function_call", "function"):
        inner = block.get("tool_call")  # Azure's older form
        message.calls.append(_listed_call(inner if isinstance(inner, Mapping) else block))
    elif call := block.get("function_call") or block.get("functionCall"):
        message.calls.append(_listed_call(call))
    elif reply := block.get("function_response") or block.get("functionResponse"):
        reply = _mapping(reply, "a tool result")
        names = as_id(reply.get("id")), as_id(reply.get("name"))
        message.results.append(ToolResult(reply.get("response"), *names))
    elif kind == "refusal":
        message.refused = True
        return as_text(block.get("refusal") or "")
    elif sign := _sign_of_call(kind, block):
        raise ValueError(f"its {sign!r} block is not understood; list calls under 'tool_calls'")
    elif kind in ("", "text", "input_text", "output_text") and not block.get("thought"):
        return _block_text(block)
    return None


def _sign_of_call(kind: str, block: Mapping[str, Any]) -> str | None:
    if re.search("tool|function|call", kind.lower()):
        return kind
    keys = [str(key) for key, value in block.items() if value is not None]
    if "name" in keys and not set(keys).isdisjoint(TOOL_CALL_NAMES["args"]):
        return kind or "name"
    return next((key for key in keys if _CALL_LIKE.search(header_key(key))), None)


def _block_text(block: Mapping[str, Any]) -> str:
    text = block.get("text") or ("type" in block and block.get("content")) or ""  # as OTel has it
    return as_text(text.get("value", text) if isinstance(text, Mapping) else text)


def _listed_call(value: Any) -> ToolCall:
    return call_in_message(_mapping(value, "a tool call"))
