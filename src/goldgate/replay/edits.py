"""Changing one part of a request, in whichever protocol it is. Each function returns a copy."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from goldgate._util.json_values import as_text
from goldgate.core.run import ToolCall
from goldgate.replay.requests import SYSTEM_KEYS, ModelRequest
from goldgate.replay.views import (
    INPUT_KEYS,
    PARAMETER_GROUPS,
    SCHEMA_KEYS,
    TOOL_WRAPPERS,
    is_system_message,
    pair_results,
    read_leniently,
    tool_specs,
)
from goldgate.transcripts.messages import ToolResult

Role = Literal["system", "user", "assistant"]

_Slot = tuple[Any, str | int]
"""An object or a list, and the key of a value in it."""
_REMOVED = object()
_TEXT_TYPES = (None, "text", "input_text", "output_text")
_SYSTEM_KEY = {"responses": "instructions", "anthropic": "system", "bedrock": "system"}
_ONLY_WITH_TOOLS = ("tool_choice", "parallel_tool_calls", "function_call", "toolConfig")


def set_model(request: ModelRequest, model: str | None) -> ModelRequest:
    return replace(request, model=model)


def set_parameter(request: ModelRequest, name: str, value: Any, group: str = "") -> ModelRequest:
    """None removes it. `group` is the object that holds it, such as `generationConfig`."""
    body = deepcopy(request.body)
    group = group or parameter_group(request, name)
    holder = body.setdefault(group, {}) if group else body
    if value is not None:
        holder[name] = deepcopy(value)
    else:
        holder.pop(name, None)
        if not holder:
            body.pop(group, None)
    return replace(request, body=body)


def parameter_group(request: ModelRequest, name: str) -> str:
    """Empty for a parameter at the top of the body, or one that is not set."""
    return next((key for key in PARAMETER_GROUPS if name in (request.body.get(key) or ())), "")


def text_blocks(request: ModelRequest, role: Role) -> list[str]:
    """The texts of all that role's messages, without tool calls and results."""
    return [holder[key] for holder, key in _text_slots(request, role)]


def set_system_prompt(request: ModelRequest, text: str) -> ModelRequest:
    return set_text(request, "system", text)


def set_text(request: ModelRequest, role: Role, text: str | Sequence[str]) -> ModelRequest:
    """Replace what `text_blocks` gives, either block by block or as one text of all their lines.

    Each line stays in its block, with the block's settings such as `cache_control`. A block that
    is left blank is removed, since providers refuse those.
    """
    request = replace(request, body=deepcopy(request.body))
    slots = list(_text_slots(request, role))
    if not slots:
        joined = text if isinstance(text, str) else "\n".join(text)
        return _with_system_prompt(request, joined) if role == "system" and joined else request
    old = [holder[key] for holder, key in slots]
    blocks = _in_blocks(old, text) if isinstance(text, str) else text
    for (holder, key), was, block in zip(slots, old, blocks, strict=True):
        holder[key] = block if block.strip() or block == was else _REMOVED
    pruned = {key: _pruned(value) for key, value in request.body.items()}
    return replace(request, body={k: value for k, value in pruned.items() if value is not _REMOVED})


def set_tool_description(request: ModelRequest, name: str, description: str) -> ModelRequest:
    body = deepcopy(request.body)
    for tool in _tools(body, name):
        tool.definition["description"] = description
        if not description:
            del tool.definition["description"]
    return replace(request, body=body)


def set_tool_schema(request: ModelRequest, name: str, schema: dict[str, Any]) -> ModelRequest:
    """For a provider's own tool, which has no schema, these are its settings."""
    body = deepcopy(request.body)
    for tool in _tools(body, name):
        definition = tool.definition
        if key := next((key for key in SCHEMA_KEYS if key in definition), None):
            definition[key] = (
                {"json": schema} if list(definition[key] or ()) == ["json"] else schema
            )
        else:
            for key in definition.keys() - {"name", "description", "type"}:
                del definition[key]
            definition.update(schema)
    return replace(request, body=body)


def remove_tool(request: ModelRequest, name: str) -> ModelRequest:
    body = deepcopy(request.body)
    removed = list(_tools(body, name))
    for tool in removed:
        tool.siblings.remove(tool.entry)
    if removed and not any(_tools(body)):
        for key in ("tools", "functions", *_ONLY_WITH_TOOLS):
            body.pop(key, None)
    return replace(request, body=body)


def copy_tool(request: ModelRequest, name: str, source: ModelRequest) -> ModelRequest:
    """Offer a tool as `source` does, at the same position. Both must be of one protocol."""
    body = deepcopy(remove_tool(request, name).body)
    source_body = deepcopy(source.body)
    if (other := next(_tools(body), None)) is None:
        for tool in list(_tools(source_body)):
            if tool.name != name:
                tool.siblings.remove(tool.entry)
        body |= {
            k: source_body[k] for k in ("tools", "functions", "toolConfig") if k in source_body
        }
    else:
        for tool in _tools(source_body, name):
            other.siblings.insert(tool.siblings.index(tool.entry), tool.entry)
    return replace(request, body=body)


def sort_tools(request: ModelRequest, names: Sequence[str]) -> ModelRequest:
    """Tools that are not named come last."""
    body = deepcopy(request.body)
    places = {name: at for at, name in enumerate(names)}
    tools = list(_tools(body))
    ranks = {id(tool.entry): places.get(tool.name, len(places)) for tool in tools}
    for tool in tools:
        tool.siblings.sort(key=lambda entry: ranks.get(id(entry), len(places)))
    return replace(request, body=body)


