"""Runs from OpenTelemetry traces."""

from goldgate.tracing.read.otlp import spans_from_otlp, spans_from_protobuf
from goldgate.tracing.read.runs import run_from_spans

__all__ = ["run_from_spans", "spans_from_otlp", "spans_from_protobuf"]
