"""Spans from OTLP, as JSON or protobuf, and from Tempo's variant of it."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from goldgate._util.imports import import_extra
from goldgate.tracing.read.fields import (
    first_value,
    hex_id,
    nanoseconds,
    span_status,
    typed_attributes,
    typed_value,
)
from goldgate.tracing.span import Span, SpanEvent

RESOURCE_SPANS = ("resourceSpans", "resource_spans", "batches")
RESOURCE_LOGS = ("resourceLogs", "resource_logs")
_SCOPES = (
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans"),
    *("instrumentation_library_spans", "scopeLogs", "scope_logs"),
)


@contextlib.contextmanager
def well_formed(layout: str) -> Iterator[None]:
    """Turn a value of the wrong type, wherever it stands, into one plain ValueError."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"this is not valid {layout}: {error} is missing") from None
    except (AttributeError, TypeError, IndexError, OverflowError, RecursionError):
        raise ValueError(f"this is not valid {layout}: a value has the wrong type") from None


def spans_from_otlp(document: Mapping[str, Any]) -> Iterator[Span]:
    """The spans of an export request. Raises ValueError for what is not one.

    A log record comes as a nameless span with one event, to be joined to the span of its id.
    """
    with well_formed("OTLP"):
        for batch in first_value(document, *RESOURCE_SPANS, *RESOURCE_LOGS) or ():
            resource = typed_attributes((batch.get("resource") or {}).get("attributes"))
            for group in first_value(batch, *_SCOPES) or ():
                scope = (first_value(group, "scope", "instrumentationLibrary") or {}).get("name")
                for span in group.get("spans") or ():
                    yield _span(span, resource, str(scope or ""))
                for record in first_value(group, "logRecords", "log_records") or ():
                    attributes = typed_attributes(record.get("attributes"))
                    yield from log_record(record, attributes, typed_value(record.get("body")))


def spans_from_protobuf(data: bytes) -> Iterator[Span]:
    """The spans of a binary export request. Raises ValueError for what is not one."""
    return _from_protobuf(data, "trace.v1.trace_pb2", "TracesData")


def logs_from_protobuf(data: bytes) -> Iterator[Span]:
    """Older GenAI instrumentation sends a span's messages as log records."""
    return _from_protobuf(data, "logs.v1.logs_pb2", "LogsData")


def spans_or_logs_from_protobuf(data: bytes) -> list[Span]:
    """A file does not say which of the two it holds."""
    try:
        return list(spans_from_protobuf(data))
    except ValueError:
        return list(logs_from_protobuf(data))


def _from_protobuf(data: bytes, module: str, name: str) -> Iterator[Span]:
    schema = import_extra(f"opentelemetry.proto.{module}", "otel", "reading OTLP protobuf")
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError

    try:
        message = getattr(schema, name).FromString(data)
    except DecodeError:
        raise ValueError("this is not valid OTLP protobuf") from None
    return spans_from_otlp(MessageToDict(message))


def span_ids(record: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """The ids of a record's trace and span."""
    return (
        hex_id(first_value(record, "traceId", "trace_id", "traceID", "context.trace_id"), 32),
        hex_id(first_value(record, "spanId", "span_id", "spanID", "context.span_id", "id"), 16),
    )


def identified(record: Mapping[str, Any]) -> Span:
    trace_id, span_id = span_ids(record)
    if not (trace_id and span_id):
        raise ValueError(f"a span has no {'span' if trace_id else 'trace'} id")
    return Span(trace_id, span_id)


def log_record(record: Mapping[str, Any], attributes: dict[str, Any], body: Any) -> Iterator[Span]:
    """Nothing, for an ordinary line of a log or one that belongs to no span."""
    trace_id, span_id = span_ids(record)
    name = first_value(record, "eventName", "event_name") or attributes.get("event.name") or ""
    if trace_id and span_id and (name or isinstance(body, dict)):
        content = attributes | body if isinstance(body, dict) else attributes
        time = nanoseconds(first_value(record, "timeUnixNano", "time_unix_nano", "timestamp"))
        yield Span(trace_id, span_id, events=[SpanEvent(str(name), content, time)])


def _span(record: Mapping[str, Any], resource: Mapping[str, Any], scope: str) -> Span:
    span = identified(record)
    span.parent_id = hex_id(first_value(record, "parentSpanId", "parent_span_id"), 16)
    span.name = str(record.get("name") or "")
    span.start = nanoseconds(first_value(record, "startTimeUnixNano", "start_time_unix_nano"))
    span.end = nanoseconds(first_value(record, "endTimeUnixNano", "end_time_unix_nano"))
    span.attributes = typed_attributes(record.get("attributes"))
    span.events = [
        SpanEvent(
            str(event.get("name") or ""),
            typed_attributes(event.get("attributes")),
            nanoseconds(first_value(event, "timeUnixNano", "time_unix_nano")),
        )
        for event in record.get("events") or ()
    ]
    if status := record.get("status"):
        span.status = span_status(status.get("code"))
        span.status_message = str(status.get("message") or "")
    span.resource, span.scope = resource, scope
    return span
