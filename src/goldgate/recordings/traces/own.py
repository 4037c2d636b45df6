"""Goldgate's own spans, which hold a Run exactly, and `goldgate.*` attributes on anyone's."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from goldgate.core.json_values import as_text, parsed_if_json
from goldgate.core.run import Context, ModelCall, Run, ToolCall
from goldgate.recordings.calls import as_id
from goldgate.recordings.traces.dialects import decode_value, number_attribute, span_error
from goldgate.recordings.traces.fields import NANOSECONDS
from goldgate.recordings.traces.models import span_usage
from goldgate.recordings.traces.tree import SpanNode
from goldgate.tracing.span import Span

_STATED: dict[str, Any] = {
    "termination": str,
    "declined": bool,
    "contexts": list[Context],
    "citations": list[str],
    "interim_texts": list[str],
}
_adapter = cache(TypeAdapter)


def run_from_goldgate_spans(tree: Sequence[SpanNode]) -> Run | None:
    """None unless Goldgate wrote all of this trace, so that nothing has to be inferred."""
    parts = [node for node in tree if node.kind != "other"]
    if not parts or parts[0].kind != "agent" or not _is_goldgate_span(parts[0].span):
        return None
    agent, *children = parts
    if any(node.above is not agent or node.kind not in ("model", "tool") for node in children):
        return None
    span = agent.span
    run = Run(
        query=_said(span, "gen_ai.input.messages"),
        answer=_said(span, "gen_ai.output.messages"),
        latency=max(0, span.end - span.start) / NANOSECONDS,
        error=span_error(span),
    )
    unknown = str(span.attributes.get("goldgate.unknown", ""))
    if "tool_calls" not in unknown:
        run.tool_calls = [_tool_call(node.span) for node in children if node.kind == "tool"]
    if "model_calls" not in unknown:
        run.model_calls = [_model_call(node.span) for node in children if node.kind == "model"]
    add_goldgate_attributes(run, span)
    return run


def add_goldgate_attributes(run: Run, span: Span) -> None:
    """What the conventions have no place for. Raises ValueError if it is malformed."""
    attributes = span.attributes
    if "goldgate.state" in attributes:
        run.state = decode_value(attributes["goldgate.state"])
    for name, kind in _STATED.items():
        if (value := attributes.get(f"goldgate.{name}")) is not None:
            try:
                value = _adapter(kind).validate_python(
                    value if kind is str else decode_value(value)
                )
            except ValidationError as error:
                problem = f"its goldgate.{name} is not valid: {error.errors()[0]['msg']}"
                raise ValueError(problem) from None
            setattr(run, name, value)


def _is_goldgate_span(span: Span) -> bool:
    """Some viewers do not give back a span's scope."""
    return span.scope == "goldgate" or "goldgate.attempt" in span.attributes


def _said(span: Span, key: str) -> str | None:
    match parsed_if_json(span.attributes.get(key)):
        case [{"parts": [{"content": str(text)}]}]:
            return text
    return None


def _model_call(span: Span) -> ModelCall:
    call = span_usage(span)
    match decode_value(span.attributes.get("gen_ai.response.finish_reasons")):
        case [str(reason)]:
            call.stop_reason = reason
    return call


def _tool_call(span: Span) -> ToolCall:
    attributes = span.attributes
    step = number_attribute(attributes, "goldgate.step")
    call = ToolCall(
        name=str(attributes.get("gen_ai.tool.name", span.name)),
        id=as_id(attributes.get("gen_ai.tool.call.id")),
        step=None if step is None else int(step),
        agent=as_id(attributes.get("gen_ai.agent.name")),
    )
    call.result = decode_value(attributes.get("gen_ai.tool.call.result"))
    if span_error(span) is not None:
        call.error = span.status_message or span_error(span)
    if (status := attributes.get("goldgate.tool.status")) in ("invalid", "blocked"):
        call.status = status
    if (arguments := attributes.get("gen_ai.tool.call.arguments")) is not None:
        if isinstance(named := parsed_if_json(arguments), dict):
            call.args = named
        else:
            call.raw_args = as_text(arguments)
    return call
