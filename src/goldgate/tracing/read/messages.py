"""What went into a span and what came out, as messages, a query or an answer."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.tracing.read.conventions import (
    FINAL_OUTPUTS,
    HIDDEN,
    INPUTS,
    OUTPUTS,
    decode_value,
    indexed_items,
    python_literal,
)
from goldgate.tracing.read.fields import first_value
from goldgate.tracing.span import Span
from goldgate.transcripts.messages import Message, read_message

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


ANSWER_TOOLS = ("final_answer", "final_result")

_QUERY_KEYS = (
    *("query", "question", "user_input", "user_query", "user_msg", "user_message", "input"),
    *("messages", "prompt", "task", "message", "new_message", "query_str", "str_or_query_bundle"),
    *("input_text", "inputText", "text", "inputs", "start_event", "kwargs", "args"),
)
_ANSWER_KEYS = (
    *("answer", "final_answer", "final_output", "output", "response", "result", "raw"),
    *("generation", "output_text", "messages", "content", "text", "outputs"),
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
# Cut-off JSON, and objects as Python prints them, are neither a query nor an answer.
_NOT_PROSE = re.compile(
    r"""\s*(?:\{\s*["']|\[\s*[\[{"']|\[?[A-Z]\w+\((?:\w+=|\))|<[\w.]+ object)"""
)
_CODED_ANSWER = re.compile(r"^final_answer\((?:answer=)?(.*)\)", re.DOTALL | re.MULTILINE)
_DEEPEST = 6
_TASK = "New task:\n"


def input_messages(span: Span) -> list[Message] | None:
    """The messages that a model or an agent was given."""
    return _first_readable(_prompts(span), "user")


def output_messages(span: Span) -> list[Message] | None:
    """The messages that it gave; None unless they hold some text or a call."""
    found = _first_readable(_replies(span), "assistant")
    return [each for each in found if each.role == "assistant"] or None if found else None


def _first_readable(candidates: Iterator[Any], role: str) -> list[Message] | None:
    for candidate in candidates:
        messages = parse_messages(candidate, role) if candidate else None
        if messages and any(each.text or each.calls or each.results for each in messages):
            return messages
    return None


def _prompts(span: Span) -> Iterator[Any]:
    attributes = span.attributes
    yield span_attribute(span, "gen_ai.input.messages", "ai.prompt.messages")
    for prefix in ("llm.input_messages", "gen_ai.prompt"):
        yield list(map(unflatten_message, indexed_items(attributes, prefix)))
    yield _member(attributes.get("gcp.vertex.agent.llm_request"), "contents")
    yield [
        {"role": match[1], **_event_body(fields)}
        for name, fields in _events(span)
        if (match := _MESSAGE_EVENT.fullmatch(name))
    ]
    yield _member(span_attribute(span, "input"), "messages")
    yield _as_messages(span_attribute(span, "gen_ai.prompt"))
    yield [
        {"content": each.get("prompt.text")} for each in indexed_items(attributes, "llm.prompts")
    ]


def _replies(span: Span) -> Iterator[Any]:
    attributes = span.attributes
    yield span_attribute(span, "gen_ai.output.messages")
    for prefix in ("llm.output_messages", "gen_ai.completion"):
        yield list(map(unflatten_message, indexed_items(attributes, prefix)))
    if content := _member(attributes.get("gcp.vertex.agent.llm_response"), "content"):
        yield [content]
    text = first_value(attributes, "ai.response.text", "ai.response.object", "ai.result.text")
    calls = first_value(attributes, "ai.response.toolCalls", "ai.result.toolCalls")
    yield (text or calls) and [{"content": text, "tool_calls": calls}]
    yield [_event_body(fields) for name, fields in _events(span) if name == "gen_ai.choice"]
    yield _member(span_attribute(span, "output"), "messages")
    yield _as_messages(span_attribute(span, "gen_ai.completion"))
    yield _as_messages(attributes.get("llm.choices.0.completion.text"))


def span_attribute(span: Span, *keys: str) -> Any:
    """An attribute of the span, or else of one of its events."""
    for attributes in (span.attributes, *(event.attributes for event in span.events)):
        if (value := first_value(attributes, *keys)) is not None:
            return value
    return None


def _events(span: Span) -> list[tuple[str, Mapping[str, Any]]]:
    """Older pydantic-ai lists its events in an attribute."""
    listed = decode_value(span.attributes.get("events"))
    if isinstance(listed, list):
        return [(str(each.get("event.name")), each) for each in listed if isinstance(each, dict)]
    return [(event.name, event.attributes) for event in span.events]


def _event_body(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    body = decode_value(fields.get("gen_ai.event.content"))
    return body if isinstance(body, dict) else fields


def _member(value: Any, key: str) -> Any:
    value = decode_value(value)
    return value.get(key) if isinstance(value, dict) else None


def _as_messages(value: Any) -> Any:
    parsed = _member(value, "messages") or decode_value(value)
    if isinstance(parsed, list) and all(map(is_message, parsed)):
        return parsed
    return value and [{"content": value}]


def span_query(span: Span) -> str | None:
    """What an agent, a chain, a retrieval or a model was asked."""
    return _asked(input_messages(span)) or _text_in(
        first_value(span.attributes, *INPUTS), is_query=True
    )


def smolagents_task(prompt: list[Message] | None) -> str | None:
    """smolagents surrounds the user's task with messages of its own, in the user's name."""
    texts = [each.text or "" for each in prompt or () if each.role == "user"]
    return next((text[len(_TASK) :] for text in reversed(texts) if text.startswith(_TASK)), None)


def span_answer(span: Span) -> str | None:
    """What an agent or a chain returned."""
    if (final := first_value(span.attributes, *FINAL_OUTPUTS)) is not None:
        return as_text(final)
    output = first_value(span.attributes, *OUTPUTS)
    return _text_in(output, is_query=False) or final_answer(output_messages(span))


def final_answer(messages: list[Message] | None) -> str | None:
    """The last message's text, unless it leaves calls to be made."""
    if not messages or messages[-1].role != "assistant":
        return None
    last = messages[-1]
    for call in last.calls:
        if call.name.startswith(ANSWER_TOOLS) and call.args:
            return as_text(call.args.get("answer", call.args) if len(call.args) == 1 else call.args)
    if not last.is_final or last.text is None:
        return None
    if coded := _CODED_ANSWER.search(last.text):
        literal = python_literal(coded[1])
        return last.text if literal == coded[1] else as_text(literal)
    return last.text


def _asked(messages: list[Message] | None) -> str | None:
    """The last that the user said: what comes before it is history."""
    texts = [each.text for each in messages or () if each.role == "user" and each.text]
    return smolagents_task(messages) or (texts[-1] if texts else None)


def _text_in(value: Any, *, is_query: bool, depth: int = 0) -> str | None:
    """Follow the usual names into a function's arguments or its result."""
    parsed = decode_value(value) if depth == 0 or isinstance(value, str) else value
    if isinstance(parsed, str):
        return None if _NOT_PROSE.match(parsed) else parsed or None
    if not isinstance(parsed, list | dict):
        return as_text(value) if isinstance(parsed, int | float) else None
    items = parsed if isinstance(parsed, list) and not is_message(parsed) else [parsed]
    if any(map(is_message, items)):
        messages = parse_messages(items if is_query else items[-1:], "user" if is_query else "ai")
        return _asked(messages) if is_query else final_answer(messages)
    if isinstance(parsed, list):
        inner = parsed if len(parsed) == 1 else []
    else:
        keys = _QUERY_KEYS if is_query else _ANSWER_KEYS
        # Beside `inputs`, OpenLLMetry's `kwargs` are LangChain's own, such as the chain's name.
        theirs = "kwargs" if "inputs" in parsed else None
        inner = [parsed[key] for key in keys if key in parsed and key != theirs]
        if is_query and not inner and len(parsed) == 1:
            inner = list(parsed.values())
    found = (_text_in(each, is_query=is_query, depth=depth + 1) for each in inner)
    return next(filter(None, found), None) if depth < _DEEPEST else None
