"""The spans of a Python target, heard inside the process."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from goldgate.core.context import RunContext
from goldgate.core.run import Run
from goldgate.targets.protocol import Request
from goldgate.targets.traces.fill_run import (
    explain_missing,
    fill_from_spans,
    lacks_model_names,
    read_spans,
)
from goldgate.targets.traces.settings import TraceSpec
from goldgate.tracing.capture import Capture
from goldgate.tracing.instrumentation import from_sdk, instrumented
from goldgate.tracing.run_spans import turn_spans
from goldgate.tracing.span import Span

DEFAULT_WAIT = 1.0

_POLL_SECONDS = 0.01
_UNPLACED = (
    "spans came from a worker that serves several runs. Pass the OpenTelemetry context along "
    "with each job"
)
_NONE = "it started no span. Switch its instrumentation on"


class LocalListener:
    """Unless the suite asks for spans, a reply that reports its tool calls is left as it is."""

    def __init__(self, spec: TraceSpec | None) -> None:
        self._is_asked = spec is not None
        self._wait = DEFAULT_WAIT if spec is None or spec.wait is None else spec.wait
        self._taps: ExitStack | None = None

    async def begin(self, request: Request, context: RunContext) -> Capture:
        if self._taps is None:
            self._taps = ExitStack()
            self._taps.enter_context(instrumented())
        capture = context.capture = Capture()
        capture.open()
        return capture

    async def complete(self, capture: Capture, run: Run) -> None:
        capture.replied = True
        if run.tool_calls is not None and not self._is_asked and not lacks_model_names(run):
            return
        deadline = time.monotonic() + (self._wait if run.tool_calls is None else 0)
        while _is_busy(capture) and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        own: list[Span] = []
        strays = [*map(from_sdk, tuple(capture.strays or ()))]
        for each in tuple(capture.heard):
            (strays if each.outlives_call else own).append(from_sdk(each.span))
        if capture.stated:
            own += _harness_spans(capture, own)
        if problem := capture.problem or _why_incomplete(own, strays):
            explain_missing(run, problem)
        elif own:
            fill_from_spans(run, own)
        elif strays or self._is_asked:
            explain_missing(run, _UNPLACED if strays else _NONE)

    def end(self, capture: Capture) -> None:
        capture.close()

    def close(self) -> None:
        if self._taps:
            self._taps.close()
            self._taps = None


def _is_busy(capture: Capture) -> bool:
    return any(each.span.end_time is None or each.outlives_call for each in tuple(capture.heard))


def _harness_spans(capture: Capture, others: list[Span]) -> list[Span]:
    """Each turn counts its steps from 1, so beside other work only the times give the order."""
    from goldgate.tracing.read.conventions import span_kind

    spans = [span for turn in capture.stated for span in turn_spans(*turn).values()]
    if len(capture.stated) > 1 or any(span_kind(span) != "other" for span in others):
        for span in spans:
            span.attributes.pop("goldgate.step", None)
    return spans


def _why_incomplete(own: list[Span], strays: list[Span]) -> str | None:
    """A trajectory with a call missing could pass, so it must be unknown instead."""
    # Some instrumentation says what a span was only as it ends.
    if blank := next((span for span in own if not span.end and not span.attributes), None):
        return f"the span '{blank.name}' did not end"
    return _UNPLACED if any(map(_is_loose_call, _by_trace(strays))) else None


def _by_trace(spans: list[Span]) -> Iterable[list[Span]]:
    traces: dict[str, list[Span]] = {}
    for span in spans:
        traces.setdefault(span.trace_id, []).append(span)
    return traces.values()


def _is_loose_call(trace: list[Span]) -> bool:
    """With a model call or a query of its own, it is the application's other work."""
    with suppress(ValueError):
        run = read_spans(trace)
        return bool(run.tool_calls) and not run.model_calls and run.query is None
    return False
