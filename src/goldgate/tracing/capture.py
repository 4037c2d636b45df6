"""Which spans of this process belong to which call of a target.

Nothing here imports OpenTelemetry; `taps` reports the spans, once the application has.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from goldgate.core.context import context_with, current_context
from goldgate.core.run import Run
from goldgate.tracing.timeline import Timeline

MOST_SPANS = 50_000
"""For one message to the target."""
_MOST_STRAYS = 1000

Worker = threading.Thread | asyncio.Task[Any]


class CapturedSpan(NamedTuple):
    """An SDK span, and the thread or task that it was started in, unless that is the call's own."""

    span: Any
    worker: Worker | None = None

    @property
    def outlives_call(self) -> bool:
        """A worker that is still there may be serving other calls, in the first one's context."""
        if isinstance(self.worker, threading.Thread):
            return self.worker.is_alive()
        return self.worker is not None and not self.worker.done()


class Capture:
    """The spans started for one call."""

    __slots__ = ("abandoned", "heard", "problem", "replied", "stated", "strays")

    def __init__(self) -> None:
        self.heard: list[CapturedSpan] = []
        self.stated: list[tuple[Run, Timeline]] = []
        """The turns of a Harness that the target called."""
        self.strays: deque[Any] | None = None
        """SDK spans started meanwhile, for which no call could be told."""
        self.problem: str | None = None
        """Why the spans cannot be taken for all that happened."""
        self.replied = self.abandoned = False

    def open(self) -> None:
        _open[self] = None

    def close(self) -> None:
        del _open[self]
        self.abandoned = not self.replied
        for each in self.heard:
            _parents.pop(each.span.context.span_id, None)
        # A thread or task that lives on still holds this capture.
        self.heard, self.stated, self.strays = [], [], None


MUTED = Capture()
"""Current while a Harness works, whose own account would otherwise be counted twice."""
MUTED.abandoned = True

thread_starters: WeakKeyDictionary[threading.Thread, Capture] = WeakKeyDictionary()

_open: dict[Capture, None] = {}
_parents: dict[int, tuple[Capture, Worker | None]] = {}


def current_capture() -> Capture | None:
    capture: Capture | None = current_context().capture
    return capture


def capture_for(parent_id: int) -> tuple[Capture | None, Worker | None]:
    """The open capture that a span now starting under this parent belongs to, if any."""
    capture = current_capture()
    if capture is not MUTED and (inherited := _parents.get(parent_id)) and inherited[0] in _open:
        return inherited
    worker: Worker | None
    if capture is None:
        worker = threading.current_thread()
        capture = thread_starters.get(worker)
    else:
        try:
            worker = asyncio.current_task()
        except RuntimeError:
            worker = None
    return (capture, worker) if capture in _open else (None, None)


def record_span(span: Any, capture: Capture | None, worker: Worker | None) -> None:
    if capture is None:
        _report_stray(span)
    elif len(capture.heard) < MOST_SPANS:
        capture.heard.append(CapturedSpan(span, worker))
        _parents[span.context.span_id] = capture, worker
    else:
        capture.problem = f"there were more than {MOST_SPANS:,} spans"


def call_in_capture(capture: Capture, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Do a job on a thread that did not inherit the call's context."""
    with context_with(capture=capture):
        return job(*args, **kwargs)


def is_capturing() -> bool:
    """False also in what is left of a call that timed out, whose spans concern nobody."""
    capture = current_capture()
    return bool(_open) and not (capture and capture.abandoned)


def is_goldgate_thread(thread: threading.Thread) -> bool:
    """Goldgate's own threads are given a context with every job."""
    return thread.name.startswith("goldgate")


def _report_stray(span: Any) -> None:
    if is_goldgate_thread(threading.current_thread()) and current_capture() is None:
        return  # a fixture's, a check's or a simulated user's
    for capture in list(_open) if is_capturing() else ():
        if capture.strays is None:
            capture.strays = deque(maxlen=_MOST_STRAYS)
        capture.strays.append(span)
