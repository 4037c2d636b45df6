"""Capturing the application's spans without changing what it records or exports."""

import copy
import functools
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import ModuleType, SimpleNamespace
from typing import Any

from goldgate._util.imports import install_command
from goldgate._util.patches import patched, when_imported
from goldgate.tracing import capture
from goldgate.tracing.capture import Capture, current_capture
from goldgate.tracing.span import Span, SpanEvent


def from_sdk(span: Any) -> Span:
    """A span that has not ended is read as it stands."""
    return Span(
        f"{span.context.trace_id:032x}",
        f"{span.context.span_id:016x}",
        f"{span.parent.span_id:016x}" if span.parent else None,
        span.name,
        span.start_time or 0,
        span.end_time or 0,
        _plain(span.attributes or {}),
        [SpanEvent(e.name, _plain(e.attributes or {}), e.timestamp) for e in span.events],
        span.status.status_code.name.lower(),
        span.status.description or "",
        scope=span.instrumentation_scope.name if span.instrumentation_scope else "",
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


_Method = Callable[..., Any]

_lock = threading.Lock()
_installed = ExitStack()
_users: list[None] = []


@contextmanager
def instrumented() -> Iterator[None]:
    """Suites that overlap share the taps, and the last to end removes them."""
    with _lock:
        if not _users:
            taps = {
                "opentelemetry.trace": _instrument_api,
                "opentelemetry.sdk.trace": _instrument_sdk,
            }
            _installed.enter_context(when_imported(taps))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _installed.close()


def _instrument_api(api: ModuleType) -> None:
    from concurrent.futures import ThreadPoolExecutor

    if "_tracer" in vars(api.ProxyTracer):
        stand_in = functools.partial(_with_stand_in, api)
        _installed.enter_context(patched(api.ProxyTracer, "_tracer", stand_in))
    _installed.enter_context(patched(ThreadPoolExecutor, "submit", _carrying_jobs))
    _installed.enter_context(patched(threading.Thread, "start", _noting_starter))


def _instrument_sdk(sdk: ModuleType) -> None:
    _installed.enter_context(patched(sdk.Tracer, "start_span", functools.partial(_heard, sdk)))


def _heard(sdk: ModuleType, start_span: _Method) -> _Method:
    from opentelemetry.trace import get_current_span

    @functools.wraps(start_span)
    def start(tracer: Any, name: str, context: Any = None, *args: Any, **kwargs: Any) -> Any:
        span = start_span(tracer, name, context, *args, **kwargs)
        if not capture.is_capturing():
            return span
        owner, worker = capture.capture_for(get_current_span(context).get_span_context().span_id)
        if owner and not span.is_recording():
            quiet = _unsampled(sdk, tracer, span.get_span_context())
            span = start_span(quiet, name, context, *args, **kwargs)
        if span.is_recording():
            capture.record_span(span, owner, worker)
        return span

    return start


def _unsampled(sdk: ModuleType, tracer: Any, dropped: Any) -> Any:
    """A copy of the tracer that records a span with the dropped one's ids, for nobody else."""
    quiet = copy.copy(tracer)
    quiet.sampler = sdk.sampling.StaticSampler(sdk.sampling.Decision.RECORD_ONLY)
    quiet.span_processor = sdk.SpanProcessor()
    quiet.id_generator = SimpleNamespace(
        generate_trace_id=lambda: dropped.trace_id,
        generate_span_id=lambda: dropped.span_id,
        is_trace_id_random=lambda: getattr(dropped.trace_flags, "random_trace_id", False),
    )
    return quiet


def _with_stand_in(api: ModuleType, real_tracer: property) -> property:
    """While no provider is set, a call's spans come from one of our own, with no exporter."""

    def tracer(proxy: Any) -> Any:
        found = real_tracer.__get__(proxy)
        if not isinstance(found, api.NoOpTracer) or not capture.is_capturing():
            return found
        try:
            return _own_provider().get_tracer(proxy._instrumenting_module_name)
        except ImportError:
            if call := current_capture():
                call.problem = f"reading spans needs the SDK. Run: {install_command('otel')}"
            return found

    return property(tracer)


@functools.cache
def _own_provider() -> Any:
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import SpanLimits, TracerProvider, sampling

    return TracerProvider(
        sampling.StaticSampler(sampling.Decision.RECORD_ONLY),
        Resource({}),
        shutdown_on_exit=False,
        # OpenInference spends several attributes on each message, and the default is 128.
        span_limits=SpanLimits(max_span_attributes=10_000),
    )


def _carrying_jobs(submit: _Method) -> _Method:
    """A pool's threads serve many calls and inherit no context, so each job is told its own."""

    @functools.wraps(submit)
    def carry(pool: Any, job: _Method, /, *args: Any, **kwargs: Any) -> Any:
        if call := _caller():
            return submit(pool, capture.call_in_capture, call, job, *args, **kwargs)
        return submit(pool, job, *args, **kwargs)

    return carry


def _noting_starter(start: _Method) -> _Method:
    @functools.wraps(start)
    def note(thread: threading.Thread) -> None:
        if (call := _caller()) and not capture.is_goldgate_thread(thread):
            capture.thread_starters[thread] = call
        start(thread)

    return note


def _caller() -> Capture | None:
    return current_capture() or capture.thread_starters.get(threading.current_thread())
