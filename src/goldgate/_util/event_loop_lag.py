"""The time for which scoring held up the runs in flight, which is none of their latency."""

import types
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import perf_counter, thread_time
from typing import Any, TypeVar

_Result = TypeVar("_Result")

NOTICEABLE_SECONDS = 0.01


@dataclass(slots=True)
class LoopStalls:
    """When scoring kept one suite's event loop from serving its targets."""

    total: float = 0.0
    latest: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=1000))
    """The start and end of each noticeable one."""

    def delay(self, since: float) -> float:
        """How long ago a reply that is read only now may have arrived."""
        now = earliest = perf_counter()
        for start, end in reversed(self.latest):
            if end < since or earliest - end > NOTICEABLE_SECONDS:
                break
            earliest = start
        return now - max(earliest, since)


@dataclass(slots=True)
class ScoringTime:
    """The seconds for which scoring one run held the event loop or, on a thread, the GIL."""

    stalls: LoopStalls
    busy: float = 0.0


loop_stalls: ContextVar[LoopStalls | None] = ContextVar("goldgate_stalls", default=None)
scoring_time: ContextVar[ScoringTime | None] = ContextVar("goldgate_scoring", default=None)


async def counted(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Await the work, and count its steps if it is part of scoring."""
    spent = scoring_time.get()
    return await (work if spent is None else timed_steps(work, spent))


def counted_on_thread(function: Callable[..., _Result], *args: Any) -> _Result:
    started = thread_time()
    try:
        return function(*args)
    finally:
        if spent := scoring_time.get():
            spent.busy += thread_time() - started


@types.coroutine
def timed_steps(
    work: Coroutine[Any, Any, _Result], spent: ScoringTime
) -> Generator[Any, Any, _Result]:
    resume: Callable[[Any], Any] = work.send
    value: Any = None
    while True:
        started = perf_counter()
        try:
            awaited = resume(value)
        except StopIteration as ended:
            result: _Result = ended.value
            return result
        finally:
            seconds = perf_counter() - started
            spent.busy += seconds
            spent.stalls.total += seconds
            if seconds >= NOTICEABLE_SECONDS:
                spent.stalls.latest.append((started, started + seconds))
        try:
            resume, value = work.send, (yield awaited)
        except BaseException as error:
            resume, value = work.throw, error
