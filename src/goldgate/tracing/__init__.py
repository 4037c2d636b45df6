"""Spans: hearing an application's, and emitting Goldgate's own."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports

if TYPE_CHECKING:
    from goldgate.tracing.export import collect_spans
    from goldgate.tracing.span import Span

__all__ = ["Span", "collect_spans"]

__getattr__ = lazy_exports(__name__, {"export": ["collect_spans"], "span": ["Span"]})
