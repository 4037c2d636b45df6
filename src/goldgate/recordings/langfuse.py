"""Langfuse's traces and observations, as spans: from its app, its API or a bulk export."""

from collections.abc import Iterator, Mapping
from typing import Any

from goldgate._util.json_values import as_text, parsed_if_json
from goldgate.files import header_key
from goldgate.recordings.protocol import RecordingFile, RecordingFormat, laid_out_as
from goldgate.tracing.read.fields import NANOSECONDS, first_value, nanoseconds
from goldgate.tracing.read.messages import is_message
from goldgate.tracing.span import Span
from goldgate.transcripts.fields import as_id

Data = dict[str, Any]

_TYPES = (
    *("SPAN", "GENERATION", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER"),
    *("EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_SIGNS = ("observations", "htmlPath", "bookmarked", *_TYPES)


def _read(file: RecordingFile) -> Iterator[Span] | None:
    first = file.peek(*_SIGNS)
    if isinstance(first, Mapping) and (_is_observation(_named(first)) or _is_trace(_named(first))):
        return (span for spans in file.read_each(_spans) for span in spans)
    return None


def _named(record: Mapping[str, Any]) -> Data:
    """Exports have snake case, and the API camel case."""
    return {header_key(str(key)): value for key, value in record.items()}


def _is_observation(record: Data) -> bool:
    is_typed = record.get("type") in _TYPES and "attributes" not in record
    return is_typed and record.keys() >= {"id", "trace_id", "start_time"}


def _is_trace(record: Data) -> bool:
    if isinstance(record.get("trace"), Mapping):
        return isinstance(record.get("observations"), list) or _is_trace(_named(record["trace"]))
    has_sign = not record.keys().isdisjoint(("observations", "html_path", "bookmarked"))
    return has_sign and record.keys() >= {"id", "timestamp"}


@laid_out_as("Langfuse")
def _spans(written: Data, place: str) -> list[Span]:
    record = _named(written)
    if _is_observation(record):
        return [_observation(record)]
    trace = _named(record["trace"]) if "trace" in record else record
    listed = record.get("observations") or trace.get("observations") or ()
    # A list of traces has only the ids of their observations.
    observed = [_named(each) for each in listed if not isinstance(each, str)]
    spans = [_observation({"trace_id": trace["id"], **each}) for each in observed]
    if trace.get("input") is not None or trace.get("output") is not None:
        root = _root(trace, spans)
        for span in spans:
            span.parent_id = span.parent_id or root.span_id
        spans.append(root)
    for span in spans if trace.get("session_id") else ():
        span.attributes["langfuse.session.id"] = str(trace["session_id"])
    return spans


def _root(trace: Data, spans: list[Span]) -> Span:
    start = min([nanoseconds(trace["timestamp"]), *(span.start for span in spans if span.start)])
    end = max((span.end for span in spans), default=0)
    if not spans and trace.get("latency"):
        end = start + int(float(trace["latency"]) * NANOSECONDS)
    outermost = [span for span in spans if span.parent_id is None]
    failed = outermost[0] if len(outermost) == 1 and outermost[0].status == "error" else None
    attributes = {f"{side}.value": _content(trace.get(side)) for side in ("input", "output")}
    return Span(
        *(str(trace["id"]), f"trace-{trace['id']}", None, str(trace.get("name") or ""), start, end),
        attributes=_as_attributes(attributes | {"langfuse.observation.type": "chain"}),
        status="error" if failed else "unset",
        status_message=failed.status_message if failed else "",
    )


def _observation(record: Data) -> Span:
    metadata = parsed_if_json(record.get("metadata"))
    # What arrived by OpenTelemetry keeps its own attributes, which say the most.
    original = parsed_if_json(metadata.get("attributes")) if isinstance(metadata, dict) else None
    original = original if isinstance(original, dict) else {}
    attributes = {
        "langfuse.observation.type": record["type"],
        "langfuse.session.id": record.get("session_id") or None,
        "input.value": _content(record.get("input")),
        "output.value": _content(record.get("output")),
    }
    if record["type"] == "GENERATION":
        attributes |= _model_attributes(record, original)
    has_failed = record.get("level") == "ERROR"
    return Span(
        trace_id=str(record["trace_id"]),
        span_id=str(record["id"]),
        parent_id=as_id(record.get("parent_observation_id")),
        name=str(record.get("name") or ""),
        start=nanoseconds(record["start_time"]),
        end=nanoseconds(record.get("end_time") or record["start_time"]),
        attributes=_as_attributes(attributes) | _as_attributes(original),
        status="error" if has_failed else "unset",
        status_message=str(record.get("status_message") or "") if has_failed else "",
    )


def _content(value: Any) -> Any:
    """The app's downloads hold JSON as text, in which a text is quoted."""
    return parsed_if_json(value) if isinstance(value, str) and value.startswith('"') else value


def _model_attributes(record: Data, original: Data) -> Data:
    details = parsed_if_json(record.get("usage_details")) or {}
    usage = record.get("usage") or {}
    cost = (parsed_if_json(record.get("cost_details")) or {}).get("total")
    counts = {}
    for side, older in (("input", "prompt_tokens"), ("output", "completion_tokens")):
        # Each token is under one key, so cached and reasoning tokens are added.
        parts = [int(count) for key, count in details.items() if side in key.split("_")]
        stated = usage.get(side) or first_value(record, f"{side}_usage", older)
        counts[f"gen_ai.usage.{side}_tokens"] = sum(parts) or stated or None
    attributes = {
        "gen_ai.response.model": first_value(record, "model", "provided_model_name"),
        "gen_ai.usage.cost": cost
        or first_value(record, "total_cost", "calculated_total_cost")
        or None,
        **counts,
    }
    if not any(key.startswith(("llm.output_messages", "gen_ai.completion")) for key in original):
        for side in ("input", "output"):
            attributes[f"gen_ai.{side}.messages"] = _messages(record.get(side))
    return attributes


def _messages(value: Any) -> list[Any] | None:
    value = parsed_if_json(value)
    if isinstance(value, dict) and isinstance(value.get("messages"), list):
        value = value["messages"]
    elif isinstance(value, dict) and is_message(value.get("message")):  # a choice
        value = value["message"]
    elif isinstance(value, dict) and "tool_calls" in value:
        value = {"role": "assistant", **value}
    items = value if isinstance(value, list) else [value]
    items = [
        each | {"type": "ai"}
        if isinstance(each, dict) and each.get("type") == "AIMessageChunk"
        else each
        for each in items
    ]
    # LangChain's integration lists the tools' definitions as messages.
    spoken = [each for each in items if not _is_definition(each)]
    return spoken if any(map(_is_message_or_call, spoken)) else None


def _is_message_or_call(item: Any) -> bool:
    return is_message(item) or (isinstance(item, dict) and item.get("type") == "function_call")


def _is_definition(item: Any) -> bool:
    content = item.get("content") if isinstance(item, dict) else None
    return isinstance(content, dict) and content.get("type") == "function"


def _as_attributes(values: Data) -> Data:
    return {key: as_text(value) for key, value in values.items() if value is not None}


LANGFUSE = RecordingFormat(_read, gives_spans=True)
