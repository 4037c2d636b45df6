"""The spans of one turn of a harness."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from goldgate.core.context import RunContext, context_with, current_context
from goldgate.core.run import Run
from goldgate.tracing import environment
from goldgate.tracing.capture import MUTED, Capture
from goldgate.tracing.context import NullTurnTracer, has_provider, is_standalone_harness
from goldgate.tracing.export import shared_exporter
from goldgate.tracing.run_spans import SCOPE, remove_content, turn_spans
from goldgate.tracing.span import Span
from goldgate.tracing.timeline import AGENT, Part, Timeline


class TurnTracer(NullTurnTracer):
    """In a suite it only keeps times, as the suite exports the run once it is scored and redacted.

    Alone it exports, through the application's tracer provider if there is one.
    """

    def __init__(self, context: RunContext) -> None:
        self._timeline = Timeline()
        self._capture: Capture | None = context.capture
        self._alone = is_standalone_harness(context)
        self._live = _ActiveSpans() if self._alone and has_provider() else None

    @contextmanager
    def turn(self, run: Run) -> Iterator[None]:
        """`run` is read when the turn ends, however it ends."""
        self._timeline.start = time.time_ns()
        outer = current_context().timelines
        # A harness that this one calls as a tool is no turn of the suite's.
        nested: list[Timeline] | None = None if outer is None else []
        try:
            with (
                context_with(capture=self._capture and MUTED, timelines=nested),
                self._current(AGENT),
            ):
                yield
        finally:
            if outer is not None:
                outer.append(self._timeline)
            self._emit(run)

    @contextmanager
    def part(self, part: Part) -> Iterator[None]:
        start = time.time_ns()
        try:
            with self._current(part):
                yield
        finally:
            self._timeline.parts[part] = start, time.time_ns()

    def _current(self, part: Part) -> AbstractContextManager[Any]:
        return self._live.current(part) if self._live else nullcontext()

    def _emit(self, run: Run) -> None:
        if self._capture and self._capture is not MUTED:
            self._capture.stated.append((run, self._timeline))
        if not self._alone:
            return
        exporter = shared_exporter(to_collector=self._live is None)
        if self._live:
            self._live.finish(turn_spans(run, self._timeline))
        if exporter:
            exporter.export(list(turn_spans(run, self._timeline).values()))


class _ActiveSpans:
    """Spans that are current while the work is done, so that the application's nest in them."""

    def __init__(self) -> None:
        from opentelemetry import trace

        self._api = trace
        self._tracer = trace.get_tracer(SCOPE)
        self._spans: dict[Part, Any] = {}

    def current(self, part: Part) -> AbstractContextManager[Any]:
        # An exception's text is content, which may be switched off.
        return self._api.use_span(
            self._start(part, None), record_exception=False, set_status_on_exception=False
        )

    def finish(self, described: dict[Part, Span]) -> None:
        """A call that was refused has no span yet, and a model call that failed no description."""
        for part in self._spans.keys() - described.keys():
            self._spans[part].set_status(self._api.StatusCode.ERROR)
            self._spans[part].end(described[AGENT].end)
        for part, span in reversed(described.items()):
            if not environment.captures_content():
                remove_content(span)
            live = self._spans.get(part) or self._start(part, span.start)
            live.update_name(span.name)
            live.set_attributes(span.attributes)
            if span.status == "error":
                live.set_status(self._api.StatusCode.ERROR, span.status_message or None)
            live.end(None if part == AGENT else span.end)

    def _start(self, part: Part, start: int | None) -> Any:
        api, agent = self._api, self._spans.get(AGENT)
        name = {"agent": "invoke_agent", "chat": "chat", "tool": "execute_tool"}[part[0]]
        span = self._spans[part] = self._tracer.start_span(
            name,
            api.set_span_in_context(agent) if agent else None,
            api.SpanKind.CLIENT if name == "chat" else api.SpanKind.INTERNAL,
            {"gen_ai.operation.name": name},
            start_time=start,
        )
        return span