def map_tool_results(
    request: ModelRequest, change: Callable[[ToolCall | None, ToolResult], Any]
) -> ModelRequest:
    """`change` gives each result's new value. Where that is `result.value`, nothing is touched."""
    request = replace(request, body=deepcopy(request.body))
    messages = [read_leniently(message) for message in request.messages]
    pairs = iter(pair_results(messages))
    for raw, message in zip(request.messages, messages, strict=True):
        results = [next(pairs) for _ in message.results]
        slots = list(_result_slots(raw))
        # A result of the provider's own tools has no slot, and must go back as it came.
        for (holder, key), (call, result) in zip(slots, results, strict=False):
            if len(slots) == len(results) and (value := change(call, result)) != result.value:
                holder[key] = _as_result(value, holder.get(key), key, request)
    return request


def _text_slots(request: ModelRequest, role: Role) -> Iterator[_Slot]:
    body = request.body
    if role == "system":
        for key in SYSTEM_KEYS:
            yield from _slots_in(body, key) if key in body else ()
    elif role == "user" and not request.message_key:
        yield from next((_slots_in(body, key) for key in INPUT_KEYS if key in body), ())
    for at, message in enumerate(request.messages):
        said = isinstance(message, dict) and message.get("role")
        if {"model": "assistant"}.get(str(said), said) == role or (
            role == "system" and is_system_message(message)
        ):
            yield from _slots_in(request.messages, at)


def _slots_in(holder: Any, key: str | int) -> Iterator[_Slot]:
    value = holder[key]
    if isinstance(value, str):
        yield holder, key
    elif isinstance(value, list):
        for at in range(len(value)):
            yield from _slots_in(value, at)
    elif isinstance(value, dict) and value.get("type") in (*_TEXT_TYPES, "message"):
        for inner in ("text", "content", "parts"):
            if inner in value and not value.get("thought"):
                yield from _slots_in(value, inner)


def _in_blocks(old: list[str], text: str) -> list[str]:
    """A reworded line takes the place of the old one, and an added line follows the one above."""
    owners = [at for at, block in enumerate(old) for _ in block.split("\n")]
    lines, blocks = text.split("\n"), [list[str]() for _ in old]
    opcodes = SequenceMatcher(None, "\n".join(old).split("\n"), lines, False).get_opcodes()
    for _, start, end, new_start, new_end in opcodes:
        for offset, line in enumerate(lines[new_start:new_end]):
            blocks[owners[max(0, min(start + offset, end - 1))]].append(line)
    return ["\n".join(block) for block in blocks]


def _pruned(value: Any) -> Any:
    """Without the removed texts, and the blocks and messages that held nothing else."""
    if isinstance(value, list):
        kept = [item for item in map(_pruned, value) if item is not _REMOVED]
        is_empty = all(isinstance(item, dict) and "cachePoint" in item for item in kept)
        return _REMOVED if is_empty and len(kept) < len(value) else kept
    if isinstance(value, dict):
        rest = {key: item for key, was in value.items() if (item := _pruned(was)) is not _REMOVED}
        return rest if len(rest) == len(value) or rest.get("tool_calls") else _REMOVED
    return value


def _with_system_prompt(request: ModelRequest, text: str) -> ModelRequest:
    if request.api == "chat":
        request.messages.insert(0, {"role": "system", "content": text})
    elif request.api == "google":
        request.body["systemInstruction"] = {"parts": [{"text": text}]}
    elif key := _SYSTEM_KEY.get(request.api):
        request.body[key] = [{"text": text}] if request.api == "bedrock" else text
    return request


class _Tool(NamedTuple):
    name: str
    siblings: list[Any]
    entry: dict[str, Any]
    """The item of `siblings` that is, or wraps, the definition."""
    definition: dict[str, Any]


def _tools(body: dict[str, Any], name: str | None = None) -> Iterator[_Tool]:
    lists = [body.get("tools"), body.get("functions"), (body.get("toolConfig") or {}).get("tools")]
    for siblings in lists:
        for entry in siblings if isinstance(siblings, list) else ():
            if not isinstance(entry, dict):
                continue
            inner = next((entry[key] for key in TOOL_WRAPPERS if entry.get(key) is not None), entry)
            if isinstance(inner, list):
                lists.append(inner)
            elif "cachePoint" in entry:
                continue
            elif (spec := next(tool_specs(entry), None)) and name in (None, spec.name):
                yield _Tool(spec.name, siblings or [], entry, inner)


def _result_slots(message: Any) -> Iterator[tuple[dict[str, Any], str]]:
    if not isinstance(message, dict):
        return
    blocks = message.get("parts") or message.get("content")
    if str(message.get("type")).endswith("_call_output"):
        yield message, "output"
    elif message.get("role") in ("tool", "function") and "parts" not in message:
        yield message, "content"
    elif isinstance(blocks, list):
        for block in (each for each in blocks if isinstance(each, dict)):
            if block.get("type") == "tool_result" or "toolResult" in block:
                yield block.get("toolResult", block), "content"
            elif reply := block.get("functionResponse") or block.get("function_response"):
                yield reply, "response"


def _as_result(value: Any, was: Any, key: str, request: ModelRequest) -> Any:
    """In the form of the result that it replaces."""
    if key == "response":
        return value if isinstance(value, dict) else {"result": value}
    first = was[0] if was and isinstance(was, list) and isinstance(was[0], dict) else {}
    if request.api == "bedrock":
        is_json = "json" in first and isinstance(value, dict)
        return [{"json": value} if is_json else {"text": as_text(value) or "(empty)"}]
    text = as_text(value)
    return [first | {"text": text}] if "text" in first and text else text
