"""Spans as an OTLP export request."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from goldgate._util.phrasing import escape_surrogates
from goldgate.tracing.span import Span

_STATUS_CODES = {"unset": 0, "ok": 1, "error": 2}
_INTERNAL, _CLIENT = 1, 3


def is_client(span: Span) -> bool:
    return span.attributes.get("gen_ai.operation.name") == "chat"


def as_json(spans: Sequence[Span]) -> bytes:
    """One line. The spans share the first one's resource and scope."""
    return json.dumps(_request(spans, str), ensure_ascii=False, separators=(",", ":")).encode()


def as_protobuf(spans: Sequence[Span]) -> bytes:
    """Raises ImportError without the `otel` extra."""
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    # Protobuf's own JSON has ids in base64, where OTLP's has them in hex.
    request = _request(spans, lambda id_: base64.b64encode(bytes.fromhex(id_)).decode())
    data: bytes = ParseDict(request, TracesData()).SerializeToString()
    return data


def _request(spans: Sequence[Span], write_id: Callable[[str], str]) -> dict[str, Any]:
    scoped = {"scope": {"name": spans[0].scope}, "spans": [_span(each, write_id) for each in spans]}
    resource = {"attributes": _attributes(spans[0].resource)}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [scoped]}]}


def _span(span: Span, write_id: Callable[[str], str]) -> dict[str, Any]:
    return {
        "traceId": write_id(span.trace_id),
        "spanId": write_id(span.span_id),
        "parentSpanId": write_id(span.parent_id or ""),
        "name": escape_surrogates(span.name),
        "kind": _CLIENT if is_client(span) else _INTERNAL,
        "startTimeUnixNano": str(span.start),
        "endTimeUnixNano": str(span.end),
        "attributes": _attributes(span.attributes),
        "events": [
            {"name": e.name, "timeUnixNano": str(e.time), "attributes": _attributes(e.attributes)}
            for e in span.events
        ],
        "status": {
            "code": _STATUS_CODES[span.status],
            "message": escape_surrogates(span.status_message),
        },
    }


def _attributes(attributes: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: Any) -> dict[str, Any]:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int) and abs(value) < 2**63:
        return {"intValue": str(value)}
    if isinstance(value, float):
        return {"doubleValue": value}
    if isinstance(value, list):
        return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {"stringValue": escape_surrogates(str(value))}
