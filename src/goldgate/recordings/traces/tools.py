"""A tool span as a call."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goldgate.core.json_values import as_text
from goldgate.core.run import ToolCall
from goldgate.recordings.calls import as_id, record_result
from goldgate.recordings.messages import result_value
from goldgate.recordings.traces.content import span_attribute
from goldgate.recordings.traces.dialects import (
    INPUTS,
    OUTPUTS,
    decode_value,
    number_attribute,
    span_error,
)
from goldgate.recordings.traces.fields import first_value
from goldgate.recordings.traces.shapes import is_message, parse_messages
from goldgate.recordings.traces.tree import SpanNode
from goldgate.tracing.span import Span

_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments"),
    *("ai.toolCall.args", "ai.toolCall.input", "gen_ai.tool.input", *INPUTS),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response"),
    *("ai.toolCall.result", "ai.toolCall.output", "gen_ai.tool.output", *OUTPUTS),
)
_HANDOFF = re.compile(r"handoff to (.+)|.+ → (.+)\.handoff")
_WRAPPER_KEYS = frozenset(("args", "kwargs", "sanitize_inputs_outputs"))


@dataclass(slots=True)
class ToolExecution:
    node: SpanNode
    call: ToolCall


def tool_executions(tree: Sequence[SpanNode]) -> list[ToolExecution]:
    """Each call once, although a framework, a decorator and an MCP client may all report it."""
    found: list[ToolExecution] = []
    by_node: dict[SpanNode | None, ToolExecution] = {}
    by_id: dict[tuple[str, str | None], ToolExecution] = {}
    errors: dict[SpanNode | None, str | None] = {}
    for node in tree:
        if node.kind != "tool":
            continue
        new = ToolExecution(node, _call(node.span))
        outer, twin = by_node.get(node.actor), by_id.get((new.call.name, new.call.id))
        if outer and _is_same(outer, new):
            # Of several attempts within one call, only the last one's error is the call's.
            outer.call.error = errors.setdefault(node.actor, outer.call.error)
            new = _filled(outer, new.call)
        elif twin and new.call.id and twin.node.span.scope != node.span.scope:
            new = _filled(twin, new.call)
        else:
            found.append(new)
        by_node[node] = by_id[new.call.name, new.call.id] = new
    return found


def _is_same(outer: ToolExecution, inner: ToolExecution) -> bool:
    first, second = outer.call, inner.call
    if first.name != second.name:
        return first.id is not None and first.id == second.id
    if outer.node.span.scope != inner.node.span.scope:
        return True
    # Within one library, other arguments mean that the tool called itself.
    return first.args is None or second.args is None or first.args == second.args


def _filled(execution: ToolExecution, other: ToolCall) -> ToolExecution:
    for name in ("args", "result", "error", "id"):
        if getattr(execution.call, name) is None:
            setattr(execution.call, name, getattr(other, name))
    return execution


def _call(span: Span) -> ToolCall:
    attributes = span.attributes
    name = first_value(attributes, *_NAMES)
    call = ToolCall(
        name=str(name or span.name.removeprefix("execute_tool ").removesuffix(".tool") or "tool"),
        id=as_id(first_value(attributes, *_IDS)),
    )
    arguments, result = _arguments(span), _result(span)
    if name is None and (handoff := _HANDOFF.fullmatch(span.name)):
        # The OpenAI Agents SDK reports the call of a transfer tool as a move between agents.
        call.name = "transfer_to_" + re.sub(r"\W", "_", handoff[1] or handoff[2]).lower()
        arguments = result = None
    if arguments == result == "{}" and "gcp.vertex.agent.tool_response" in attributes:
        arguments = result = None  # ADK's way to leave content out
    if arguments is not None:
        call.args = _named(decode_value(arguments), _parameters(span))
        call.raw_args = as_text(arguments) if call.args is None else None
    _settle(call, span, result)
    if (status := attributes.get("goldgate.tool.status")) in ("invalid", "blocked"):
        call.status = status
    if (step := number_attribute(attributes, "goldgate.step")) is not None:
        call.step = int(step)
    return call


def _arguments(span: Span) -> Any:
    if (given := first_value(span.attributes, *_ARGUMENTS)) is not None:
        return given
    for event in span.events:
        if event.name == "gen_ai.tool.message":
            return event.attributes.get("content")
    for message in parse_messages(span_attribute(span, "gen_ai.input.messages"), "assistant") or ():
        for call in message.calls:
            return call.args
    return _logged(span, "input", "content")


def _result(span: Span) -> Any:
    if (given := first_value(span.attributes, *_RESULTS)) is not None:
        return given
    for event in span.events:
        if event.name == "gen_ai.choice":
            return event.attributes.get("message")
    for message in parse_messages(span_attribute(span, "gen_ai.output.messages"), "tool") or ():
        for result in message.results:
            return result.value
    return _logged(span, "output", "message")


def _logged(span: Span, side: str, key: str) -> Any:
    """The content of the log record that CloudWatch keeps apart from the span."""
    match span_attribute(span, side):
        case {"messages": [*_, {"content": content}]}:
            return content.get(key, content) if isinstance(content, dict) else content
    return None


def _parameters(span: Span) -> list[str]:
    """The names in the tool's definition, which is a JSON Schema or only its properties."""
    schema = decode_value(span.attributes.get("tool.parameters"))
    if not isinstance(schema, dict):
        return []
    properties = schema.get("properties") if schema.get("type") == "object" else schema
    return list(properties) if isinstance(properties, dict) else []


def _named(arguments: Any, parameters: Sequence[str] = ()) -> dict[str, Any] | None:
    """Arguments by name, out of their wrappers; None where the names were not recorded."""
    if not isinstance(arguments, dict):
        return None
    if "input_str" in arguments and not arguments.keys().isdisjoint(("inputs", "tags", "kwargs")):
        return _named(arguments.get("inputs") or decode_value(arguments["input_str"]))
    if arguments.get("type") == "tool_call" and "args" in arguments:
        return _named(arguments["args"])
    if "kwargs" not in arguments or not arguments.keys() <= _WRAPPER_KEYS:
        return arguments
    match arguments.get("args") or [], arguments["kwargs"] or {}:
        case [], dict(keywords):
            return keywords
        case [dict(only)], keywords if not keywords:
            return only
        case list(values), dict(keywords) if len(values) <= len(parameters):
            return dict(zip(parameters, values, strict=False)) | keywords
    return None


def _settle(call: ToolCall, span: Span, result: Any) -> None:
    value, failed = decode_value(result), None
    if isinstance(value, dict) and value.keys() == {"output", "kwargs"}:
        value = decode_value(value["output"])
    if _is_tool_message(value) and (messages := parse_messages(value, "tool")):
        for each in messages[0].results:
            value, failed, call.id = each.value, each.failed, call.id or each.call_id
    elif isinstance(value, dict) and {"tool_name", "raw_output"} <= value.keys():
        value, failed = value["raw_output"], value.get("is_error") or None  # LlamaIndex
    failure = span_error(span)
    if value is not None:
        record_result(
            call, decode_value(result_value(value)), failed=failed or (failure == "") or None
        )
    if failure is not None:
        call.error = failure or call.error or "the tool reported an error"


def _is_tool_message(value: Any) -> bool:
    if not (isinstance(value, Mapping) and is_message(value)):
        return False
    body = first_value(value, "kwargs", "data") or value
    return isinstance(body, Mapping) and "tool_call_id" in body
