"""Spans from any JSON layout: OTLP, Tempo, Jaeger, Zipkin, the SDK's own and flat lists."""

from collections.abc import Iterator, Mapping
from typing import Any

from goldgate._util.json_values import parsed_if_json
from goldgate.tracing.read.fields import (
    first_value,
    hex_id,
    nanoseconds,
    span_status,
    typed_attributes,
)
from goldgate.tracing.read.otlp import (
    RESOURCE_LOGS,
    RESOURCE_SPANS,
    identified,
    log_record,
    spans_from_otlp,
    well_formed,
)
from goldgate.tracing.span import Span, SpanEvent

_REQUESTS = frozenset((*RESOURCE_SPANS, *RESOURCE_LOGS))
_WRAPPERS = (
    *("spans", "sessionSpans", "session_spans", "data", "traces", "trace"),
    *("result", "results", "events", "@message", "message"),
)
_TRACE_IDS = frozenset(("traceId", "trace_id", "traceID", "context.trace_id"))
_SPAN_IDS = frozenset(("spanId", "span_id", "spanID", "context.span_id", "id"))
_STARTS = (
    *("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"),
    *("start_timestamp", "timestamp"),
)
_ENDS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime", "end_timestamp")
_PARENTS = (
    *("parentSpanId", "parent_span_id", "parent_id", "parentId"),
    *("parent", "parentSpanContext"),
)
_SIGNS_OF_A_SPAN = frozenset(("attributes", "tags", "body", "operationName", "kind", *_PARENTS))
_INDEXED = ("_messages", "documents", "tool_calls", "contents")
_LINES_PROBED = 20
# Phoenix nests attributes by their dots. Under these names, an object is the value itself.
_WHOLE_VALUES = ("value", "arguments", "result", "metadata", "state", "parameters", "args")


def holds_spans(value: Any) -> bool:
    """Whether a file's first value is a span, or something that wraps spans."""
    if isinstance(value, list):
        return any(map(holds_spans, value[:_LINES_PROBED]))
    if not isinstance(value, dict):
        return False
    if _is_request(value) or _is_span(value):
        return True
    # A row of answers may have its spans beside it, and is a row all the same.
    return value.keys().isdisjoint(("answer", "messages")) and holds_spans(_unwrapped(value))


def parse_spans(value: Any) -> Iterator[Span]:
    """Raises ValueError for what is neither a span nor a wrapper of spans."""
    with well_formed("span JSON"):
        yield from _spans_in(value)


def _spans_in(value: Any) -> Iterator[Span]:
    if isinstance(value, list):
        for item in value:
            yield from _spans_in(item)
    elif not isinstance(value, dict):
        raise ValueError(f"expected a span, and found {value!r:.60}")
    elif _is_request(value):
        yield from spans_from_otlp(value)
    elif "processes" in value and "spans" in value:
        services = {key: _service(each) for key, each in value["processes"].items()}
        yield from (_jaeger_span(span, services) for span in value["spans"])
    elif "operationName" in value:
        yield _jaeger_span(value, {})
    elif "body" in value or "severityNumber" in value:
        body = parsed_if_json(value.get("body"))
        yield from log_record(value, _attributes(value.get("attributes")), body)
    elif _is_span(value):
        yield _flat_span(value)
    elif (inner := _unwrapped(value)) is not None:
        yield from _spans_in(inner)
    # A collector writes metrics beside spans, and Logs Insights a row's other fields.
    elif value and value.keys().isdisjoint(("resourceMetrics", "resource_metrics", "field")):
        raise ValueError(f"expected a span, and found the keys {', '.join(value):.200}")


def _is_request(record: Mapping[str, Any]) -> bool:
    return not _REQUESTS.isdisjoint(record)


def _is_span(record: Mapping[str, Any]) -> bool:
    ids = _ids(record)
    if _TRACE_IDS.isdisjoint(ids) or _SPAN_IDS.isdisjoint(ids) or "spans" in record:
        return False
    return not _SIGNS_OF_A_SPAN.isdisjoint(record) or ("name" in record and "id" not in ids)


def _ids(record: Mapping[str, Any]) -> Mapping[str, Any]:
    context = first_value(record, "context", "spanContext")
    return context if isinstance(context, dict) and not _TRACE_IDS.isdisjoint(context) else record


def _unwrapped(record: Mapping[str, Any]) -> Any:
    """CloudWatch gives each record as text: a log event's message, or a query's field."""
    inner = record.get("value") if record.get("field") == "@message" else None
    inner = parsed_if_json(inner or first_value(record, *_WRAPPERS))
    return inner if isinstance(inner, list | dict) else None


