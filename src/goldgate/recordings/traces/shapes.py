"""Messages as instrumentations serialise them, reshaped for the reader of transcripts."""

from collections.abc import Mapping
from typing import Any

from goldgate.core.json_values import as_text
from goldgate.recordings.messages import Message, read_message
from goldgate.recordings.traces.dialects import HIDDEN, decode_value, indexed_items
from goldgate.recordings.traces.fields import first_value

_ROLES = {"chatbot": "assistant", "tool-call": "assistant", "tool-response": "tool"}
_RESULT_PARTS = ("tool_call_response", "tool-result", "server_tool_call_response")
_ITEMS = ("_call", "_call_output", "reasoning")
_BLOCK_KEYS = frozenset(("text", "toolUse", "toolResult", "reasoningContent", "json"))
_BLOCK_TYPES = (
    *("text", "input_text", "output_text", "tool_use", "tool_result"),
    *("tool_call", "thinking", "reasoning", "image_url", *_RESULT_PARTS),
)


def parse_messages(value: Any, role: str) -> list[Message] | None:
    """None unless all of them can be read. `role` is for those that name none."""
    value = decode_value(value)
    items = value if isinstance(value, list) else [value]
    # LangChain's batch of one, unless it is one message written as a pair.
    if len(items) == 1 and isinstance(items[0], list) and not is_message(items[0]):
        items = items[0]
    try:
        return [read_message(_reshaped(item, role)) for item in items] or None
    except (ValueError, TypeError, AttributeError):
        return None


def is_message(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) == 2 and value[0] in ("user", "human", "assistant", "ai", "system")
    if not isinstance(value, Mapping):
        return False
    is_typed = value.get("type") in ("human", "ai", "tool", "system", "constructor")
    return is_typed or "role" in value


def unflatten_message(fields: Mapping[str, Any]) -> dict[str, Any]:
    """One message of OpenInference or OpenLLMetry, from its dotted keys."""
    fields = {key.removeprefix("message."): value for key, value in fields.items()}
    parts = [
        part["message_content.text"]
        for part in indexed_items(fields, "contents")
        if "message_content.text" in part and part.get("message_content.type", "text") == "text"
    ]
    parts = parts or [part[""] for part in indexed_items(fields, "content") if "" in part]
    listed = indexed_items(fields, "tool_calls") or [
        part for part in indexed_items(fields, "contents") if "tool_call.function.name" in part
    ]
    calls = [{key.rpartition(".")[2]: value for key, value in call.items()} for call in listed]
    if name := first_value(fields, "function_call_name", "function_call.name"):
        arguments = first_value(fields, "function_call_arguments_json", "function_call.arguments")
        calls = calls or [{"name": name, "arguments": arguments}]
    content = fields.get("content") or "\n".join(map(as_text, parts))
    kept = {key: fields.get(key) for key in ("role", "name", "tool_call_id", "finish_reason")}
    return kept | {"content": content, "tool_calls": calls}


def _reshaped(item: Any, role: str) -> Mapping[str, Any]:
    if isinstance(item, list) and is_message(item):
        item = {"role": item[0], "content": item[1]}
    data = _unwrapped(decode_value(item))
    is_whole_reply = "choices" in data or "output" in data
    if "role" not in data and (is_whole_reply or str(data.get("type")).endswith(_ITEMS)):
        return data
    named = str(data.get("role") or data.get("type") or role).lower().removeprefix("messagerole.")
    role = _ROLES.get(named, role if named in ("unknown", "none") else named)
    content = first_value(data, "parts", "content", "blocks", "message")
    if isinstance(content, Mapping) and not content.keys().isdisjoint(("content", "message")):
        data |= content  # CloudWatch nests an event's fields under `content`
        content = first_value(content, "content", "message")
    blocks = _blocks(content)
    if blocks is not None and role == "tool" and any(map(_is_result, blocks)):
        role = "user"
    elif blocks is None and role != "tool":
        blocks = [] if content is None or content in HIDDEN else [as_text(content)]
    calls = decode_value(data.get("tool_calls"))
    return data | {"role": role, "parts": None, "content": blocks or content, "tool_calls": calls}


def _unwrapped(item: Any) -> dict[str, Any]:
    """LangChain serialises a message under `kwargs` or `data`; a choice has it under `message`."""
    if not isinstance(item, Mapping):
        raise ValueError("not a message")
    if isinstance(item.get("kwargs"), Mapping):
        name = str((item.get("id") or [""])[-1]).removesuffix("Chunk").removesuffix("Message")
        return {**item["kwargs"], "type": name or item["kwargs"].get("type")}
    for key in ("data", "message"):
        if isinstance(inner := decode_value(item.get(key)), Mapping) and _is_body(inner):
            return {**item, "message": None, **inner}
    return dict(item)


def _is_body(value: Mapping[str, Any]) -> bool:
    return not value.keys().isdisjoint(("role", "content", "tool_calls"))


def _blocks(content: Any) -> list[Any] | None:
    """None for content that is no list of blocks, as when an answer is itself JSON."""
    if isinstance(content, list):
        return [_block(each) for each in content]
    if isinstance(content, str) and content.startswith("[{"):
        parsed = decode_value(content)
        if isinstance(parsed, list) and all(map(_is_block, parsed)):
            return [_block(each) for each in parsed]
    return None


def _is_block(value: Any) -> bool:
    if not isinstance(value, Mapping):
        return False
    return value.get("type") in _BLOCK_TYPES or (len(value) == 1 and value.keys() <= _BLOCK_KEYS)


def _is_result(block: Any) -> bool:
    if not isinstance(block, Mapping):
        return False
    return block.get("type") == "tool_result" or not block.keys().isdisjoint(
        ("toolResult", "function_response")
    )


def _block(block: Any) -> Any:
    if not isinstance(block, Mapping):
        return block
    kind = first_value(block, "type", "block_type")
    if kind == "text":
        text = first_value(block, "text", "content")
        return {"type": "text", "text": None if text in HIDDEN else text}
    if kind in ("tool_call", "server_tool_call") and "block_type" not in block:
        return {**block, "type": "tool_call"}
    if kind == "tool_call":
        keys = {"id": "tool_call_id", "name": "tool_name", "arguments": "tool_kwargs"}
        return {"type": kind, **{key: block.get(theirs) for key, theirs in keys.items()}}
    if kind in _RESULT_PARTS:
        result = first_value(block, "response", "result", "output")
        if kind == "tool-result" and isinstance(result, Mapping) and "type" in result:
            result = result.get("value", result)
        call_id, name = (
            first_value(block, "id", "toolCallId"),
            first_value(block, "name", "toolName"),
        )
        return {"function_response": {"id": call_id, "name": name, "response": result}}
    return block