def _flat_span(record: Mapping[str, Any]) -> Span:
    span = identified(_ids(record))
    parent = first_value(record, *_PARENTS)
    if isinstance(parent, dict):
        parent = first_value(parent, "span_id", "spanId")
    span.parent_id = hex_id(parent, 16)
    span.name = str(first_value(record, "name", "span_name") or "")
    span.start = nanoseconds(first_value(record, *_STARTS))
    span.end = nanoseconds(first_value(record, *_ENDS))
    if not span.end and isinstance(microseconds := record.get("duration"), int | float):
        span.end = span.start + int(microseconds * 1000)
    span.attributes = _attributes(first_value(record, "attributes", "tags") or _columns(record))
    if kind := record.get("span_kind"):
        span.attributes.setdefault("openinference.span.kind", kind)
    span.events = [_event(event) for event in first_value(record, "events", "span_events") or ()]
    status = record.get("status")
    if not isinstance(status, dict):
        status = {"code": status or record.get("status_code")}
    span.status = span_status(first_value(status, "code", "status_code"))
    message = first_value(status, "message", "description") or record.get("status_message")
    span.status_message = str(message or "")
    resource = record.get("resource") or {}
    span.resource = _attributes(resource.get("attributes", resource))
    scope = first_value(record, "scope", "instrumentationScope", "instrumentation_scope")
    span.scope = str(scope.get("name") or "") if isinstance(scope, dict) else ""
    return _with_tagged_status(span)


def _columns(record: Mapping[str, Any]) -> dict[str, Any]:
    """A table of spans has a column for each attribute."""
    prefix = "attributes."
    return {key[len(prefix) :]: each for key, each in record.items() if key.startswith(prefix)}


def _event(event: Mapping[str, Any]) -> SpanEvent:
    time = first_value(event, "timeUnixNano", "time_unix_nano", "timestamp", "time")
    attributes = _attributes(event.get("attributes"))
    if isinstance(event.get("body"), dict):
        attributes |= event["body"]
    name = first_value(event, "name", "event_name", "eventName") or ""
    return SpanEvent(str(name), attributes, nanoseconds(time))


def _attributes(given: Any, prefix: str = "") -> dict[str, Any]:
    given = parsed_if_json(given)
    if not given or isinstance(given, list):
        return typed_attributes(given)
    flat: dict[str, Any] = {}
    for key, value in given.items():
        if isinstance(value, dict) and not key.endswith(_WHOLE_VALUES) and "." not in key:
            flat |= _attributes(value, f"{prefix}{key}.")
        elif isinstance(value, list) and key.endswith(_INDEXED) and _is_nested(value):
            flat |= _attributes({str(n): each for n, each in enumerate(value)}, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value
    return flat


def _is_nested(items: list[Any]) -> bool:
    """OpenInference's lists, whose items stand under one name."""
    names = ("message", "document", "tool_call")
    return all(
        isinstance(item, dict) and item and all(key.startswith(names) for key in item)
        for item in items
    )


def _service(process: Mapping[str, Any]) -> dict[str, Any]:
    return {"service.name": process.get("serviceName"), **typed_attributes(process.get("tags"))}


def _jaeger_span(record: Mapping[str, Any], services: Mapping[str, dict[str, Any]]) -> Span:
    span = identified(record)
    parents = sorted(record.get("references") or (), key=lambda r: r.get("refType") != "CHILD_OF")
    span.parent_id = hex_id(parents[0].get("spanID") if parents else record.get("parentSpanID"), 16)
    span.name = str(record["operationName"])
    span.start = nanoseconds(record.get("startTime"))
    span.end = span.start + int(record.get("duration") or 0) * 1000
    span.attributes = typed_attributes(record.get("tags"))
    for log in record.get("logs") or ():
        fields = typed_attributes(log.get("fields"))
        name = str(fields.pop("event", ""))
        span.events.append(SpanEvent(name, fields, nanoseconds(log.get("timestamp"))))
    span.resource = services.get(record.get("processID", "")) or _service(
        record.get("process") or {}
    )
    return _with_tagged_status(span)


def _with_tagged_status(span: Span) -> Span:
    """Jaeger and Zipkin have no place for a status or a scope but among the tags."""
    tags = span.attributes
    if span.status == "unset":
        failed = tags.get("error") in (True, "true")
        span.status = "error" if failed else span_status(tags.get("otel.status_code"))
        span.status_message = str(tags.get("otel.status_description") or "")
    span.scope = span.scope or str(first_value(tags, "otel.scope.name", "otel.library.name") or "")
    return span
